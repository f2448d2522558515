import sqlite3
from contextlib import closing
from datetime import date

import pytest
from sqlalchemy import create_engine

from signoff.core.period import Period
from signoff.sources.download import Unreadable
from tests.table_sources import column, read, source

SETUP = [
    "DROP TABLE IF EXISTS sales",
    "CREATE TABLE sales (region TEXT, amount NUMERIC, day DATE)",
    "INSERT INTO sales VALUES ('north', 10.5, '2026-11-01'), ('100%: x', 20, '2026-11-02'), "
    "(NULL, 30, '2026-11-03')",
]
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    if request.param == "sqlite":
        with closing(sqlite3.connect(tmp_path / "shop #1.db")) as connection:
            connection.executescript(";".join(SETUP))
        return "sqlite:///shop #1.db"
    url = request.getfixturevalue("postgres_url")
    engine = create_engine(url)
    with engine.begin() as connection:
        for statement in SETUP:
            connection.exec_driver_sql(statement, execution_options={"no_parameters": True})
    engine.dispose()
    return url


def test_a_query_is_profiled_and_cited_by_its_name(tmp_path, database):
    sql = "SELECT * FROM sales WHERE coalesce(region, '') NOT LIKE '%:y'; -- all of them"

    table = read(tmp_path, sql=sql, database=database, name="sales")

    assert (table.address, table.facts["profile"]["nulls"]["region"]) == ("tool:sales", 1)
    assert (column(table, "amount")["type"], column(table, "day")["type"]) == ("number", "date")
    assert "north" not in table.text


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM sales",
        "DELETE FROM sales RETURNING *",
        "SELECT 1; COMMIT; DELETE FROM sales",
        "WITH gone AS (DELETE FROM sales RETURNING *) SELECT * FROM gone",
        "DROP TABLE sales",
        "VACUUM INTO '{}/copy.db'",
        "ATTACH '{}/new.db' AS new",
    ],
)
def test_a_query_cannot_write(tmp_path, database, sql):
    files = set(tmp_path.iterdir())

    with pytest.raises(Unreadable):
        read(tmp_path, sql=sql.format(tmp_path), database=database)

    table = read(tmp_path, sql="SELECT * FROM sales", database=database)
    assert (table.facts["profile"]["rows"], set(tmp_path.iterdir())) == (3, files)


def test_a_query_is_bounded_in_rows_and_time(tmp_path, database):
    with pytest.raises(Unreadable, match="more than 50 rows"):
        read(tmp_path, sql=ENDLESS.format("i"), database=database, max_rows=50)
    with pytest.raises(Unreadable, match=r"more than 0\.2 s"):
        read(tmp_path, sql=ENDLESS.format("max(i)"), database=database, timeout_seconds=0.2)


def test_an_error_names_a_wrong_column_but_never_a_cell(tmp_path, database):
    with pytest.raises(Unreadable, match="colour"):
        read(tmp_path, sql="SELECT colour FROM sales", database=database)
    on_a_cell = "json_extract('1', region)" if "sqlite" in database else "region::int"
    with pytest.raises(Unreadable, match="failed on a value") as failure:
        read(tmp_path, sql=f"SELECT {on_a_cell} FROM sales", database=database)
    assert "north" not in str(failure.value)


def test_a_missing_sqlite_file_is_not_created(tmp_path):
    with pytest.raises(Unreadable, match=r"there is no database typo\.db"):
        read(tmp_path, sql="SELECT 1", database="sqlite:///typo.db")
    assert list(tmp_path.iterdir()) == []


def test_the_password_is_never_shown(tmp_path):
    keys = {"sql": "SELECT 1", "database": f"postgres://me:pw7@/shop?host={tmp_path}"}
    spec = source(tmp_path, **keys)

    with pytest.raises(Unreadable) as failure:
        read(tmp_path, **keys)

    assert "pw7" not in f"{failure.value} {spec!r} {spec.address} {spec.model_dump_json()}"


def test_a_result_is_taken_as_the_database_gave_it(tmp_path, database):
    rows = [("kg", "NA", 200), ("1,234", " EU", 50), ("2", "null", 100), ("Total", "N/A", 350)]
    sql = " UNION ALL ".join(f"SELECT '{a}' AS a, '{b}' AS b, {n} AS paid_on" for a, b, n in rows)

    table = read(tmp_path, sql=sql, database=database, share_rows=True)

    assert table.text.splitlines()[-4:] == [f"{a} | {b.strip()} | {n}" for a, b, n in rows]
    assert column(table, "b")["nulls"] == 0


def test_no_digit_of_a_result_is_lost(tmp_path, database):
    exact = "12345678901234567.89" if "postgres" in database else "0.1"
    sql = f"SELECT 1234567890123456789 AS big, {exact} AS exact"

    table = read(tmp_path, sql=sql, database=database, share_rows=True)

    assert table.text.endswith(f"1234567890123456789 | {exact}")


def test_the_period_is_bound_and_the_snapshot_says_what_was_asked(tmp_path, database):
    sql = """SELECT day, ':end' AS ":start", amount FROM sales  -- from :start
             WHERE day >= :previous_start AND day < :end"""

    def on(day):
        period = Period(length="day", start=date(2026, 11, day))
        return read(tmp_path, sql=sql, database=database, share_rows=True, period=period)

    assert on(2).text.endswith("2026-11-01 | :end | 10.5\n2026-11-02 | :end | 20")
    assert on(2).facts["parameters"] == {"previous_start": "2026-11-01", "end": "2026-11-03"}
    assert (on(2).facts["sql"], on(2).facts["schema"]) == (sql, "sales(amount NUMERIC, day DATE)")
    assert [on(day).facts["lacks_period"] for day in (3, 4, 9)] == [False, True, True]
    with pytest.raises(Unreadable, match="give the deployment a `period`"):
        read(tmp_path, sql=sql, database=database)


@pytest.mark.parametrize(
    ("columns", "lacks"),
    [
        ("region, NULL AS note", False),
        ("sum(CASE WHEN day >= :start THEN amount END) AS now, sum(amount) AS both_days", True),
        ("sum(CASE WHEN day >= :previous_start THEN amount END) AS both_days", False),
    ],
)
def test_a_result_may_hold_only_the_period_before(tmp_path, database, columns, lacks):
    sql = f"SELECT {columns} FROM sales WHERE day >= '2026-11-02' AND day < :end"
    period = Period(length="day", start=date(2026, 11, 4))

    assert read(tmp_path, sql=sql, database=database, period=period).facts["lacks_period"] is lacks
