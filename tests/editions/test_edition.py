"""What readers get in every edition."""

import csv
from collections import Counter
from datetime import date
from io import BytesIO, StringIO
from types import SimpleNamespace
from unittest.mock import patch

import numpy
import pypdfium2
import pytest
from bs4 import BeautifulSoup
from PIL import Image

from benchmarks.edition_samples import HEBREW, KPIS, NEWS, PRICING, SCAN, SOURCES, report
from signoff.core.document import Block, Document
from signoff.core.draft import Draft
from signoff.core.errors import UserError
from signoff.core.snapshot import Snapshot
from signoff.editions.edition import Edition
from signoff.editions.mail import mail_html
from signoff.editions.pdf import as_pdf
from signoff.editions.pictures import chart_of
from signoff.editions.sources import link_to, name_of
from signoff.editions.tables import as_csv
from signoff.editions.text import render
from signoff.pages.proof import panels
from signoff.pages.report_html import report_html

HOSTILE = [
    "<script>alert(1)</script><img src=http://127.0.0.1:9/x>",
    '#read("report.typ") #panic() $x$ @label',
    "{{ 7 * 7 }} \\\\frac{1}{0} $\\\\oops$",
]


def pdf_text(edition):
    pages = pypdfium2.PdfDocument(as_pdf(edition))
    return " ".join(" ".join(p.get_textpage().get_text_bounded().split()) for p in pages)


def test_each_source_has_one_line_and_each_mark_opens_at_its_quote():
    message = report(SCAN)

    styled = message.render()

    assert message.subject == "Competitor scan: Tallyho raises its Team price"
    assert styled.plain.split("Sources\n")[1].splitlines()[:3] == [
        f"[1–3, 6] Tallyho pricing · {PRICING}",
        f"[4, 5] Ledgerly opens in Europe · {NEWS}",
        "",
    ]
    links = {styled.text[mark.start : mark.end]: mark.url for mark in styled.marks}
    assert links["[1]"] == f"{PRICING}#:~:text=%2459%20per%20seat%2C%20billed%20month%2Dto%2Dmonth"
    assert links["[2]"] == f"{PRICING}#:~:text=%2419%20per%20seat"
    assert links["[4]"].endswith(
        "raised%20%2424%20million%20to,forecasting%20product%20to%20Europe"
    )


@pytest.mark.parametrize(
    ("address", "page", "link"),
    [
        (PRICING, 3, f"{PRICING}#page=3"),
        (f"{PRICING}#team", None, f"{PRICING}#team:~:text=Costs%20more"),
        (f"{PRICING} (as of 2026-12-01)", None, PRICING),
        (f"{PRICING}?key=${{KEY}}", None, None),
        ("file:a.pdf", 3, None),
    ],
)
def test_a_link_goes_as_far_as_its_source_allows(address, page, link):
    [citation] = Draft.parse(f'## Sources\n[1] "costs more" - T - {address}').citations
    document = Document(blocks=(Block(text="Costs more", page=page),))

    assert link_to(citation, Snapshot(address=address, document=document)) == link


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("file:/srv/hr/pay_bands.xlsx#2027", "Pay bands, 2027 (file)"),
        ("file:C:\\hr\\pay-2027-01.csv", "Pay 2027-01 (file)"),
        ("file:out/weekly-kpis/latest.md", "Weekly kpis (report)"),
        ("tool:sql-55e1f5", "Database query"),
    ],
)
def test_a_file_or_query_has_a_human_name(address, name):
    assert name_of(address, None) == name


def test_no_edition_gives_a_private_sources_path_or_query():
    text = KPIS.replace("Orders have", "[They](tool:by_region), says tool:by_region, have")
    edition = report(text, ["Also changed: file:data/finance/weekly_orders.csv"]).edition()

    for shown in (render(edition).plain, mail_html(edition, lambda _: None), pdf_text(edition)):
        assert "Also changed: Weekly orders (file)" in shown and "By region (query)" in shown
        assert [word for word in ("finance", "SELECT", "tool:") if word in shown] == []


@pytest.mark.parametrize(
    "entries",
    [
        '[1] "$59 per seat" - {0} - {1} - says so\n[2] "a b c" - {2} - tool:by_region',
        '|#|Quote|Title|Address|Note|\n|-|-|-|-|-|\n|[1]|"$59 per seat"|{0}|{1}|says so|\n'
        '|[2]|"a b c"|{2}|tool:by_region|',
    ],
    ids=["lines", "table"],
)
def test_the_proof_gives_readers_no_title_that_the_writer_typed(entries):
    typed = entries.format("Bought by Borealis", PRICING, "SELECT pay")
    text = f"It rose [1][2].\n\n## Sources\n{typed}"

    proofs = panels(text, SOURCES, for_readers=True)

    shown = report_html(text, proofs).html + proofs[1].proofs[0].citation.title
    assert "Tallyho pricing" in shown and "says so" in shown and f'href="{PRICING}"' in shown
    assert [word for word in ("Borealis", "SELECT", "tool:") if word in shown] == []


def test_a_pdf_has_no_quote_that_its_source_lacks():
    text = pdf_text(report(SCAN.replace("Large exports still", "Invoices always")).edition())

    assert "Invoices always" not in text and "“Starter | $19 per seat”" in text


@pytest.mark.parametrize(("title", "dated"), [("Market share", True), ("Sales in March", False)])
def test_a_title_with_no_month_gets_the_period(title, dated):
    march = SimpleNamespace(last_day=date(2027, 3, 31), label="March 2027")

    assert Edition.of(f"# {title}").titled_with(march).title == title + " (March 2027)" * dated


def test_a_section_that_is_only_called_sources_stays():
    text = f'## Sources\nSearch brought most visits [1].\n\n[1] "a b c" - T - {PRICING}'

    assert render(Edition.of(text)).text.startswith("Sources\nSearch brought most visits [1].")


@pytest.mark.parametrize("words", HOSTILE)
def test_hostile_text_stays_text_and_nothing_loads(words):
    typed = words.replace("_", "\\_")
    table = f"<!-- chart: bar -->\n| {typed} | n |\n|-|-|\n| {typed} | 1 |\n| b | 2 |"
    text = f'# {typed}\n\n![a](http://127.0.0.1:9/y)\n\n{table}\n\n[1] "a b c" - T - {PRICING}'
    edition = Edition.of(text, [Snapshot(address=PRICING, title=words)], [words])

    mail = BeautifulSoup(mail_html(edition), "html.parser")

    shown = words.replace("\\\\", "\\")
    assert mail.h1.text == mail.th.text == shown and words in mail.select_one(".box").text
    assert [tag["src"][:15] for tag in mail.select("[src], script, link")] == ["data:image/png;"]
    assert shown[:20] in pdf_text(edition)


def test_a_csv_has_the_tables_values_and_no_formula():
    rows = '| Größe "XL" | -3.5% [1] | [1] |\n| =1+1 | -2+cmd() | ~~$5~~ |\n| @a | ＝b | +c |'
    text = f'| a | b | From |\n|-|-|-|\n{rows}\n\n[1] "a b c" - Prices - {PRICING}'

    [table] = as_csv(Edition.of(text))

    assert list(csv.reader(StringIO(table.encode().decode("utf-8-sig"))))[1:] == [
        ['Größe "XL"', "-3.5%", "tallyho.example/pricing"],
        ["'=1+1", "'-2+cmd()", "~~$5~~"],
        ["'@a", "'＝b", "'+c"],
    ]


def test_a_pdf_has_the_overruling_the_sources_and_their_quotes():
    text = pdf_text(report(SCAN, preface="**Overruled:** it did not pass.").edition())

    assert text.startswith("Overruled:") and "“Large exports still time out”" in text


def test_a_pdf_names_an_emoji_that_it_has_no_font_for():
    with (
        patch("signoff.editions.pdf._has_emoji", lambda fonts: False),
        patch("signoff.editions.fonts._characters", lambda family: range(0x3000)),
    ):
        assert pdf_text(Edition.of("Up 🚀 ✓")).startswith("Up [rocket] ✓")


def test_bars_are_as_long_as_their_values():
    [table] = Draft.parse("<!-- chart: bar -->\n|a|b|\n|-|-|\n|x|$1.2M|\n|y|$900k|").tree

    picture = Image.open(BytesIO(chart_of(table).content)).convert("RGB")

    blue = (numpy.asarray(picture) == (0x24, 0x57, 0xD6)).all(axis=2).sum(axis=1)
    (long, _), (short, _) = sorted(Counter(blue[blue > 0]).most_common(2), reverse=True)
    assert short / long == pytest.approx(0.75, abs=0.005)


def test_letters_that_no_font_has_are_never_shown_as_boxes():
    text = "<!-- chart: bar -->\n|a|b|\n|-|-|\n|\U0001e290|1|\n|y|2|"

    with patch("signoff.editions.fonts._characters", lambda family: range(0x3000)):
        assert "\U0001e290" in (html := mail_html(Edition.of(text))) and "<img" not in html
        with pytest.raises(UserError, match="No font"):
            as_pdf(Edition.of(text))


def test_hebrew_that_opens_with_a_latin_name_runs_from_the_right():
    edition = report(HEBREW.replace("מעלה", "\u202eמעלה"), ["a\u202eb"]).edition()

    text, mail = render(edition).text, BeautifulSoup(mail_html(edition), "html.parser")

    assert text.startswith("\u200fTallyho") and "\u202e" not in text + str(mail)
    assert [tag["dir"] for tag in mail.select("h1, ul")] == ["rtl", "rtl"]
    assert mail.find("td", string="-3%")["dir"] == "ltr"
