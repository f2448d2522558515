"""Exact arithmetic, so that the writer does none in its head."""

from signoff.core.arithmetic import BadExpression, evaluate, in_digits
from signoff.writing.toolbox import Tool, ToolError, schema_of


def calculate(expression: str) -> str:
    try:
        return in_digits(evaluate(expression))
    except BadExpression as fault:
        raise ToolError(str(fault)) from None


CALCULATE = Tool(
    "calculate",
    "Exact arithmetic on figures from the sources: + - * / ^ round(x, places), "
    "or days between dates, as in 2026-03-01 - 2026-01-15.",
    schema_of(expression={"type": "string"}),
    lambda tool_input: calculate(str(tool_input.get("expression", ""))),
)
