"""Rows whose columns have known types, as a document's table. Nothing is guessed from text."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from signoff.core.document import CELL_GAP, Block, Cell
from signoff.sources.tables.words import EMPTY, folded, written

MAX_CELL_CHARACTERS = 300

_CALENDAR_PARTS = {"year", "quarter", "month", "week", "day"}


@dataclass(frozen=True)
class Heading:
    name: str
    # Its cells say which row this is, as a region, a date or an id does.
    labels_rows: bool
    unit: str = ""
    scale: int = 1


def numbers_a_period(name: str) -> bool:
    """A column of whole numbers with such a name counts nothing."""
    return folded(name).rpartition(" ")[2] in _CALENDAR_PARTS and " per " not in folded(name)


def grid_blocks(
    headings: Sequence[Heading], rows: Iterable[Sequence[object]], unproved: Collection[str] = ()
) -> Iterator[Block]:
    """The names, then each row. The digits of a text in `unproved` prove no figure."""
    names = [heading.name for heading in headings]
    spans = _spans(names)
    cells = tuple(Cell(span=span, column=at, is_header=True) for at, span in enumerate(spans))
    yield Block(text=CELL_GAP.join(names), kind="row", table=0, cells=cells)
    for row in rows:
        yield _row(headings, row, unproved)


def _row(headings: Sequence[Heading], row: Sequence[object], unproved: Collection[str]) -> Block:
    texts = [_shown(value, heading) for value, heading in zip(row, headings, strict=True)]
    spans = _spans(texts)
    labels = tuple(
        text for text, h in zip(texts, headings, strict=True) if h.labels_rows and text != EMPTY
    )
    cells = tuple(
        Cell(
            span=span,
            column=at,
            row_headers=() if heading.labels_rows else labels,
            column_headers=(heading.name,),
            is_header=heading.labels_rows,
            unit=heading.unit,
            scale=heading.scale,
        )
        for at, (heading, span) in enumerate(zip(headings, spans, strict=True))
    )
    unsure = tuple(span for span, value in zip(spans, row, strict=True) if _among(value, unproved))
    return Block(text=CELL_GAP.join(texts), kind="row", table=0, cells=cells, unsure=unsure)


def _among(value: object, texts: Collection[str]) -> bool:
    return isinstance(value, str) and value in texts


def _shown(value: object, heading: Heading) -> str:
    # A bar inside a cell would read as the start of the next one.
    text = written(value).replace("|", "¦")
    if len(text) > MAX_CELL_CHARACTERS:
        return f"{text[:MAX_CELL_CHARACTERS]}… (cut short)"
    return f"{text}%" if heading.unit == "%" and text[-1:].isdigit() else text


def _spans(texts: Sequence[str]) -> list[tuple[int, int]]:
    starts = accumulate((len(text) + len(CELL_GAP) for text in texts), initial=0)
    return [(start, start + len(text)) for start, text in zip(starts, texts, strict=False)]
