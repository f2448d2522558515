import re
from collections import Counter
from datetime import date
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import SimpleDocTemplate, Table

from signoff.core.clock import now
from signoff.core.draft import Draft
from signoff.core.quotes import locate
from signoff.grading.checks.freshness import Freshness
from signoff.grading.evidence import Evidence
from signoff.pages.proof import panels
from signoff.sources.content import read_pdf
from signoff.sources.download import Unreadable
from signoff.sources.library import Library
from tests.sources.reading import values

LEFT = [
    "Revenue grew in every region this year,",
    "and the board believes that the inter-",
    "national sensor business will continue",
    "to grow through the coming quarters at",
]
RIGHT = [
    "about the same pace as it did in spring.",
    "Costs fell as the company moved its",
    "assembly lines to one well-equipped",
    "site near the harbour.",
]


def read(*pages, **options):
    file = BytesIO()
    canvas = Canvas(file, **options)
    for draw in pages:
        canvas.setFont("Helvetica", 10)
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return read_pdf("file:a.pdf", file.getvalue())


def lines(canvas, texts, x=72, y=700):
    for n, text in enumerate(texts):
        canvas.drawString(x, y - 12 * n, text)


def table(canvas, rows, y=700, by_column=False):
    cells = [(n, at, text) for n, row in enumerate(rows) for at, text in enumerate(row)]
    for n, at, text in sorted(cells, key=lambda cell: cell[1] if by_column else 0):
        draw = canvas.drawRightString if at else canvas.drawString
        draw(230 + 60 * at if at else 72, y - 15 * n, text)


def raised(canvas, before, mark, after, y=700):
    text = canvas.beginText(72, y)
    for words, size, rise in ((before, 10, 0), (mark, 6, 4), (after, 10, 0)):
        text.setFont("Helvetica", size)
        text.setRise(rise)
        text.textOut(words)
    canvas.drawText(text)


@pytest.mark.parametrize("across", [False, True])
def test_columns_are_read_one_after_the_other_however_they_were_drawn(across):
    def draw(canvas):
        placed = [(x, n, t) for x, side in ((270, RIGHT), (72, LEFT)) for n, t in enumerate(side)]
        for x, n, text in sorted(placed, key=lambda line: (line[1], line[0]) if across else 0):
            canvas.drawString(x, 700 - 12 * n, text)

    text = read(draw).text

    assert locate("through the coming quarters at about the same pace", text)
    # Nothing on the page says whether the hyphen belongs to the word.
    assert locate("believes that the international sensor business", text)
    assert locate("believes that the inter-national sensor business", text)


@pytest.mark.parametrize("by_column", [False, True])
@pytest.mark.parametrize("turned", [False, True])
def test_a_figure_keeps_its_row_column_and_scale(by_column, turned):
    def draw(canvas):
        if turned:
            canvas.translate(760, 0)
            canvas.rotate(90)
        canvas.drawString(72, 725, "Net sales were as follows (in thousands):")
        rows = [
            ["", "2019", "2018"],
            ["Sensors sold to other companies", "26,496", "0"],
            ["Cables sold to private customers", "", "980"],
        ]
        table(canvas, rows, by_column=by_column)

    found = values(read(draw))

    assert found["Sensors sold to other companies", "2019"] == ("26,496", 1000, 1)
    assert found["Cables sold to private customers", "2018"] == ("980", 1000, 1)


def test_a_row_whose_cells_stand_as_evenly_as_words_stays_in_its_table():
    rows = [
        ["Area", "2025", "2026"],
        ["A", "1", "2"],
        ["North West", "1,518", "2,242"],
        ["B", "3", "4"],
    ]
    file = BytesIO()
    SimpleDocTemplate(file).build([Table(rows)])

    blocks = read_pdf("file:a.pdf", file.getvalue()).document.blocks

    assert [block.text for block in blocks] == [" | ".join(row) for row in rows]


def test_a_header_covers_the_columns_that_it_is_centred_over():
    def draw(canvas):
        canvas.drawCentredString(310, 715, "Units")
        canvas.drawCentredString(430, 715, "Returns")
        table(canvas, [["Region", "New", "Used", "New", "Used"], ["North", "11", "12", "13", "14"]])

    assert {where[1:]: value[0] for where, value in values(read(draw)).items()} == {
        ("Units", "New"): "11",
        ("Units", "Used"): "12",
        ("Returns", "New"): "13",
        ("Returns", "Used"): "14",
    }


@pytest.mark.parametrize("repeated", [[], [["Region", "Units", "Sales (€m)"]]])
def test_a_table_that_goes_on_overleaf_keeps_its_headers(repeated):
    first = [["Region", "Units", "Sales (€m)"], ["North", "10", "1.5"], ["South", "20", "2.5"]]
    rest = [*repeated, ["East", "30", "3.5"], ["West", "40", "4.5"]]

    found = values(read(lambda canvas: table(canvas, first), lambda canvas: table(canvas, rest)))

    assert found["West", "Sales (€m)"] == ("4.5", 1_000_000, 2)


@pytest.mark.parametrize(
    ("parts", "seen"),
    [
        (("Team is $49", "1", " a month"), "Team is $49¹ a month"),
        (("Team is $19", "99", " a month"), "Team is $19.99 a month"),
        (("4TB storage", "25", " each"), "4TB storage²⁵ each"),
    ],
)
def test_raised_digits_never_join_the_number_before_them(parts, seen):
    assert read(lambda canvas: raised(canvas, *parts)).text == seen


def test_two_raised_digits_after_a_price_are_not_cents_if_a_footnote_has_them():
    def draw(canvas):
        raised(canvas, "Team is $49", "12", " a month")
        raised(canvas, "", "12", " Billed yearly.", y=100)

    assert read(draw).text.startswith("Team is $49¹² a month")


@pytest.mark.parametrize("letter_by_letter", [False, True])
def test_bold_that_is_drawn_twice_is_read_once(letter_by_letter):
    def draw(canvas):
        words = "middle office 1100"
        lines(canvas, [words])
        lines(canvas, ["other"] * 8, y=400)
        for at, part in enumerate(words if letter_by_letter else [words]):
            canvas.drawString(72.4 + canvas.stringWidth(words[:at]), 700.2, part)

    assert read(draw).document.blocks[0].text == "middle office 1100"


def test_a_line_through_a_price_strikes_it_and_a_line_under_it_does_not():
    def draw(canvas):
        canvas.drawString(72, 700, "$59 $39")
        width = canvas.stringWidth("$59")
        canvas.line(72, 703, 72 + width, 703)
        canvas.line(75 + width, 698.5, 75 + 2 * width, 698.5)

    [block] = read(draw).document.blocks

    assert [block.text_of(span) for span in block.struck] == ["$59"]


def test_a_sentence_runs_past_running_feet_and_its_proof_names_the_pages():
    def page(number, texts):
        def draw(canvas):
            lines(canvas, texts)
            canvas.drawString(72, 30, f"Acme annual report {number}")

        return draw

    report = read(page(7, LEFT[:2]), page(8, LEFT[2:] + RIGHT))

    feet = [(block.page, block.text) for block in report.document.blocks if block.furniture]
    assert feet == [(1, "Acme annual report 7"), (2, "Acme annual report 8")]
    for quote, pages in (("the international sensor business", [1, 2]), ("Costs fell as", [2])):
        draft = f'A claim [1].\n\n## Sources\n[1] "{quote}" - Report - file:a.pdf'
        assert panels(draft, [report], for_readers=True)[1].proofs[0].pages == pages


def test_text_stands_under_its_headings():
    def draw(canvas):
        lines(canvas, LEFT, y=660)
        for size, y, title in ((20, 720, "Annual report"), (14, 685, "Growth")):
            canvas.setFont("Helvetica", size)
            canvas.drawString(72, y, title)

    assert read(draw).document.blocks[-1].headings == ("Annual report", "Growth")


def test_a_page_too_dense_to_be_meant_for_people_is_refused():
    with pytest.raises(Unreadable, match="the limit"):
        read(lambda canvas: lines(canvas, [f"{n} word " * 300 for n in range(50)]))


def test_a_scanned_page_among_others_is_reported_as_unread():
    def scan(canvas):
        canvas.drawInlineImage(Image.new("L", (8, 8)), 0, 0, 500, 700)

    report = read(scan, lambda canvas: lines(canvas, LEFT), scan, lambda canvas: None, scan)

    assert report.not_read == "pictures with no text, on pages 1, 3, 5"


def test_a_comment_is_reported_as_unread():
    def commented(canvas):
        lines(canvas, LEFT)
        canvas.textAnnotation("The price is now $59.", Rect=(72, 600, 200, 620))

    assert read(commented).not_read == "comments"


@pytest.mark.parametrize(
    ("line", "published"),
    [
        ("Published 14 March 2018", date(2018, 3, 14)),
        ("March 14, 2018", date(2018, 3, 14)),
        ("The offer ends on 14 March 2018", None),
        ("Annual report", None),
    ],
)
def test_a_pdf_is_dated_by_its_first_page_and_not_by_its_export(line, published):
    def draw(canvas):
        lines(canvas, [line], y=760)
        lines(canvas, LEFT)

    assert read(draw, invariant=False).published == published


def test_an_undated_pdf_is_no_news_and_no_newer_than_its_file():
    draft = Draft.parse('It grew [1].\n\n## Sources\n[1] "Revenue grew" - A - file:a.pdf')

    def gaps(invariant, **options):
        report = read(lambda canvas: lines(canvas, LEFT), invariant=invariant)
        library = Library(None, [report.model_copy(update={"watched": True})])
        evidence = Evidence(task="", as_of=now().date(), library=library)
        return str(Freshness(id="fresh", days=30, **options).run(draft, evidence).gaps)

    assert "undated" in gaps(False, at_least=1)
    assert "made on 2000-01-01" in gaps(True)


def test_a_locked_pdf_says_so():
    with pytest.raises(Unreadable, match="needs a password"):
        read(lambda canvas: lines(canvas, LEFT), encrypt=StandardEncryption("open-sesame"))


WORDS = ["revenue grew in every region and", "Costs", "fell in the", "1,200", "49", "$", "%", "•"]
PLACED = st.tuples(st.integers(0, 3), st.integers(0, 11), st.sampled_from([7, 10, 14]))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.dictionaries(PLACED, st.sampled_from(WORDS), min_size=1, max_size=40))
def test_no_layout_loses_a_letter_or_joins_two_numbers(placed):
    words = {(column, line): (size, text) for (column, line, size), text in placed.items()}

    def draw(canvas):
        for (column, line), (size, text) in words.items():
            canvas.setFont("Helvetica", size)
            canvas.drawString(20 + 220 * column, 700 - 15 * line, text)

    def tokens(text):
        return Counter(re.findall(r"[\d,]+|[^\W\d]+|[$%•]", text))

    found = read(draw, pagesize=(1000, 800)).text

    assert tokens(found) == tokens(" ".join(text for _, text in words.values()))


def test_what_is_typed_into_a_form_is_read_beside_its_label():
    canvas = Canvas(file := BytesIO())
    canvas.drawString(72, 700, "Yearly fee:")
    canvas.acroForm.textfield(value="$4,200", x=135, y=694, width=90, height=20)
    canvas.save()

    assert re.search(r"Yearly fee:\W+4,200", read_pdf("file:a.pdf", file.getvalue()).text)
