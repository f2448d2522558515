"""Sheets as people lay them out."""

import re
import zipfile
from datetime import timedelta

import openpyxl
import pytest

from signoff.sources.download import Unreadable
from tests.table_sources import column, read, read_csv

DATA = ["north,Jan,120", "south,Jan,85", "north,Apr,95", "south,Apr,140"]


def rows(table):
    return [block.text.replace(" | ", ",") for block in table.document.blocks if block.cells]


def shown(root, *lines, **keys):
    return rows(read_csv(root, "\n".join(lines) + "\n", share_rows=True, **keys))


def sheet(root, cells, merged=(), formats=None):
    book = openpyxl.Workbook()
    for row in cells:
        book.active.append(row)
    for area in merged:
        book.active.merge_cells(area)
    for place, code in (formats or {}).items():
        book.active[place].number_format = code
    book.save(root / "t.xlsx")
    return lambda **keys: read(root, file="t.xlsx", share_rows=True, **keys)


@pytest.mark.parametrize(
    "lines",
    [
        [*DATA, "Total Q1,,440"],
        [*DATA, "Gesamtergebnis,alle,440"],
        [*DATA, ",,440"],
        [*DATA, "Итого,все,440"],
        [*DATA, "Total,,441"],
        ["All,,440", *DATA],
        [*DATA, ",,", "Total,,440", ",,", "Source: ERP,,", "Unaudited,,"],
        [*DATA, "Figures are provisional until the audit,,"],
        [*DATA[:2], "Total Q1,,205", *DATA[2:], "Total Q2,,235"],
        [*DATA[:2], "Q1,all,205", *DATA[2:], "Q2,all,235", "Year,all,440"],
        [DATA[0], "Subtotal,,120", *DATA[1:], "Subtotal,,320", ",,440"],
        [*DATA[:2], "Subtotal,,205", *DATA[2:], "Total,,440"],
    ],
)
def test_totals_and_notes_are_left_out_and_said_to_be(tmp_path, lines):
    table = read_csv(tmp_path, "\n".join(["region,month,sales", *lines]), share_rows=True)

    assert rows(table)[1:] == DATA
    assert "left out" in table.text


@pytest.mark.parametrize(
    "lines",
    [
        ["name,n", "BP,200", "Eni,50", "Shell,100", "Total,9000"],
        ["name,n", "a,10", "b,20", "c,30"],
        ["id,n", "1,10", "2,20", "3,30", "4,60"],
        ["name,n", "a,123", "b,456", "c,579", "d,17"],
        ["name,n", "a,0", "b,7", "c,7"],
        ["name,n", "a,1", "b,2", "New York City,(empty)"],
    ],
)
def test_rows_that_only_resemble_totals_or_notes_are_data(tmp_path, lines):
    assert shown(tmp_path, *(line.replace("(empty)", "") for line in lines)) == lines


@pytest.mark.parametrize("last", ["west,x,60", "Total,,75"])
def test_a_row_that_may_or_may_not_be_totals_is_asked_about(tmp_path, last):
    lines = ["name,kind,n", "a,x,10", "b,x,20", "c,x,30", last]

    with pytest.raises(Unreadable, match=r"data row 4 .* `totals: true`"):
        shown(tmp_path, *lines)
    assert shown(tmp_path, *lines, totals=True) == lines[:-1]
    assert len(shown(tmp_path, *lines, totals=False)) == 5


@pytest.mark.parametrize(
    ("content", "empty"),
    [
        ("a,n\nEU,1\nNA,5\nAF,2", 0),
        ("a,n\nEMEA,1\nNA,5\nAPAC,2", 0),
        ("a,n\nDE,NA\nNA,5\nFR,2", 0),
        ("a,n\nMALE,NA\nNA,5\nMALE,2", 1),
        ("a,n\nann@example.com,1\nNA,5\nbo@example.com,2", 1),
        ("a,n\n4,1\nNA,5\n7,2", 1),
    ],
)
def test_na_is_a_value_among_codes(tmp_path, content, empty):
    assert column(read_csv(tmp_path, content), "a")["nulls"] == empty
    assert column(read_csv(tmp_path, content, missing=["NA"]), "a")["nulls"] == 1
    assert column(read_csv(tmp_path, content, missing=[]), "a")["nulls"] == 0


@pytest.mark.parametrize(("usual", "unit"), [("{}", ""), ("${}", "$")])
def test_an_amount_in_another_unit_is_reported(tmp_path, usual, unit):
    amounts = [usual.format(n) for n in (100, 250, 70)]

    found = column(read_csv(tmp_path, "\n".join(["a", *amounts, "90000 EUR"])), "a")

    assert (found["type"], found["unit"], found["misfits"]) == ("number", unit, 1)


def test_two_rows_of_notes_give_the_right_header_or_a_question(tmp_path):
    notes = ["Report,Weekly sales", "Prepared by,Finance"]

    assert shown(tmp_path, *notes, "region,month,sales", *DATA)[0] == "region,month,sales"
    with pytest.raises(Unreadable, match="row 1 or 3; set `header_row`"):
        shown(tmp_path, *notes, "region,sales", "north,1", "south,5")


def test_a_merged_header_and_merged_labels_are_read_as_they_look(tmp_path):
    cells = [
        ["Sales"],
        ["Region", "City", 2025, None, 2026],
        [None, None, "H1", "H2", "H1", "H2"],
        ["EU", "Oslo", 1, 2, 3, 4],
        [None, "Bern", 5, 6, 7, 8],
    ]
    table = sheet(tmp_path, cells, ["A1:F1", "A2:A3", "B2:B3", "C2:D2", "E2:F2", "A4:A5"])

    assert rows(table()) == rows(table(header_row=2)) == rows(table(header_row=3))
    assert rows(table()) == [
        "Region,City,2025 H1,2025 H2,2026 H1,2026 H2",
        "EU,Oslo,1,2,3,4",
        "EU,Bern,5,6,7,8",
    ]


def test_a_percentage_and_a_duration_are_what_the_sheet_shows(tmp_path):
    cells = [
        ["team", "share", "time"],
        ["a", 0.125, timedelta(hours=10)],
        ["b", 0.07, timedelta(2)],
    ]

    table = sheet(tmp_path, cells, formats={"B2": "0.0%", "B3": "0%"})()

    csv = read_csv(tmp_path, "team,share\na,12.5%\nb,7%\n", share_rows=True)
    assert column(table, "share") == column(csv, "share")
    assert [column(table, "time")[key] for key in ("min", "max", "unit")] == [10, 48, "hours"]


def test_a_formula_with_no_saved_value_is_named(tmp_path):
    with pytest.raises(Unreadable, match="the formula in B2 has no saved value"):
        sheet(tmp_path, [["a", "b"], [1, "=A2*2"]])()


@pytest.mark.parametrize("styles", [None, b'<styleSheet xmlns="%s"/>', "kept"])
def test_cells_may_name_styles_that_the_workbook_lacks(tmp_path, styles):
    table = sheet(tmp_path, [["a", "b"], ["x", 7]])
    with zipfile.ZipFile(tmp_path / "t.xlsx") as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    if styles != "kept":
        namespace = re.search(rb'xmlns="(.+?)"', parts.pop("xl/styles.xml"))[1]
        parts |= {"xl/styles.xml": styles % namespace} if styles else {}
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data.replace(b"<c r=", b'<c s="9" r='))

    assert rows(table()) == ["a,b", "x,7"]


@pytest.mark.parametrize(
    ("encoding", "city", "keys"),
    [
        ("cp1251", "Москва", {}),
        ("shift_jis", "東京の支店", {}),
        ("cp1252", "£ town", {}),
        ("cp1250", "Łódź", {"encoding": "windows-1250"}),
    ],
)
def test_a_code_page_is_read(tmp_path, encoding, city, keys):
    table = read_csv(tmp_path, f"city;n\n{city};1\n".encode(encoding), share_rows=True, **keys)

    assert rows(table)[1] == f"{city},1"
