"""A web search's results as the ledger keeps them: an address to a line, with its date if known."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from typing import Any

from signoff.core.clock import now
from signoff.sources.dates import day_of_age

_DATED = re.compile(r"^(\S+) \(dated (\d{4}-\d\d-\d\d)\)$", re.M)


def listed(results: Iterable[Mapping[str, Any]]) -> str:
    """An age such as "2 days ago" becomes a date, so that it means the same after a resume."""
    lines = []
    for result in results:
        day = day_of_age(str(result.get("page_age") or ""), now().date())
        url = result.get("url") or result.get("source", "")
        lines.append(f"{url} (dated {day})" if day else str(url))
    return "\n".join(lines)


def dates_in(results: str) -> Iterator[tuple[str, date]]:
    for url, day in _DATED.findall(results):
        with suppress(ValueError):
            yield url, date.fromisoformat(day)
