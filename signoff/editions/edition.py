"""A draft's tree made ready for readers. Each format has only to show the result."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeVar

from signoff.core.draft import Citation, Draft, tree
from signoff.core.draft.inline import visible
from signoff.core.draft.words import plain_text
from signoff.core.period import Period
from signoff.core.quotes import locate
from signoff.core.secrets import redact
from signoff.core.snapshot import Snapshot
from signoff.core.verdict import Verdict
from signoff.editions.direction import is_right_to_left
from signoff.editions.sources import Source, is_local, link_to, name_of, page_of
from signoff.sources.library import Library

Blocks = tuple[tree.Block, ...]
N = TypeVar("N", bound=tree.Node)


@dataclass(frozen=True)
class SourceMark(tree.Mark):
    """One number, whose source is in the edition's list. Its `url` opens at the quote."""


@dataclass(frozen=True)
class Edition:
    """The fields are in the order in which they are shown."""

    # Ours, above the report: an overruling, or a request to the owner.
    preface: Blocks = ()
    # The day or period that the report is about.
    dateline: str = ""
    body: Blocks = ()
    # Plain sentences by code: what else changed, and what could not be read.
    notes: tuple[str, ...] = ()
    sources: tuple[Source, ...] = ()
    # What was checked.
    stamp: str = ""
    # Ours, for the owner.
    footer: Blocks = ()

    @classmethod
    def of(
        cls,
        text: str,
        snapshots: Iterable[Snapshot] = (),
        notes: Iterable[str] = (),
        unread: Iterable[str] = (),
    ) -> Self:
        """Marks become links, and the entries become one line for each source.

        `unread` are the addresses of sources that have no snapshot, which a note may name.
        """
        report = _Report(Draft.parse(redact(text)), Library(None, snapshots), unread)
        return cls(
            body=report.body(),
            notes=tuple(report.named(visible(redact(note))) for note in notes),
            sources=report.sources(),
        )

    @property
    def title(self) -> str:
        """Empty if the report opens with no heading."""
        opens_with_one = self.body and isinstance(self.body[0], tree.Heading)
        return plain_text(self.body[:1]) if opens_with_one else ""

    def titled_with(self, period: Period) -> Self:
        """A title that gives no month or quarter gets the period, for those who see only it."""
        heading = self.body[0] if self.body else None
        day = period.last_day
        named = re.search(rf"\b(?:{day:%b}|{day:%B})\b|\bQ\d|{day:%Y-%m}", self.title)
        if named or not isinstance(heading, tree.Heading):
            return self
        words = (*heading.children, tree.Text(f" ({period.label})"))
        return replace(self, body=(replace(heading, children=words), *self.body[1:]))

    @cached_property
    def right_to_left(self) -> bool:
        return is_right_to_left(plain_text(self.body))


def stamp(verdict: Verdict) -> str:
    """For readers: what was checked and no more, with no scores or names of criteria."""
    parts = ["Checked by Signoff." if verdict.sentences else "Checked by Signoff against a rubric."]
    if verdict.citations:
        verified = sum(citation.verified for citation in verdict.citations)
        parts.append(f"Citations {verified}/{len(verdict.citations)} verified.")
    if verdict.sentences:
        parts.append(f"Sentences: {verdict.standings}.")
    return " ".join(parts)


def blocks_of(markdown: str) -> Blocks:
    """Our own Markdown, which has no sources."""
    return Draft.parse(redact(markdown)).tree if markdown.strip() else ()


def namer(addresses: Iterable[str], library: Library) -> Callable[[str], str]:
    """Puts a name in place of the address of each file, query and tool."""
    known = {*addresses, *(snapshot.address for snapshot in library.snapshots)}
    hidden = sorted(filter(is_local, known), key=len, reverse=True)
    if not hidden:
        return str
    pattern = re.compile(rf"(?:{'|'.join(map(re.escape, hidden))})(?!\w)")
    return lambda text: pattern.sub(lambda found: name_of(found[0], library.get(found[0])), text)


class _Report:
    def __init__(self, draft: Draft, library: Library, unread: Iterable[str]) -> None:
        self._draft, self._library = draft, library
        self._entries = {c.line: c for c in draft.citations if not c.inline}
        self._links = {
            c.n: link_to(c, library.get(c.address)) for c in reversed(draft.citations) if c.address
        }
        self.named = namer([*unread, *(c.address for c in draft.citations)], library)

    def body(self) -> Blocks:
        """A heading over nothing but entries leaves with them."""
        claimed = {claim.line for claim in self._draft.claims} - self._entries.keys()
        emptied = {
            section.line
            for section in self._draft.sections
            if section.lists_sources and self._entries
            if not any(claim.line in claimed for claim in section.claims)
        }
        blocks = [b for b in self._all(self._draft.tree) if getattr(b, "line", 0) not in emptied]
        while blocks and isinstance(blocks[-1], tree.Rule):
            blocks.pop()
        return tuple(blocks)

    def sources(self) -> tuple[Source, ...]:
        marks = (node for node in tree.walk(self._draft.tree) if isinstance(node, tree.Mark))
        marked = {n for mark in marks for n in mark.numbers}
        remarks = {claim.line: self.named(claim.text) for claim in self._draft.claims}
        grouped: defaultdict[str, list[Citation]] = defaultdict(list)
        for citation in self._draft.citations:
            saved = self._library.get(citation.address)
            grouped[saved.address if saved else citation.address].append(citation)
        return tuple(self._source(cited, marked, remarks) for cited in grouped.values())

    def _source(self, cited: list[Citation], marked: set[int], said: Mapping[int, str]) -> Source:
        address = cited[0].address
        saved = self._library.get(address)
        # A rubric need not check quotes, and one that is made up must not stand under a source.
        texts = (saved.document, saved.title) if saved else ()
        quotes = (c.quote for c in cited if c.quote and any(locate(c.quote, t) for t in texts))
        return Source(
            name_of(address, saved) if address else "No source given",
            page_of(address),
            tuple(sorted({c.n for c in cited if c.numbered or c.n in marked})),
            tuple(dict.fromkeys(map(visible, quotes))),
            tuple(said[c.line] for c in cited if not c.inline and c.line in said),
        )

    def _all(self, nodes: Iterable[N]) -> tuple[N, ...]:
        return tuple(new for node in nodes for new in self._one(node))

    def _one(self, node: tree.Node) -> Iterator[Any]:
        """What stands in the node's place, which is of its kind: blocks, rows or spans."""
        match node:
            case tree.SourceEntry():
                return
            case tree.Row() if node.line in self._entries:
                return
            case tree.Text() | tree.Code() | tree.CodeBlock():
                # Escapes can hide a secret until now.
                yield replace(node, text=self.named(redact(node.text)))
            case tree.Mark() if node.numbers:
                yield from (SourceMark((n,), f"[{n}]", self._links.get(n)) for n in node.numbers)
            case tree.Hyperlink() if is_local(node.url):
                label = self._all(node.children)
                yield from label or [tree.Text(self.named(node.url))]
            case tree.Hyperlink() | tree.Image():
                url = self.named(redact(node.url))
                yield replace(node, url=url, children=self._all(node.children))
            case tree.Break() | tree.Rule() | tree.Mark():
                yield node
            case _:
                inside: Any = self._all(node.children)
                least = 2 if isinstance(node, tree.Table) else 1
                if len(inside) >= min(least, len(node.children)):
                    yield replace(node, children=inside)
