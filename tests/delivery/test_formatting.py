import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from signoff.core.markup import literal
from signoff.core.secrets import protect
from signoff.delivery.channel import REPEAT_NOTICE
from signoff.delivery.message import Message
from signoff.delivery.telegram import TelegramChat
from signoff.testing.telegram_rules import check_message

CHAT = TelegramChat(telegram="1")


def parts(markdown, **more):
    return CHAT.split(Message(markdown, **more))


def shown(markdown, **more):
    return "\n".join(part["text"] for part in parts(markdown, **more))


def styled(markdown):
    """Each entity's type, the text under it and its link."""
    found = []
    for part in parts(markdown):
        units = part["text"].encode("utf-16-le")
        for e in part["entities"]:
            text = units[2 * e["offset"] : 2 * (e["offset"] + e["length"])].decode("utf-16-le")
            found.append((e["type"], text, *([e["url"]] if "url" in e else [])))
    return found


def assert_within_limits(sent):
    for part in sent:
        assert len(part["entities"]) <= 100
        assert len((REPEAT_NOTICE + part["text"]).encode("utf-16-le")) <= 2 * 4096
        check_message("sendMessage", {"chat_id": "1", **part, "entities": as_json(part)})


def as_json(part):
    return json.dumps(part["entities"])


@pytest.mark.parametrize(
    "text",
    [
        "Vec<String> for <5 seats & up",
        "<div>\n<summary>All of it</summary>\n</div>",
        "<!-- a comment --> and <script>alert(1)</script>",
        "From $49 to $59, or $$ a lot $$",
        "About ~5 or ~~6~~, and a || b || c",
        "Edit __init__.py, snake_case_name, 2*3*4 and 2**3 + 2**4",
        "A claim [1][2], [3, 4] and [^1].",
        '[1]: https://example.com/a "A title"',
        "[a guide](./a.md) and [this](javascript:alert(1)) and ![a chart](chart.png)",
        "See https://example.com/_a_/b*c*/d?x=1&copy=2",
        "👩‍👩‍👧 🇩🇪 日本語 مرحبا",
        '[1] "*Free" - https://a.example/x\n[2] "for `now*" - B - file:b_c.csv\n[3] "a`" - tool:3',
    ],
)
def test_text_that_looks_like_markup_arrives_as_written(text):
    assert shown(text) == text


def test_a_footnote_keeps_its_words():
    assert shown("[^1]: A footnote.") == "[^1] A footnote."


def test_formatting_becomes_entities_counted_in_utf16():
    markdown = "# 🚀 News\n\n🎉 **Big** *soon* `x<y` [here](https://example.com/a_(b))\n\n> Said"

    assert styled(markdown) == [
        ("bold", "🚀 News"),
        ("bold", "Big"),
        ("italic", "soon"),
        ("code", "x<y"),
        ("text_link", "here", "https://example.com/a_(b)"),
        ("blockquote", "Said"),
    ]


def test_lists_keep_their_numbers_and_depth():
    assert shown("3. a\n   - b\n7. c\n\nEnd") == "3. a\n    • b\n7. c\n\nEnd"


def test_an_address_that_cannot_be_a_link_is_spelled_out():
    markdown = (
        '![Chart](https://a.example/c.png) [wiki](http://wiki/x "Ours") [](https://b.example)'
    )

    assert shown(markdown).split() == [
        *("Chart", "(https://a.example/c.png)", "wiki", "(http://wiki/x)", "(Ours)"),
        "(https://b.example)",
    ]
    assert styled(markdown) == []


def test_a_narrow_table_is_aligned():
    table = "| Plan | Price |\n|---|---|\n| Team | $49 [1] |\n| Business | $59 | extra |"

    assert styled(table) == [("pre", "Plan      Price\nTeam      $49 [1]\nBusiness  $59 | extra")]


def test_a_wide_table_becomes_rows_that_keep_their_links():
    table = "| Name | Site |\n|-|-|\n| 日本 | [home](https://a.example/) |\n| Acme | none |"

    assert shown(table) == "• Name: 日本 · Site: home\n• Name: Acme · Site: none"
    assert ("text_link", "home", "https://a.example/") in styled(table)


def test_an_unclosed_code_block_does_not_swallow_the_last_line():
    assert shown("```\ncode", footer=literal("$1 *each*")) == "code\n\n$1 *each*"


def test_a_secret_is_struck_before_offsets_are_counted():
    protect("a_long_secret_value")

    assert styled(f"{literal('a_long_secret_value')} **after**") == [("bold", "after")]
    assert shown(literal("a_long_secret_value")) == "[redacted]"


@pytest.mark.parametrize(
    ("markdown", "entities"),
    [
        ("\n".join(f"- **item{n}**" for n in range(300)), 300),
        (" ".join(f"[item{n}](https://example.com/{'x' * 170})" for n in range(90)), 90),
        (" ".join(f"item{n}" for n in range(3000)), 0),
        ("|a|b|\n|-|-|\n" + "\n".join(f"|item{n}|{'wide ' * 9}|" for n in range(600)), 600),
    ],
    ids=["bold items", "long links", "one paragraph", "table"],
)
def test_a_long_report_is_split_between_words_and_keeps_its_entities(markdown, entities):
    sent = parts(markdown)

    assert len(sent) > 1
    assert_within_limits(sent)
    assert re.findall(r"item\d+", shown(markdown)) == re.findall(r"item\d+", markdown)
    assert len(styled(markdown)) == entities


def test_text_with_no_break_is_cut_between_characters():
    sent = parts(f"**a{'😀' * 5000}a**")

    assert_within_limits(sent)
    assert "".join(part["text"] for part in sent) == f"a{'😀' * 5000}a"
    assert all(part["entities"] for part in sent)


SYNTAX = [
    *"*_`|$<>[]()\\#&\"'😀é \n",
    *("\n\n", "**", "__", "```", "~~~", "~~", "||", "$$", "</", "![", "](", "]:", "[^"),
    *("\n- ", "\n1. ", "\n> ", "\n# ", "\n    ", "\n```", "\n---\n", "\n|-|-|\n", "\n[1]: "),
    *("\n|a|b|\n|-|-|\n|", "](https://a.example/", "https://a.example/", "<div>", "<!--", "-->"),
    *("\n" + ">" * 50, "*" * 90, "\n" + "- " * 30, "\ud800", "\x00", "x " * 1500),
]


@given(st.lists(st.lists(st.sampled_from(SYNTAX), max_size=4), min_size=1, max_size=40))
def test_no_word_is_lost_whatever_surrounds_it(gaps):
    markdown = "".join(f"{''.join(gap)}w{n}w" for n, gap in enumerate(gaps))

    sent = parts(markdown)

    assert_within_limits(sent)
    arrived = "".join(part["text"] for part in sent) + "".join(map(as_json, sent))
    assert [n for n in range(len(gaps)) if f"w{n}w" not in arrived] == []
