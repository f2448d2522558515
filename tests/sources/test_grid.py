import pytest

from signoff.sources.download import Unreadable
from signoff.sources.grid import GridCell, table_blocks


def values(rows, *lead_in):
    rows = [row.split("|") if isinstance(row, str) else row for row in rows]
    return {
        block.text_of(cell.span): cell
        for block in table_blocks(rows, 0, lead_in)
        for cell in block.cells
        if not cell.is_header
    }


def test_headers_and_sections_are_found_with_no_markup():
    cells = values(
        [
            "||Fiscal|",
            "|2019|2018|2017",
            "||(in millions)|",
            "Transport:|||",
            "Sensors|914|918|814",
            "Total transport|7,821|8,290|7,039",
            "Other|1|2|3",
        ]
    )

    assert cells["914"].row_headers == ("Transport:", "Sensors")
    assert cells["914"].column_headers == ("Fiscal", "2019", "(in millions)")
    assert cells["814"].scale == 10**6
    assert cells["2"].row_headers == ("Other",)


def test_spans_keep_each_value_in_its_column():
    rows = [
        ["Region", "Plan", "Monthly", "Yearly"],
        [GridCell("EU", rowspan=2), "Basic", "$5", "$50"],
        ["Pro", GridCell("Ask us", colspan=2)],
    ]

    last = table_blocks(rows, 0)[-1]

    assert last.text == "EU | Pro | Ask us | 〃"
    assert [(last.text_of(c.span), c.row_headers, c.column_headers) for c in last.cells[2:]] == [
        ("Ask us", ("EU", "Pro"), ("Monthly",)),
        ("Ask us", ("EU", "Pro"), ("Yearly",)),
    ]


def test_a_list_of_names_and_values_has_no_header_row():
    cells = values(["Founded|1999", "Chief|A. Person", "Staff|300"])

    assert (cells["300"].row_headers, cells["300"].column_headers) == (("Staff",), ())
    assert "1999" in cells


def test_a_header_further_down_takes_over():
    cells = values(["|2019|2018", "Sales|1|2", "|2017|2016", "Sales|3|4"])

    assert cells["3"].column_headers == ("2017",)


@pytest.mark.parametrize(
    ("header", "lead_in", "unit", "scale"),
    [
        ("2019 €m", "", "€", 10**6),
        ("£'000", "", "£", 10**3),
        ("US$000", "", "US$", 10**3),
        ("Mio. EUR", "", "EUR", 10**6),
        ("TEUR", "", "EUR", 10**3),
        ("Users (millions)", "", "", 10**6),
        ("Change, %", "In thousands:", "%", 1),
        ("Height (m)", "", "", 1),
        ("2019", "Sales were as follows (in thousands of U.S. dollars):", "$", 10**3),
        ("2019", "All amounts are in billions.", "", 10**9),
        ("2019", "Sales rose by $5 million, or 3%.", "", 1),
        ("2019", "It is used in millions of homes.", "", 1),
        ("Over $5,000", "", "", 1),
    ],
)
def test_unit_and_scale_are_those_declared(header, lead_in, unit, scale):
    cell = values([f"|{header}", "Sales|12"], lead_in)["12"]

    assert (cell.unit, cell.scale) == (unit, scale)


def test_a_scale_spares_what_it_excepts_and_what_has_its_own():
    rows = ["|2019", "Share-based pay|10", "Earnings per share|1.5", "Employees|70", "Margin|8%"]

    cells = values(rows, "(in millions, except per share data and employees)")

    assert {text: cell.scale for text, cell in cells.items()} == {
        "10": 10**6,
        "1.5": 1,
        "70": 1,
        "8%": 1,
    }


def test_spans_cannot_make_a_table_without_bounds():
    with pytest.raises(Unreadable, match="more than 1,000,000 cells"):
        table_blocks([[GridCell("x", colspan=1000, rowspan=1000)]] * 1000, 0)
