from pathlib import Path

import pytest

from signoff.core.errors import UserError
from signoff.workspace.rubric_file import RubricFile

RUBRIC = """\
# Valuation rubric

The reader is a busy investor.

## Revenue
- Uses the last 5 fiscal years
- [ ] Projects revenue for
  at least 5 years
  - In dollars

## Style

The report must not:

1. Name a customer
2. Tables:
   * Hold merged cells

## Checks

| Area | Bar |
|---|---|
| Tax | States the rate |

| Score | Meaning |
|---|---|
| 5 | Flawless |

## Out of scope
- Spelling

```
- an example, not a bar
```
<!-- - a bar that was taken out -->
"""


def read(text):
    return RubricFile.parse("rubric.md", text, Path()).rubric


def test_items_and_rows_become_blocking_criteria_under_their_headings():
    criteria = read(RUBRIC).criteria

    assert {c.id: c.describe() for c in criteria} == {
        "revenue-1": "Revenue: Uses the last 5 fiscal years",
        "revenue-2": "Revenue: Projects revenue for at least 5 years",
        "revenue-3": "Revenue > Projects revenue for at least 5 years: In dollars",
        "style-1": "Style > The report must not: Name a customer",
        "style-2": "Style > The report must not > Tables: Hold merged cells",
        "checks-1": "Checks: Area: Tax; Bar: States the rate",
    }
    assert all(c.weight is None and c.needs_judge for c in criteria)


def test_the_rest_is_guidance():
    rubric = read(RUBRIC)

    for kept in ("busy investor", "Flawless", "Out of scope", "- Spelling", "an example"):
        assert kept in rubric.guidance
    assert "taken out" not in rubric.guidance
    assert rubric.guidance in rubric.as_markdown()


@pytest.mark.parametrize(
    "bullet",
    [
        "- ",
        "* ",
        "1. ",
        "1) ",
        "a. ",
        "•\t",
        "    - ",
        "> - ",
        "-",
        "*",
        "•",
        "1.",
        "(1) ",
        "\t- ",
        "-\xa0",
        "\xa0\xa0- ",
        "\u200b- ",
        "— ",
    ],
)
@pytest.mark.parametrize(
    "above", ["", "Read it all first, with care.\n", "<b>Read it all, with care.</b>\n"]
)
def test_lists_are_read_however_they_are_typed(bullet, above):
    rubric = read(f"{above}{bullet}Gives a price\n{bullet}Gives a date\n")

    assert [c.describe() for c in rubric.criteria] == ["Gives a price", "Gives a date"]


def test_a_bar_under_a_heading_that_sounds_like_an_aside_is_still_a_bar():
    rubric = read("## Guidance\n- States next year's outlook\n- The reader is a CFO\n")

    assert [c.describe() for c in rubric.criteria] == ["Guidance: States next year's outlook"]
    assert "CFO" in rubric.guidance


def test_a_rubric_with_no_bar_is_refused():
    with pytest.raises(UserError, match=r"rubric\.md:1: this rubric sets no bar"):
        read("# Rubric\n\nMake it good.")


def test_items_indented_with_tabs_keep_their_nesting():
    rubric = read("##\xa0Price\n\n\t- Gives a price.\n\t\t- In dollars\n\t- Gives a date\n")

    assert [c.describe() for c in rubric.criteria] == [
        "Price: Gives a price.",
        "Price > Gives a price.: In dollars",
        "Price: Gives a date",
    ]


def test_a_demand_in_a_paragraph_is_a_bar():
    rubric = read(
        "## Price\n*Busy* people read it. It must name a plan. The judge should be strict.\n\n"
        "- Gives a price\n\n## Optional\nIt should have a chart.\n"
    )

    assert {c.id: c.judge for c in rubric.criteria} == {
        "price-text-1": "It must name a plan.",
        "price-1": "Gives a price",
    }


def test_a_code_block_that_is_never_closed_is_refused():
    with pytest.raises(UserError, match=r"rubric\.md:2: this code block is never closed"):
        read("- Gives a price\n```\n- Gives a date")
