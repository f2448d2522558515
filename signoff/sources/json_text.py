"""JSON as lines that can be quoted, and compared from one week to the next."""

import json
from collections.abc import Iterator
from typing import Any

from signoff.core.document import Block, Cell, Document
from signoff.sources.plain_text import MAX_CELLS

_LONGEST_LINE = 400
# The keys whose values name a record, likeliest first.
_NAMES = ("name", "title", "label")


class _Number(str):
    """Kept as it was written, so that 49.90 stays 49.90."""


def load(text: str) -> Any:
    """Raises `ValueError`."""
    return json.loads(text, parse_float=_Number, parse_int=_Number, strict=False)


def json_document(value: Any) -> Document:
    """A record to a line, after the keys that lead to it. Its values are cells under their keys.

    Positions in lists are left out, since one more item would change every line after it.
    """
    blocks = []
    tables: dict[tuple[str, ...], int] = {}
    room = MAX_CELLS
    for path, card, record in _records(value, (), ""):
        lead = f"{'.'.join(path)}: " if any(path) else ""
        is_row = room > 0 and isinstance(record, dict) and bool(record)
        cells = tuple(_cells(record, len(lead), card)) if is_row else ()
        room -= len(cells)
        blocks.append(
            Block(
                text=lead + _inline(record),
                kind="row" if cells else "text",
                headings=path,
                card=card,
                table=tables.setdefault(path, len(tables)) if cells else None,
                cells=cells,
            )
        )
    return Document(blocks=tuple(blocks))


def _records(
    value: Any, path: tuple[str, ...], card: str
) -> Iterator[tuple[tuple[str, ...], str, Any]]:
    """Each with the keys that lead to it, and the name of the nearest record that has one."""
    if isinstance(value, list) and any(map(_is_nested, value)):
        for item in value:
            yield from _records(item, path, card)
        return
    parts = {}
    if isinstance(value, dict):
        card = next((_words(value[key]) for key in _NAMES if _is_label(value.get(key))), card)
        if not _is_short(value):
            parts = {key: part for key, part in value.items() if _is_nested(part)}
            value = {key: part for key, part in value.items() if key not in parts}
    if value or not parts:
        yield path, card, value
    for key, part in parts.items():
        yield from _records(part, (*path, key), card)


def _cells(record: dict[str, Any], start: int, card: str) -> Iterator[Cell]:
    labels = [_words(value) for value in record.values() if _is_label(value)]
    beside = tuple(dict.fromkeys(filter(None, [card, *labels[:3]])))
    for column, (keys, at, value) in enumerate(_values(record, start, ())):
        quoted = type(value) is str
        span = (at + quoted, at + len(_inline(value)) - quoted)
        yield Cell(span=span, column=column, row_headers=beside, column_headers=keys)


def _values(
    record: dict[str, Any], start: int, keys: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], int, Any]]:
    """Each with its keys, and where it starts in the record's line."""
    at = start + len("{")
    for key, value in record.items():
        at += len(f"{_inline(key)}: ")
        if isinstance(value, dict):
            yield from _values(value, at, (*keys, key))
        else:
            yield (*keys, key), at, value
        at += len(f"{_inline(value)}, ")


def _is_label(value: Any) -> bool:
    return type(value) is str and len(value) <= 80 and any(map(str.isalpha, value))


def _words(text: str) -> str:
    return " ".join(text.split())


def _is_nested(value: Any) -> bool:
    return isinstance(value, dict | list) and bool(value)


def _is_short(record: dict[str, Any]) -> bool:
    """It holds no list of records, and fits on a line."""
    lists = (part for part in record.values() if isinstance(part, list))
    return not any(any(map(_is_nested, items)) for items in lists) and (
        len(_inline(record)) <= _LONGEST_LINE
    )


def _inline(value: Any) -> str:
    """Strings are not escaped: a quote holds their words, not their backslashes."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(k)}: {_inline(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    if isinstance(value, _Number):
        return value
    return f'"{_words(value)}"' if isinstance(value, str) else json.dumps(value)
