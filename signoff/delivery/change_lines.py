"""The changes that a report does not state, in lines that code writes to go under it."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from signoff.core.change import Change, amount
from signoff.core.draft import Draft
from signoff.core.folding import squeeze
from signoff.core.text import plural
from signoff.sources.addresses import key
from signoff.sources.changes.tokens import tokens
from signoff.sources.library import Library
from signoff.sources.memory import source_of

# Prices have no such limit. Figures past it are counted with the rest.
MOST_OTHER_FIGURES = 30
_SHORTEST_QUOTE = 12


def change_lines(changes: Sequence[Change], draft: str, library: Library) -> list[str]:
    """Plain text: each figure as it was and is, and then a count for each source."""
    report = _Report(Draft.parse(draft), library, changes)
    missed = [change for change in changes if not report.states(change)]
    values = [change for change in missed if change.is_a_value and not change.private]
    prices = [change for change in values if change.price]
    figures = [change for change in values if not change.price][:MOST_OTHER_FIGURES]
    lines = [f"Also changed: {change.told} ({change.source})" for change in prices + figures]
    told = Counter(change.source for change in prices + figures)
    for source, count in (Counter(change.source for change in missed) - told).items():
        lines.append(f"Also changed: {plural(count, 'other thing')} in {source}")
    return lines


class _Report:
    def __init__(self, draft: Draft, library: Library, changes: Sequence[Change]) -> None:
        self._draft, self._library = draft, library
        self._twins = Counter((c.was, c.now) for c in changes if c.kind == "figure")
        keys = {source: key(source) for source in {change.source for change in changes}}
        self._cited_of = {
            source: [(address, quote) for address, of, quote in self._cited if of == its_key]
            for source, its_key in keys.items()
        }

    def states(self, change: Change) -> bool:
        """In doubt it does not, and readers hear of the change twice."""
        if change.kind == "figure":
            return self._gives_both_values(change)
        cited = self._cited_of[change.source]
        if change.kind == "data":
            return bool(cited)
        if change.kind == "entry" and any(change.now.endswith(f" | {a}") for a, _ in cited):
            return True
        # A quote shows that the report rests on the line, not that it gives the figure in it.
        if change.price or change.kind in ("link", "moved", "more") or change.is_a_value:
            return False
        now, was = squeeze(change.now), squeeze(change.was)
        own, other = (now, was) if now else (was, now)
        quotes = (quote for _, quote in cited if len(quote) >= min(_SHORTEST_QUOTE, len(own)))
        return any((quote in own or own in quote) and quote not in other for quote in quotes)

    def _gives_both_values(self, change: Change) -> bool:
        values = {_value(figure) for figure in (change.was, change.now) if figure}
        values |= _figures(change.now)
        names = _words(change.subject)
        claims = [words for figures, words in self._claims if values <= figures]
        if self._twins[change.was, change.now] > 1:
            return any(names <= words for words in claims)
        # Two small numbers may meet in a sentence by chance.
        return any(change.price or not names or names & words for words in claims)

    @cached_property
    def _claims(self) -> list[tuple[set[object], set[str]]]:
        return [
            (
                _figures(claim.text),
                _words(" ".join([*claim.headings, claim.text])),
            )
            for claim in self._draft.visible
        ]

    @cached_property
    def _cited(self) -> list[tuple[str, str, str]]:
        """Each citation's address, the source that it belongs to, and its quote."""
        citations = (c for claim in self._draft.visible for c in self._draft.cited_by(claim))
        return [
            (page.address, source_of(page), squeeze(citation.quote or ""))
            for citation in citations
            if (page := self._library.get(citation.address))
        ]


def _figures(text: str) -> set[object]:
    """A price also counts as one, so that "5 to 10 seats" does not state "$5 to $10"."""
    found = [(token.kind, _value(token.text)) for token in tokens(text) if token.kind != "word"]
    return {value for _, value in found} | {one for one in found if one[0] == "price"}


def _value(figure: str) -> object:
    return figure if (value := amount(figure)) is None else value


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
