"""The text of one block as spans: its words, emphasis, marks and links."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from markdown_it.token import Token

from signoff.core.draft import tree
from signoff.core.draft.notation import BARE_MARK, CITABLE, MARK, Label, marks_in, urls_in
from signoff.core.draft.numbering import Numbering
from signoff.core.draft.syntax import MARKDOWN
from signoff.core.draft.tree import Span, Text
from signoff.core.draft.words import plain_text
from signoff.core.text import clean

# They would let a reader see other words, or another order of words, than the grader reads.
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff\u202a-\u202e\u2066-\u2069]")
_STYLES: dict[str, tree.Style] = {"strong": "bold", "em": "italic", "s": "struck"}
_TEXTS = ("text", "code_inline")


def visible(text: str) -> str:
    return _INVISIBLE.sub("", clean(text))


def glance(source: str, env: dict[str, Any]) -> tuple[str, list[tuple[str, str]], list[str]]:
    """Its text, each link's address and label, and the addresses that cite nothing."""
    numbering = Numbering()
    spans = Inline(env, numbering, 0, max_marks=0).read(source)
    found = (node for node in tree.walk(spans) if isinstance(node, tree.Hyperlink))
    links = [(link.url, "" if link.bare else plain_text(link.children)) for link in found]
    linked = {url for url, _ in links}
    return plain_text(spans), links, [x.url for x in numbering.links if x.url not in linked]


@dataclass
class Inline:
    """Reads the text that starts on `line`."""

    env: dict[str, Any]
    numbering: Numbering
    line: int
    # The numbers that count as marks without their brackets.
    bare: Collection[Label] = ()
    # In a source entry, only its label is a mark, and a link cites nothing.
    max_marks: float = float("inf")
    cites: bool = True
    _lines_passed: int = 0
    _before: str = ""
    _open: set[str] = field(default_factory=set)

    def read(self, source: str) -> tuple[Span, ...]:
        return self._spans(MARKDOWN.parseInline(source, self.env)[0].children or [])

    def _spans(self, tokens: list[Token]) -> tuple[Span, ...]:
        # A stack, since a run of stars can nest deeper than Python recurses.
        spans: list[Span] = []
        outer: list[tuple[int, list[Span], bool]] = []
        for at, token in enumerate(tokens):
            if token.nesting > 0:
                outer.append((at, spans, token.tag in self._open))
                self._open.add(token.tag)
                spans = []
            elif token.nesting < 0:
                inside, (start, spans, again) = tuple(spans), outer.pop()
                self._open -= set() if again else {token.tag}
                before = tokens[start - 1].content[-1:] if start else ""
                if token.tag == "a":
                    after = tokens[at + 1].content if at + 1 < len(tokens) else ""
                    spans += self._link(tokens[start], inside, before, after)
                else:
                    follows_text = start > 0 and tokens[start - 1].type == "text"
                    spans += _emphasis(token, inside, before if follows_text else "", again)
            else:
                spans += self._leaf(token)
                self._before = (self._before + token.content)[-5:] if token.type in _TEXTS else ""
        return tuple(spans)

    def _leaf(self, token: Token) -> Iterator[Span]:
        match token.type:
            case "softbreak" | "hardbreak" | "br":
                self._lines_passed += token.type != "br"
                yield tree.Break(self.line + self._lines_passed)
            case "code_inline":
                for url, _ in urls_in(token.content):
                    self.numbering.note(url, self.line)
                yield tree.Code(visible(token.content))
            case "image":
                yield from self._image(token)
            case _:
                yield from self._text(visible(token.content))

    def _text(self, text: str) -> Iterator[Span]:
        # A bare mark is told by what comes before it, which may be in another span.
        text, end = self._before + text, len(self._before)
        for mark in (BARE_MARK if self.bare else MARK).finditer(text, end):
            labels: list[Label] = [int(mark[1])] if self.bare else marks_in(mark)
            if self.max_marks < 1 or (self.bare and labels[0] not in self.bare):
                continue
            self.max_marks -= 1
            yield from self._words(text[end : mark.start()])
            yield from self._mark(mark[0], labels)
            # The colon of "[^1]: Prices fell." is the footnote's syntax.
            end = mark.end() + (
                mark[0].startswith("[^") and text.startswith(f"{mark[0]}:") and not end
            )
        yield from self._words(text[end:])

    def _mark(self, typed: str, labels: list[Label]) -> Iterator[Span]:
        numbers = tuple(map(self.numbering.number, labels))
        named = isinstance(labels[0], str)
        if self.numbering.labels.issuperset(labels) and (named or typed[0] not in "[【"):
            typed = f"[{', '.join(map(str, numbers))}]"
        elif named:  # With no footnote to stand for, its name is words like any other.
            yield Text(typed)
            typed = ""
        yield tree.Mark(numbers, typed)

    def _words(self, text: str) -> Iterator[Span]:
        at = 0
        for url, (start, end) in () if "a" in self._open else urls_in(text):
            numbers = self._follow(url, "")
            yield from [Text(text[at:start])] * (at < start)
            yield tree.Hyperlink(url, (Text(text[start:end]),), numbers, bare=True)
            at = end
        yield from [Text(text[at:])] * (at < len(text))

    def _link(
        self, token: Token, inside: tuple[Span, ...], before: str, after: str
    ) -> Iterator[Span]:
        url, bare = visible(str(token.attrs["href"])), token.markup == "autolink"
        label, marks = _without_marks(inside)
        words = plain_text(label)
        if "a" in self._open or not url.lower().startswith(CITABLE):
            self.numbering.note(url, self.line)
            # No edition can follow it. One to a heading needs no address, and others are text.
            yield from inside if bare or url.startswith("#") else _as_typed("[", inside, url)
        elif self.cites and self.max_marks and (typed := _as_mark(words, marks, before, after)):
            yield tree.Mark(self._follow(url, words), typed, url)
        else:
            numbers = self._follow(url, words)
            yield tree.Hyperlink(url, label, numbers, bare)
            yield from marks
        yield from self._title(token)

    def _image(self, token: Token) -> Iterator[Span]:
        url, in_link = visible(str(token.attrs["src"])), "a" in self._open
        self.numbering.note(url, self.line)
        self._open.add("a")
        label, marks = _without_marks(self._spans(token.children or []))
        self._open -= set() if in_link else {"a"}
        if url.lower().startswith(CITABLE):
            yield tree.Image(url, label)
        else:
            yield from _as_typed("![", label, url)
        yield from marks
        yield from self._title(token)

    def _follow(self, url: str, title: str) -> tuple[int, ...]:
        return self.numbering.follow(url, title, self.line) if self.cites else ()

    def _title(self, token: Token) -> Iterator[Span]:
        if title := token.attrs.get("title"):
            yield from self._words(f" ({visible(str(title))})")


def _emphasis(token: Token, inside: tuple[Span, ...], before: str, again: bool) -> tuple[Span, ...]:
    is_arithmetic = token.tag != "s" and before.isascii() and before.isalnum()
    name = plain_text(inside) if token.markup == "__" else ""
    if is_arithmetic or (name.isidentifier() and name.islower()):  # 2*3*4, and __init__.py.
        return (Text(token.markup), *inside, Text(token.markup))
    return inside if again else (tree.Emphasis(_STYLES[token.tag], inside),)


def _as_mark(words: str, marks: list[tree.Mark], before: str, after: str) -> str:
    """`[1](URL)` and `[[1]](URL)` are marks, but `$[49](URL)` and `[12](URL) offices` are not."""
    if not words:
        return "".join(mark.text for mark in marks)
    if not words.isdecimal() or len(words) > 3 or marks:
        return ""
    is_price = bool(before) and unicodedata.category(before) == "Sc"
    counts = before == " " and len(words) > 1 and bool(re.match(r" [a-z]", after))
    return "" if is_price or counts or after.startswith("%") else f"[{words}]"


def _as_typed(opener: str, label: tuple[Span, ...], url: str) -> tuple[Span, ...]:
    return (Text(opener), *label, Text(f"]({url})"))


def _without_marks(spans: tuple[Span, ...]) -> tuple[tuple[Span, ...], list[tree.Mark]]:
    """A mark is a link itself, so it is moved to after the link that holds it."""
    kept = (
        replace(span, children=_without_marks(span.children)[0])
        if isinstance(span, tree.Emphasis)
        else span
        for span in spans
        if not isinstance(span, tree.Mark)
    )
    return tuple(kept), [node for node in tree.walk(spans) if isinstance(node, tree.Mark)]
