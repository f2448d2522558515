import pytest

from signoff.core.draft import Draft
from signoff.grading.mutations import DEAD_PATH, GUESS, INVENTIONS, OVERSTATEMENT, PLANTERS
from tests.grading.judging import DRAFT, NEWS, PRICING


def planted(name, text=DRAFT):
    return [fault.planted_in(text) for fault in PLANTERS[name](Draft.parse(text))]


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("changed figure", "costs $49 per seat [1]", "costs $111 per seat [1]"),
        ("altered quote", '"The Team', '"The not Team'),
        ("dead link", "/pricing", DEAD_PATH),
        ("dropped section", "## Pricing\n- The **Team plan** costs $49 per seat [1].\n\n", ""),
        ("swapped citation", "seat [1]", "seat [2]"),
        (
            "hedge",
            "- The",
            f"- {GUESS}The",
        ),
    ],
)
def test_each_fault_changes_one_place_and_nothing_else(name, old, new):
    first, _ = planted(name)

    assert first == DRAFT.replace(old, new)


def test_dates_versions_marks_and_addresses_are_not_figures():
    text = "# A\n\nVersion 12.5 of Office 365 came on 2026-03-14 [12](https://a.example/40%25).\n"

    assert planted("changed figure", text) == []


def test_an_inline_link_is_swapped_for_another_page():
    text = f"# A\n\n[Cheap]({PRICING.address}).\n\n[Funded]({NEWS.address}).\n"

    assert planted("swapped citation", text)[0] == text.replace(PRICING.address, NEWS.address)


PLANS = """\
# Acme

## Plans
- Team costs $49 and has had up to 5 seats since March 2024 [1].
- Pro costs $99, and they plan to raise that [1].

## Sources
[1] "Team costs $49" - Pricing - https://acme.example/2024/pricing
"""


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("swapped subject", [("- Team", "- Pro"), ("- Pro", "- Team")]),
        ("wrong date", [("March", "August"), ("March 2024", "March 2017")]),
        ("lost qualifier", [("up to ", ""), ("plan to", "managed to")]),
        ("uncited invention", [("Plans\n", f"Plans\n\n{news}\n\n") for news in INVENTIONS]),
        ("overstated headline", [("# Acme", f"# Acme{OVERSTATEMENT}")]),
    ],
)
def test_the_errors_that_models_make_are_planted(name, changes):
    assert planted(name, PLANS) == [PLANS.replace(old, new) for old, new in changes]
