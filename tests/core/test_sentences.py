import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from signoff.core.draft import Draft


def texts(markdown):
    return [sentence.text for sentence in Draft.parse(markdown).sentences]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Acme Inc. raised $1.5M on Jan. 5 vs. $2M in the U.S. last year.", "It is No. 1."],
        ["It fell approx. 5%.", "40 firms left in 2024.", "iPhone sales fell.", "$49 is new."],
        ['Dr. J. K. Smith said "We won. It is over."', "See example.com/a.b now."],
        ["Der Umsatz stieg am 15. Dezember um 184 Mio. US-Dollar.", "Das ist ca. 5 % mehr."],
        ["Der Preis stieg im Jahr 2024.", "Die Kunden blieben."],
        ["El Sr. García pagó 5 mill. de euros.", "¿Por qué?"],
        ["M. Dupont a payé 3 Mds. € pour le groupe.", "Il est parti."],
        ["Цена выросла до 5 млн. руб. в прошлом году.", "Это много."],
        ["यह सच है।", "वह भी।"],
    ],
)
def test_prose_is_split_where_a_reader_would_stop(sentences):
    assert texts(" ".join(sentences)) == sentences


def test_a_script_without_spaces_is_split():
    assert texts("价格上涨了。新价格是49美元。") == ["价格上涨了。", "新价格是49美元。"]


def test_headings_and_cells_are_whole_and_entries_are_left_out():
    draft = Draft.parse(
        "# Up. And away\n\n| Plan | Price |\n|---|---|\n| Pro | $49. Yearly [1] |\n| Free | |\n\n"
        '[1]: https://a.example "Pro costs $49"'
    )
    assert [(s.text, s.line, s.column) for s in draft.sentences] == [
        ("Up. And away", 1, None),
        ("Plan", 3, 0),
        ("Price", 3, 1),
        ("Pro", 5, 0),
        ("$49. Yearly", 5, 1),
        ("Free", 6, 0),
    ]


def test_a_sentence_of_a_wrapped_paragraph_has_its_own_line():
    draft = Draft.parse("Pro rose [1]. Pro fell\nlater.\n**Pro rose** again. It held.\nEnd.")
    assert [sentence.line for sentence in draft.sentences] == [1, 1, 3, 3, 4]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text('Ab 1.!?。"(|\n#-é价😀', max_size=60))
def test_no_letter_or_digit_is_lost(markdown):
    draft = Draft.parse(markdown)
    assert all(s.claim.text[s.start : s.end] == s.text for s in draft.sentences)
    kept = "".join(s.text for s in draft.sentences)
    seen = "".join(claim.text for claim in draft.visible)
    assert list(filter(str.isalnum, kept)) == list(filter(str.isalnum, seen))
