"""Tools with which the writer reads."""

from collections.abc import Sequence
from threading import Lock

from pydantic import BaseModel, Field, PositiveInt

from signoff.core.material import Excerpt, Material
from signoff.core.passages import Index, passages
from signoff.core.snapshot import Snapshot
from signoff.core.views import unmarked
from signoff.sources.layout import sheet_of
from signoff.sources.library import Library
from signoff.writing.reader import Reader
from signoff.writing.toolbox import Tool, ToolError, parse_input, schema_of

PART_TOKENS = 8000
# The most that is shown of a page that is fetched for a purpose.
PURPOSE_TOKENS = 3000
FEWEST_MATCHES, MOST_MATCHES = 3, 8
# Beyond the fewest, a match is shown only if it scores this share of the best one's score.
_CLOSE = 0.5
_OUTLINE_TOKENS = 150

_TEXT = {"type": "string"}


class _Fetch(BaseModel):
    url: str
    purpose: str = Field("", max_length=2000)
    part: PositiveInt = 1
    links: bool = False


class _Search(BaseModel):
    query: str = Field(min_length=1, max_length=1000)
    address: str | None = None


def reading_tools(library: Library, reader: Reader) -> list[Tool]:
    """The schemas are written out, and short, because every request pays for them."""
    searcher = _Searcher(library)
    return [
        Tool(
            "fetch",
            "Read a URL so that you can cite it, or any source by its address. With a `purpose` "
            "you get what bears on it; with none, all of it, in parts. `links` lists its links.",
            schema_of(
                url=_TEXT, purpose=_TEXT, part={"type": "integer"}, links={"type": "boolean"}
            ),
            lambda given: _fetch(library, reader, parse_input(_Fetch, given)),
            citable=False,
        ),
        Tool(
            "search_sources",
            "Find passages by keywords in all that has been read, or at one address.",
            schema_of(query=_TEXT, address=_TEXT),
            lambda given: searcher.search(parse_input(_Search, given)),
            citable=False,
        ),
    ]


def picked_for(purpose: str, material: Material, reader: Reader, tokens: int) -> str:
    if material.tokens <= tokens:
        return material.shown()
    return material.shown(set(reader.pick(material, tokens, purpose)), _OUTLINE_TOKENS)


def _fetch(library: Library, reader: Reader, ask: _Fetch) -> str:
    page = library.open(ask.url.strip())
    if page.problem:
        raise ToolError(f"{page.address} cannot be cited: {page.problem}.")
    sheet = sheet_of(page)
    if ask.links:
        lists = passages("\n".join(dict.fromkeys(page.links)))
        sheet = sheet.only([Excerpt(numbers=(), text=links) for links in lists])
    elif ask.purpose:
        return picked_for(ask.purpose, Material(sheets=(sheet,)), reader, PURPOSE_TOKENS)
    parts = [part.sheets[0] for part in Material(sheets=(sheet,)).in_parts(PART_TOKENS)] or [sheet]
    if ask.part > len(parts):
        raise ToolError(f"The last part of {page.address} is {len(parts)}.")
    which = {"part": f"{ask.part} of {len(parts)}"} if parts[1:] else {}
    shown = parts[ask.part - 1].model_copy(update={"about": sheet.about | which})
    return Material(sheets=(shown,)).shown()


class _Shelf:
    """Some sources, split and indexed."""

    def __init__(self, sources: Sequence[Snapshot]) -> None:
        self.sources = sources
        watched_first = sorted(sources, key=lambda source: not source.watched)
        self._sheets = [sheet_of(source, furniture=True) for source in watched_first]
        # What an earlier copy shares with today's is found once, in today's.
        excerpts: dict[str, Excerpt] = {}
        for excerpt in (excerpt for sheet in self._sheets for excerpt in sheet.excerpts):
            excerpts.setdefault(unmarked(f"{excerpt.lead}\n{excerpt.text}"), excerpt)
        self._excerpts, self._index = list(excerpts.values()), Index(list(excerpts))

    def matches(self, query: str) -> str:
        if not (found := self._index.ranked(query)):
            return "No passage has any of these words."
        close = sum(score >= found[0][1] * _CLOSE for _, score in found[:MOST_MATCHES])
        best = {self._excerpts[at] for at, _ in found[: max(close, FEWEST_MATCHES)]}
        sheets = tuple(sheet for sheet in self._sheets if best.intersection(sheet.excerpts))
        more = f"\n\nThese are the best {len(best)} of {len(found):,} matches."
        return Material(sheets=sheets).shown(best) + more * (len(found) > len(best))


class _Searcher:
    """A writer searches many times, and at once. A shelf serves until more has been read."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._shelves: dict[str | None, _Shelf] = {}
        self._lock = Lock()

    def search(self, ask: _Search) -> str:
        held = [self._library.get(ask.address)] if ask.address else self._library.snapshots
        if not (sources := [source for source in held if source and source.live]):
            page = ask.address or "Any page"
            raise ToolError(f"{page} must be fetched before it can be searched.")
        with self._lock:
            shelf = self._shelves.get(ask.address)
            if not shelf or shelf.sources != sources:
                shelf = self._shelves[ask.address] = _Shelf(sources)
        return shelf.matches(ask.query)
