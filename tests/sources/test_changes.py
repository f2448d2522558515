import random
import uuid
from base64 import urlsafe_b64encode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from signoff.core.snapshot import Snapshot
from signoff.sources.changes import compare

NOISE = [
    ("Request ID: 48213", "Request ID: 99121"),
    ("Session: xKfPqzLmAb", "Session: Qw3rTyUiOp"),
    ("Served by web-12 in 31 ms", "Served by web-3 in 45 ms"),
    ("1,204 people have viewed this", "1,305 people have viewed this"),
    ("Generated at 2026-01-05T07:00:13Z", "Generated at 2026-01-12T07:00:41Z"),
    ("Mon, 05 Jan 2026 07:00:13 GMT", "Tue, 13 Jan 2026 09:10:02 GMT"),
    ("Prices last updated January 5, 2026", "Prices last updated February 12, 2026"),
    ("Last updated\n5 Jan 2026", "Last updated\n12 Jan 2026"),
    ("Team is $49. Rendered 07:00", "Team is $49. Rendered 09:41"),
    ("A\n1 hour ago\nB\n2 hours ago", "A\n2 hours ago\nB\n3 days ago"),
    ("Posted just now", "Posted 5 minutes ago"),
    ("Page generated in 0.034 seconds", "Page generated in 0.121 seconds"),
    ("Request ID: 48213377", "Request ID: 9f31ab02"),
    ("csrf_token=Zk3u-PqLm", "csrf_token=a81HHs_02"),
    ("1,204 views · 12 comments", "1,377 views · 15 comments"),
    ("You are visitor #10432", "You are visitor #10977"),
    ("Visitors today: 999", "Visitors today: 1,000"),
    ("17 people viewing this now", "23 people viewing this now"),
    ("© 2026 Acme", "© 2027 Acme"),
]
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


@pytest.mark.parametrize(("old", "new"), NOISE)
def test_what_rotates_is_not_a_change(old, new):
    assert changes(old, new) == []


@pytest.mark.parametrize(("old", "new"), NEWS)
def test_news_is_a_change(old, new):
    assert changes(old, new)


def test_random_tokens_are_not_changes():
    draw = random.Random(1).randbytes

    def page():
        token = urlsafe_b64encode(draw(24)).decode()
        return f"{draw(16).hex()}\nRef {uuid.UUID(bytes=draw(16))}\nToken: {token}"

    assert [found for _ in range(200) if (found := changes(page(), page()))] == []


@given(
    st.sampled_from([text for pair in NOISE for text in pair]),
    st.sampled_from(["{n} ${p}", "€{p} {n}", "{n} {p} USD", "{n}, price: {p}"]),
    st.from_regex(r"[1-9][0-9]{0,12}(\.[0-9]{2})?", fullmatch=True),
    st.data(),
)
def test_a_price_changed_by_one_digit_is_a_change_amid_any_noise(noise, form, price, data):
    at = data.draw(st.sampled_from([i for i, c in enumerate(price) if c != "."]))
    other = f"{price[:at]}{(int(price[at]) + 1) % 10}{price[at + 1 :]}"

    assert changes(form.format(n=noise, p=price), form.format(n=noise, p=other))


def test_in_an_api_reply_counts_are_news_and_stamps_are_not():
    reply = '{{"generated_at": "2026-01-{}", "note": "{} views"}}'.format

    assert changes(reply("05", 12), reply("12", 12), "json") == []
    assert changes(reply("05", 12), reply("12", 13), "json")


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
