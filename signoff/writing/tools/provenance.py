"""A query's result is evidence, so its values must come from the tables and not from the query."""

from collections.abc import Collection

import sqlglot
from sqlglot import exp

from signoff.writing.toolbox import ToolError

# What is typed in these picks rows, and is never itself a value of the result.
_CHOOSING = (exp.Where, exp.Having, exp.Qualify, exp.Order, exp.Group, exp.Predicate, exp.Count)
_FROM_NOWHERE = (exp.Values, exp.Unnest, exp.Explode, exp.GenerateSeries, exp.Lateral)
_TAKE_A_SETTING = (exp.Round, exp.Quantile, exp.PercentileCont, exp.PercentileDisc, exp.Substring)
_SETTINGS = (exp.DataTypeParam, exp.WindowSpec, exp.Limit, exp.Offset, exp.Left, exp.Right)


def check_provenance(sql: str, tables: Collection[str]) -> None:
    try:
        query = sqlglot.parse_one(sql, dialect="duckdb")
    except sqlglot.errors.SqlglotError:
        raise ToolError("That SQL cannot be checked. Write it more plainly.") from None
    known = {*tables, *(cte.alias.lower() for cte in query.find_all(exp.CTE))}
    read = {table.name.lower() for table in query.find_all(exp.Table)}
    recursive = any(clause.recursive for clause in query.find_all(exp.With))
    if not read & set(tables) or read - known or recursive or query.find(*_FROM_NOWHERE):
        raise ToolError(f"Select from these tables, and nothing else: {', '.join(sorted(tables))}.")
    for select in query.find_all(exp.Select):
        for column in [] if _only_chooses(select) else select.expressions:
            if _is_made_up(column.unalias()):
                raise ToolError(
                    f"`{column.sql('duckdb')}` would put a value that you typed into the result. "
                    "Type numbers only in conditions, and do further arithmetic with calculate."
                )
    for limit in query.find_all(exp.Limit, exp.Offset):
        # Counting the rows of `LIMIT 4000 + 900` would give a number that the input does not show.
        if not isinstance(limit.expression, exp.Literal):
            raise ToolError("Give LIMIT and OFFSET as plain numbers.")


def _is_made_up(column: exp.Expr) -> bool:
    is_label = column.is_string
    if not is_label and not column.find(exp.Column, exp.Star, exp.Count, exp.Window):
        return True
    return any(not _is_harmless(literal) for literal in column.find_all(exp.Literal))


def _is_harmless(literal: exp.Literal) -> bool:
    parent = literal.parent
    if _only_chooses(literal) or not any(letter.isdigit() for letter in literal.name):
        return True
    if isinstance(parent, exp.Limit | exp.Offset | exp.DataTypeParam):
        return True
    if isinstance(parent, _TAKE_A_SETTING + _SETTINGS):
        return literal.arg_key != "this" or isinstance(parent.parent, exp.WithinGroup)
    if isinstance(parent, exp.Mul):
        return literal.name in ("1.0", "100", "100.0")
    if isinstance(parent, exp.If | exp.Case | exp.Coalesce | exp.Nullif):
        return literal.name in ("0", "1", "0.0", "1.0")
    return False


def _only_chooses(node: exp.Expr) -> bool:
    """Whether it stands in a condition. An ordered aggregate holds its value under `Order`."""
    while parent := node.parent:
        is_value = isinstance(parent, exp.Order) and node.arg_key == "this"
        if isinstance(parent, _CHOOSING) and not is_value:
            return True
        node = parent
    return False
