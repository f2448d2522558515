"""Tools with which the writer reads."""

from typing import Any

from pydantic import BaseModel, Field, PositiveInt

from signoff.core.material import Excerpt, Material
from signoff.core.passages import passages, ranked
from signoff.core.views import unmarked
from signoff.sources.layout import sheet_of
from signoff.sources.library import Library
from signoff.writing.reader import Reader
from signoff.writing.toolbox import Tool, ToolError, parse_input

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
            lambda given: _search(library, parse_input(_Search, given)),
            citable=False,
        ),
    ]


def schema_of(**properties: dict[str, str]) -> dict[str, Any]:
    """The first is required."""
    return {"type": "object", "properties": properties, "required": list(properties)[:1]}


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


def _search(library: Library, ask: _Search) -> str:
    shelf = [library.get(ask.address)] if ask.address else library.snapshots
    if not (sources := [source for source in shelf if source and source.live]):
        raise ToolError(f"{ask.address or 'Any page'} must be fetched before it can be searched.")
    sheets = [sheet_of(s, furniture=True) for s in sorted(sources, key=lambda s: not s.watched)]
    # What an earlier copy shares with today's is found once, in today's.
    excerpts: dict[str, Excerpt] = {}
    for excerpt in (excerpt for sheet in sheets for excerpt in sheet.excerpts):
        excerpts.setdefault(unmarked(f"{excerpt.lead}\n{excerpt.text}"), excerpt)
    texts = list(excerpts)
    if not (found := ranked(ask.query, texts)):
        return "No passage has any of these words."
    close = sum(score >= found[0][1] * _CLOSE for _, score in found[:MOST_MATCHES])
    best = {excerpts[texts[at]] for at, _ in found[: max(close, FEWEST_MATCHES)]}
    shown = Material(sheets=tuple(s for s in sheets if best.intersection(s.excerpts))).shown(best)
    more = f"\n\nThese are the best {len(best)} of {len(found):,} matches."
    return shown + more * (len(found) > len(best))
