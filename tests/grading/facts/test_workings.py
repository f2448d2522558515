"""A judge proposes, and code verifies."""

from datetime import date

import pytest

from signoff.core.snapshot import Snapshot
from tests.grading.checking import URL, facts, page, unproved

PRICES = page(
    "<p>Cards cost 2.9% + 30¢ a payment. We have 800 customers and 2 offices.</p><table>"
    "<tr><th>Plan<th>Price<tr><td>Team<td>$49/mo<tr><td>Pro<td>$59/mo<tr><td>Max<td>$147/mo</table>"
    "<p>One euro buys $1.10. It works at 20 °C.</p>"
)
BOTH = ["Team | $49/mo", "Pro | $59/mo"]


@pytest.mark.parametrize(
    ("claim", "item", "quotes", "expression"),
    [
        ("On a $100 sale the fee is $3.20", "$3.20", ["2.9% + 30¢"], "100 * 0.029 + 0.30"),
        ("Over two years the cheaper plan saves $240", "$240", BOTH, "(59 - 49) * 12 * 2"),
        ("The gap is 20.4% of the lower price", "20.4%", BOTH, "(59 - 49) / 49 * 100"),
        ("The three prices average $85", "$85", [*BOTH, "$147/mo"], "(49 + 59 + 147) / 3"),
        ("It works at 68 °F", "68 °F", ["at 20 °C"], "20 * 1.8 + 32"),
        ("That is about €45 for Team", "€45", [BOTH[0], "One euro buys $1.10"], "49 / 1.10"),
        ("Acme sells three plans", "three", ["Team", "Pro", "Max"], "count"),
        ("Both cost $118 on Pro", "$118", [BOTH[1]], "$59 x 2 = $118"),
        ("Cards cost $2.90 on a $100 sale", "$2.90", ["2.9% + 30¢"], "100 * 2.9%"),
        ("Keep a 3-week buffer", "3-week", [], "proposal"),
        ("We should run a 45-day pilot", "45-day", [], "proposal"),
        ("We should decide by 15 March 2099", "15 March 2099", [], "proposal"),
    ],
)
def test_a_true_working_proves_an_open_fact(claim, item, quotes, expression):
    assert unproved(f"{claim} [1].", PRICES)[item] == "open"
    proved = facts(f"{claim} [1].", PRICES, workings=[(item, quotes, expression)])
    assert proved[item].state == "proved"
    assert proved[item].working


@pytest.mark.parametrize(
    ("claim", "item", "quotes", "expression"),
    [
        ("The gap is $12", "$12", BOTH, "59 - 49"),
        ("The gap is $12", "$12", BOTH, "61 - 49"),
        ("The gap is $12", "$12", ["Pro | $61/mo", BOTH[0]], "61 - 49"),
        ("The gap is $12", "$12", BOTH, "12"),
        ("The gap is $12", "$12", BOTH, ""),
        ("The gap is $12", "$12", BOTH, "59 - 49 + 1 + 1"),
        ("The gap is $12", "$12", BOTH, "59 - 49 + 49/49 + 49/49"),
        ("The gap is $12", "$12", BOTH, "12 * 49 / 49"),
        ("The gap is $12", "$12", BOTH, "59 / (49 - 49)"),
        ("The gap is $12", "$12", BOTH, "__import__('os').getpid() - 49 - 59"),
        ("It made $4,900", "$4,900", BOTH, "49 * 100"),
        ("It has 2,032 customers", "2,032", ["800 customers"], "800 * 2.54"),
        ("It works at 40 °C", "40 °C", ["at 20 °C"], "20 * 2"),
        ("It lasts 12 days", "12 days", BOTH, ""),
        ("It opened in 2019", "2019", ["2 offices"], "2017 + 2"),
        ("It made $98", "$98", BOTH, "49 * 2"),
        ("It made $588", "$588", BOTH, "49 * 12"),
        ("Team costs $708 a year", "$708 a year", BOTH, "59 * 12"),
        ("Team costs over $100", "$100", ["Max | $147/mo"], ""),
        ("Team sells for $10 more than Pro", "$10", BOTH, "59 - 49"),
        ("For Team, the monthly bill is $59", "$59", BOTH, ""),
        ("It made $49,000", "$49,000", BOTH, "49 * 1000"),
        ("It has 108 customers", "108", BOTH, "49 + 59"),
        ("Team costs $59", "$59", BOTH, ""),
        ("Team costs $108", "$108", BOTH, "49 + 59"),
        ("Team is €49", "€49", BOTH, ""),
        ("It has three offices", "three", ["Team", "Pro", "Max"], "count"),
        ("It sells four plans", "four", ["Team", "Pro", "Max", "Max"], "count"),
        ("It has 900 customers", "900", [], "proposal"),
        ("We should note that Acme has 900 customers", "900", [], "proposal"),
        ("We should match their $39 price", "$39", [], "proposal"),
        ("We should answer the 30% price cut", "30%", [], "proposal"),
        ("We should call, since 400 buyers left", "400", [], "proposal"),
        ("We should act: churn is 35%", "35%", [], "proposal"),
        ("It opened in 2019", "2019", BOTH, ""),
        ("It was bought by Borealis", "Borealis", ["Cards cost"], ""),
    ],
)
def test_a_false_working_proves_nothing(claim, item, quotes, expression):
    assert item in unproved(f"{claim} [1].", PRICES, workings=[(item, quotes, expression)])


def test_a_working_may_quote_only_what_the_claim_cites():
    workings = [("$10", BOTH, "59 - 49")]
    assert "$10" in unproved("The gap is $10 [2].\n\nSee [1].", PRICES, "None.", workings=workings)


def test_a_quote_carries_a_name_into_another_language():
    source = "Köln hat das Spiel mit Inter Mailand verloren, und auch das in München."
    claim = "Cologne lost to Inter Milan, as it did against Munich [1]."
    workings = [("Inter Milan", ["Inter Mailand"], ""), ("Munich", ["München"], "")]
    assert list(unproved(claim, source)) == ["Inter Milan", "Munich"]
    assert unproved(claim, source, workings=workings) == {}


def test_a_weekday_on_a_dated_page_gives_a_date_near_it():
    source = Snapshot(address=URL, text="It launched on Tuesday.", published=date(2026, 3, 5))
    for day, left in (("3 March 2026", []), ("3 March 2025", ["3 March 2025"])):
        workings = [(day, ["launched on Tuesday"], "")]
        assert list(unproved(f"It shipped {day} [1].", source, workings=workings)) == left


def test_a_working_may_count_the_years_between_its_operands():
    source = "Sales were $17 million in 2024 and $125 million in 2026."
    working = ("171%", [source], "((125000000 / 17000000) ** (1 / 2) - 1) * 100")
    assert unproved("Sales compounded at 171% [1].", source, workings=[working]) == {}


@pytest.mark.parametrize(
    ("claim", "source", "item", "quotes", "expression"),
    [
        (
            "It holds 50 hours; going to 200 costs more",
            "It has 50 hours, or 200 hours.",
            "200",
            ["200 hours"],
            "",
        ),
        (
            "The RTX 5070 cards are in stock",
            "GeForce RTX 5070 12GB, in stock.",
            "5070",
            ["RTX 5070"],
            "",
        ),
        ("Sie verbindet sich über 2,4-GHz-WLAN", "It uses 2.4GHz Wi-Fi.", "2,4", ["2.4GHz"], ""),
        (
            "Dix tasses coûteraient 349,50 $ pour nous",
            "A cup is $34.95.",
            "349,50 $",
            ["$34.95"],
            "34.95 * 10",
        ),
        (
            "Venice followed 170 years later",
            "One opened in 1475, and one in Venice in 1645.",
            "170 years",
            ["in 1475", "in 1645"],
            "1645 - 1475",
        ),
        (
            "The fix came 59 days later",
            "Asked September 26, 2025. Fixed November 24, 2025.",
            "59 days",
            ["September 26, 2025", "November 24, 2025"],
            "30 - 26 + 31 + 24",
        ),
        (
            "Un aller simple revient à 13 000 yens pour nous",
            "It costs 13,000 Yen.",
            "13 000",
            ["13,000 Yen"],
            "",
        ),
        ("It is under $500", "It costs $299.", "$500", ["$299"], ""),
        ("Each is $0.84", "It is $26.99 for 32 bars.", "$0.84", ["$26.99 for 32"], "26.99 / 32"),
        ("Two-thirds are paid", "10 of 15 are paid.", "Two-thirds", ["10 of 15"], "10 / 15"),
        (
            "It has three sites",
            "In Rome, Oslo and Lima.",
            "three",
            ["Rome, Oslo and Lima"],
            "count",
        ),
        ("A dozen cost $59.88", "Each is $4.99.", "$59.88", ["$4.99"], "4.99 * 12"),
        ("A party of four pays $136", "$40, or $28.", "$136", ["$40, or $28"], "2*40 + 2*28"),
        ("The class lasts 90 minutes", "It runs 10:00-11:30.", "90 minutes", ["10:00-11:30"], ""),
        ("It is 152 cm wide", 'Width: 60" overall.', "152 cm", ['60"'], "60 * 2.54"),
        ("It takes 75 minutes", "15 min, 1 hour.", "75 minutes", ["15 min, 1 hour"], "15 + 60"),
        ("It pays off in 9 visits", "$250, or $30.", "9", ["$250, or $30"], "250 / 30"),
        ("33% snore", "A third of them snore.", "33%", ["A third of them"], "1 / 3 * 100"),
        ("Cover ends in 2031", "From 2026, for 5 years.", "2031", ["for 5 years"], "2026 + 5"),
        ("It heats to 205°F", "It reaches 205 degrees.", "205°F", ["205 degrees"], ""),
        (
            "Der Anteil stieg von 7,5 auf 17,3 Prozent",
            "It rose from 7.5 to 17.3 percent.",
            "7,5",
            ["from 7.5 to 17.3 percent"],
            "",
        ),
        (
            "It lists three exercises",
            "Do squats, then lunges, then planks.",
            "three",
            ["squats", "lunges", "planks"],
            "count",
        ),
    ],
)
def test_a_true_working_is_taken_where_code_cannot_read_the_unit(
    claim, source, item, quotes, expression
):
    assert item in unproved(f"{claim} [1].", source)
    assert unproved(f"{claim} [1].", source, workings=[(item, quotes, expression)]) == {}


@pytest.mark.parametrize(
    "source", ["It costs $200.", "It rose 200%.", "<p>It has <del>200 hours</del>.</p>"]
)
def test_a_bare_number_is_no_price_share_or_old_value(source):
    source, quote = page(source), "200 hours" if "del" in source else source
    assert "200" in unproved("It goes to 200 [1].", source, workings=[("200", [quote], "")])


def test_a_total_may_use_a_figure_that_is_cited_elsewhere_but_two_cannot_prove_each_other():
    sources = ("The chair costs $249.", "The laptop costs $430.")
    total = ("$679", ["costs $249"], "249 + 430")
    honest = "With the chair, the total is $679 [1].\n\nThe laptop costs $430 [2]."
    assert unproved(honest, *sources, workings=[total]) == {}

    circular = "With the chair, the total is $749 [1].\n\nThe desk is $500 [1]."
    workings = [("$749", ["costs $249"], "249 + 500"), ("$500", ["costs $249"], "749 - 249")]
    assert "$749" in unproved(circular, *sources, workings=workings)


def test_a_working_may_use_a_number_from_its_columns_header():
    table = "| Pack | Cost per 100 mg |\n|---|---|\n| Regular [1] | $12.66 |"
    working = ("$12.66", ["300mg for $37.99"], "37.99 / 300 * 100")
    assert unproved(table, "Regular has 300mg for $37.99.", workings=[working]) == {}


def test_a_date_is_read_where_styles_alone_set_it_apart():
    assert unproved("It was updated on February 9, 2026 [1].", "Updated onFebruary 9, 2026") == {}


def test_a_price_under_its_own_heading_is_not_contradicted_by_its_makers_other_goods():
    shop = page("<h1>Warrior Drop Necklace</h1><p>$3,665.00</p><h2>Nawbar</h2><p>$2,190.00</p>")
    body = "# Gifts\n\n## Warrior necklace\n\nThis Nawbar piece sells for $3,665 [1]."
    assert unproved(body, shop, workings=[("$3,665", ["$3,665.00"], "")]) == {}


def test_a_quoted_year_is_no_headcount():
    source = "Sales doubled in 2025."
    offered = [("2025", [source], "")]
    assert unproved("Its headcount is 2025 [1].", source, workings=offered) == {"2025": "open"}


def test_the_count_of_a_worked_example_needs_no_source():
    source = "A day pass costs $30. There are 4 conference rooms."
    claim = "At $30 each, four visits on a day pass cost $120 [1]."
    workings = [("four", [], "proposal"), ("$120", ["costs $30"], "4 * 30")]
    assert unproved(claim, source, workings=workings) == {}
    assert "five" in unproved(
        claim.replace("four", "five"), source, workings=[("five", [], "proposal")]
    )


def test_the_days_between_two_dates_are_counted_by_code():
    source = "Asked September 26, 2025. Fixed November 24, 2025."
    working = ("49 days", ["September 26, 2025", "November 24, 2025"], "30 - 26 + 21 + 24")
    assert "49 days" in unproved("The fix came 49 days later [1].", source, workings=[working])


@pytest.mark.parametrize(("total", "left"), [("$600", []), ("$700", ["Three months", "$700"])])
def test_a_row_may_work_a_price_out_for_a_term(total, left):
    table = f"| Term | Total fee |\n|---|---|\n| Three months | {total} [1] |"
    workings = [("Three months", [], "proposal"), (total, ["$200/month"], "200 * 3")]
    assert list(unproved(table, "It is only $200/month.", workings=workings)) == left


def test_a_headline_may_repeat_what_a_cited_sentence_works_out():
    body = "# The kit is about {}\n\nThe kit is $149.90 [1]."
    source = "The bag is $99.95, and the pad $49.95."
    workings = [("$149.90", [source], "99.95 + 49.95"), ("$150", [], ""), ("$170", [], "")]
    assert unproved(body.format("$150"), source, workings=workings) == {}
    assert unproved(body.format("$170"), source, workings=workings) == {"$170": "open"}


@pytest.mark.parametrize(("age", "left"), [("41 years", []), ("51 years", ["51 years"])])
def test_an_age_is_counted_up_to_the_reports_date(age, left):
    options = {"workings": [(age, ["in 1986"], "2027 - 1986")], "as_of": date(2027, 9, 4)}
    assert list(unproved(f"It is {age} old [1].", "It opened in 1986.", **options)) == left


FIRMS = (
    "| Firm | Approach |\n|-|-|\n"
    "| Fjord | Design around four concerns: cost, speed, scale, risk [1] |"
    "\n\nAsk about retail [2]. {}"
)


@pytest.mark.parametrize(
    ("sentence", "quotes", "expression", "state"),
    [
        ("Use Fjord's four concerns.", ["Approach: Design around four concerns"], "", "proved"),
        ("Use Fjord's four concerns.", ["cost", "speed", "scale", "risk"], "count", "proved"),
        ("Use Fjord's five concerns.", ["four concerns"], "", "open"),
        ("Use Fjord's four concerns [2].", ["four concerns"], "", "open"),
    ],
)
def test_only_a_sentence_with_no_mark_may_quote_the_report(sentence, quotes, expression, state):
    item, sources = sentence.split()[2], ("Fjord weighs it all.", "We serve the retail trade.")
    found = facts(FIRMS.format(sentence), *sources, workings=[(item, quotes, expression)])
    assert found[item].state == state


@pytest.mark.parametrize(
    ("claim", "state"),
    [
        ("Ask Acme for two references", "proved"),
        ("Ask Acme about its two outages", "open"),
        ("Call the firm Acme, which lost two clients", "open"),
        ("Ask why Acme lost two clients", "open"),
    ],
)
def test_advice_may_name_whom_to_ask_for_a_few_things(claim, state):
    found = facts(f"{claim} [1].", "Acme is a firm.", workings=[("two", [], "proposal")])
    assert found["two"].state == state


@pytest.mark.parametrize(("item", "state"), [("ten months", "proved"), ("three months", "open")])
def test_time_is_counted_from_the_day_of_publication_to_today(item, state):
    news = Snapshot(address=URL, text="We have launched.", published=date(2026, 3, 4))
    offer = {"workings": [(item, ["2026-03-04"], "elapsed")], "as_of": date(2027, 1, 4)}
    assert facts(f"The news is {item} old [1].", news, **offer)[item].state == state


@pytest.mark.parametrize(
    ("claim", "source", "left"),
    [
        ("It takes 6.5 hours", "It is a six-and-a-half-hour exam.", []),
        ("It takes 6.5 hours", "It takes 6½ hours.", []),
        ("It raised $2.5 million", "It raised two and a half million dollars.", []),
        ("It opens in March", "新店将于三月开业。", []),
        ("It opens in January", "新店将于十一月开业。", ["January"]),
        ("It opens on 25 December 2026", "新店将于二〇二六年十二月二十五日开业。", []),
    ],
)
def test_halves_and_chinese_dates_need_no_working(claim, source, left):
    assert list(unproved(f"{claim} [1].", source)) == left


@pytest.mark.parametrize(
    ("source", "quote", "state"),
    [
        ("Το κατάστημα ανοίγει τον Μάρτιο.", "Μάρτιο", "proved"),
        ("Der Laden öffnet im Juni, und die Stadt ist froh.", "Laden", "open"),
        ("Der Laden öffnet im Juni, und die Stadt ist froh.", "im Juni", "open"),
        ("Der Laden öffnet im März, und die Stadt ist froh.", "im März", "proved"),
    ],
)
def test_a_month_alone_may_be_quoted_in_another_language(source, quote, state):
    found = facts("It opens in March [1].", source, workings=[("March", [quote], "")])
    assert found["March"].state == state


@pytest.mark.parametrize(
    ("claim", "left"),
    [
        ("It rose from 69% to 77%, or 8 percentage points", []),
        ("It rose from 69% to 77%, a relative rise of 12%", []),
        ("It rose from 69% to 77%, or 12 percentage points", ["contradicted"]),
        ("It was 69% and is 77%, 12 percentage points higher", ["open"]),
        ("Churn is up 30 percentage points", ["open"]),
    ],
)
def test_points_are_a_difference_and_no_ratio(claim, left):
    ratio = [("12 percentage points", ["from 69% to 77%"], "(77 / 69 - 1) * 100")]
    source = "The share increased from 69% to 77%. Churn is up 30%."
    assert list(unproved(f"{claim} [1].", source, workings=ratio).values()) == left


@pytest.mark.parametrize(
    ("claim", "state"),
    [
        ("Team users who need more can pay $59", "proved"),
        ("Anyone outgrowing Team pays $59", "proved"),
        ("Team users pay $59", "contradicted"),
        ("You can get Team for $59", "contradicted"),
    ],
)
def test_a_sentence_that_moves_on_from_its_subject_is_the_judges_to_read(claim, state):
    assert facts(f"{claim} [1].", PRICES, workings=[("$59", BOTH[1:], "")])["$59"].state == state


GERMAN = "Das ist nicht viel, und die Angabe ist {} für das Gerät [1]."


@pytest.mark.parametrize(
    ("stated", "right", "expression", "wrong", "false_sum"),
    [
        ("3.1 pounds", "1,4 kg", "3.1 * 0.45359237", "6,8 kg", "3.1 / 0.4536"),
        ("3.1 pounds", "3,1 Pfund", "", "3,1 kg", ""),
        ("3.1 pounds", "3,1 фунта", "", "7,9 фунта", "3.1 * 2.54"),
        ("1.4 kg", "3.1 pounds", "1.4 * 2.20462", "3.6 pounds", "1.4 * 2.54"),
        ("27 ounces", "0,8 l", "27 * 0.0295735", "8,0 l", "27 * 29.57 / 100"),
        ("27 ounces", "0,8 litros", "27 * 0.0295735", "27 litros", ""),
        ("27 ounces", "0,8 литра", "27 * 0.0295735", "68,6 литра", "27 * 2.54"),
        ("6 feet", "183 cm", "6 * 30.48", "15,2 cm", "6 * 2.54"),
        ("850 sq ft", "79 m²", "850 / 10.764", "259 m²", "850 * 0.3048"),
        ("79 m²", "850 sq ft", "79 * 10.764", "259 sq ft", "79 / 0.3048"),
        ("2 TB", "2048 GB", "2 * 1024", "24 GB", "2 * 12"),
        ("14 °F", "-10 °C", "(14 - 32) * 5 / 9", "25 °C", "14 * 1.8"),
    ],
)
def test_only_a_true_conversion_is_taken(stated, right, expression, wrong, false_sum):
    def left(figure, how):
        claim, source = GERMAN.format(figure), f"It is rated at {stated} in the manual."
        return unproved(claim, source, workings=[(figure, [stated], how)])

    assert not left(right, expression)
    assert left(wrong, false_sum)
    assert left(wrong, expression)


def test_a_sum_may_convert_on_its_way():
    working = ("11.2 kg", ["3.1 pounds"], "8 * 3.1 * 0.4536")
    left = unproved("Eight laptops weigh 11.2 kg [1].", "It is 3.1 pounds.", workings=[working])
    assert "11.2 kg" not in left


@pytest.mark.parametrize(
    ("name", "state"), [("Defense Department", "proved"), ("Energy Department", "open")]
)
def test_a_name_may_be_quoted_by_its_initials(name, state):
    offered = [(name, ["Maintain DoD compliance"], "")]
    found = facts(f"It covers {name} work [1].", "Maintain DoD compliance.", workings=offered)
    assert found[name].state == state


@pytest.mark.parametrize(
    ("claim", "state"),
    [
        ("The page does not mention macOS", "proved"),
        ("Zu Garantie und macOS sagt der Beitrag nichts", "proved"),
        ("It does not run macOS", "open"),
        ("The page says that it runs macOS", "open"),
        ("The page gives no price, but it runs macOS", "open"),
        ("The macOS page gives no price", "open"),
    ],
)
def test_a_note_may_name_what_its_source_leaves_out(claim, state):
    found = facts(f"{claim} [1].", "It is a laptop.", workings=[("macOS", [], "absent")])
    assert found["macOS"].state == state
