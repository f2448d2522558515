import pytest
from hypothesis import given
from hypothesis import strategies as st

from signoff.core.draft import Draft
from signoff.core.markup import literal

URL = "https://acme.test/pricing"


def entry(line):
    (citation,) = Draft.parse(f"A claim [1].\n\n## Sources\n{line}\n").citations
    return citation


def seen(draft):
    return " ".join(claim.text for claim in draft.visible)


@pytest.mark.parametrize(
    ("marks", "numbers"),
    [
        ("[1]", (1,)),
        ("[1][3]", (1, 3)),
        ("[1, 2]", (1, 2)),
        ("[1-3]", (1, 2, 3)),
        ("[1–2; 5]", (1, 2, 5)),
        ("[^2]", (2,)),
        ("【2】", (2,)),
        ("<sup>2</sup>", (2,)),
        (r"\[2\]", (2,)),
    ],
)
def test_marks_are_read_in_every_style(marks, numbers):
    (claim,) = Draft.parse(f"Pro costs **$49** {marks}.").claims
    assert (claim.text, claim.marks) == ("Pro costs $49.", numbers)


def test_code_and_years_in_brackets_are_not_marks():
    assert Draft.parse("Use `rows[1]` since [2024], or a[0].").claims[0].marks == ()


@pytest.mark.parametrize(
    ("line", "quote", "title"),
    [
        (f'[1] "two words" - Pricing - {URL}', "two words", "Pricing"),
        (f"- [1] “two words” — Pricing — <{URL}>", "two words", "Pricing"),
        (f'1. *"two words"* - [Pricing]({URL})', "two words", "Pricing"),
        (f'[1] "two\nwords" - Pricing -\n{URL}.', "two words", "Pricing"),
        (f'[1] Pricing - "two words" - {URL}', "two words", "Pricing"),
        (f'[1] Pricing, "two words", {URL}', "two words", "Pricing"),
        (f"[1] Acme, Pricing. “two words,” <{URL}>", "two words", "Acme, Pricing"),
        (f'[1] Acme, "Plans and Prices", {URL}', None, 'Acme, "Plans and Prices"'),
        (f'[1] {URL} - "two words"', "two words", ""),
        (f'[1] "say "hi" - go" - The "Best" - Co - {URL}', 'say "hi" - go', 'The "Best" - Co'),
        (f'[1] "a 27" screen" - T - {URL}', 'a 27" screen', "T"),
        (
            f'[1] "*a* _b_ <c> [2] https://x.test" - T - {URL}',
            "*a* _b_ <c> [2] https://x.test",
            "T",
        ),
        (f'[1] "two words" - Vec<T> [beta] - {URL}\n---', "two words", "Vec<T> [beta]"),
        (f"[^1]: {URL} - Pricing", None, "Pricing"),
        (f"[1]: {URL}", None, ""),
        (f"* [1] [Pricing]({URL})", None, "Pricing"),
        (f"1. Pricing \\- Acme, [{URL}]({URL})", None, "Pricing - Acme"),
        (f'| n | quote | url |\n|-|-|-|\n| 1 | "two words" | {URL} |', "two words", ""),
    ],
)
def test_entries_are_read_in_every_style(line, quote, title):
    citation = entry(line)
    assert (citation.n, citation.address, citation.quote, citation.title) == (1, URL, quote, title)


@pytest.mark.parametrize(
    "address",
    [
        f"{URL} (as of 2026-03-02)",
        "file:data/Q3 orders (final).csv",
        "tool:toolu_01A",
        "https://acme.test/wiki/Go_(game)",
        "https://acme.test/__init__/a_b_?x=1&copy=2",
    ],
)
def test_an_address_is_kept_as_it_was_typed(address):
    assert entry(f'[1] "two words" - Title - {address}').address == address


def test_a_link_cites_its_claim():
    draft = Draft.parse(f"One ([Acme]({URL})).\n\nTwo [here][p].\n\nThree [7].\n\n[p]: {URL}/2")
    cited = [[c.address for c in draft.cited_by(claim)] for claim in draft.claims]
    assert cited == [[URL], [f"{URL}/2"], []]


def test_flattened_superscripts_are_marks_but_decimals_are_not():
    draft = Draft.parse(f"It *rose*.1 Now it is 3.1\n\n#### **Works cited**\n1. Acme, {URL}")
    assert [(c.text, c.marks) for c in draft.claims] == [("It rose. Now it is 3.1", (1,))]


def test_a_list_after_each_section_covers_that_section():
    text = "".join(f"## {n}\nText.\n### Sources\n- T : {URL}/{n}\n" for n in "ab")
    draft = Draft.parse(text)
    assert [draft.cited_by(claim)[0].address for claim in draft.claims] == [f"{URL}/a", f"{URL}/b"]


@pytest.mark.parametrize(
    "text",
    [
        "# MARKER",
        "> MARKER",
        "```\nMARKER\n```",
        "<div>MARKER</div>",
        "![MARKER](x.png)",
        "| MARKER |\n|-|\n| b |",
        "| a |\n|-|\n| b | MARKER |",
        ">" * 200 + " MARKER",
        f'## Sources\n[1] "a b" - T - {URL}\nMARKER',
        f'## Sources\n[1] "a b" - T - {URL} MARKER',
        f'## Sources\n[1] "a b" - T - {URL}\n## Later\nMARKER',
        "## Sources\n[1] MARKER",
        f"[1] MARKER, as {URL} has it.",
    ],
)
def test_nothing_that_a_reader_sees_is_lost(text):
    assert "MARKER" in seen(Draft.parse(text))


@pytest.mark.parametrize(
    "text",
    [
        *("{}", "<{}>", "[a]({})", "![a]({})", "[a][b]\n\n[b]: {}", "# See {}.", "`{}`"),
        *('<a href="{}">a</a>', "```\n{}\n```", "| a |\n|-|\n| ({}) |", "**{}**[1]"),
        "[https://other.test]({})",
        "## Sources\n[1] {} https://other.test",
    ],
)
def test_every_link_is_found(text):
    assert URL in [link.url for link in Draft.parse(text.format(URL)).links]


def test_a_second_list_and_repeated_numbers_are_kept():
    draft = Draft.parse(f"A [1]\n\n**Sources**\n[1] {URL}\n\n## References\n[1] {URL}/2")
    assert [c.line for c in draft.cited_by(draft.claims[0])] == [4, 7]


@pytest.mark.parametrize("title", ["2. Risk flags", "⚠️ RISK FLAGS (3)", "**Risk Flags:**"])
def test_a_section_is_found_however_it_is_decorated(title):
    draft = Draft.parse(f"## {title}\n- a\n  - b\n\n  c\n### Sub\nd\n## Next\ne")
    assert [(c.text, c.depth) for c in draft.section("Risk Flags").claims] == [
        ("a", 1),
        ("b", 2),
        ("c", 1),
        ("d", 0),
    ]
    assert draft.section("Risk") is None


def test_a_mark_covers_all_of_its_item_or_row():
    item, row = Draft.parse("- a\n\n  b [1]\n\n| Plan | Cost |\n|-|-|\n| Pro | $9 [2] |").claims
    assert (item.text, item.marks) == ("a b", (1,))
    assert (row.cells, row.columns, row.marks) == (("Pro", "$9"), ("Plan", "Cost"), (2,))


SYNTAX = [*'\n\n  #*_`>|-[]()"“”^:!\\1.', "[1]", "## Sources\n", URL, "file:", "|-|\n", "a"]


@given(st.lists(st.sampled_from(SYNTAX), max_size=60).map("".join))
def test_any_text_parses_the_same_with_windows_line_ends(text):
    draft, saved = Draft.parse(text), Draft.parse("\ufeff" + text.replace("\n", "\r\n"))
    assert (draft.visible, draft.citations) == (saved.visible, saved.citations)
    assert all(1 <= part.line <= text.count("\n") + 1 for part in draft.visible + draft.citations)


@given(st.lists(st.sampled_from(["", "# ", "- ", "1. ", "> ", "    ", "## Sources\n"]), max_size=9))
def test_every_word_ends_up_in_exactly_one_block(openers):
    draft = Draft.parse("\n".join(f"{opener}w{n}x" for n, opener in enumerate(openers)))
    assert [seen(draft).count(f"w{n}x") for n in range(len(openers))] == [1] * len(openers)


WORDS = st.sampled_from(["a", "-", '"b"', "*", "_c_", "<d>", "[2]", "$4.50", "it's", "價格", "(e)"])


@given(st.lists(WORDS, min_size=1, max_size=12).map(" ".join), st.booleans())
def test_a_quote_survives_whatever_it_holds(quote, escaped):
    citation = entry(f'[1] "{literal(quote) if escaped else quote}" - Acme - Plans - {URL}')
    assert (citation.quote, citation.title, citation.address) == (quote, "Acme - Plans", URL)


def test_a_footnote_of_prose_is_read_without_its_colon():
    draft = Draft.parse("It is cheap.[^1]\n\n[^1]: Prices fell.")
    assert [sentence.text for sentence in draft.sentences] == ["It is cheap.", "Prices fell."]
