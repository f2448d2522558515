"""Text with its formatting kept beside it, so that nothing needs escaping."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate

# Telegram ignores entities past the hundredth, and refuses a message whose text and links
# together near 9,500 characters.
MAX_MARKS = 100
MAX_MARK_BYTES = 5000
_BYTES_PER_MARK = 30
_BARE_URL = re.compile("://")


@dataclass(frozen=True)
class Span:
    """A style over `text[start:end]`, under the name that Telegram gives it."""

    type: str
    start: int
    end: int
    url: str | None = None
    language: str | None = None
    # Its link is in the list of sources, so plain text need not spell it out.
    listed: bool = False


@dataclass(frozen=True)
class Styled:
    text: str
    # In order of `start`, the outer first. They nest, and never cross.
    marks: tuple[Span, ...] = ()

    @property
    def plain(self) -> str:
        """For a place with no formatting: addresses and languages are spelled out."""
        pieces, at = [], 0
        for mark in self.marks:
            if mark.language:
                pieces += [self.text[at : mark.start], f"{mark.language}\n"]
                at = mark.start
            if mark.url and not mark.listed:
                label = self.text[mark.start : mark.end]
                # An address in short gives way to the whole of it.
                shortened = re.match(rf"https?://(www\.)?{re.escape(label)}", mark.url, re.I)
                spelled = mark.url if shortened or label == mark.url else f"{label} ({mark.url})"
                pieces += [self.text[at : mark.start], spelled]
                at = mark.end
        return "".join([*pieces, self.text[at:]])

    def split(self, limit: int) -> Iterator["Styled"]:
        """Pieces of at most `limit` UTF-16 units, cut between paragraphs, lines or words."""
        text, units = self.text, utf16_offsets(self.text)
        # Telegram makes its own entity of each bare URL, which takes a place too.
        found = (Span("url", url.start(), url.end()) for url in _BARE_URL.finditer(text))
        marks = sorted([*self.marks, *found], key=lambda mark: mark.start)
        starts = [mark.start for mark in marks]
        start, carried = 0, list[Span]()
        while start < len(text):
            first = bisect_left(starts, start)
            end = bisect_right(units, units[start] + limit) - 1
            end = _room_for(carried + marks[first : first + MAX_MARKS + 1], start, end)
            end = _last_break(text, start, end)
            inside = carried + marks[first : bisect_left(starts, end)]
            if text[start:end].strip():
                yield _cut(text, start, end, inside)
            start, carried = end, [mark for mark in inside if mark.end > end]


def utf16_offsets(text: str) -> list[int]:
    """Where each character starts, and where the text ends, as Telegram counts."""
    return list(accumulate((1 if character <= "\uffff" else 2 for character in text), initial=0))


def _room_for(marks: list[Span], start: int, end: int) -> int:
    """Bring the end forward to the first mark that would be one too many."""
    size = 0
    for count, mark in enumerate(marks, 1):
        size += _BYTES_PER_MARK + len((mark.url or mark.language or "").encode())
        if (count > MAX_MARKS or size > MAX_MARK_BYTES) and mark.start > start:
            return min(end, mark.start)
    return end


def _last_break(text: str, start: int, end: int) -> int:
    if end == len(text):
        return end
    half = (start + end) // 2
    for separator, earliest in (("\n\n", half), ("\n", half), (" ", half), ("\n", 0), (" ", 0)):
        if (at := text.rfind(separator, max(earliest, start + 1), end)) >= 0:
            return at + len(separator)
    return end


def _cut(text: str, start: int, end: int, marks: list[Span]) -> Styled:
    piece = text[start:end].rstrip()
    end = start + len(piece)
    start = end - len(piece.lstrip("\n"))
    clipped = (
        replace(mark, start=max(mark.start, start) - start, end=min(mark.end, end) - start)
        for mark in marks
        if mark.type != "url"
    )
    return Styled(text[start:end], tuple(mark for mark in clipped if mark.start < mark.end))
