"""Tools with which the writer reads."""

from typing import Any

from pydantic import BaseModel, Field, PositiveInt

from signoff.core.markup import fenced
from signoff.core.passages import passages, ranked
from signoff.core.snapshot import Snapshot
from signoff.core.views import for_model, labelled_passages, legend
from signoff.sources.library import Library
from signoff.writing.toolbox import Tool, ToolError, parse_input

PART_CHARACTERS = 32_000
FEWEST_MATCHES, MOST_MATCHES = 3, 8
# Beyond the fewest, a match is shown only if it scores this share of the best one's score.
_CLOSE = 0.5

_TEXT = {"type": "string"}


class _Fetch(BaseModel):
    url: str
    part: PositiveInt = 1
    links: bool = False


class _Search(BaseModel):
    query: str = Field(min_length=1, max_length=1000)
    address: str | None = None


def reading_tools(library: Library) -> list[Tool]:
    """The schemas are written out, and short, because every request pays for them."""
    return [
        Tool(
            "fetch",
            "Read a URL so that you can cite it, or any source in full by its address. "
            "Long ones come in parts. `links` lists its links instead.",
            _schema(url=_TEXT, part={"type": "integer"}, links={"type": "boolean"}),
            lambda given: _fetch(library, parse_input(_Fetch, given)),
            citable=False,
        ),
        Tool(
            "search_sources",
            "Find passages by keywords in all that has been read, or at one address.",
            _schema(query=_TEXT, address=_TEXT),
            lambda given: _search(library, parse_input(_Search, given)),
            citable=False,
        ),
    ]


def _schema(**properties: dict[str, str]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties)[:1]}


def _fetch(library: Library, ask: _Fetch) -> str:
    page = library.open(ask.url.strip())
    if page.problem:
        raise ToolError(f"{page.address} cannot be cited: {page.problem}.")
    parts = _parts("\n".join(dict.fromkeys(page.links)) if ask.links else for_model(page.document))
    if ask.part > len(parts):
        raise ToolError(f"The last part of {page.address} is {len(parts)}.")
    part = len(parts) > 1 and f"{ask.part} of {len(parts)}"
    return _explained([_shown(page, parts[ask.part - 1], part=part)])


def _parts(text: str) -> list[str]:
    if len(text) <= PART_CHARACTERS:
        return [text]
    parts: list[list[str]] = []
    room = 0
    for passage in passages(text):
        if len(passage) > room:
            parts.append([])
            room = PART_CHARACTERS
        parts[-1].append(passage)
        room -= len(passage) + 1
    return ["\n".join(part) for part in parts]


def _search(library: Library, ask: _Search) -> str:
    shelf = [library.get(ask.address)] if ask.address else library.snapshots
    if not (sources := [source for source in shelf if source and source.live]):
        raise ToolError(f"{ask.address or 'Any page'} must be fetched before it can be searched.")
    # What an earlier copy shares with today's is found once, in today's.
    owners: dict[str, Snapshot] = {}
    for source in sorted(sources, key=lambda source: not source.watched):
        for passage in labelled_passages(source.document):
            owners.setdefault(passage, source)
    texts = list(owners)
    if not (found := ranked(ask.query, texts)):
        return "No passage has any of these words."
    close = sum(score >= found[0][1] * _CLOSE for _, score in found[:MOST_MATCHES])
    best = [texts[index] for index, _ in found[: max(close, FEWEST_MATCHES)]]
    by_source: dict[str, list[str]] = {}
    for passage in best:
        by_source.setdefault(owners[passage].address, []).append(passage)
    shown = [_shown(owners[own[0]], "\n[…]\n".join(own)) for own in by_source.values()]
    if len(found) > len(best):
        shown.append(f"These are the best {len(best)} of {len(found):,} matches.")
    return _explained(shown)


def _explained(parts: list[str]) -> str:
    text = "\n\n".join(parts)
    return f"{text}\n\n{legend(text)}".rstrip()


def _shown(page: Snapshot, text: str, part: object = None) -> str:
    return fenced(
        "source",
        text,
        address=page.address,
        title=page.title[:200],
        published=page.published,
        not_read=page.not_read,
        part=part,
    )
