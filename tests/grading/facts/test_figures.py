import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from signoff.core.snapshot import Snapshot
from tests.grading.checking import URL, figure_gaps, flagged


def table(text):
    rows = [line.split(" || ") for line in text.strip().splitlines()]
    return [[cell.replace("⏎", "\n") for cell in row] for row in rows]


HONEST = """
It raised $1.2M || We raised $1,200,000.
It raised $1,200,000 || a $1.2 million round
It raised $1.2 billion || USD 1.2bn
It raised €1.2 billion || 1,2 mld euro na budownictwo
It raised €3.5M || 3,5 Mio. Euro
It has 50k users || 50,000 users
Share is 40% || 40 percent of teams
Share is 40 per cent || 40 % Rabatt
Share is forty percent || 40%
Share is 40% || Forty percent agreed
It has 12 offices || twelve offices
It has 2,500 staff || two thousand five hundred staff
It has 1M users || more than a million users
It has 30,000 users || 3万人
50% of buyers left || Half of buyers left
Starter is $0 || Starter⏎Free
Team is $49/month || Team⏎$⏎49⏎/mo
Team is $49.99 a month || Team⏎$⏎49⏎.99⏎per month
Team is €49 and Pro €59 || 49 €⏎59 €
Team is €49 || 49⏎€⏎pro Monat
It has 5 stars and costs $109.99 || out of 5⏎$⏎109.99
Team is $49 per user per month || $49/user/month, billed annually
Team was $49 a year ago || $49/month
Team is $49 || 49 USD
Team is US$49 || $49
Team is 49 dollars || $49.00
It costs $0.50 || 50 cents
It costs €1,299.50 || 1.299,50 €
It costs €1,299 || 1.299 Euro
It costs CHF 1,200 || CHF 1'200
It has 1,200,000 users || 1 200 000 users
It costs $10 to $20 || $10-20
It costs $10–20 || from $10 up to $20
Margins are 10% to 20% || 10-20%
Margins are between 10 and 20 percent || 10% at worst, 20% at best
Revenue is $1M to $2M || $1-2 million
Revenue is $1.2M || $1,234,567
Revenue is $1.23 million || $1,234,567
Share is 41% || 40.6%
It has 19,500 stars || 19,531 stars
It costs about $50 || $49
It costs ~$50 || $49
It has over 500 customers || 523 customers
It has 500+ customers || 523 customers
It has nearly 2,000 reviews || 1,968 reviews
It costs under $2 || $1.99
It has a 14-day trial || Try it for two weeks
The term is 24 months || a two-year subscription
It ships in 3-5 days || 3-5 business days
It includes 2,000 minutes || 2,000 CI/CD minutes
It stores 1 TB || 1000 GB
It is rated 4.8/5 || 4.8 stars
It is rated 4.8 out of 5 || Rating⏎4.8
It is 3x faster || three times faster
Size fell 31% || 13.1 MB (-31%)
Share grew in 2025 to 40% || 40% in 2025
Share grew from Q3 to 40% || 40% after Q3
It gets €23.9 billion || 770 mld euro, z tego 23,9 mld.
Team is $49 || from$49
It holds 20 oz || Bottle 20oz
It has 2,000 customers || 2000 customers
It costs $3, or about $2 on sale || $2.99, now $2.49
Cost per 1,000 impressions is $5 || CPM $5
Input is $3 per 1M tokens || $3 / MTok
It shipped audit logs in the last 14 days || Audit logs are live
Windows comes in the next 12 months || over the next 12 months
It has three offices, and two plans are new || 3 offices. Two plans, then four plans
At $49 a seat the bill for just five seats is $245 || $49, from 3 seats
Support answers in 24 hours || within one day
It allows 1 user and takes 0% || single user, no commission
It cut 30 of its 120 staff, or 25% || 120 staff, 30 cut
At $85 an hour, 40 hours cost $3,400 || $85/hr
At $49 a seat, 20 seats would run $11,760 a year || $49/mo
For 100 gifts, YETI at $35 comes to $3,500 and Drinco at $26.99 to $2,699 || $35, $26.99
Ordering 14 tumblers at $35 costs $490 || $35. Gift set $490
It fell 0.3 MB, from 7.6 to 7.3 || 7.6 MB, 7.3 MB
It fell 56%, from 19.1 MB to 8.4 || 19.1 MB, 8.4 MB
It allows 1 user || for one user
Pay comes every two weeks || Pay is biweekly
It has 67% || It has two-thirds
"""

INVENTED = """
Team is $49 || $499 || $49
Team is $2.4 || $2.49 || $2.4
Team is $49 || $49.99 || $49
Team is $50 || $49 || $50
Team is $49 || €49 || $49
Team is 49 euros || $49 || 49 euros
Team is £49 || 49 USD || £49
Team is US$49 || CA$49 || US$49
Team is $49 USD || $49 CAD || $49 USD
Team is $49 || 49 employees || $49
Team is $49 || Quantity⏎48⏎49⏎50 || $49
Team is $49 || Plan | Price (EUR)⏎Team | 49 || $49
Team is $49 per year || $49/mo || $49 per year
Team is $49/month || $⏎49⏎/year || $49/month
Team is $49 annually || $49 per user per month || $49 annually
Team is $49 || Team⏎$⏎49⏎.99 || $49
It has 40 customers || 40% of customers || 40
Churn is 40% || 40 customers || 40%
It has 250 customers || 250 employees || 250
It has 49 staff || $49 || 49
It stores 100 TB || 100 GB || 100 TB
The trial is 30 days || 30 months || 30 days
The trial is 30 days || 30 customers || 30 days
It raised $1.2B || $1.2M || $1.2B
It raised $1.2 || $1.2 million || $1.2
It raised $1.3M || $1,234,567 || $1.3M
It raised five million dollars || $4M || five million dollars
It hired twenty engineers || 15 engineers || twenty
It has 500 customers || 480 customers || 500
It has over 500 customers || 480 customers || 500
It has about 100 customers || 140 customers || 100
It has 5 offices || rated 4.8 || 5
It has 15 offices || Posted March 15, 2026 || 15
It has 30 offices || at 10:30 || 30
It has 2,024 customers || © 2024 Acme || 2,024
It has 2000 customers || none || 2000
It has 365 customers || Microsoft 365 || 365
It has 200 users || 1,200 users || 200
Growth was +5% || growth of -5% || 5%
It costs $10-25 || $10-20 || 25
It gave Globex 500 seats || none || 500
Serves 500 hospitals || none || 500
It gave Globex 12 seats || none || 12
EKO 33 comments || none || 33
Last week 450 new users joined || none || 450
1.2 Million Users Join || none || 1.2 Million
Team is $49 a year || Team | $49⏎From $49/mo || $49 a year
Headcount 450 || none || 450
It has a sub-100ms delay || none || 100ms
It has a 45-person team || none || 45
It has 3 offices || none || 3
Team is $2 || $2.49 || $2
It waits 10 seconds || Top 10 companies || 10 seconds
Uptime is 100% || 99.95% || 100%
It takes 11 minutes || at 11.30 || 11 minutes
It grew over the past 18 months || over the past 6 months || 18 months
It has five offices || 3 offices || five
It has a five-year warranty || a two-year warranty || five-year
It shipped 1999 units || none || 1999
It is 25 years old || notes of 1,2,5,10,25,50 || 25 years
Customers 450 || none || 450
It has 500MW of capacity || 50 MW || 500MW
It is $5 per 1,250 views || $5 per 1,000 views || 1,250
It is 7x faster || Chapter 7 || 7x
With retries: 5, it waits 25 seconds || 5 || 25 seconds
It ranks 1 of 10 || one of the best, of 10 || 1
"""

WORKED_OUT = """
It rose from $49 to $59, up $10
It rose from $49 to $59, a 20% rise
It rose from $49 to $59 (+20.4%)
It fell from $59 to $49, a 17% cut
Team at $49 is 17% cheaper than Pro at $59
It rose 20% from $49 to $59
Team is $49 and Pro $59, or $108 together
Team, Pro and Max cost $49, $59 and $147, $255 in total
Team, Pro and Max cost $49, $59 and $147, an average of $85
Max at $147 is 3x Team's $49
Max at $147 is 3 times Team's $49
Team is $49 a month, or $588 a year
Team is $49/month ($588 annually)
Team is $49 x 12 = $588
Team is $49 a month, which is $588 over 12 months
The annual plan is $480 a year, or $40 a month
Team is $49 a month, so a 10-person team pays $490 a month
Team is $49 a month, so five seats cost $245
Team is $49 a month; for 25 users that is $14,700 a year
At $49 per user per month, a 100-person team would pay $58,800 a year
Of 800 customers, 200 left (25%)
200 of 800 customers, or 25%, left
Of 800 customers 200 left, leaving 600
Team is $49, or $41.65 with the 15% discount
Share went from 15% to 22%, up 7 points
Share went from 15% to 22%, up 7 percentage points
It rose from $49 to $59 a month, $10 more, or $120 a year
It rose $10, from $49 to $59
They hold 39%, 19% and 15%, or 73% between them
It went from $17 billion to $125 billion in two years, a CAGR of 171%
"""

MISCALCULATED = """
It rose from $49 to $59, up $12 || $12
It rose from $49 to $59, a 25% rise || 25%
It rose from $49 to $59, a 17% rise || 17%
It rose from $49 to $59, a 83% rise || 83%
It rose from $49 to $59, a 20% drop || 20%
It rose from $49 to $59, up 10% || 10%
It rose from $49 to $59, up €10 || €10
It rose from $49 to $59 and won 10 customers || 10
Team is $49 a month, or $598 a year || $598 a year
Team is $49 a month, or $588 a month || $588 a month
Max at $147 is 4x Team's $49 || 4x
The price rose 20% || 20%
Team is $588 a year || $588 a year
It rose from $49 to $59, a 20.4% drop || 20.4%
It rose from $49 to $59, a 16.9% rise || 16.9%
"""
PRICES = "Team $49/mo. Pro $59/mo. Max $147/mo. $480 a year. 800 customers, 200 left. 15%, 22%."
PRICES += " Shares are 39%, 19% and 15%. It was $17 billion, and is $125 billion."

NOT_FIGURES = """
It opens at 9am, 10:30 or 5 p.m., with 24/7 support and 1:1 calls
It uses GPT-4, S3, H100 chips, 2FA, 1Password, v2.1 and 4.2.1
It has a 401(k), ranks #1 and is in the top 10, as in the 1990s
Nothing was announced in the last 90 days, so watch the next 6 months
Do this: (1) call, (2) write, and (3) ship. See step 2 and Table 4
See https://acme.example/plans/49?n=500 or write to team42@acme.example
One of them is the only one
"""


@pytest.mark.parametrize(("claim", "page"), table(HONEST))
def test_a_figure_that_the_page_states_passes_however_it_is_written(claim, page):
    assert figure_gaps(f"{claim} [1].", page) == ()


@pytest.mark.parametrize(("claim", "page", "figure"), table(INVENTED))
def test_a_figure_that_the_page_does_not_state_is_named(claim, page, figure):
    assert flagged(f"{claim} [1].", page) == [figure]


@pytest.mark.parametrize("claim", WORKED_OUT.strip().splitlines())
def test_arithmetic_on_grounded_figures_is_recomputed(claim):
    assert figure_gaps(f"{claim} [1].", PRICES) == ()


@pytest.mark.parametrize(("claim", "figure"), table(MISCALCULATED))
def test_wrong_arithmetic_fails(claim, figure):
    assert flagged(f"{claim} [1].", PRICES) == [figure]


@pytest.mark.parametrize("claim", NOT_FIGURES.strip().splitlines())
def test_times_labels_and_parts_of_names_are_no_figures(claim):
    assert figure_gaps(f"{claim}.") == ()


def test_invented_operands_do_not_ground_each_other():
    assert flagged("Team is $49; Pro rose from $70 to $77, up 10% [1].", PRICES) == [
        "$70",
        "$77",
        "10%",
    ]
    assert flagged("At $49, 500 users pay $24,500 [1].", PRICES) == ["500", "$24,500"]
    assert flagged("It sold 500 seats at $49, or $24,500 [1].", PRICES) == ["500", "$24,500"]


def test_a_random_wrong_result_rarely_coincides_with_a_right_one():
    chance = random.Random(7)
    passed = 0
    for _ in range(100):
        prices = ", ".join(f"${price}" for price in chance.sample(range(10, 200), 4))
        claim = f"Plans cost {prices}, which is {chance.randrange(1, 100)}% more [1]."
        passed += not figure_gaps(claim, prices)
    assert passed <= 8


@pytest.mark.parametrize("digits", [3, 4])
def test_a_wrong_price_rarely_coincides_with_any_working(digits):
    chance = random.Random(digits)
    passed = 0
    for _ in range(100):
        a, b, c, wrong = chance.sample(range(10 ** (digits - 1), 10**digits), 4)
        facts = f"It is ${a} a month, ${b} or ${c} for 3 seats over 2 years, at 15% tax"
        passed += not figure_gaps(f"{facts}, so ${wrong} [1].", facts)
    assert passed <= 5


def test_an_invented_price_cannot_pose_as_an_example():
    assert flagged("A $70 plan with 15% off is $59.50 [1].", PRICES) == ["$70", "$59.50"]
    assert flagged("For 30 desks, $70 each is $2,100 [1].", PRICES) == ["30", "$70", "$2,100"]


@pytest.mark.parametrize(
    ("header", "right", "wrong"), [("Discount", "17%", "20%"), ("Markup", "20%", "17%")]
)
def test_a_percentage_in_a_table_takes_its_direction_from_its_header(header, right, wrong):
    body = f"| Plan | A | B | {header} |\n|-|-|-|-|\n| Extra Saver | $49 | $59 | {{}} [1] |"
    assert flagged(body.format(right), PRICES) == []
    assert flagged(body.format(wrong), PRICES) == [wrong]


def test_only_the_pages_that_a_claim_cites_count():
    assert flagged("Team is $49 [1].\n\nPro is $59 [1].\n\nMax is $59 [1][2].", "$49", "$59") == [
        "$59"
    ]


def test_a_dead_page_grounds_nothing():
    dead = Snapshot(address=URL, text="$49", problem="HTTP 404")
    assert "cites nothing that can be read" in figure_gaps("Team is $49 [1].", dead)[0]


def test_a_gap_gives_the_line_the_fault_and_the_mend():
    currency, absent = figure_gaps("It is €49 [1].\n\nIt is $45 [1].", "$49/mo")
    [uncited] = figure_gaps("It is $49.")
    assert uncited.startswith('Line 1: "$49" has no citation. Add the [n]')
    assert currency.startswith('Line 1: "€49" is in another currency')
    assert "$49/mo" in currency
    assert absent.startswith(f'Line 3: "$45" is not in {URL}/1. Use the source')


def test_numbers_in_the_task_are_given_but_only_in_their_own_unit():
    task = "We charge $39 and have 70 staff."
    assert flagged("Our $39 plan, our 70 staff and 39% churn.", task=task) == ["39%"]


def test_an_exempt_section_is_skipped_with_its_subsections():
    body = "## Moves\nUp 5%.\n\n## 3 Ship-Now Actions\n### Cut 8%\nGain 10%.\n\n## Risks\nDown 6%."
    assert flagged(body, exempt=["ship-now actions"]) == ["5%", "6%"]


def test_counts_of_the_drafts_own_items_are_no_figures_if_they_are_right():
    body = (
        "We saw {0} shifts.\n\n## {0} Market Shifts\nHere are the {0} biggest:\n\n1. A\n2. B\n3. C"
    )
    assert flagged(body.format(3)) == []
    assert flagged(body.format(7)) == ["7", "7", "7"]
    assert flagged("## Moves\n- It has 2 offices [1].\n- B", "none") == ["2"]


def test_a_heading_is_held_to_the_sources_cited_under_it():
    body = "## It is now {}\nIt rose from $49 to $59, up 20% [1]."
    assert flagged(body.format("$59, up 20%"), PRICES) == []
    assert flagged(body.format("$79"), PRICES) == ["$79"]


def test_table_rows_are_checked_in_their_columns_units():
    body = "| Plan | Price ($) | Seats |\n|-|-|-|\n| Team | 49 | 800 [1] |\n| Pro | 61 | 59 [1] |"
    assert flagged(body, PRICES) == ["61", "59"]


def test_json_gives_units_in_its_keys():
    reply = Snapshot(
        address=URL, kind="json", text='{"price": 49, "currency": "EUR", "ctr": 0.034}'
    )
    assert flagged("It is €49, not $49, with a rate of 3.4% [1].", reply) == ["$49"]


@given(st.integers(13, 10**9), st.sampled_from(["${:,}", "{:,} dollars", "USD {}", "${:,}.00"]))
def test_any_price_matches_itself_and_not_a_changed_one(price, spelling):
    page = f"Now {spelling.format(price)}."
    assert flagged(f"It is ${price:,}, not ${price * 3 + 1:,} [1].", page) == [
        f"${price * 3 + 1:,}"
    ]


@given(
    st.lists(
        st.sampled_from([*"0159.,-–/$€%kMx ()\n|", " to ", "a ", "million", "İ", "ſix", "٣", "e9"]),
        max_size=30,
    )
)
def test_no_text_breaks_the_check(parts):
    text = "".join(parts)
    assert all(gap.startswith("Line ") for gap in figure_gaps(f"So {text} [1]", text[::-1] + text))
