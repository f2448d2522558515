import random
import uuid
from base64 import b64encode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.sources.watching import cards, listed, page, reading, reply

# As the baseline has it, as the run read it, and as it was a second later.
VARYING = [
    ("Request ID: 48213", "Request ID: 99121", "Request ID: 10007"),
    ("Sitzung xKfPqzLmAb", "Sitzung Qw3rTyUiOp", "Sitzung 7f3a9c2e81d4"),
    (
        "Mon, 05 Jan 2026 07:00:13 GMT",
        "Tue, 13 Feb 2026 09:10:02 GMT",
        "Tue, 13 Feb 2026 09:10:03 GMT",
    ),
    ("Luotu 2026-01-05T07:00:13Z", "Luotu 2026-01-12T07:00:41Z", "Luotu 2026-01-12T07:00:42Z"),
    ("999 Aufrufe", "1.204 Aufrufe", "1.205 Aufrufe"),
    ("Loved by our team", "Best tool we own", "Setup took minutes"),
    ("<a href=/go?s=1>Sign up</a>", "<a href=/go?s=2>Sign up</a>", "<a href=/go?s=3>Sign up</a>"),
]


def news(old, first, second):
    old, first, second = (page(f"<h1>Plans</h1><p>{html}") for html in (old, first, second))
    return [(change.was, change.now) for change in listed(old, first, second=second)]


@pytest.mark.parametrize(("old", "first", "second"), VARYING)
def test_what_differs_between_two_fetches_is_noise_and_what_stays_is_not(old, first, second):
    assert news(old, first, second) == []
    assert news(old, first, first)


def test_random_ids_are_noise_and_hide_nothing_beside_them():
    draw = random.Random(1).randbytes

    def copy(seats):
        ids = draw(3).hex(), draw(16).hex(), uuid.UUID(bytes=draw(16)), b64encode(draw(12)).decode()
        return "".join(f"<p>Ref {one}" for one in ids) + f"<p>It has {seats} seats, id {ids[0]}"

    for _ in range(100):
        assert news(copy(10), copy(10), copy(10)) == []
        assert "5" in str(news(copy(10), copy(5), copy(5)))


def test_news_in_the_same_line_as_noise_is_kept():
    line = "Up to {} seats, rendered 07:00:{}".format

    assert news(line(10, 13), line(5, 41), line(5, 42)) == [("10", "5")]


@given(st.sampled_from(["${}", "{} €", "{} zł", "USD {}", "Price: {}"]), st.integers(1, 10**9))
def test_a_price_is_never_noise(form, price):
    old, first, second = (form.format(price + step) for step in range(3))

    assert news(old, first, second)


def test_a_figure_that_two_servers_disagree_on_is_a_change():
    assert news("10 seats", "5 seats", "10 seats") == [("10", "5")]


def test_a_second_fetch_that_loses_most_of_the_page_shows_nothing():
    text = "".join(f"<p>Feature {n} is part of every plan that we sell." for n in range(9))

    assert news(f"{text}<p>10 seats", f"{text}<p>5 seats", "Features are on their way") == [
        ("10", "5")
    ]


def weeks(*copies, delivered=True):
    """How many changes each run lists."""
    counts, streaks, baseline = [], {}, copies[0]
    for copy in copies[1:]:
        now = reading(baseline, copy, last_streaks=streaks)
        counts.append(len(now.news))
        streaks, baseline = now.streaks, copy if delivered else baseline
    return counts


@pytest.mark.parametrize("delivered", [True, False])
def test_what_changes_in_every_run_becomes_noise_unless_it_is_a_price(delivered):
    copies = [page(f"<p>Stand: {n}. Januar 2026<p>Team<p>Es kostet {n} €") for n in range(1, 7)]

    assert weeks(*copies, delivered=delivered) == [2, 2, 2, 1, 1]


def test_seeing_one_change_again_teaches_nothing_and_a_pause_ends_a_streak():
    def seats(*counts):
        return [page(f"<p>It has {count} seats.") for count in counts]

    assert weeks(*seats(1, 2, 2, 2, 2, 2), delivered=False) == [1] * 5
    assert weeks(*seats(1, 2, 3, 4, 5, 5, 6), delivered=False) == [1, 1, 1, 0, 1, 1]


def test_in_data_a_count_stays_news_and_only_a_date_becomes_noise():
    copies = [reply({"at": f"2026-01-0{n}", "users": n}) for n in range(1, 7)]

    assert weeks(*copies) == [2, 2, 2, 1, 1]


@pytest.mark.parametrize(
    "html",
    [
        "<table><tr><th>Plan<th>Seats<tr><td>Team<td>{}</table>",
        cards(Free="$0<p>{} downloads", Team="$9<p>900 downloads"),
        "<h2>Free</h2><ul><li>{} downloads<li>Support by mail</ul>",
    ],
)
def test_a_figure_in_a_table_a_card_or_a_list_stays_news_however_often_it_moves(html):
    assert weeks(*(page(html.format(count)) for count in range(10, 17))) == [1] * 6
