"""What the text of the owner's query says."""

from collections.abc import Iterator
from itertools import pairwise

import sqlglot
from sqlglot import TokenType, exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers
from sqlglot.tokenizer_core import Token

from signoff.core.period import PARAMETERS
from signoff.sources.download import Unreadable

READ_ONLY = "only one query that reads is allowed"

# From SQLAlchemy's names to sqlglot's.
_DIALECTS = {"postgresql": "postgres", "sqlite": "sqlite", "mysql": "mysql", "mariadb": "mysql"}


def check_is_one_query(sql: str, backend: str) -> None:
    kinds = [token.token_type for token in _tokens(sql, backend)]
    writes = {TokenType.INSERT, TokenType.UPDATE, TokenType.DELETE, TokenType.INTO}
    starts = {TokenType.SELECT, TokenType.WITH, TokenType.L_PAREN}
    if not starts & set(kinds[:1]) or TokenType.SEMICOLON in kinds[:-1] or writes & set(kinds):
        raise Unreadable(READ_ONLY)


def parameters_in(sql: str, backend: str) -> list[str]:
    return list(dict.fromkeys(name.text for name in _parameters(sql, backend)))


def with_parameters_only(sql: str, backend: str) -> str:
    """For SQLAlchemy, which would also bind a `:word` in a string or a comment."""
    parts, done = [], 0
    for name in _parameters(sql, backend):
        parts += [sql[done : name.start - 1].replace(":", r"\:"), f" :{name.text} "]
        done = name.end + 1
    return "".join([*parts, sql[done:].replace(":", r"\:")])


def names_in(sql: str, backend: str) -> tuple[list[tuple[str | None, str]], set[str]]:
    """Its tables, each with its schema, and its columns in lower case."""
    if not (query := _parsed(sql, backend)):
        return [], set()
    own = {cte.alias for cte in query.find_all(exp.CTE)}
    tables = [(table.db or None, table.name) for table in query.find_all(exp.Table)]
    names = {name.name.lower() for name in query.find_all(exp.Identifier)}
    return [table for table in dict.fromkeys(tables) if table[1] not in own], names


def columns_up_to_end(sql: str, backend: str) -> list[str]:
    """Those that it compares with `:end`, such as `day` in `day < :end`."""
    query = _parsed(sql, backend)
    ends = [p for p in query.find_all(exp.Placeholder) if p.name == "end"] if query else []
    tests = filter(None, (end.find_ancestor(exp.Predicate) for end in ends))
    return [column.name for test in tests for column in test.find_all(exp.Column)]


def columns_from_start(sql: str, backend: str) -> list[str]:
    """Those of the result that are about the period alone, as `sum(x) FILTER (day >= :start)`."""
    return _columns_testing_start(sql, backend, exp.GTE)


def columns_before_start(sql: str, backend: str) -> list[str]:
    """Those about the period before alone, whatever they are called."""
    own = columns_from_start(sql, backend)
    return [name for name in _columns_testing_start(sql, backend, exp.LT) if name not in own]


def _columns_testing_start(sql: str, backend: str, how: type[exp.Binary]) -> list[str]:
    query = _parsed(sql, backend)
    return [
        column.alias
        for column in (query.find_all(exp.Alias) if query else ())
        for test in column.find_all(how)
        if any(found.name == "start" for found in test.expression.find_all(exp.Placeholder))
    ]


def _parameters(sql: str, backend: str) -> Iterator[Token]:
    for colon, name in pairwise(_tokens(sql, backend)):
        is_word = sql[colon.end + 1 : name.end + 1] in PARAMETERS
        if colon.token_type is TokenType.COLON and is_word:
            yield name


def _tokens(sql: str, backend: str) -> list[Token]:
    try:
        return sqlglot.tokenize(sql, dialect=_DIALECTS.get(backend))
    except SqlglotError:
        raise Unreadable("the query has a quote or comment that is never closed") from None


def _parsed(sql: str, backend: str) -> exp.Expr | None:
    """A database understands more than sqlglot does."""
    dialect = _DIALECTS.get(backend)
    try:
        return normalize_identifiers(sqlglot.parse_one(sql, dialect=dialect), dialect=dialect)
    except SqlglotError:
        return None
