"""A figure belongs to a subject, and its scale, period, direction and limit are part of it."""

import pytest

from signoff.core.document import Block, Document
from signoff.core.snapshot import Snapshot
from tests.grading.checking import URL, facts, page, unproved


def table(*rows, lead=""):
    cells = ("".join(f"<td>{cell}</td>" for cell in row.split("|")) for row in rows)
    return page(f"<p>{lead}</p><table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>")


def card(name, price, feature):
    return f"<div class=plan><h3>{name}</h3><p>{price}</p><ul><li>{feature}</li></ul></div>"


SALES = table(
    "|2019|2018",
    "Sensors|$26,496|$20,413",
    "Cables|11,200|12,950",
    "Cost of cables|4,310|5,020",
    lead="Net sales were as follows (in thousands):",
)
PLANS = {
    "cards": page(card("Team", "$49/mo", "10 projects") + card("Pro", "$59/mo", "25 projects")),
    "rows": table("Plan|Price|Projects", "Team|$49/mo|10", "Pro|$59/mo|25"),
    "columns": table("|Team|Pro", "Price|$49/mo|$59/mo", "Projects|10|25"),
    "list": page("<ul><li>Team: $49/mo, 10 projects</li><li>Pro: $59/mo, 25 projects</li></ul>"),
    "prose": page("<p>The Team plan costs $49 a month, and the Pro plan costs $59 a month.</p>"),
}


@pytest.mark.parametrize("layout", PLANS)
@pytest.mark.parametrize(
    "wording",
    [
        "Team costs {} a month [1].",
        "Acme charges {} for its Team plan [1].",
        "Team costs {} and Pro {} [1].",
        "It is {} for Team and {} for Pro [1].",
        "Team and Pro cost {} and {} [1].",
        "Team kostet {}, Pro dagegen {} im Monat [1].",
        "| Plan | Price |\n|-|-|\n| Team | {} [1] |\n| Pro | {} [1] |",
        "| | Team | Pro |\n|-|-|-|\n| Price | {} | {} [1] |",
        "# Team is now {}\n\nPro has a price too [1].",
    ],
)
def test_swapped_plans_are_contradicted_with_the_right_value(layout, wording):
    assert unproved(wording.format("$49", "$59"), PLANS[layout]) == {}

    swapped = facts(wording.format("$59", "$49"), PLANS[layout])
    wrong = next(fact for text, fact in swapped.items() if text.startswith("$59"))
    assert wrong.state == "contradicted"
    assert "$49" in wrong.gap.partition("gives")[2]


@pytest.mark.parametrize("layout", PLANS)
@pytest.mark.parametrize(
    "claim",
    [
        "Pro is $10 more than Team, at $59 against $49",
        "Unlike Team, Pro costs $59",
        "Team is $49, and the next plan up is $59",
        "Prices run from $49 to $59",
        "Moving from Team to Pro takes the bill from $49 to $59",
    ],
)
def test_a_comparison_may_name_both_plans(layout, claim):
    assert unproved(f"{claim} [1].", PLANS[layout]) == {}


@pytest.mark.parametrize(
    "claim",
    [
        "Sensors brought in $26.5 million in 2019",
        "In FY19, sensor sales were $26,496 thousand",
        "Sensors rose from $20.4M in 2018 to $26.5M in 2019",
        "In 2019 Sensors reached $26.5M, up from $20.4M",
        "Sensors grew 29.8% in 2019",
        "Cables fell by $1.75 million",
        "The cost of cables was $4.3 million in 2019",
        "Der Umsatz mit Sensors lag 2019 bei 26,5 Mio. US-Dollar",
        "| Segment | 2019 ($M) |\n|-|-|\n| Sensors | 26.5",
    ],
)
def test_a_tables_figure_passes_at_its_declared_scale(claim):
    assert unproved(f"{claim} [1]", SALES) == {}


@pytest.mark.parametrize(
    ("claim", "wrong", "right"),
    [
        ("Sensors brought in $26,496 in 2019", "$26,496", "26,496,000 for Sensors, 2019"),
        ("Sensors brought in $26.5 billion in 2019", "$26.5 billion", "26,496,000"),
        ("Sensors brought in $20.4 million in 2019", "$20.4 million", "26,496,000"),
        ("Sensors were $30 million in 2019", "$30 million", "26,496,000"),
        ("Cables were $26.5 million in 2019", "$26.5 million", "11,200,000 for Cables, 2019"),
        ("Cables were $4.3 million in 2019", "$4.3 million", "11,200,000"),
        ("Sensors went from $26.5M in 2018 to $20.4M in 2019", "$26.5M", "20,413,000"),
        ("Sensors made a profit of $26.5 million in 2019", "$26.5 million", "measures revenue"),
        ("Demand for cables brought in $26.5 million in 2019", "$26.5 million", "11,200,000"),
        ("Sensors fell 29.8% in 2019", "29.8%", "a rise of 29.8%"),
    ],
)
def test_another_row_year_scale_or_direction_is_contradicted(claim, wrong, right):
    fact = facts(f"{claim} [1].", SALES)[wrong]
    assert fact.state == "contradicted"
    assert right in fact.gap


@pytest.mark.parametrize("layout", ["cards", "rows", "columns"])
def test_a_comparison_may_leave_a_named_plans_price_unsaid(layout):
    claim = "Pro costs $59 a month, which is {} more than Team [1]."
    for right, wrong in (("$10", "$12"), ("20%", "17%")):
        assert unproved(claim.format(right), PLANS[layout]) == {}
        assert list(unproved(claim.format(wrong), PLANS[layout])) == [wrong]


def test_a_fall_is_not_proved_by_another_rows_rise():
    regions = table("Region|Change", "EMEA|-10%", "APAC|10%")
    assert unproved("EMEA fell 10% [1].", regions) == {}
    assert "-10% for EMEA" in facts("EMEA rose 10% [1].", regions)["10%"].gap


def test_a_proof_gives_the_cell_and_its_headers():
    [proof] = facts("Sensors made $26.5 million in 2019 [1].", SALES)["$26.5 million"].proofs
    assert proof.text[slice(*proof.span)] == "$26,496"
    assert (proof.address, proof.labels) == (f"{URL}/1", ("Sensors", "2019"))


@pytest.mark.parametrize(
    ("source", "right", "wrong"),
    [
        ("It lasts up to 18 hours.", "It lasts up to 18 h", "It lasts at least 18 h"),
        ("It lasts up to 18 hours.", "It can last 18 hours", "It lasts 18 hours"),
        ("Save up to 40% on storage.", "It saves as much as 40%", "It saves 40%"),
        ("Trips cost $6,000 per person.", "Trips cost $6,000", "Trips cost $6,000 a month"),
        ("Team is $49/mo.", "Team is $49 monthly", "Team is $49 a year"),
        ("Sales rose 29.8%.", "Sales saw a 29.8% increase", "Sales fell by 29.8%"),
        ("Sales rose 32%.", "Der Umsatz stieg um 32 %", "Der Umsatz sank um 32 %"),
        ("It raised $184 million.", "1億8400万ドルを調達した", "It raised $184 thousand"),
        ("It was $49, and is $59.", "It rose from $49 to $59", "It fell from $49 to $59"),
        ("It raised $184 million.", "Die Runde liegt bei 184 Mio. US-Dollar", "It raised $184B"),
        ("It opened in November 2024. © 2026", "It opened in 2024", "It opened in November 2026"),
        (
            "Revenue was $5M in 2018 and $6M in 2019.",
            "Revenue in 2019 was $6M",
            "Revenue in 2019 was $5M",
        ),
    ],
)
def test_what_qualifies_a_value_is_part_of_it(source, right, wrong):
    assert unproved(f"{right} [1].", source) == {}
    assert list(unproved(f"{wrong} [1].", source).values()) == ["contradicted"]


def test_a_change_is_worked_out_from_the_sources_exact_values():
    source = "Revenue was 1,956,838.17 USD and then 1,983,950.58 USD."
    claim = "Revenue rose {} from $1.96M to $1.98M [1]."
    assert facts(claim.format("1.4%"), source)["1.4%"].working.startswith("(1,983,950.58 / 1,956")
    wrong = facts(claim.format("1.0%"), source)["1.0%"]
    assert wrong.state == "contradicted"
    assert "a rise of 1.4%" in wrong.gap


def test_struck_text_is_only_an_old_value():
    sale = page("<p>Team: <del>$59</del> $39 a month</p>")
    assert unproved("Team is $39, down from $59 [1].", sale) == {}
    wrong = facts("Team now costs $59 [1].", sale)["$59"]
    assert wrong.state == "contradicted"
    assert "struck out" in wrong.gap
    assert "$39" in wrong.gap


@pytest.mark.parametrize(
    ("html", "right", "wrong"),
    [
        ("$19<sup>99</sup>", "$19.99", "$1,999"),
        ("$19<sup>99</sup>", "$19.99", "$19"),
        ("$49<sup><a href=#n>1</a></sup>", "$49", "$491"),
        (
            "<style>.off{display:none}</style>$<span>49</span><span class=off>39</span>",
            "$49",
            "$4,939",
        ),
    ],
)
def test_a_price_is_what_a_person_sees(html, right, wrong):
    seen = page(f"<p>Team costs {html} a month.</p>")
    assert unproved(f"Team costs {right} [1].", seen) == {}
    assert list(unproved(f"Team costs {wrong} [1].", seen)) == [wrong]


def test_unsure_digits_prove_nothing():
    block = Block(text="Team costs $4939", unsure=((12, 16),))
    source = Snapshot(address=URL, document=Document(blocks=(block,)))
    assert list(unproved("Team costs $4,939 [1].", source)) == ["$4,939"]


@pytest.mark.parametrize(
    ("claim", "figure"),
    [
        ("Its headcount is 1940", "1940"),
        ("Its user base is 3M", "3M"),
        ("It has 3 offices: Paris, Rome and Lima", "3"),
        ("It has nine customers", "nine"),
    ],
)
def test_no_figure_is_exempt_for_its_looks(claim, figure):
    assert unproved(f"{claim} [1].", "Acme, founded in 1940, makes sensors.")[figure] == "open"


def test_a_list_that_the_source_gives_may_be_counted():
    source = "We are in Paris, Rome and Lima."
    assert unproved("It has 3 offices: Paris, Rome and Lima [1].", source) == {}


def test_an_uncited_sentence_is_held_to_all_that_the_report_cites():
    body = "# Pro is up {}, to {}\n\nPro rose from $49 to $59, up 20% [1]."
    source = "Pro was $49, and is now $59."
    assert unproved(body.format("20%", "$59"), source) == {}
    assert list(unproved(body.format("30%", "$79"), source)) == ["30%", "$79"]


FUNDING = "Acme reported revenue of $9M. The company raised $3M in a round led by Fjord Capital."


@pytest.mark.parametrize(
    ("source", "right", "wrong"),
    [
        (FUNDING, "Acme secured $3M in funding", "Acme raised $9M"),
        (
            "Europe accounts for 41% of sales, Asia for 22% and Africa for 9%.",
            "Asia accounts for 22% of sales",
            "Asia accounts for 41% of sales",
        ),
        (
            "Ledger offers full accounting software starting at $20/month.\nPayroll is $30/month.",
            "Ledger offers full accounting software starting at $20/month",
            "Ledger offers full accounting software starting at $30/month",
        ),
        ("Acme passed 9 hard tests.", "Acme got through nine tests", "Acme has nine customers"),
        ("Acme employs 850 people.", "Acme has 850 workers", "Acme has 850 customers"),
        ("It is $9 per seat.", "It is $9 per user", "It is $9 per team"),
        ("It has 24 offices.", "It has two dozen offices", "It has a dozen offices"),
        (SALES, "Cables fell to $11.2M in 2019", "Cables grew to $11.2M in 2019"),
        (SALES, "Sensors rose to $26.5M", "Sensors declined to $26.5M"),
        (PLANS["cards"], "Team is $10 less than Pro", "Team is $10 more than Pro"),
        (PLANS["cards"], "Pro costs $59, $10 more than Team", "Pro costs $59, $10 less than Team"),
        (PLANS["cards"], "Pro costs $708 a year", "Team costs $708 a year"),
        (
            PLANS["cards"],
            "Pro is 1.2 times the price of Team",
            "Pro is 1.5 times the price of Team",
        ),
    ],
)
def test_a_number_on_the_page_proves_only_what_it_is_said_of(source, right, wrong):
    assert unproved(f"{right} [1].", source) == {}
    assert len(unproved(f"{wrong} [1].", source)) == 1
