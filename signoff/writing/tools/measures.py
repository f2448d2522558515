"""What each column of a query's result measures, told from the SQL and never from its alias."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from numbers import Real

import pyarrow as pa
from sqlglot import exp
from sqlglot.optimizer.scope import Scope, build_scope

from signoff.sources.tables.grid import Heading, numbers_a_period
from signoff.sources.tables.profile import names_an_identifier
from signoff.sources.tables.stored import measure_of

Measure = tuple[str, int]

_NONE: Measure = ("", 1)
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_SCALES = (10**3, 10**6, 10**9)
# The result of these is in the unit of their first argument.
_KEEP_THE_UNIT = (
    *(exp.Alias, exp.Paren, exp.Cast, exp.Round, exp.Abs, exp.Neg, exp.Coalesce, exp.Nullif),
    *(exp.Sum, exp.Avg, exp.Min, exp.Max, exp.Median, exp.AnyValue, exp.Lag, exp.Lead),
    *(exp.Window, exp.Filter),
)


def headings_of(
    resolved: exp.Expr,
    names: Sequence[str],
    rows: Sequence[Sequence[object]],
    tables: Mapping[str, pa.Schema],
) -> list[Heading]:
    scope = build_scope(resolved)
    headings = []
    for at, name in enumerate(names):
        values = [row[at] for row in rows if row[at] is not None]
        numeric = all(isinstance(v, Real | Decimal) and not isinstance(v, bool) for v in values)
        column, inner = _selected(scope, at) if scope else (None, None)
        computed = bool(column and column.find(exp.AggFunc, exp.Window))
        named = not computed and (names_an_identifier(name) or numbers_a_period(name))
        group = inner.expression.args.get("group") if inner else None
        is_key = bool(column and group and column.unalias() in group.expressions)
        if not numeric or is_key or (named and all(isinstance(value, int) for value in values)):
            headings.append(Heading(name, labels_rows=True))
        else:
            measure = _measure(column, inner, tables) if column and inner else _NONE
            headings.append(Heading(name, False, *measure))
    return headings


def columns_before(resolved: exp.Expr, names: Sequence[str], start: date) -> list[str]:
    """Those that a typed date limits to the days before this one, whatever they are called."""

    def ends_before(node: exp.Expr | None) -> bool:
        for test in node.find_all(exp.LT, exp.LTE, exp.Between) if node else ():
            limit = (test.args.get("high") or test.expression).find(exp.Literal)
            day = limit.name[:10] if limit and limit.is_string else ""
            is_before = day <= str(start) if isinstance(test, exp.LT) else day < str(start)
            if _ISO_DAY.fullmatch(day) and is_before and not test.find_ancestor(exp.Or, exp.Not):
                return True
        return False

    if not isinstance(resolved, exp.Select):
        return []
    every = ends_before(resolved.args.get("where"))
    columns = zip(names, resolved.expressions, strict=False)
    # One with two sums in it is a change between the periods.
    single = ((name, c) for name, c in columns if len(list(c.find_all(exp.AggFunc))) < 2)
    return [name for name, column in single if every or ends_before(column)]


def _selected(scope: Scope, at: int) -> tuple[exp.Expr | None, Scope | None]:
    """The halves of a UNION may measure different things."""
    query = scope.expression
    if isinstance(query, exp.Select) and at < len(query.expressions):
        return query.expressions[at], scope
    return None, None


def _measure(node: exp.Expr, scope: Scope, tables: Mapping[str, pa.Schema]) -> Measure:
    if isinstance(node, exp.Column):
        return _of_column(node, scope, tables)
    if isinstance(node, _KEEP_THE_UNIT):
        return _measure(node.this, scope, tables)
    if isinstance(node, exp.Case):
        return _measure(node.args["ifs"][0].args["true"], scope, tables)
    if not isinstance(node, exp.Add | exp.Sub | exp.Mul | exp.Div):
        return _NONE
    left, right = (_measure(side, scope, tables) for side in (node.left, node.right))
    if isinstance(node, exp.Add | exp.Sub):
        return left if left == right else _NONE
    if isinstance(node, exp.Div) and node.right.is_number:
        divisor = float(node.right.to_py())
        return left[0], left[1] * (int(divisor) if divisor in _SCALES else 1)
    if node.right.is_number and (by := node.right.to_py()) and 1 / Decimal(by) in _SCALES:
        return left[0], left[1] * int(1 / Decimal(by))
    factors = [n for n in node.find_all(exp.Literal) if isinstance(n.parent, exp.Mul)]
    is_ratio = any(not division.right.is_number for division in node.find_all(exp.Div))
    return ("%", 1) if is_ratio and [n.to_py() for n in factors].count(100) == 1 else _NONE


def _of_column(column: exp.Column, scope: Scope, tables: Mapping[str, pa.Schema]) -> Measure:
    source = scope.sources.get(column.table)
    if isinstance(source, exp.Table):
        fields = (f for f in tables.get(source.name, ()) if f.name.lower() == column.name.lower())
        return next(map(measure_of, fields), _NONE)
    if isinstance(source, Scope) and isinstance(query := source.expression, exp.Select):
        chosen = (c for c in query.expressions if c.alias_or_name == column.name)
        return next((_measure(c, source, tables) for c in chosen), _NONE)
    return _NONE
