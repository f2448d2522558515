"""Holding the stand-ins to the SDK's own description of the API."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from pydantic import TypeAdapter


def conforming(shape: Any, value: dict[str, Any]) -> dict[str, Any]:
    """The value, unchanged. Raises `ValidationError` if it is not of the SDK's type."""
    _exhaust(_adapter(shape).validate_python(value))
    return value


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def _exhaust(value: object) -> None:
    """Fields typed `Iterable` are validated only as they are read."""
    if isinstance(value, dict | list | Iterator):
        for inner in value.values() if isinstance(value, dict) else value:
            _exhaust(inner)
