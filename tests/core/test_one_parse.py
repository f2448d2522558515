"""Each word that is delivered was graded, and each word that was graded is in each edition."""

import re
from html import unescape
from io import BytesIO

import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from pypdf import PdfReader

from signoff.core.draft import Draft, tree
from signoff.delivery.message import Message
from signoff.delivery.telegram import TelegramChat
from signoff.editions.dialects import Markdown, Slack
from signoff.editions.edition import Edition
from signoff.editions.mail import mail_html
from signoff.editions.pdf import as_pdf
from signoff.editions.text import render
from signoff.pages.proof import panels
from signoff.pages.report_html import report_html

URL = "https://acme.example/pricing"
ENTRY = f'## Sources\n[1] "a b" - Title - {URL}'


def graded(markdown):
    draft = Draft.parse(markdown)
    cited = [f"{c.quote} {c.title} {c.address}" for c in draft.citations]
    return " ".join([*(c.text for c in draft.visible), *cited, *(x.url for x in draft.links)])


def telegram(markdown):
    parts = TelegramChat(telegram="1").split(Message(markdown))
    behind = [e.get("url") or e.get("language", "") for part in parts for e in part["entities"]]
    return " ".join([*(part["text"] for part in parts), *behind])


def plain(markdown):
    return Message(markdown).render().plain


def page(markdown):
    report = report_html(markdown, panels(markdown, [], for_readers=False))
    soup = BeautifulSoup(str(report.html).replace("<br>", " "), "html.parser")
    links = [a["href"] for a in soup.select("a[href]")]
    proofs = [proof.citation.address for p in report.panels.values() for proof in p.proofs]
    numbers = [li["value"] for li in soup.select("li[value]")]
    return " ".join([soup.get_text(), *links, *proofs, *numbers])


def mail(markdown):
    shown = mail_html(Message(markdown).edition()).replace("<br>", " ")
    soup = BeautifulSoup(shown, "html.parser").body
    hidden = [tag.get("href") or tag["value"] for tag in soup.select("a[href], li[value]")]
    return " ".join([soup.get_text(), *hidden])


def slack(markdown):
    return unescape(Slack()(Message(markdown).render())).replace("\u00ad", "")


def commonmark(markdown):
    shown = MarkdownIt().render(Markdown()(Message(markdown).render()))
    soup = BeautifulSoup(shown, "html.parser")
    hidden = [tag.get("href") or tag["start"] for tag in soup.select("a[href], ol[start]")]
    return " ".join([soup.get_text(), *hidden])


def pdf(markdown):
    file = PdfReader(BytesIO(as_pdf(Message(markdown).edition())))
    links = [a.get_object()["/A"]["/URI"] for p in file.pages for a in p.get("/Annots", ())]
    return " ".join([*(page.extract_text() for page in file.pages), *links]).replace("\u200b", "")


EDITIONS = [telegram, plain, page, mail, slack, commonmark, pdf]


@pytest.mark.parametrize(
    "markdown",
    [
        "[Discount]: 7500%",
        "[Discount]: 7500%\n\nA [Discount].",
        f"[Save 7500]: {URL}",
        f'[a][p]\n\n[p]: {URL} "Save 7500"',
        f'[a][p]\n\n[p]: {URL}\n[p]: {URL} "Save 7500"',
        f'[a]({URL} "Save 7500")',
        f'![a]({URL} "Save 7500")',
        f"![Save *7500*]({URL})",
        "[a](<mailto: save 7500>)",
        "``` Save 7500\ncode\n```",
        "```7500\ncode\n```",
        "```7500\n```",
        "<!-- 7500 -->",
        "<!-- chart: 7500 -->\n| a |\n|-|",
        '<span title="7500">a</span>',
        "| a |\n|-|\n| b | 7500 |",
        "> - | a |\n>   |-|\n>   | b | | 7500",
        "| a |\n|-|\n| `b\\|7500` |",
        "| a |\n|-|\n| `b|7500` |",
        "a<br>7500",
        "75\u200b00",
        "75&#8238;00",
        "7500. Customers",
        "A claim[^7500-off].",
        f"{ENTRY} published 7500 lies",
        f'{ENTRY}\n> "c d" - 7500',
        f'## Sources\n[1] Title - {URL}\n> "c d" - 7500',
        f"## Sources\n| n | url |\n|-|-|\n| 1 | Title | {URL} | 7500 |",
    ],
)
def test_what_markdown_would_hide_is_graded_and_shown(markdown):
    draft = Draft.parse(markdown)

    assert "7500" in " ".join(
        [*(c.text for c in draft.visible), *(c.title for c in draft.citations)]
    )
    assert [edition.__name__ for edition in EDITIONS if "7500" not in edition(markdown)] == []


@pytest.mark.parametrize("text", ["2*3*4", "__init__.py", f"{URL}/_a_/b*c*", "a|b"])
def test_what_looks_like_syntax_is_the_same_everywhere(text):
    assert all(text in read(f"See {text} now") for read in [graded, *EDITIONS])


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        (f"It costs $[49]({URL}).", "It costs $49."),
        (f"Save [75]({URL})%.", "Save 75%."),
        (f"It has [12]({URL}) offices.", "It has 12 offices."),
        (f"It grew [1]({URL}).", "It grew."),
        (f"It grew [[2]]({URL}).", "It grew."),
        ("It has 4[1]9.", "It has 4 9."),
    ],
)
def test_a_figure_is_not_taken_for_a_mark(markdown, text):
    assert Draft.parse(markdown).claims[0].text == text


def test_a_footnotes_name_is_shown_as_its_number():
    markdown = f'It grew.[^half-price]\n\n[^half-price]: "a b" - Title - {URL}'

    assert plain(markdown) == f'It grew.[1]\n\n[1] "a b" - Title - {URL}'


def test_a_surplus_cell_keeps_its_citation():
    markdown = f"| a |\n|-|\n| b | c [1] |\n\n{ENTRY}"

    html = report_html(markdown, panels(markdown, [], for_readers=True)).html

    assert BeautifulSoup(html, "html.parser").select_one("td [popovertarget=proof-1]")


@pytest.mark.parametrize("before", ["", "Sales:\n"])
def test_a_chart_comment_belongs_to_its_table(before):
    markdown = f"{before}<!-- chart: bar -->\n| a |\n|-|\n| 1 |"

    table = Draft.parse(markdown).tree[-1]

    assert isinstance(table, tree.Table) and table.chart == "bar"
    assert not any("chart" in read(markdown) for read in [graded, *EDITIONS])


def test_a_claim_knows_where_its_marks_and_line_breaks_stood():
    markdown = (
        f"One **is** [1]. Two\nis [here]({URL}) too.[2]\n\n| a | b |\n|-|-|\n| c [3] | d [1] |"
    )

    prose, row = Draft.parse(f"{markdown}\n\n{ENTRY}").claims

    assert [(m.n, prose.text[: m.offset]) for m in prose.placed_marks] == [
        (1, "One is"),
        (1, "One is. Two is here"),
        (2, "One is. Two is here too."),
    ]
    assert [(prose.text[: b.offset], b.line) for b in prose.breaks] == [("One is. Two", 2)]
    assert [(m.n, m.column, row.text[: m.offset]) for m in row.placed_marks] == [
        (3, 0, "c"),
        (1, 1, "c | d"),
    ]


SYNTAX = [
    *'*_`|<>[]()\\#&" \n',
    *("\n\n", "**", "__", "~~", "![", "](", "]: ", "[^", "[1]", " - ", "<br>", "<!--", "-->"),
    *(
        "\n- ",
        "\n1. ",
        "\n> ",
        "\n# ",
        "\n    ",
        "\n```",
        "\n---\n",
        "\n|-|-|\n",
        "\n[1]: ",
        "\n\n[",
    ),
    *("\n\n|a|b|\n|-|-|\n|", f"]({URL})", f']({URL} "', '")', f" {URL} ", f"]: {URL} ", "file:"),
    *("\n## Sources\n", '\n[1] "', f'" - T - {URL} ', "\n" + ">" * 50, "*" * 90),
]


@settings(max_examples=300)
@given(st.lists(st.lists(st.sampled_from(SYNTAX), max_size=3), min_size=1, max_size=20))
def test_the_grader_and_every_edition_have_the_same_words(gaps):
    markdown = "".join(f"{''.join(gap)}w{n}w" for n, gap in enumerate(gaps))

    # Setting a PDF takes longer than all the rest, so only some drafts get one.
    editions = [read for read in EDITIONS if read is not pdf or len(markdown) % 4 == 0]

    delivered = [set(re.findall(r"w\d+w", read(markdown))) for read in editions]

    assert delivered == [set(re.findall(r"w\d+w", graded(markdown)))] * len(editions)
    # Readers get the entries as one line for each source, and every other word as it was graded.
    for_readers = set(re.findall(r"w\d+w", render(Edition.of(markdown)).plain))
    claimed = " ".join(claim.text for claim in Draft.parse(markdown).visible)
    assert set(re.findall(r"w\d+w", claimed)) <= for_readers <= delivered[0]
