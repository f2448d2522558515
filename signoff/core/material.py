"""What a writer could be shown of its sources, before anything is left out."""

from collections.abc import Collection, Iterator, Sequence
from enum import IntEnum
from itertools import groupby

from pydantic import BaseModel

from signoff.core.markup import fenced
from signoff.core.text import estimate_tokens, shortened
from signoff.core.views import GAP, legend

_HEADING_CHARACTERS = 60
_MOST_HEADINGS = 40
_ABOUT_GAPS = f"{GAP} stands for text left out. search_sources and fetch reach all of it."


class Rank(IntEnum):
    """How sure a passage is of its place, surest first."""

    FIGURE = 0
    CHANGE = 1
    FIRST_READ = 2
    CITED = 3
    REST = 4


class Excerpt(BaseModel, frozen=True):
    """A passage as a model sees it: after its id, and with any lines that it has replaced."""

    # Its own passage's number comes first, and then those of the replaced lines.
    numbers: tuple[int, ...]
    text: str
    # Shown before it, unless what stands above it is shown anyway.
    lead: str = ""
    heading: str = ""
    rank: Rank = Rank.REST

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.text) + 1


class Sheet(BaseModel, frozen=True):
    """One source."""

    about: dict[str, str]
    excerpts: tuple[Excerpt, ...]

    def only(self, excerpts: Sequence[Excerpt]) -> "Sheet":
        return self.model_copy(update={"excerpts": tuple(excerpts)})

    def shown(self, chosen: Collection[Excerpt] | None = None, outline_tokens: float = 0) -> str:
        parts: list[str] = []
        left_out: list[Excerpt] = []
        for is_in, its in groupby(self.excerpts, lambda e: chosen is None or e in chosen):
            run = list(its)
            parts += [run[0].lead, *(excerpt.text for excerpt in run)] if is_in else [GAP]
            left_out += [] if is_in else run
        if left_out and outline_tokens:
            new = sum(excerpt.tokens for excerpt in left_out if excerpt.rank < Rank.CITED)
            size = f"{sum(excerpt.tokens for excerpt in left_out):,} tokens"
            size += f", {new:,} of them new" if new else ""
            parts.append(f"[Left out: {size}. Outline: {_outline(left_out, outline_tokens)}]")
        return fenced("source", "\n".join(filter(None, parts)), **self.about)


class Material(BaseModel, frozen=True):
    sheets: tuple[Sheet, ...] = ()
    # What is always shown, above and below them.
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()

    @property
    def excerpts(self) -> list[Excerpt]:
        return [excerpt for sheet in self.sheets for excerpt in sheet.excerpts]

    @property
    def tokens(self) -> int:
        tags = sum(estimate_tokens(sheet.only(()).shown()) for sheet in self.sheets)
        return tags + sum(excerpt.tokens for excerpt in self.excerpts)

    def shown(self, chosen: Collection[Excerpt] | None = None, outline_tokens: float = 0) -> str:
        """`outline_tokens` are shared among the sources that have something left out."""
        partial = sum(
            chosen is not None and any(e not in chosen for e in s.excerpts) for s in self.sheets
        )
        blocks = [sheet.shown(chosen, outline_tokens / max(partial, 1)) for sheet in self.sheets]
        notes = [legend("\n".join(blocks)), _ABOUT_GAPS * bool(partial and outline_tokens)]
        return "\n\n".join(filter(None, [*self.before, *notes, *blocks, *self.after]))

    def in_parts(self, tokens: int) -> Iterator["Material"]:
        """Its sheets in parts of about equal size, none much larger than this."""
        total = sum(excerpt.tokens for excerpt in self.excerpts)
        size = total / -(-total // tokens) if total else tokens
        parts: dict[int, list[Sheet]] = {}
        before = 0
        for sheet in self.sheets:
            own: dict[int, list[Excerpt]] = {}
            for excerpt in sheet.excerpts:
                own.setdefault(int(before / size), []).append(excerpt)
                before += excerpt.tokens
            for at, excerpts in own.items():
                parts.setdefault(at, []).append(sheet.only(excerpts))
        return (Material(sheets=tuple(sheets)) for sheets in parts.values())


def _outline(excerpts: list[Excerpt], tokens: float) -> str:
    """Headings spread over the whole, or where there are none, the ways that passages open."""
    headings = [excerpt.heading for excerpt in excerpts if excerpt.heading]
    openings = (excerpt.text.partition("] ")[2].partition("\n")[0] for excerpt in excerpts)
    labels = list(dict.fromkeys(shortened(t, _HEADING_CHARACTERS) for t in headings or openings))
    each = estimate_tokens(" | ".join(labels)) / len(labels) + 1
    count = max(1, min(len(labels), _MOST_HEADINGS, int((tokens - 15) / each)))
    return " | ".join(labels[index * len(labels) // count] for index in range(count))
