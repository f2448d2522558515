"""A query's result is evidence, so its values must come from the tables and not from the query."""

import re
from collections.abc import Collection
from decimal import Decimal

from sqlglot import exp

from signoff.writing.toolbox import ToolError

# What is typed in these picks rows, and is never itself a value of the result.
_CHOOSING = (exp.Where, exp.Having, exp.Qualify, exp.Order, exp.Group, exp.Predicate, exp.Count)
_FROM_NOWHERE = (exp.Values, exp.Unnest, exp.Explode, exp.GenerateSeries, exp.Lateral)
# Every argument but the first is a setting.
_TAKE_SETTINGS = (
    *(exp.Round, exp.Trunc, exp.Quantile, exp.PercentileCont, exp.PercentileDisc, exp.NthValue),
    *(exp.Substring, exp.Left, exp.Right, exp.SplitPart, exp.Mod),
)
_SETTINGS = (exp.DataTypeParam, exp.WindowSpec, exp.Limit, exp.Offset, exp.Ntile, exp.Interval)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Paren, exp.Neg)
_FILL_A_GAP = (exp.If, exp.Case, exp.Coalesce, exp.Nullif, exp.Greatest, exp.Least)
# From one unit of time or size to another.
_CONVERSIONS = {7, 12, 24, 52, 60, 365, Decimal("365.25"), 1024, 1440, 3600, 86_400}
# A total is often spread over the days, weeks or months that it covers.
_MOST_PARTS = 31
_MOST_STEPS = 3


def check_provenance(query: exp.Expr, tables: Collection[str]) -> list[str]:
    """Returns the numbers that it assumes, such as a tax rate, which a source must then give."""
    known = {*tables, *(cte.alias.lower() for cte in query.find_all(exp.CTE))}
    read = {table.name.lower() for table in query.find_all(exp.Table)}
    recursive = any(clause.recursive for clause in query.find_all(exp.With))
    if not read & set(tables) or read - known or recursive or query.find(*_FROM_NOWHERE):
        raise ToolError(f"Select from these tables, and nothing else: {', '.join(sorted(tables))}.")
    if query.find(exp.Pivot) and query.find(exp.Join):
        raise ToolError("A PIVOT of a join cannot be checked. Use sum(x) FILTER (WHERE ...).")
    assumed = []
    for select in query.find_all(exp.Select):
        for column in [] if _only_chooses(select) else select.expressions:
            assumed += [step.name for step in _steps(column) if _is_assumed(step)]
            if _is_made_up(column.unalias()):
                raise ToolError(
                    f"`{column.sql('duckdb')}` would put a value that you typed into the result. "
                    "Type numbers only in conditions, or in arithmetic on a column."
                )
    for limit in query.find_all(exp.Limit, exp.Offset):
        # Counting the rows of `LIMIT 4000 + 900` would give a number that the input does not show.
        if not isinstance(limit.expression, exp.Literal):
            raise ToolError("Give LIMIT and OFFSET as plain numbers.")
    return list(dict.fromkeys(assumed))


def typed_labels(query: exp.Expr) -> set[str]:
    """Such as 'over 500', whose digits are the writer's own."""
    texts = (literal for literal in query.find_all(exp.Literal) if literal.is_string)
    return {text.name for text in texts if _has_digits(text) and not _only_chooses(text)}


def _is_made_up(column: exp.Expr) -> bool:
    if not column.is_string and not column.find(exp.Column, exp.Star, exp.Count, exp.Window):
        return True
    steps = [step for step in _steps(column) if not _is_assumed(step)]
    if len(steps) > _MOST_STEPS or not all(map(_is_plain_step, steps)):
        return True
    # x / x and x - x are constants, from which plain steps could build any number.
    cancels = any(node.left == node.right for node in column.find_all(exp.Div, exp.Sub))
    return cancels or sum(_multiplies(step) and not _is_tens(step) for step in steps) > 1


def _steps(column: exp.Expr) -> list[exp.Literal]:
    typed = (n for n in column.find_all(exp.Literal) if _has_digits(n) and not _is_setting(n))
    return [literal for literal in typed if not _stands_alone(literal)]


def _is_assumed(literal: exp.Literal) -> bool:
    """The 1.19 of `amount * 1.19`."""
    term: exp.Expr = literal
    while isinstance(term.parent, _ARITHMETIC):
        term = term.parent
    on_a_column = not literal.is_string and term.find(exp.Column, exp.Star)
    return bool(on_a_column and Decimal(literal.name) and not _is_plain_step(literal))


def _is_setting(literal: exp.Literal) -> bool:
    parent = literal.parent
    if _only_chooses(literal) or isinstance(parent, _SETTINGS):
        return True
    if isinstance(parent, exp.Lag | exp.Lead):
        return literal.arg_key == "offset" or literal.name == "0"
    if isinstance(parent, exp.Cast) and parent.to.is_type(*exp.DataType.TEMPORAL_TYPES):
        # A day to count from, as in `date_diff('day', ordered, DATE '2026-12-01')`.
        return isinstance(parent.parent, exp.DateDiff | exp.Sub)
    if isinstance(parent, exp.If) and literal.arg_key == "this":
        return True
    return isinstance(parent, _TAKE_SETTINGS) and (
        literal.arg_key != "this" or isinstance(parent.parent, exp.WithinGroup)
    )


def _stands_alone(literal: exp.Literal) -> bool:
    """The 0 or 1 of a CASE, or a label that nothing is done to."""
    if not literal.is_string:
        return isinstance(literal.parent, _FILL_A_GAP) and literal.to_py() in (0, 1)
    parent = literal.parent
    while isinstance(parent, exp.If | exp.Case | exp.Alias):
        parent = parent.parent
    is_number = re.fullmatch(r"[-+]?[\d_.,\s]+([eE][-+]?\d+)?", literal.name)
    return isinstance(parent, exp.Select) and not is_number and not _reworks_text(parent.root())


def _reworks_text(query: exp.Expr) -> bool:
    """Elsewhere in the query, a label's digits could be cut out of it."""
    cutting = (exp.Substring, exp.Left, exp.Right, exp.SplitPart, exp.Replace, exp.Trim, exp.DPipe)
    others = (exp.RegexpExtract, exp.RegexpReplace, exp.Bracket, exp.Concat, exp.Translate)
    return bool(query.find(*cutting, *others, exp.Anonymous))


def _is_plain_step(literal: exp.Literal) -> bool:
    """It rescales a value from the tables, or turns a ratio into a change."""
    term = literal.parent if isinstance(literal.parent, exp.Neg) else literal
    parent = term.parent
    if literal.is_string or not isinstance(parent, exp.Binary):
        return False
    value = Decimal(literal.name)
    other = parent.right if term is parent.left else parent.left
    if not other.find(exp.Column, exp.Star):
        # The root in a rate of growth: pow(last / first, 1.0 / 3).
        return isinstance(parent.find_ancestor(exp.Pow, exp.Select), exp.Pow) and value <= 12
    if isinstance(parent, exp.Add | exp.Sub):
        is_total = other.find(exp.Sum, exp.Count) and not other.find(exp.Div)
        return not is_total and (value == 1 or (value == 100 and bool(other.find(exp.Div))))
    if isinstance(parent, exp.Pow):
        return literal is parent.right and value in (2, Decimal("0.5"))
    if isinstance(parent, exp.Div | exp.IntDiv) and term is parent.right:
        return _is_tens(literal) or value in _CONVERSIONS or value in range(2, _MOST_PARTS + 1)
    return isinstance(parent, exp.Mul) and (_is_tens(literal) or value in _CONVERSIONS)


def _multiplies(literal: exp.Literal) -> bool:
    return isinstance(literal.find_ancestor(exp.Binary), exp.Mul)


def _is_tens(literal: exp.Literal) -> bool:
    return Decimal(literal.name).normalize().as_tuple().digits == (1,)


def _has_digits(literal: exp.Literal) -> bool:
    return any(map(str.isdigit, literal.name))


def _only_chooses(node: exp.Expr) -> bool:
    """Whether it stands in a condition. An ordered aggregate holds its value under `Order`."""
    while parent := node.parent:
        is_value = isinstance(parent, exp.Order) and node.arg_key == "this"
        if isinstance(parent, _CHOOSING) and not is_value:
            return True
        node = parent
    return False
