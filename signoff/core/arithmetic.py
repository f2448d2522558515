"""Exact arithmetic on an expression that a model wrote."""

import ast
import operator
import re
from collections.abc import Callable
from datetime import date
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from math import floor
from typing import Any

MAX_CHARACTERS = 1000
MAX_DIGITS = 300
SHOWN_DIGITS = 15

_DATE = re.compile(r"""["']?\b(\d{4}-\d\d-\d\d)\b["']?""")
_AS_PYTHON = str.maketrans({"×": "*", "÷": "/", "−": "-", "^": "**", "\n": " "})
_GRAMMAR = (
    "Use plain numbers with no units or thousands separators, + - * / ^, brackets, "
    "round, abs, min, max and sum, or one YYYY-MM-DD date minus another."
)
_TOO_LARGE = f"A number in it has more than {MAX_DIGITS} digits."


class BadExpression(Exception):
    """Why it cannot be calculated, in words for its author."""


def evaluate(expression: str) -> Fraction:
    if len(expression) > MAX_CHARACTERS:
        raise BadExpression(f"The expression is over the limit of {MAX_CHARACTERS} characters.")
    source = _DATE.sub(r'"\1"', expression.translate(_AS_PYTHON)).strip()
    try:
        return _value(ast.parse(source, mode="eval").body, source)
    except ZeroDivisionError:
        raise BadExpression("It divides by zero.") from None
    except (SyntaxError, ValueError, TypeError, ArithmeticError, RecursionError, MemoryError):
        raise BadExpression(f"That cannot be calculated. {_GRAMMAR}") from None


def _value(node: ast.expr, source: str) -> Fraction:
    match node:
        case ast.Constant(int() | float()):
            # As typed, since Python has already made 0.1 a float.
            typed = Decimal(ast.get_source_segment(source, node) or "")
            if abs(typed.adjusted()) > MAX_DIGITS:
                raise BadExpression(_TOO_LARGE)
            value = Fraction(typed)
        case ast.BinOp(ast.Constant(str(end)), ast.Sub(), ast.Constant(str(start))):
            value = Fraction((date.fromisoformat(end) - date.fromisoformat(start)).days)
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            value = _OPERATORS[type(sign)](_value(left, source), _value(right, source))
        case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
            value = _value(operand, source) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
            value = _FUNCTIONS[name](*(_value(argument, source) for argument in arguments))
        case _:
            raise ValueError
    if abs(value) >= 10**MAX_DIGITS:
        raise BadExpression(_TOO_LARGE)
    return value


def _power(base: Fraction, exponent: Fraction) -> Fraction:
    size = max(base.numerator.bit_length(), base.denominator.bit_length())
    if size * abs(exponent) > 20_000:
        raise BadExpression(_TOO_LARGE)
    if exponent.denominator == 1:
        return base**exponent.numerator
    # A root has no exact form, so it gets far more digits than are shown.
    context = Context(prec=50)
    return Fraction(context.power(_decimal(base, context), _decimal(exponent, context)))


def _round(value: Fraction, places: Fraction = Fraction(0)) -> Fraction:
    """Halves go away from zero, as in a spreadsheet."""
    scale = _power(Fraction(10), Fraction(int(places)))
    return floor(abs(value) * scale + Fraction(1, 2)) / scale * (-1 if value < 0 else 1)


def _decimal(value: Fraction, context: Context) -> Decimal:
    return context.divide(value.numerator, value.denominator)


def in_digits(value: Fraction) -> str:
    context = Context(prec=len(str(abs(int(value)))) + SHOWN_DIGITS, rounding=ROUND_HALF_UP)
    shown = _decimal(value, context).normalize(context)
    return f"{shown:f}" if shown == value else f"{shown:f} (rounded)"


_OPERATORS: dict[type[ast.operator], Callable[[Fraction, Fraction], Fraction]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: _power,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "round": _round,
    "abs": abs,
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
    "sum": lambda *values: sum(values, Fraction(0)),
}
