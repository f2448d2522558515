"""Lines into paragraphs, with the words that were broken over them made whole."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from signoff.core.folding import CJK
from signoff.sources.pdf.phrases import Phrase, Text

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_BROKEN_END = re.compile(r"([^\W\d_]+)-$")
_WORD_START = re.compile(r"[^\W\d_]+")
_NO_SPACE = re.compile(rf"\S[-–—/]\0|[{CJK}，。、]\0[{CJK}]")
_SENTENCE_END = re.compile(r"[.!?:;。！？][\"'”’)⁰¹²³⁴-⁹]*$")
_FOOTNOTE = re.compile(r"[⁰¹²³⁴-⁹*†]")
ITEM = re.compile(r"[•◦▪■●○‣·\uf0a7\uf0b7] ?|(?:[-–]|\(?(?:\d{1,2}|[a-z])[.)]) (?=[A-Z])")


@dataclass
class Paragraph:
    words: Text
    size: float
    bold: bool
    page: int
    lines: int = 1
    furniture: bool = False


class Spelling:
    """The document's own words, which tell a hyphen that belongs from one that breaks a word."""

    def __init__(self, lines: Iterable[str]) -> None:
        whole = re.sub(r"[^\W\d_]{1,40}-\n[^\W\d_]+", " ", "\n".join(lines).lower())
        self._words = set(_WORD.findall(whole))

    def join(self, above: Text, below: Text) -> None:
        start, end = _BROKEN_END.search(above.text[-60:]), _WORD_START.match(below.text)
        if start and end and end[0][0].islower() and not above.struck:
            above.text = above.text[:-1] + self._hyphen(start[1].lower(), end[0].lower())
            above.add("", below)
        else:
            edge = f"{above.text[-2:]}\0{below.text[:1]}"
            above.add("" if _NO_SPACE.search(edge) else " ", below)

    def _hyphen(self, start: str, end: str) -> str:
        if f"{start}-{end}" in self._words:
            return "-"
        if start + end in self._words:
            return ""
        # Where nothing tells, a soft hyphen lets a quote spell it either way.
        return "-" if start in self._words and end in self._words else "\u00ad"


def paragraphs(lines: list[Phrase], page: int, spelling: Spelling) -> Iterator[Paragraph]:
    """Of lines that follow each other in one column."""
    steps = Counter(round((b.baseline - a.baseline) / b.size, 1) for a, b in pairwise(lines))
    usual = min((step for step, count in steps.items() if count >= len(lines) / 4), default=1.2)
    # One line, such as a long address, may stick out.
    right = sorted(line.right for line in lines)[len(lines) * 5 // 6]
    current = None
    for above, line in zip([None, *lines], lines, strict=False):
        if current and above and _goes_on(above, line, current.lines, min(usual, 2.4), right):
            spelling.join(current.words, line.words)
            current.lines += 1
            current.bold &= line.bold
            continue
        if current:
            yield current
        current = Paragraph(Text(line.text, line.words.struck), line.size, line.bold, page)
    if current:
        yield current


def is_unfinished(paragraph: Paragraph) -> bool:
    return not _SENTENCE_END.search(paragraph.words.text[-12:])


def is_broken(paragraph: Paragraph) -> bool:
    return bool(_BROKEN_END.search(paragraph.words.text[-2:]))


def _goes_on(above: Phrase, line: Phrase, lines: int, usual_step: float, right: float) -> bool:
    step = (line.baseline - above.baseline) / line.size
    furthest = 1.2 * max(usual_step, 1.6 if line.text[0].islower() else 1.2)
    if abs(line.size - above.size) > 0.06 * line.size or step > furthest:
        return False
    if ITEM.match(line.text) or (above.text[-1].isdigit() and line.text[0].isdigit()):
        return False
    if line.text[0].islower() and _BROKEN_END.search(above.text[-2:]):
        return True
    first_word = (line.right - line.left) * len(line.text.split()[0][:25]) / len(line.text)
    wide = above.right - above.left > 10 * above.size
    if not wide or right - above.right > first_word + 3 * line.size:
        return False
    if line.text[0].islower():
        return True
    indented = line.left > above.left + 0.5 * line.size
    if _SENTENCE_END.search(above.text[-12:]):
        return lines > 1 and not indented and not _FOOTNOTE.match(line.text)
    # Each of a list of like lines, such as "Team: $49 a month", stands alone.
    return above.bold == line.bold and (lines > 1 or not _are_alike(above.text, line.text))


def _are_alike(one: str, other: str) -> bool:
    return one.split()[-1] == other.split()[-1] or one[-1].isdigit()
