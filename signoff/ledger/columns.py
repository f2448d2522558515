"""Column types that keep secrets and unstorable characters out of every row."""

from enum import StrEnum
from typing import Any

from sqlalchemy import JSON, Dialect, Enum, Text, TypeDecorator
from sqlmodel import Field

from signoff.core.secrets import redact
from signoff.core.text import clean


class Prose(TypeDecorator[str]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and redact(clean(value))


def prose(**options: Any) -> Any:
    """A column for text from users, pages or models."""
    return _typed(Prose, options)


def document(**options: Any) -> Any:
    """A JSON column. The engine writes it through `redacted_json`."""
    return _typed(JSON(none_as_null=True), options)


def word(words: type[StrEnum], **options: Any) -> Any:
    """A column for one of a set of words, stored as text so that a new word needs no migration."""
    column = Enum(words, native_enum=False, length=32, values_callable=lambda e: list(map(str, e)))
    return _typed(column, options)


def _typed(column_type: Any, options: dict[str, Any]) -> Any:
    return Field(sa_type=column_type, **options)
