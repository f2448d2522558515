"""Pieces into phrases: words that stand together, such as a column's line or a table's cell."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from signoff.core.document import Span
from signoff.core.folding import RAISED_DIGITS
from signoff.sources.pdf.pieces import Piece
from signoff.sources.units import CURRENCY

# Gaps are in ems. Past the first, a gap parts two phrases; up to the second, a line may stretch.
_APART, _STRETCHED = 0.65, 1.6
_SPACE, _WIDE_SPACE = 0.15, 0.45
_SHELF_POINTS = 8

_WHOLE_PRICE = re.compile(rf"(?:{CURRENCY}) ?\d{{1,3}}(?:,?\d{{3}})*$")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_PRESENTATION_FORM = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]")
# What is set apart from its text only for alignment.
_LEADS = re.compile(r"[•◦▪■●○‣·\uf0a7\uf0b7]|[A-Z]{0,2}[$€£¥]")
_TRAILS = re.compile(r"\)?%|\)")
_FEWEST_LEADER_DOTS = 5


@dataclass(slots=True)
class Text:
    """Words, and which of them are crossed out."""

    text: str = ""
    struck: tuple[Span, ...] = ()

    def add(self, glue: str, other: "Text") -> None:
        at = len(self.text) + len(glue) if self.text else 0
        self.text = self.text + glue + other.text if self.text else other.text
        for start, end in other.struck:
            if not start and self.struck and self.struck[-1][1] == at - len(glue):
                self.struck = (*self.struck[:-1], (self.struck[-1][0], at + end))
            else:
                self.struck += ((at + start, at + end),)


@dataclass(slots=True, eq=False)
class Phrase:
    words: Text
    left: float
    right: float
    baseline: float
    size: float
    bold: bool
    drawn: int
    # What it falls into at its wider spaces, which may be the cells of a tight table.
    parts: Sequence["Phrase"] = ()

    @property
    def text(self) -> str:
        return self.words.text


# The phrases at one height, from the left.
Line = list[Phrase]


def phrases_of(pieces: list[Piece]) -> list[Phrase]:
    chains = map(_without_leaders, _chains(pieces))
    groups = [group for chain in chains if chain for group in _split(chain, _APART)]
    footnotes = {"".join(group[0].letters).rstrip(".)") for group in groups}
    phrases = []
    for group in groups:
        phrases.append(phrase := _phrase(group, footnotes))
        if len(group) > 1 and len(parts := list(_split(group, _WIDE_SPACE, False))) > 1:
            phrase.parts = [_phrase(part, footnotes) for part in parts]
    return phrases


def lines_of(phrases: Iterable[Phrase]) -> list[Line]:
    lines: list[Line] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.baseline):
        first = lines[-1][0] if lines else None
        if first and phrase.baseline - first.baseline < 0.4 * max(first.size, phrase.size):
            lines[-1].append(phrase)
        else:
            lines.append([phrase])
    return [sorted(line, key=lambda phrase: phrase.left) for line in lines]


def with_signs_attached(line: Line) -> Line:
    """A bullet goes with its item, and a currency or per cent sign with its figure."""
    kept: Line = []
    for phrase in line:
        if kept and _TRAILS.fullmatch(phrase.text) and kept[-1].text[-1].isdigit():
            kept[-1] = joined([kept[-1], phrase], "")
        elif kept and _leads(kept[-1].text, phrase.text, first=len(kept) == 1):
            kept[-1] = joined([kept[-1], phrase], "" if kept[-1].text[-1] in "$€£¥" else " ")
        else:
            kept.append(phrase)
    return kept


def joined(line: Sequence[Phrase], glue: str = " ") -> Phrase:
    words = Text()
    for phrase in line:
        words.add(glue, phrase.words)
    main = max(line, key=lambda phrase: len(phrase.text))
    left, right = min(p.left for p in line), max(p.right for p in line)
    bold = all(phrase.bold for phrase in line)
    return Phrase(words, left, right, main.baseline, main.size, bold, line[0].drawn)


def _leads(sign: str, text: str, first: bool) -> bool:
    if not _LEADS.fullmatch(sign):
        return False
    return text[0] in "0123456789(-−–—" if sign[-1] in "$€£¥" else first


def _chains(pieces: list[Piece]) -> list[list[Piece]]:
    """Pieces that follow each other closely at about one height, raised and lowered ones too."""
    chains: list[list[Piece]] = []
    # By height: each chain that may still go on, with the piece that sets its baseline.
    shelves: defaultdict[int, list[tuple[list[Piece], Piece]]] = defaultdict(list)
    for piece in sorted(pieces, key=lambda piece: round(piece.left, 2)):
        shelf = int(piece.baseline // _SHELF_POINTS)
        reach = min(int(piece.size // _SHELF_POINTS) + 1, 20)
        best, least = None, float("inf")
        for near in range(shelf - reach, shelf + reach + 1):
            for entry in tuple(shelves.get(near, ())):
                chain, main = entry
                rise, size = abs(piece.baseline - main.baseline), max(piece.size, main.size)
                gap = piece.left - chain[-1].right
                if gap > _STRETCHED * size:
                    shelves[near].remove(entry)
                    continue
                is_mark = min(piece.size, main.size) < 0.9 * size and abs(gap) < 0.4 * size
                fits = rise < (0.62 if is_mark else 0.25) * size
                if fits and rise + abs(gap) < least:
                    best, least = entry, rise + abs(gap)
        if not best:
            chains.append([piece])
            shelves[shelf].append((chains[-1], piece))
        elif _without_repeats(piece, best[0]):
            chain, main = best
            chain.append(piece)
            if piece.size > main.size:
                shelves[int(main.baseline // _SHELF_POINTS)].remove(best)
                shelves[shelf].append((chain, piece))
    return chains


def _without_repeats(piece: Piece, chain: list[Piece]) -> bool:
    """Drop the letters that are drawn over themselves to look bold. Are any left?"""
    if piece.left > chain[-1].right - 0.12 * piece.size:
        return True
    under = [
        (letter, left)
        for other in chain[-8:]
        # The letters of a ligature, such as "ff", share one place and follow each other.
        if abs(other.lefts[-1] - piece.left) > 0.001
        or other.drawn + len(other.letters) != piece.drawn
        for letter, left in zip(other.letters, other.lefts, strict=True)
    ]
    kept = [
        (letter, left)
        for letter, left in zip(piece.letters, piece.lefts, strict=True)
        if not any(letter == old and abs(left - at) < 0.12 * piece.size for old, at in under)
    ]
    piece.letters, piece.lefts = [letter for letter, _ in kept], [left for _, left in kept]
    return bool(kept)


def _without_leaders(chain: list[Piece]) -> list[Piece]:
    """The dots that lead the eye from a label to its value are a gap."""
    kept: list[Piece] = []
    for only_dots, group in groupby(chain, lambda piece: set(piece.letters) == {"."}):
        run = list(group)
        if not only_dots or sum(len(piece.letters) for piece in run) < _FEWEST_LEADER_DOTS:
            kept += run
    for piece in kept:
        if piece.letters[-_FEWEST_LEADER_DOTS:] == ["."] * _FEWEST_LEADER_DOTS:
            while piece.letters[-1] == ".":
                piece.letters.pop()
                piece.right = piece.lefts.pop()
    return kept


def _split(chain: list[Piece], wide: float, justified: bool = True) -> Iterator[list[Piece]]:
    """At each wide gap, unless it is one of the even spaces of a justified line."""
    gaps = [(b.left - a.right) / max(a.size, b.size) for a, b in pairwise(chain)]
    start = 0
    for at, gap in enumerate(gaps):
        if gap > wide and not (justified and _is_stretched(chain, gaps, at)):
            yield chain[start : at + 1]
            start = at + 1
    yield chain[start:]


def _is_stretched(chain: list[Piece], gaps: list[float], at: int) -> bool:
    before = (gap for gap in reversed(gaps[max(at - 6, 0) : at]) if gap > _SPACE)
    after = (gap for gap in gaps[at + 1 : at + 7] if gap > _SPACE)
    if gaps[at] > _STRETCHED or all(abs(next(s, 0) - gaps[at]) > 0.06 for s in (before, after)):
        return False
    return sum(piece.letters[0].isalpha() for piece in chain[max(at - 2, 0) : at + 4]) >= 2


def _phrase(pieces: list[Piece], footnotes: set[str]) -> Phrase:
    main = max(pieces, key=lambda piece: (round(piece.size), len(piece.letters)))
    words, last = Text(), None

    def style(piece: Piece) -> tuple[bool, bool]:
        small = piece.size < 0.9 * main.size
        return small and main.baseline - piece.baseline > 0.12 * main.size, piece.struck

    for (raised, struck), run in groupby(_in_reading_order(pieces), style):
        text = ""
        for piece in run:
            text += " " * _is_spaced(last, piece) + "".join(piece.letters)
            last = piece
        glue, text = " " * text.startswith(" "), _tidy(text)
        if raised and _are_cents(words.text, text, footnotes):
            glue, text = "", f".{text}"
        elif raised:
            text = text.translate(RAISED_DIGITS)
        words.add(glue, Text(text, ((0, len(text)),) if struck else ()))
    left, right = pieces[0].left, max(piece.right for piece in pieces)
    bold = all(piece.bold for piece in pieces)
    return Phrase(words, left, right, main.baseline, main.size, bold, pieces[0].drawn)


def _in_reading_order(pieces: list[Piece]) -> list[Piece]:
    """Hebrew and Arabic read from the right, but the numbers and Latin words in them do not."""
    if not any(_RIGHT_TO_LEFT.match(piece.letters[0]) for piece in pieces):
        return pieces
    runs, leftwards = [], 0
    for backwards, group in groupby(pieces, lambda p: bool(_RIGHT_TO_LEFT.match(p.letters[0]))):
        run = list(group)
        runs.append(sorted(run, key=lambda p: (-round(p.left, 2), p.drawn)) if backwards else run)
        leftwards += sum(len(piece.letters) for piece in run) * (1 if backwards else -1)
    return [piece for run in (runs[::-1] if leftwards > 0 else runs) for piece in run]


def _is_spaced(last: Piece | None, piece: Piece) -> bool:
    if not last:
        return False
    gap = max(piece.left - last.right, last.left - piece.right) / max(piece.size, last.size)
    if piece.left < last.left:
        # Back to the start of a run that reads the other way, whose own width is no gap.
        return gap > _SPACE and (piece.letters[0].isalnum() or piece.after_space)
    # Digits of two sizes are two things, however close.
    apart = last.letters[-1].isdigit() and piece.letters[0].isdigit()
    apart = apart and abs(last.size - piece.size) > 1 > abs(last.baseline - piece.baseline)
    return apart or gap > (0.05 if piece.after_space else _SPACE)


def _are_cents(before: str, raised: str, footnotes: set[str]) -> bool:
    is_pair = len(raised) == 2 and raised.isdecimal()
    return is_pair and raised not in footnotes and bool(_WHOLE_PRICE.search(before[-30:]))


def _tidy(text: str) -> str:
    if not text.isascii():
        # PDFium gives a character outside the basic plane as two halves.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        text = _PRESENTATION_FORM.sub(lambda form: unicodedata.normalize("NFKC", form[0]), text)
    return text.strip()
