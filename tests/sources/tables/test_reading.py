import re
import zipfile
from datetime import date

import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet
from pydantic import ValidationError

from signoff.sources.download import Unreadable
from signoff.sources.gather import read_sources
from tests.table_sources import column, read, read_csv, source, source_context

CLEAN = """\
id,zip,order date,city,amount,paid
1,01234,2026-11-14,Zürich,1249.5,true
2,10115,2026-11-02,"Köln, Süd",-19.99,false
3,20095,2026-10-25,Oslo,,true
4,20095,2026-10-25,N/A,5.25,true
"""
EUROPEAN = """\
id;zip;order date;city;amount;paid
1;01234;14.11.2026;Zürich;1.249,50;TRUE
2;10115;02.11.2026;Köln, Süd;-19,99;FALSE
3;20095;25.10.2026;Oslo;;TRUE
4;20095;25.10.2026;N/A;5,25;TRUE
"""
NAMES = ["id", "zip", "order date", "city", "amount", "paid"]
ROWS = [
    [1, "01234", date(2026, 11, 14), "Zürich", 1249.5, True],
    [2, "10115", date(2026, 11, 2), "Köln, Süd", -19.99, False],
    [3, "20095", date(2026, 10, 25), "Oslo", None, True],
    [4, "20095", date(2026, 10, 25), None, 5.25, True],
]


def dated(spell):
    return re.sub(r"2026-\d\d-\d\d", lambda day: spell(date.fromisoformat(day[0])), CLEAN)


SAVED = {
    "european": EUROPEAN,
    "european excel": f"Orders, 2026;;;;;\n\n{EUROPEAN}".replace("\n", "\r\n").encode("cp1252"),
    "excel hint": f"sep=;\n{EUROPEAN}",
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 tabs": EUROPEAN.replace(";", "\t").encode("utf-16"),
    "old mac": CLEAN.replace("\n", "\r"),
    "notes above": f"Orders\nExported:,2026-12-01\n\n{CLEAN}",
    "blank lines": CLEAN.replace("\n2,", "\n\n   \n2,") + "\n\n",
    "spaces": re.sub(r",(?! )", ", ", CLEAN),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "thousands": CLEAN.replace("1249.5", '"1,249.50"'),
    "accountant": CLEAN.replace("-19.99", "(19.99)"),
    "separate accents": CLEAN.replace("ü", "u\u0308"),
    "month first": dated(lambda day: f"{day.month}/{day.day}/{day:%y}"),
    "day first": dated(lambda day: f"{day:%d/%m/%Y} 00:00"),
    "month names": dated(lambda day: f'"{day:%B %d, %Y}"'),
    "short month": dated(lambda day: f"{day:%d-%b-%y}"),
    "long dates": dated(lambda day: f'"{day:%A, %B %d, %Y}"'),
    "mail dates": dated(lambda day: f'"{day:%a, %d %b %Y} 00:00:00 GMT"'),
    "compact dates": dated(lambda day: f"{day:%Y%m%d}"),
    "serial dates": dated(lambda day: str((day - date(1899, 12, 30)).days)),
}


@pytest.fixture
def clean(tmp_path):
    return read_csv(tmp_path, CLEAN, share_rows=True)


def workbook(path, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)


def test_each_column_gets_its_type(clean):
    types = [column(clean, name)["type"] for name in NAMES]

    assert types == ["number", "text", "date", "text", "number", "true/false"]
    assert "1 | 01234 | 2026-11-14 | Zürich | 1249.5 | True" in clean.text
    assert column(clean, "paid")["distinct"] == 2


@pytest.mark.parametrize("way", SAVED)
def test_a_table_as_people_save_it_reads_like_the_clean_file(tmp_path, clean, way):
    assert read_csv(tmp_path, SAVED[way], share_rows=True).text == clean.text


def test_a_workbook_and_parquet_read_like_the_csv(tmp_path, clean):
    workbook(tmp_path / "t.XLSX", Notes=[["Read me"]], Orders=[["Orders"], [], NAMES, *ROWS])
    columns = dict(zip(NAMES, zip(*ROWS, strict=True), strict=True))
    parquet.write_table(pa.table(columns), tmp_path / "t.parquet")

    assert read(tmp_path, file="t.XLSX", share_rows=True).text == clean.text
    assert read(tmp_path, file="t.parquet", share_rows=True).text == clean.text


def test_a_workbook_of_several_tables_needs_a_sheet(tmp_path):
    workbook(tmp_path / "t.xlsx", Old=[NAMES, *ROWS[:2]], New=[NAMES, *ROWS])

    with pytest.raises(Unreadable, match=r"several sheets \(Old, New\)"):
        read(tmp_path, file="t.xlsx")
    assert read(tmp_path, file="t.xlsx", sheet="New").facts["profile"]["rows"] == 4


@pytest.mark.parametrize("odd", ["007", "+4930123456", "12345678901234567890"])
def test_one_identifier_far_down_keeps_its_column_text(tmp_path, odd):
    rows = "".join(f"{n},x\n" for n in range(5000))

    assert column(read_csv(tmp_path, f"a,b\n{rows}{odd},x\n{rows}"), "a")["type"] == "text"


@pytest.mark.parametrize(
    ("content", "message", "option", "least"),
    [
        ("a,b\n03/03/2026,x\n01/02/2026,y\n", "01/02/2026", {"dates": "day_first"}, "2026-02-01"),
        ("a;b\n2500;x\n1.234;y\n", "1.234", {"decimal": ","}, 1234),
        ('a,b\n5000,y\n"1,234",x\n', "1,234", {"decimal": "."}, 1234),
    ],
)
def test_an_ambiguous_value_is_located_and_quoted_only_if_rows_are_shared(
    tmp_path, content, message, option, least
):
    where = f'column "a", data row 2, is ambiguous.*`{next(iter(option))}: '
    with pytest.raises(Unreadable, match=f'"{message}" in {where}'):
        read_csv(tmp_path, content, share_rows=True)
    with pytest.raises(Unreadable, match=where) as unshared:
        read_csv(tmp_path, content)
    assert message not in str(unshared.value)
    assert column(read_csv(tmp_path, content, share_rows=True, **option), "a")["min"] == least


@pytest.mark.parametrize(
    "content", ["a\n1,5\n\n1.200,25\n7\n", "a;b\nCHF 1.50;x\nCHF 1'200.25;x\nCHF 7;x\n"]
)
def test_a_lone_column_with_decimal_commas_and_a_currency_code_are_numbers(tmp_path, content):
    found = column(read_csv(tmp_path, content, share_rows=True), "a")

    assert (found["min"], found["max"], found["misfits"]) == (1.5, 1200.25, 0)


def test_a_later_column_settles_an_earlier_one(tmp_path):
    table = read_csv(tmp_path, "a;b;c;d\n01/02/2026;1.234;13/02/2026;0,5\n", share_rows=True)

    assert (column(table, "a")["min"], column(table, "b")["min"]) == ("2026-02-01", 1234)


@pytest.mark.parametrize("units", [",,,,$,", "-,text,YYYY-MM-DD,-,[EUR net],-", ",,,,kg/m2,"])
def test_a_row_of_units_is_left_out_and_said_to_be(tmp_path, clean, units):
    table = read_csv(tmp_path, CLEAN.replace("\n", f"\n{units}\n", 1), share_rows=True)

    assert table.facts["profile"] == clean.facts["profile"]
    assert "units under the header was left out" in table.text


@pytest.mark.parametrize("first", ["unknown,", "-,-", "(5),", "kg,Ann", ",m"])
def test_a_faulty_first_row_is_not_taken_for_units(tmp_path, first):
    table = read_csv(tmp_path, f"weight,name\n{first}\n1,Bo\n2,Cy\n", header_row=1)

    assert table.facts["profile"]["rows"] == 3


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_far_down_is_read_rightly(tmp_path, encoding):
    content = "a,b\n" + "x,y\n" * 100_000 + "x,Zürich €\n" * 2

    assert "'Zürich €'" in read_csv(tmp_path, content.encode(encoding), share_rows=True).text


def test_a_table_listed_twice_keeps_the_findings_of_both_entries(tmp_path):
    (tmp_path / "t.csv").write_text("id,n\n1,5\n1,-6\n2,7\n")

    def listed(*entries):
        sources = [source(tmp_path, file="t.csv", **keys) for keys in entries]
        return read_sources(sources, source_context(tmp_path))[0]

    table = listed({"key": "id"}, {"rules": [{"column": "n", "min": 4}]})

    assert [rule["columns"] for rule in table.facts["broken_rules"]] == [("id",), ("n",)]
    assert "must be at least 4" in table.text
    assert "different tables" in listed({}, {"missing": ["5"]}).problem


def test_a_table_without_a_header_does_not_give_its_first_row_away(tmp_path):
    with pytest.raises(Unreadable, match="row 1 looks like data"):
        read_csv(tmp_path, "apple,12\npear,13\n")
    assert read_csv(tmp_path, "apple,12\npear,13\n", header_row=0).facts["profile"]["rows"] == 2


@pytest.mark.parametrize(
    "content", ["Ada Byron,Asthma\nBo Ek,Gout\n", "Ada Byron,N/A,Asthma\nBo Ek,12,Gout\n"]
)
def test_a_first_row_that_may_be_data_is_kept_from_the_models(tmp_path, content):
    table = read_csv(tmp_path, content)

    assert "Ada" not in table.model_dump_json() and "header_row" in table.text
    assert "Ada" in read_csv(tmp_path, content, header_row=1).text


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        ("Kunde,Ort\nAda,Oslo\n", {"key": "kunde"}),
        ("Kunde,Ort\nAda,Oslo\n", {"share_rows": "query"}),
        ("Kunde,Umsatz\nAda,12\n", {}),
        ("Kunde,Post\nAda,ada@a.example\n", {}),
        ("Kunde,Ort\n" + "Ada,Oslo\nBo,Bern\n" * 10, {}),
        ("Kunde,First name\nByron,Ada\n", {}),
    ],
)
def test_a_header_over_text_is_kept_where_something_shows_it(tmp_path, content, keys):
    assert column(read_csv(tmp_path, content, **keys), "Kunde")


@pytest.mark.parametrize(
    ("content", "rows", "nulls"),
    [
        ("a,b\n", 0, {"a": 0, "b": 0}),
        ("a\nx\ny z\n", 2, {"a": 0}),
        ("a,a,\nx,y,z\n", 1, {"a": 0, "a (2)": 0, "column 3": 0}),
        ("a,b,c\nx\nx,y,z\nx,y,z\n", 3, {"a": 0, "b": 1, "c": 1}),
        ("a,b\nx,y\n,\n,\n", 3, {"a": 2, "b": 2}),
        ('a,b\n"x\ny",5" nail\nx,y\n', 2, {"a": 0, "b": 0}),
        (",b\n0,x\n1,y\n", 2, {"column 1": 0, "b": 0}),
        ("a,b,c,d\n" + "x,,,\n" * 9, 9, {"a": 0, "b": 9, "c": 9, "d": 9}),
        ("country,2024,2025\nx,1999,2001\n", 1, {"country": 0, "2024": 0, "2025": 0}),
    ],
)
def test_odd_shapes_lose_nothing(tmp_path, content, rows, nulls):
    profile = read_csv(tmp_path, content).facts["profile"]

    assert (profile["rows"], profile["nulls"]) == (rows, nulls)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("Game,,Price\nevent,division,average\nx,y,1\nx,y,2\n", "row 1 or 2"),
        ("Sales, by region\n\nregion,sales\nnorth,1\nsouth,2\n", "row 1 or 3"),
        ("place\nOslo, Norway\nBern, Switzerland\n", "row 2 looks like data"),
        ("a,b\nx,y\nx,y\nx,y,z\n", "row 4 has 3 fields, but the header has 2"),
        ("a,b\nx,y,z\nx,y,z\n", "row 2 has 3 fields"),
        ('a,b\nx,y\nx,"y\nx,y\n', "quotation mark in row 3"),
        (",".join(f"c{n}" for n in range(501)), "limit of 500 columns"),
        ("a\n" + "1\n" * 5_000_002, "limit of 5,000,000 rows"),
        ("x" * 200_000, "over the limit"),
    ],
    ids=range(10),
)
def test_a_broken_or_huge_csv_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(Unreadable, match=message):
        read_csv(tmp_path, content)


def test_a_workbook_that_unpacks_too_far_is_refused_unopened(tmp_path, monkeypatch):
    monkeypatch.setattr("signoff.sources.tables.workbook.MAX_UNPACKED_BYTES", 1_000_000)
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 2_000_000)

    with pytest.raises(Unreadable, match="unpacks to more than the limit of 1 MB"):
        read(tmp_path, file="t.xlsx")


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.pdf"])
def test_a_damaged_or_absent_file_is_unreadable(tmp_path, name):
    with pytest.raises(Unreadable, match="no such file"):
        read(tmp_path, file=name)
    (tmp_path / name).write_text("Export failed")
    with pytest.raises(Unreadable):
        read(tmp_path, file=name)


def test_markdown_saved_on_windows_is_read_as_text(tmp_path):
    (tmp_path / "notes.md").write_bytes("# Café\r\nOpen late.\r\n".encode("utf-16"))

    assert read(tmp_path, file="notes.md").text == "Café\nOpen late."


@pytest.mark.parametrize("keys", [{"file": "t.xls"}, {"file": "t.txt", "key": "id"}])
def test_a_table_is_never_sent_whole_by_being_taken_for_text(tmp_path, keys):
    with pytest.raises(ValidationError, match=r"(?i)csv"):
        source(tmp_path, **keys)
