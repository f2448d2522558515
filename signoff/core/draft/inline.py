"""A line of Markdown as a reader sees it: its words, marks and links."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from signoff.core.draft.blocks import MARKDOWN

_RANGE = r"\^?[1-9]\d{0,2}(?: ?[-–—] ?\d{1,3})?"
MARK = re.compile(
    rf" ?(?:<sup>)?[\[【] ?({_RANGE}(?: ?[,;，] ?{_RANGE})*|\^[\w-]{{1,40}}) ?[\]】](?:</sup>)?"
    rf"| ?<sup>({_RANGE}(?:, ?{_RANGE})*)</sup>"
)
# Exports from word processors flatten superscripts: "as was shown.12 Next".
_BARE_MARK = re.compile(r"(?:(?<=[^\d\s.][.!?])|(?<=[.!?][\"”)])|(?<=\d{4}\.))(\d{1,3})(?=\s|$)")
_URL = re.compile(
    r"(?:https?://(?:\[[\da-f:]+\]|(?=\w))|(?<![\w/.@-])www\.[\w.-]{1,200}/)"
    r"(?:[^\s<>\"“”`\[\]|。，、；（）「」【】]|\[(?!\^?\d)\w{0,30}\])*",
    re.I,
)
_LINE_BREAK = re.compile(r"<br ?/?>", re.I)
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")


@dataclass
class Inline:
    text: str = ""
    # Numbers, or a footnote's name.
    marks: list[int | str] = field(default_factory=list)
    # Each link's address and its text.
    links: list[tuple[str, str]] = field(default_factory=list)
    # Addresses that cite nothing: those of images, and those in code.
    other_urls: list[str] = field(default_factory=list)


def read_inline(source: str, env: dict[str, Any], bare: Collection[int] = ()) -> Inline:
    """`bare` holds the numbers that count as marks without their brackets."""
    found = Inline()
    words: list[str] = []
    href, opened_at = None, 0
    for token in MARKDOWN.parseInline(source, env)[0].children or ():
        if token.type == "link_open":
            href, opened_at = str(token.attrs["href"]), len(words)
        elif token.type == "link_close" and href is not None:
            label = "".join(words[opened_at:])
            found.links.append((href, label))
            if label.isdecimal() and len(label) < 4:  # `[1](URL)` is a mark, not a figure.
                del words[opened_at:]
            href = None
        elif token.type == "image":
            found.other_urls.append(str(token.attrs["src"]))
            words.append(token.content)
        elif token.type == "code_inline":
            found.other_urls += (url for url, _ in urls_in(token.content))
            words.append(token.content)
        elif token.type == "text":
            urls = [url for url, _ in urls_in(token.content)]
            if href is None:
                found.links += ((url, "") for url in urls)
            words.append(MARK.sub("" if href else _collect(found), token.content))
        elif token.type.endswith("break"):
            words.append(" ")
    text = _INVISIBLE.sub("", _LINE_BREAK.sub(" ", "".join(words)))
    found.text = " ".join((_without_bare_marks(text, bare, found) if bare else text).split())
    return found


def urls_in(text: str) -> Iterator[tuple[str, tuple[int, int]]]:
    """Bare addresses and where they stand, without the sentence's own punctuation."""
    for match in _URL.finditer(text):
        url, end = match[0], len(match[0])
        unopened = url.count(")") - url.count("(")
        while url[end - 1] in ".,;:!?'’*" or (url[end - 1] == ")" and unopened > 0):
            unopened -= url[end - 1] == ")"
            end -= 1
        scheme = "https://" if url[0] in "wW" else ""
        yield scheme + url[:end], (match.start(), match.start() + end)


def label_of(written: str) -> int | str:
    label = written.strip().removeprefix("^")
    return int(label) if label.isdecimal() and len(label) < 10 else label


def marks_in(mark: re.Match[str]) -> list[int | str]:
    """The labels of one match of `MARK`, with its ranges spelled out."""
    labels: list[int | str] = []
    for part in re.split("[,;，]", mark[1] or mark[2]):
        if span := re.fullmatch(r" ?\^?(\d{1,3}) ?[-–—] ?(\d{1,3}) ?", part):
            low, high = sorted(map(int, span.groups()))
            labels += range(low, high + 1)
        else:
            labels.append(label_of(part))
    return labels


def _collect(found: Inline) -> Callable[[re.Match[str]], str]:
    def take(match: re.Match[str]) -> str:
        found.marks += marks_in(match)
        return ""

    return take


def _without_bare_marks(text: str, numbers: Collection[int], found: Inline) -> str:
    def take(match: re.Match[str]) -> str:
        if int(match[1]) not in numbers:
            return match[0]
        found.marks.append(int(match[1]))
        return ""

    return _BARE_MARK.sub(take, text)
