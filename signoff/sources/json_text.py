"""JSON as lines that can be quoted, and compared from one week to the next."""

import json
from collections.abc import Iterator
from typing import Any

_LONGEST_LINE = 400


class _Number(str):
    """Kept as it was written, so that 49.90 stays 49.90."""


def load(text: str) -> Any:
    """Raises `ValueError`."""
    return json.loads(text, parse_float=_Number, parse_int=_Number, strict=False)


def json_text(value: Any) -> str:
    """A record to a line, after the keys that lead to it.

    Positions in lists are left out, since one more item would change every line after it.
    """
    return "\n".join(_lines(value, ""))


def _lines(value: Any, path: str) -> Iterator[str]:
    if isinstance(value, list) and any(map(_is_nested, value)):
        for item in value:
            yield from _lines(item, path)
        return
    parts = {}
    if isinstance(value, dict) and not _is_short(value):
        parts = {key: part for key, part in value.items() if _is_nested(part)}
        value = {key: part for key, part in value.items() if key not in parts}
    if value or not parts:
        yield f"{path}: {_inline(value)}" if path else _inline(value)
    for key, part in parts.items():
        yield from _lines(part, f"{path}.{key}" if path else key)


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
    return f'"{" ".join(value.split())}"' if isinstance(value, str) else json.dumps(value)
