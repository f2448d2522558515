import json
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from signoff.core.baseline import Baseline
from signoff.core.change import Change, amount, price_series
from signoff.core.snapshot import Snapshot
from signoff.sources.changes.lines import compare
from signoff.sources.memory import MAX_CHANGES, Reading
from tests.sources.watching import DAY, cards, listed, page, reply

NEWS = [
    ("Online: 49 zł", "Online: 59 zł"),
    ("Downloads: 99 kr", "Downloads: 89 kr"),
    ('{"per_session": 150000}', '{"per_session": 160000}'),
    ("Team is $49", "Team is $59"),
    ("Team\n49\nper seat", "Team\n48\nper seat"),
    ("1.299,50 €", "1.299,60 €"),
    ("Updated 10:00:01: $0.0015 a token", "Updated 10:00:01: $0.0016 a token"),
    ("Build $100000", "Build $100001"),
    ("$49 views", "$59 views"),
    ("Session 150000 EUR", "Session 160000 EUR"),
    ("Team\n$49\nPro\n$59", "Team\n$59\nPro\n$49"),
    ("Up to 2,500 visitors", "Up to 1,500 visitors"),
    ("10,000 page views", "5,000 page views"),
    ("Max tokens: 128000", "Max tokens: 200000"),
    ("Offer ends 2026-03-01 23:59:59", "Offer ends 2026-04-01 23:59:59"),
    ("Webinar on March 3 at 10:00", "Webinar on March 10 at 10:00"),
    ("Support 9:00-17:00", "Support 9:00-15:00"),
    ("Runs model-4-5-20250929", "Runs model-4-6-20260211"),
    ("4.6 stars", "4.2 stars"),
    ("Version 2.4.1", "Version 2.4.2"),
    ("We have 120 employees", "We have 90 employees"),
    ("Team\nSSO\nPro", "Team\nPro\nSSO"),
    ("Free plan\nTeam plan", "Team plan"),
]


def changes(old, new, kind="page"):
    before, after = (Snapshot(address="a", kind=kind, text=text) for text in (old, new))
    return [(line.mark, line.text) for line in compare(before, after) if line.mark]


@pytest.mark.parametrize(("old", "new"), NEWS)
def test_news_is_a_change(old, new):
    assert listed(*(Snapshot(address="a", text=text) for text in (old, new)))


TABLE = "<table><tr><th>Plan<th>Seats<th>Price<tr><td>Team<td>{}<td>{}<tr><td>Pro<td>9<td>99"


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        (
            cards(Team="$3,600", Pro="$9"),
            cards(Team="$4,200", Pro="$9"),
            ["Team: was $3,600, now $4,200"],
        ),
        (
            cards(Team="$49", Pro="$59"),
            cards(Team="$59", Pro="$79"),
            ["Team: was $49, now $59", "Pro: was $59, now $79"],
        ),
        (
            cards(Team="$59", Pro="$9"),
            cards(Team="<del>$59</del> $39", Pro="$9"),
            ["Team: was $59, now $39"],
        ),
        (
            cards(Team="$59", Pro="$9"),
            cards(Team="Ask us", Pro="$9"),
            ["Team: was “$59”, now “Ask us”"],
        ),
        (
            TABLE.format(5, 49),
            TABLE.format(3, 59),
            ["Team › Price: was 49, now 59", "Team › Seats: was 5, now 3"],
        ),
        (
            "<p>Free tier: 250 downloads",
            "<p>Free tier: 50 downloads",
            ["Free tier: … downloads: was 250, now 50"],
        ),
        (
            "<h2>Buys</h2>12,500 shares",
            "<h2>Buys</h2>14,000 shares",
            ["Buys › … shares: was 12,500, now 14,000"],
        ),
        (
            "<pre>app.zip 05-Jan-2026 07:00:13</pre>",
            "<pre>app.zip 09-Jan-2026 08:10:00</pre>",
            ["app.zip: was 05-Jan-2026 07:00:13, now 09-Jan-2026 08:10:00"],
        ),
        (
            "<h2>Team</h2><li>SSO<li>API",
            "<h2>Team</h2><li><s>SSO</s><li>API",
            ["Team: struck out: SSO"],
        ),
        (
            "<h2>Team</h2><li>SSO<li>API",
            "<h2>Team</h2><li>API<li>Logs",
            ["Team: removed: SSO", "Team: added: Logs"],
        ),
        (
            "<p>Read <a href=/a81f3c.pdf>the terms</a>.",
            "<p>Read <a href=/77be01.pdf>the terms</a>.",
            [
                "the terms: the link led to https://a.example/a81f3c.pdf "
                "and now leads to https://a.example/77be01.pdf"
            ],
        ),
    ],
)
def test_a_change_has_its_subject_and_its_old_and_new_value(old, new, told):
    assert [change.told for change in listed(page(old), page(new))] == told


def test_a_strike_beside_a_new_line_is_a_strike_and_a_new_unit_is_no_fall():
    old, new = (
        page("<li>SSO<h2>Disk</h2>Up to 10GB each"),
        page("<li><s>SSO</s><li>Logs<h2>Disk</h2>Up to 1TB each"),
    )

    assert [change.kind for change in listed(old, new)] == ["struck", "added", "edited"]


def test_another_plan_in_the_same_place_is_no_price_rise():
    found = listed(page(cards(Team="$49", Pro="$99")), page(cards(Team="$49", Scale="$199")))

    assert found
    assert not any(change.direction for change in found)


def test_a_menu_is_no_change_but_a_price_in_it_is():
    def with_menu(item, href="/a"):
        return page(f"<nav><li><a href={href}>{item}</a><li>Blog</nav><h1>Plans</h1><p>Text")

    assert listed(with_menu("Product"), with_menu("Platform", "/c")) == []
    assert listed(with_menu("From 49 zł"), with_menu("From 59 zł"))[0].price


def test_a_list_of_links_is_a_menu_above_the_title_and_in_doubt_amid_the_content():
    def links(*names):
        return f"<ul>{''.join(f'<li><a href=/{name}>{name}</a>' for name in names)}</ul>"

    def site(top, amid):
        text = "<p>We ship to each of these cities on every working day."
        return page(f"{links(top, *'abc')}<h1>Cities</h1>{text}{links(amid, *'def')}{text}")

    assert listed(site("Shop", "Oslo"), site("Store", "Oslo")) == []
    [change] = listed(site("Shop", "Oslo"), site("Shop", "Riga"))
    assert (change.subject, change.now) == ("Cities", "Riga")


def test_the_order_of_json_keys_is_no_change_and_hides_none():
    plans, limits = [{"name": "Team", "price": 49, "seats": 5}], [{"calls": 100}]
    old = reply({"plans": plans, "limits": limits})
    swapped = {"limits": limits, "plans": [dict(reversed(plans[0].items()))]}

    assert listed(old, reply(swapped)) == []
    [change] = listed(old, reply(json.loads(json.dumps(swapped).replace("49", "59"))))
    assert (change.told, change.price) == ("plans › Team › price: was 49, now 59", True)


def test_past_the_limit_prices_are_listed_and_the_rest_is_counted():
    lines = "\n".join(f"Item {n} is new" for n in range(MAX_CHANGES + 50))
    old, new = (Snapshot(address="a", text=t) for t in ("A\nIt is $5", f"{lines}\nA\nIt is $6"))

    found = Reading(new, Baseline(old, date(2026, 1, 1))).changes(DAY)

    assert (found[0].now, found[-1].now) == ("$6", "51 more changes")


@pytest.mark.parametrize(
    ("figure", "value"),
    [("$1,299.50", 1299.5), ("1.299,50 €", 1299.5), ("$4,200", 4200), ("$0.125", 0.125),
     ("12k", 12000), ("1 299 zł", 1299), ("2.4.1", None), ("2026-01-05", None), ("07:00", None)],
)  # fmt: skip
def test_what_a_figure_comes_to(figure, value):
    assert amount(figure) == value


def test_a_price_series_follows_one_price_through_runs_that_were_not_delivered():
    def seen(was, now, since, on):
        days = {"since": date(2026, 1, since), "on": date(2026, 1, on)}
        return Change(
            source="a", kind="figure", subject="Team", was=was, now=now, price=True, **days
        )

    monthly = [seen("$49", now, 1, on) for now, on in (("$59", 2), ("$55", 3), ("$69", 4))]

    series = price_series([*monthly, seen("$490", "$590", 1, 2), seen("$69", "$79", 4, 9)])

    assert [[move.direction for move in moves] for moves in series] == [[1, -1, 1, 1], [1]]


def test_an_edit_in_a_very_long_line_is_one_sentence():
    text = " ".join(f"Plan {n} costs ${n}." for n in range(500))

    assert changes(text, text.replace("costs $250.", "now costs $251.")) == [
        ("old", "Plan 250 costs $250."),
        ("new", "Plan 250 now costs $251."),
    ]


def test_a_long_source_in_another_order_keeps_what_stayed_in_place():
    old = [f"item {n}" for n in range(21_000)]
    new = old[:12_000] + old[:11_999:-1]

    lines = compare(*(Snapshot(address="a", kind="table", text="\n".join(t)) for t in (old, new)))

    assert [line.text for line in lines if line.mark != "new"] == old
    assert [line.text for line in lines if line.mark != "old"] == new
    assert sum(not line.mark for line in lines) == 12_001


@given(*[st.lists(st.sampled_from(["a", "b", "c", "$1", "$2"]))] * 2)
def test_both_readings_can_be_read_back_from_the_comparison(old, new):
    lines = compare(*(Snapshot(address="a", text="\n".join(text)) for text in (old, new)))

    assert [line.text for line in lines if line.mark != "new"] == old
    assert [line.text for line in lines if line.mark != "old"] == new


def table(*rows):
    head, *body = (row.split() for row in rows)
    cells = "".join(f"<tr><td>{'<td>'.join(row)}" for row in body)
    return page(f"<table><tr><th>{'<th>'.join(head)}{cells}</table>")


@pytest.mark.parametrize(
    "rows",
    [
        ("Plan Price Seats", "Team $12 5", "Pro $20 9"),
        ("Plan Users Seats Price", "Team 3 5 $12", "Pro 4 9 $20"),
        ("Plan Price", "Team $12", "Pro $20"),
        ("Plan Members Price", "Team 5 $12", "Pro 9 $20"),
    ],
)
def test_a_cell_is_compared_with_its_own_column_wherever_that_now_stands(rows):
    changes = listed(table("Plan Seats Price", "Team 5 $10", "Pro 9 $20"), table(*rows))

    assert [c.told for c in changes if c.kind == "figure" or c.price] == [
        "Team › Price: was $10, now $12"
    ]


@pytest.mark.parametrize(
    ("was", "now"), [("10 GB of storage", "1 TB of storage"), ("v2.3.1", "v2.4.0")]
)
def test_a_figure_is_not_parted_from_its_unit_or_its_first_digits(was, now):
    assert [(c.was, c.now) for c in listed(page(f"<p>{was}"), page(f"<p>{now}"))] == [(was, now)]


def test_a_links_new_target_is_listed_when_another_link_with_its_words_comes():
    line = "<p>For {}: <a href=/{}>Download</a>".format
    old, new = line("Linux", "v1"), line("Linux", "v2") + line("Mac", "mac")

    assert [c.now for c in listed(page(old), page(new)) if c.kind == "link"] == [
        "https://a.example/v2"
    ]


WIDE = "<table><tr><th>Feature<th>Free<th>Team<tr><td>Seats<td>3<td>{0}</table>"


@pytest.mark.parametrize(
    ("second", "count"),
    [
        (WIDE, 1),
        ("<h3>Team</h3><table><tr><th>Seats<td>{0}<tr><th>Support<td>Mail</table>", 1),
        ("<table><tr><th>Plan<th>Seats<tr><td>Free<td>3<tr><td>Team<td>{0}</table>", 1),
        (f"<h2>Yearly</h2>{WIDE}", 2),
        (WIDE.replace("Seats", "Guests"), 2),
    ],
)
def test_a_table_that_is_repeated_for_phones_changes_once(second, count):
    html = f"<h1>Pricing</h1><h2>Monthly</h2>{WIDE}{second}"

    assert len(listed(page(html.format(10)), page(html.format(20)))) == count
