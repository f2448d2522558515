import pytest

from signoff.writing.toolbox import ToolError
from signoff.writing.tools.calculate import calculate


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("0.1 + 0.2", "0.3"),
        ("1 / 3 * 3", "1"),
        ("2 / 3", "0.6666666666666667 (rounded)"),
        ("round((59 − 49) ÷ 49 × 100, 1)", "20.4"),
        ("round(2.675, 2) + round(-0.5)", "1.68"),
        ("2 * 10^3", "2000"),
        ("99999999999999999999 + 2", "100000000000000000001"),
        ("1.21 ^ 0.5", "1.1"),
        ("max(1, sum(2, 3), abs(-4))", "5"),
        ("(2028-03-01 - 2028-02-01) / 2", "14.5"),
    ],
)
def test_it_is_exact(expression, result):
    assert calculate(expression) == result


@pytest.mark.parametrize(
    "expression",
    [
        *("", "1/0", "1,200 + 5", "$49", "True + 1", "print(1)", "(1).real", "'a' * 9", "0x10"),
        *("9^9^9", "1e999999999", "round(1, 10^9)", "(-8)^0.5", "1+" * 600 + "1", "-" * 999 + "x"),
        *("2026-03-01", "2026-02-30 - 2026-01-01", "max()"),
    ],
    ids=lambda expression: expression[:20],
)
def test_anything_else_is_an_error_for_the_writer(expression):
    with pytest.raises(ToolError):
        calculate(expression)
