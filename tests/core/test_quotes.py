import pytest
from hypothesis import given
from hypothesis import strategies as st

from signoff.core.quotes import count_words, locate, nearest


@pytest.mark.parametrize(
    ("quote", "text"),
    [
        ('it\'s "free" - really', "It’s “FREE”—really"),
        ("Strasse und Café", "Stra\u00adße\u00a0und\nCafe\u0301"),
        ("Pro $49 /mo", "Pro | $49/mo"),
        ("an efficient international firm", "an eﬃcient inter-\nnational ﬁrm"),
        ("$5-$10 a seat", "$5 – $10 a seat"),
        ("月額980円から", "料金は月額９８０円からです"),
        ("made by Acme", "made by Acme™ Inc"),
        ("5 firms left", "Bad news—5 firms left"),
    ],
)
def test_typography_is_folded(quote, text):
    assert locate(quote, text)


def test_closing_punctuation_is_the_quoters_own():
    assert locate("...costs $49.", "It costs $49 a month") == (3, 12)
    assert locate("costs $49.", "It costs $49. Buy") == (3, 13)


@pytest.mark.parametrize(
    "text",
    [
        *("costs $49|9", "costs $2|.49", "costs $2|,500", "costs 1| 200 €", "costs $2|M"),
        *("raised $2| million", "up 5|%", "up 5| %", "has 500|+", "costs $5|-$10", "up 5%| – 9%"),
        *("open 24|/7", "we can|'t", "it is legal|ly", "月額98|0円", "売上は5|万円", "in 10|²"),
    ],
)
def test_a_quote_cannot_stop_inside_a_number_or_word(text):
    quote, rest = text.split("|")
    assert not locate(quote, quote + rest)
    assert not locate(f"{quote}.", quote + rest)


@pytest.mark.parametrize(
    "text",
    [
        *("4|9 a seat", "1,|200 seats", "0.|5% churn", "by .|5% a year", "−|5% growth"),
        *("-|$5 a seat", "<|5 seats", "$5-|$10 a seat", "A|$49 a seat", "un|safe to use"),
        *("non-|profit firm", "1 |200 seats"),
    ],
)
def test_a_quote_cannot_start_inside_a_number_or_word(text):
    rest, quote = text.split("|")
    assert not locate(quote, rest + quote)


@pytest.mark.parametrize(
    ("quote", "text"),
    [
        ("is notable to", "is not able to"),
        ("costs 49", "costs 4 | 9"),
        ("costs 2.49", "costs 2. 49"),
        ("margin -5%", "margin - 5%"),
        ("over 102 users", "over 10² users"),
        ("fast ... cheap", "fast and never cheap"),
        ("", "text"),
        ("...", "..."),
    ],
)
def test_other_words_are_not_the_quote(quote, text):
    assert not locate(quote, text)


def test_a_later_whole_match_is_found():
    assert locate("for $49", "for $499 or for $49") == (12, 19)


def test_the_nearest_text_is_the_pages_own():
    page = "Plans for all.\nThe Pro plan costs $499 a month.\nContact us."
    assert "Pro plan costs $499 a month" in nearest("Pro plan costs $49 a month", page)
    assert nearest("zebra xylophone quiz", page) is None


def test_words_are_counted_in_any_script():
    assert [count_words(t) for t in ("$49 -", "two words", "価格", "月額料金は安い")] == [
        1,
        2,
        1,
        3,
    ]


WORDS = st.lists(
    st.sampled_from(
        ["plan", "Straße", "ﬁle", "it’s", "İzmir", "価格", "“free”", "co\u00adop", "$49"]
    ),
    min_size=1,
    max_size=12,
)


@given(WORDS, WORDS, st.sampled_from([" ", "\n", "\u00a0 ", " | "]), st.integers(0, 400))
def test_offsets_point_at_the_quote_in_the_original(before, words, gap, padding):
    lead, shown = "ß \u00ad" * padding + " ".join(before) + " ", gap.join(["start", *words, "end"])
    quote = " ".join(["START", *words, "END"]).replace("’", "'").replace("\u00ad", "")
    assert locate(quote, f"{lead}{shown} more") == (len(lead), len(lead) + len(shown))


@given(st.decimals(0, 10**7, places=2), st.data())
def test_no_part_of_a_number_passes_for_it(amount, data):
    number = f"{amount:,}"
    cut = data.draw(st.integers(1, len(number) - 1))
    page = f"costs {number} a year"
    assert locate(page, page)
    assert not locate(f"costs {number[:cut]}", page)
    assert not locate(f"{number[cut:]} a year", page)
