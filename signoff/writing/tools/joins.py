"""A join can repeat a row, and a sum over it then counts that row twice.

Beside each column of the query goes a tag, which says what row its value came from. An aggregate
is refused if the tags of its values, on the real data, are not all different.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import count

import sqlglot
from sqlglot import exp
from sqlglot.optimizer.scope import Scope, traverse_scope

from signoff.writing.toolbox import ToolError

# A repeated row does not change these.
_PICKING = (
    *(exp.Min, exp.Max, exp.AnyValue, exp.First, exp.Last, exp.ArgMin, exp.ArgMax),
    *(exp.FirstValue, exp.LastValue, exp.NthValue, exp.Lag, exp.Lead),
    *(exp.LogicalAnd, exp.LogicalOr, exp.ApproxDistinct),
    *(exp.Rank, exp.DenseRank, exp.PercentRank, exp.CumeDist, exp.Ntile, exp.Grouping),
)
_ROW = "__row"

# Runs a query, and gives its one row.
Counter = Callable[[exp.Expr], Sequence[int]]


def check_joins(resolved: exp.Expr, run: Counter) -> None:
    """Takes a query whose columns are qualified. Raises `ToolError`."""
    if not resolved.find(exp.Join, exp.Union) and len(list(resolved.find_all(exp.Select))) == 1:
        return
    tags = _Tags()
    for scope in traverse_scope(_with_set_operations_wrapped(resolved.copy())):
        select = scope.expression
        if isinstance(select, exp.Select) and tags.may_repeat(scope):
            for aggregate in _adding(select):
                if probe := _probe(aggregate, select, tags.of_aggregate(aggregate, scope)):
                    _refuse_repeats(aggregate, *run(probe))
        tags.add_to(scope)


def _with_set_operations_wrapped(query: exp.Expr) -> exp.Expr:
    """UNION without ALL, EXCEPT and INTERSECT compare whole rows, so they are tagged afterwards."""
    for operation in list(query.find_all(exp.SetOperation)):
        if not _keeps_every_row(operation) and _is_selected_from(operation):
            columns = (exp.column(name, "whole", quoted=True) for name in operation.named_selects)
            wrapper = operation.replace(exp.select(*columns))
            wrapper.from_(operation.subquery("whole", copy=False), copy=False)
    return query


def _refuse_repeats(aggregate: exp.Expr, values: int, rows: int) -> None:
    if values > rows:
        said = aggregate.sql("duckdb").replace('"', "")
        raise ToolError(
            f"A join repeats the rows that `{said}` adds up: it would take {values:,} values from "
            f"only {rows:,} rows, and so be wrong. Aggregate the other table to one row for each "
            "key before the join, or filter with EXISTS. To count, use count(DISTINCT key), or "
            "count a column of the table whose rows you mean."
        )


def _adding(node: exp.Expr) -> Iterator[exp.AggFunc]:
    """The aggregates of this query's own rows that a repeat would change."""
    for found in _own(node):
        if _adds(found) and not any(_adds(inner) for inner in _own(found) if inner is not found):
            assert isinstance(found, exp.AggFunc)
            if not any(isinstance(part, exp.Distinct) for part in found.iter_expressions()):
                yield found


def _adds(node: exp.Expr) -> bool:
    return isinstance(node, exp.AggFunc) and not isinstance(node, _PICKING)


def _own(node: exp.Expr) -> Iterator[exp.Expr]:
    """What is in it, but not in its subqueries."""
    return node.walk(prune=lambda inner: inner is not node and isinstance(inner, exp.Query))


def _probe(aggregate: exp.AggFunc, select: exp.Select, tag: exp.Expr | None) -> exp.Expr | None:
    """Counts the values that the aggregate takes, and the rows that they are from."""
    is_window = isinstance(aggregate.find_ancestor(exp.Window, exp.Select), exp.Window)
    if not tag or (is_window and select.args.get("group")):
        return None
    rows = exp.select(_sql("unnest(:a)", a=tag).as_("tag"))
    for part in ("from_", "joins", "where"):
        rows.set(part, select.copy().args.get(part))
    if isinstance(aggregate.parent, exp.Filter):
        rows = rows.where(aggregate.parent.expression.this.copy())
    if (value := _value(aggregate)) is not None:
        zeros_count = not isinstance(aggregate, exp.Sum | exp.CountIf)
        rows = rows.where(_sql("(:a) IS NOT NULL" if zeros_count else "(:a) <> 0", a=value))
    probe = exp.select("count(tag)", "count(DISTINCT tag)").from_(rows.subquery())
    node: exp.Expr | None = select
    while node:
        if clause := node.args.get("with_"):
            # Only those before this query, which have their tags by now.
            earlier = [cte.copy() for cte in clause.expressions[: _place(select, clause)]]
            probe = exp.select("*").from_(probe.subquery())
            probe.set("with_", exp.With(expressions=earlier) if earlier else None)
        node = node.parent
    return probe


def _place(node: exp.Expr, clause: exp.Expr) -> int | None:
    """Which part of a WITH the node is in."""
    while node.parent and node.parent is not clause:
        node = node.parent
    return node.index if node.parent else None


def _value(aggregate: exp.AggFunc) -> exp.Expr | None:
    within = aggregate.parent
    if isinstance(within, exp.WithinGroup):
        value = within.expression.expressions[0].this
    elif isinstance(aggregate, exp.AnonymousAggFunc):
        value = next(iter(aggregate.expressions), None)
    else:
        value = aggregate.this.this if isinstance(aggregate.this, exp.Order) else aggregate.this
    return value if value and not value.is_star else None


def _sql(template: str, **parts: exp.Expr) -> exp.Expr:
    return exp.replace_placeholders(sqlglot.parse_one(template, dialect="duckdb"), **parts)


class _Tags:
    """A tag is a list of hashes: one for each term of a sum, each standing for its rows."""

    def __init__(self) -> None:
        self._numbers = count()
        # By a query's id: its columns' names, in the order of their tags.
        self._tagged: dict[int, list[str]] = {}
        self._joined: set[int] = set()

    def may_repeat(self, scope: Scope) -> bool:
        query = scope.expression
        inner = [s for _, s in scope.selected_sources.values() if isinstance(s, Scope)]
        looks_up = any(s.is_correlated_subquery for s in scope.subquery_scopes)
        if query.find(exp.Join) or looks_up or isinstance(query, exp.Union):
            return True
        return any(id(source.expression) in self._joined for source in inner)

    def of_aggregate(self, aggregate: exp.AggFunc, scope: Scope) -> exp.Expr | None:
        value = _value(aggregate)
        if value is None or not value.find(exp.Column):
            return self._of_row(scope)
        # The 1 of CASE WHEN late THEN 1 END counts the rows that the condition is about.
        conditions = [self._of_column(column, scope) for column in value.find_all(exp.Column)]
        return self._of(value, scope, isinstance(aggregate, exp.Sum)) or _product(conditions)

    def add_to(self, scope: Scope) -> None:
        """Give a query that others select from a tag for each column, and one for its rows."""
        query = scope.expression
        if self.may_repeat(scope):
            self._joined.add(id(query))
        if not _is_selected_from(query):
            return
        if isinstance(query, exp.Select):
            names, grouped = query.named_selects, _is_grouped(query)
            names[: len(scope.outer_columns)] = scope.outer_columns
            fresh = _sql(f"[hash({next(self._numbers)}, row_number() OVER ())]")
            distinct = query.args.get("distinct")
            columns = [column.unalias() for column in query.expressions]
            tags = [None if any(map(_adds, _own(c))) else self._of(c, scope) for c in columns]
            tags.append(None if grouped or distinct else self._of_row(scope))
            if distinct and not distinct.args.get("on"):
                distinct.set("on", exp.Tuple(expressions=[column.copy() for column in columns]))
            for at, (name, tag) in enumerate(zip([*names, _ROW], tags, strict=True)):
                # A group stands for one of its rows, so two that share that row are found out.
                picked = tag and (_sql("min(:a)", a=tag) if grouped else tag)
                query.append("expressions", (picked or fresh.copy()).as_(f"__{at}_{name}"))
            self._tagged[id(query)] = [*names, _ROW]
        elif isinstance(query, exp.Union) and id(query.left.unnest()) in self._tagged:
            self._tagged[id(query)] = self._tagged[id(query.left.unnest())]

    def _of(self, node: exp.Expr, scope: Scope, by_term: bool = True) -> exp.Expr | None:
        if isinstance(node, exp.Column):
            return self._of_column(node, scope)
        if isinstance(node, exp.Query):
            return self._of_subquery(node.unnest(), scope)
        if isinstance(node, exp.Window | exp.Filter):
            return self._of(node.this, scope, by_term)
        # A condition chooses among values, and is not one.
        chooses = isinstance(node, exp.If | exp.Case)
        parts = [p for p in node.iter_expressions() if not (chooses and p.arg_key == "this")]
        tags = [tag for part in parts if (tag := self._of(part, scope, by_term))]
        is_sum = by_term and isinstance(node, exp.Add | exp.Sub)
        if tags and (is_sum or chooses or isinstance(node, exp.Coalesce)):
            return reduce(lambda a, b: _sql("list_distinct(list_concat(:a, :b))", a=a, b=b), tags)
        return _product(tags)

    def _of_subquery(self, query: exp.Expr, scope: Scope) -> exp.Expr | None:
        """One that looks up a value for each row is a join in other words."""
        inner = next((s for s in scope.subquery_scopes if s.expression is query), None)
        if not inner or not inner.is_correlated_subquery or not isinstance(query, exp.Select):
            return None
        tag = self._of(query.expressions[0], inner) or self._of_row(inner)
        if not tag:
            return None
        tag = _sql("min(:a)", a=tag) if _is_grouped(query) else tag
        return query.select(tag, append=False).subquery()

    def _of_column(self, column: exp.Column, scope: Scope) -> exp.Expr | None:
        return self._in_source(column.table, column.name, scope)

    def _of_row(self, scope: Scope) -> exp.Expr | None:
        """count(*) is taken to count the first table's rows."""
        first = scope.expression.args.get("from_")
        names = (node.alias for node in first.walk(bfs=False)) if first else ()
        return self._in_source(next(filter(None, names), ""), _ROW, scope)

    def _in_source(self, alias: str, name: str, scope: Scope) -> exp.Expr | None:
        source = scope.sources.get(alias)
        if isinstance(source, exp.Table):
            row = exp.column("rowid", alias, quoted=True)
            place = exp.Literal.string(f"{source.name}.{name}")
            return _sql("if(:a IS NULL, NULL, [hash(:b, :a)])", a=row, b=place)
        names = self._tagged.get(id(source.expression), []) if isinstance(source, Scope) else []
        if name not in names:
            return None
        return exp.column(f"__{names.index(name)}_{name}", alias, quoted=True)


def _product(tags: Sequence[exp.Expr | None]) -> exp.Expr | None:
    """A price times a quantity is repeated only if both rows are, together."""
    found = [tag for tag in tags if tag]
    return reduce(lambda a, b: _sql("[hash(:a, :b)]", a=a, b=b), found) if found else None


def _is_grouped(select: exp.Select) -> bool:
    found = (node for column in select.expressions for node in _own(column))
    plain = (
        n for n in found if not isinstance(n.find_ancestor(exp.Window, exp.Select), exp.Window)
    )
    return bool(select.args.get("group")) or any(isinstance(n, exp.AggFunc) for n in plain)


def _keeps_every_row(node: exp.Expr | None) -> bool:
    return isinstance(node, exp.Union) and not node.args.get("distinct")


def _is_selected_from(query: exp.Expr) -> bool:
    parent = query.parent
    while parent and (isinstance(parent, exp.Subquery) or _keeps_every_row(parent)):
        parent = parent.parent
    return isinstance(parent, exp.CTE | exp.From | exp.Join)
