"""What the judge is shown, and whether its quotes are really there."""

import re
from collections.abc import Callable
from functools import cache

from signoff.core.draft import Draft
from signoff.core.draft.words import plain_text
from signoff.core.markup import fenced
from signoff.core.period import today_in_words
from signoff.core.quotes import locate
from signoff.core.snapshot import Snapshot
from signoff.grading.evidence import Evidence

OPENING_CHARACTERS = 300
_LONGEST_WORD = 40


def present(**texts: str) -> list[str]:
    return [fenced(name, text) for name, text in texts.items() if text]


def occasion(evidence: Evidence) -> list[str]:
    """The date, the period and the task."""
    return [today_in_words(evidence.as_of, evidence.period), *present(task=evidence.task)]


def excerpt(text: str, start: int, end: int) -> str:
    """Widened to whole words, since "$499" cut short would read as "$49"."""
    start = max(0, start)
    before = re.split(r"\s", text[max(0, start - _LONGEST_WORD) : start])[-1]
    after = re.split(r"\s", text[end : end + _LONGEST_WORD])[0]
    return before + text[start:end] + after


def source(page: Snapshot) -> str:
    """What a page is, in its own words rather than the draft's."""
    opening = excerpt(page.text, 0, OPENING_CHARACTERS)
    return fenced("source", opening if page.live else f"Unreadable: {page.problem}", **about(page))


def query_behind(page: Snapshot) -> list[str]:
    note = (
        "the SQL and schema behind this result: fail a sentence that calls it something else than "
        "it computes, such as a part for the whole, another period, or rows counted twice"
    )
    return [fenced("query", page.query, address=page.address, note=note)] if page.query else []


def about(page: Snapshot) -> dict[str, object]:
    return {
        "address": page.address,
        "title": page.title[:OPENING_CHARACTERS],
        "kind": page.kind,
        "published": page.published or (page.kind == "page" and "undated"),
    }


def sources_of(draft: Draft, evidence: Evidence) -> list[str]:
    pages = evidence.library.open_all(citation.address for citation in draft.citations)
    return [text for page in pages.values() for text in (source(page), *query_behind(page))]


def quoting(text: str) -> Callable[[str], bool]:
    return lambda quote: quote in text or locate(quote, text) is not None


def quoting_markdown(text: str) -> Callable[[str], bool]:
    """A model quotes Markdown as it is typed, as it is rendered, or as a mix of the two."""
    as_typed, as_read = quoting(text), cache(lambda: _rendered(text))
    return lambda quote: as_typed(quote) or locate(_rendered(quote), as_read()) is not None


def _rendered(markdown: str) -> str:
    return " ".join(plain_text(Draft.parse(markdown).tree).replace("|", " ").split())
