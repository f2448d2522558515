"""Enough of the cited pages are recent."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from math import ceil
from typing import Literal

from pydantic import Field, PositiveInt

from signoff.core.draft import Draft
from signoff.core.quotes import locate
from signoff.core.snapshot import Snapshot
from signoff.core.text import plural
from signoff.core.verdict import Finding
from signoff.grading.cited_pages import cited_pages, within
from signoff.grading.criterion import Check
from signoff.grading.evidence import Evidence
from signoff.sources.addresses import is_earlier_copy, key

# Somewhere it is tomorrow already.
_AHEAD_DAYS = 1
# An entry's date may stand above its title.
_LINES_ABOVE = 3


class Freshness(Check):
    """Enough of the cited pages are recent, by the page's or the feed's date, never the draft's.

    A watched source with no article date, such as a pricing page, is current as of the run, and
    so is a tool's result. Any other undated page is not fresh. `at_least` asks for news, so there
    an undated page counts only by a date beside its quote, as in a changelog.
    """

    check: Literal["freshness"] = "freshness"
    days: PositiveInt = Field(14, description="The greatest age that counts as fresh.")
    share: float | None = Field(
        None,
        gt=0,
        le=1,
        description="The part of the cited pages that must be fresh. Default: all of them, "
        "unless `at_least` is set.",
    )
    at_least: PositiveInt | None = Field(None, description="How many must be fresh, and dated.")
    sections: tuple[str, ...] = Field((), description="Count only the pages cited in these.")

    def describe(self) -> str:
        amounts = [f"{self.share:.0%}"] if self.share else []
        amounts += [str(self.at_least)] if self.at_least else []
        amount = f"At least {' and '.join(amounts)}" if amounts else "All"
        undated = (
            "An undated page counts only if it gives such a date beside your quote."
            if self.at_least
            else "The listed sources count as current if they have no date; other pages do not."
        )
        return (
            f"{amount} of the pages cited{within(self.sections)} were published in the last "
            f"{plural(self.days, 'day')}, by the page's own date. {undated}"
        )

    def run(self, draft: Draft, evidence: Evidence) -> Finding:
        pages = cited_pages(draft, evidence, self.sections)
        cutoff = date.fromordinal(max(1, evidence.as_of.toordinal() - self.days))
        if not pages:
            gap = f"Nothing is cited{within(self.sections)}. Cite a page from {cutoff} or later."
            return self.conclude([gap], "")
        faults = ((name, _staleness(page, cutoff, evidence.as_of)) for name, page in pages)
        stale = [f"{name} ({fault})" for name, fault in faults if fault]
        fresh, needed = len(pages) - len(stale), self._needed(len(pages))
        current = [
            name
            for name, page in pages
            if _only_current(page)
            and not any(cutoff <= day <= evidence.as_of for day in _quote_dates(draft, page))
        ]
        if fresh - len(current) < (self.at_least or 0):
            stale += [f"{name} (undated)" for name in current]
            fresh -= len(current)
        tally = f"{fresh} of {plural(len(pages), 'page')} cited{within(self.sections)}"
        if fresh >= needed:
            return self.conclude([], f"Fresh: {tally}, from {cutoff} or later.")
        mend = f"Replace or drop: {'; '.join(stale)}." if stale else "Cite more."
        gap = f"Fresh: {tally}; {needed} must be from {cutoff} or later. {mend}"
        return self.conclude([gap], "")

    def _needed(self, cited: int) -> int:
        share = self.share or (0 if self.at_least else 1)
        return max(ceil(round(share * cited, 6)), self.at_least or 0)


def _only_current(page: Snapshot) -> bool:
    """It shows how things stand today, and not since when."""
    undated = not page.published and not is_earlier_copy(page.address)
    return undated and page.live and page.watched and page.kind in ("page", "pdf")


def _quote_dates(draft: Draft, page: Snapshot) -> Iterator[date]:
    """The days that the page gives in, over or just before the passages that are quoted."""
    from signoff.grading.facts.dates import read_dates

    for citation in draft.citations:
        own = key(citation.address) == key(page.address)
        if not (span := own and locate(citation.quote or "", page.document)):
            continue
        at = page.text.count("\n", 0, span[0])
        near = page.document.blocks[max(at - _LINES_ABOVE, 0) : at + 1]
        text = "\n".join([*near[-1].headings, near[-1].card, *(block.text for block in near)])
        for found in read_dates(text)[0]:
            with suppress(ValueError):  # It has no year or month.
                yield date(found.year, found.month, found.day or 1)


def _staleness(page: Snapshot, cutoff: date, today: date) -> str | None:
    if not page.live:
        return "not readable"
    dated = page.published
    if not dated and is_earlier_copy(page.address):
        dated = page.fetched_at.date()
    if not dated and (made := page.facts.get("made_on")) and made < str(cutoff):
        return f"made on {made}"
    if not dated:
        return None if page.watched or page.kind == "tool" else "undated"
    if (dated - today).days > _AHEAD_DAYS:
        return f"dated {dated}, in the future"
    return f"dated {dated}" if dated < cutoff else None
