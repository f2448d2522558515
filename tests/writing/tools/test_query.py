from contextlib import ExitStack

import pytest

from signoff.core.snapshot import Snapshot
from signoff.sources.library import Library
from signoff.writing.toolbox import ToolError
from signoff.writing.tools.query import query_tools
from tests.grading.checking import flagged
from tests.table_sources import read, read_csv, source

SALES = "region,amount,day\nnorth,10,2026-01-01\nnorth,30,2026-02-01\nsouth,5.5,2026-02-02\n,,\n"


def tools(root, cleanup, share_rows):
    library = Library(None, [read_csv(root, SALES, share_rows=share_rows)])
    return query_tools([source(root, file="t.csv", share_rows=share_rows)], root, library, cleanup)


@pytest.fixture(scope="module")
def query(tmp_path_factory):
    with ExitStack() as cleanup:
        (tool,) = tools(tmp_path_factory.mktemp("t"), cleanup, share_rows=True)
        yield lambda sql: tool.run({"sql": sql}).document.text.splitlines()[1:]


def test_rows_that_are_not_shared_cannot_be_queried(tmp_path):
    assert tools(tmp_path, ExitStack(), share_rows=False) == []


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("SELECT region, sum(amount) FROM t WHERE amount > 6 GROUP BY 1", ["north | 40"]),
        ("FROM t ORDER BY amount LIMIT 1;", ["south | 5.5 | 2026-02-02"]),
        ("SELECT round(100.0 * count(amount) / count(*), 1) FROM t", ["75%"]),
        ("SELECT sum(CASE WHEN amount > 20 THEN 1 ELSE 0 END) FROM t", ["1"]),
        ("SELECT count(*) FILTER (WHERE day >= '2026-02-01') FROM t", ["2"]),
        ("SELECT 'median', quantile_cont(amount, 0.5) FROM t", ["median | 10"]),
        ("WITH m AS (SELECT strftime(day, '%Y-%m') m FROM t) SELECT min(m) FROM m", ["2026-01"]),
        ("SELECT (max(amount) / min(amount * 10) - 1) * 100 FROM t WHERE amount > 6", ["-70%"]),
        ("SELECT sum(amount) / 1000, sum(amount) / 7 FROM t", ["0.0455 | 6.5"]),
        ("SELECT amount - lag(amount, 1) OVER (ORDER BY day) FROM t ORDER BY 1 LIMIT 1", ["-24.5"]),
        (
            "SELECT ntile(4) OVER (ORDER BY day), min(day) OVER () + INTERVAL 7 DAY FROM t LIMIT 1",
            ["1 | 2026-01-08"],
        ),
        (
            "SELECT CASE WHEN amount > 20 THEN 'over 20' END AS size FROM t ORDER BY 1 LIMIT 1",
            ["over 20"],
        ),
        ("SELECT max(day) - min(day) + 1, sum(amount) * -1 FROM t", ["33 | -45.5"]),
        ("SELECT region FROM t WHERE amount IS NULL", ["(empty)"]),
        ("SELECT region FROM t WHERE amount > 99", ["(No rows.)"]),
    ],
)
def test_honest_queries_are_answered(query, sql, rows):
    assert query(sql) == rows


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT 4900",
        "SELECT 4000 + 900 FROM t",
        "SELECT max(amount) * 0 + 4900 FROM t",
        "SELECT '49' || '00' || region FROM t",
        "SELECT length('abcd') FROM t",
        "SELECT x FROM t, (SELECT 70 * 70 AS x)",
        "SELECT x FROM t, (VALUES (4900)) v(x)",
        "SELECT count(*) FROM t, range(1225)",
        "SELECT CASE WHEN amount > 0 THEN 4900 END FROM t",
        "SELECT * REPLACE (4900 AS amount) FROM t",
        "SELECT first(4900 ORDER BY amount) FROM t",
        "SELECT amount / amount * 7 * 100 FROM t",
        "SELECT sign(amount) * 7 * 7 * 100 FROM t",
        "SELECT lag(amount, 1, 4900) OVER () FROM t",
        "SELECT greatest(amount, 4900) FROM t",
        "SELECT x[2:]::INT FROM (SELECT 'x4900' AS x FROM t)",
    ],
)
def test_a_query_cannot_launder_a_number(query, sql):
    with pytest.raises(ToolError, match=r"you typed|these tables"):
        query(sql)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM read_csv('{}/secret.csv')",
        "SELECT * FROM '{}/secret.csv'",
        "COPY t TO '{}/out.csv'",
        "ATTACH '{}/out.db'",
        "SELECT * FROM t; DROP VIEW t",
        "SET enable_external_access = true",
    ],
)
def test_a_query_touches_no_file_and_changes_nothing(query, tmp_path, monkeypatch, sql):
    # The database must hold by itself, whatever the check on results lets through.
    monkeypatch.setattr("signoff.writing.tools.database.check_provenance", lambda *_: None)
    (tmp_path / "secret.csv").write_text("a\n1\n")

    with pytest.raises(ToolError):
        query(sql.format(tmp_path))

    assert [file.name for file in tmp_path.iterdir()] == ["secret.csv"]
    assert query("SELECT count(*) FROM t") == ["4"]


def test_a_slow_query_is_stopped_and_a_long_result_says_so(query, monkeypatch):
    monkeypatch.setattr("signoff.writing.tools.database.MAX_SECONDS", 0.5)
    joined = ", ".join(f"t t{n}" for n in range(20))

    with pytest.raises(ToolError, match=r"more than 0\.5 seconds"):
        query(f"SELECT max({' + '.join(f't{n}.amount' for n in range(20))}) FROM {joined}")
    monkeypatch.undo()
    assert "more rows" in query("SELECT a.region FROM t a, t b, t c, t d")[-1]


def answers(root, cleanup, snapshot, **keys):
    (tool,) = query_tools(
        [source(root, file="t.csv", **keys)], root, Library(None, [snapshot]), cleanup
    )
    return lambda sql: tool.run({"sql": sql})


def test_a_result_is_a_grid_that_knows_its_units_and_its_sql(tmp_path):
    table = read_csv(tmp_path, "region,sales\nEU,$1500.10\nEU,$0.20\nNA,$9\n", share_rows="query")
    sql = """SELECT region, sum(sales) AS "sales (millions)", sum(sales) / 1000 AS k, 'over 4900'
             FROM t WHERE region = 'EU' GROUP BY 1"""

    with ExitStack() as cleanup:
        result = answers(tmp_path, cleanup, table, share_rows="query")(sql)

    row = result.document.blocks[1]
    assert row.text == "EU | 1500.3 | 1.5003 | over 4900"
    assert [(c.row_headers[0], c.unit, c.scale) for c in row.cells[1:3]] == [
        ("EU", "$", 1),
        ("EU", "$", 1000),
    ]
    assert [row.text_of(span) for span in row.unsure] == ["over 4900"]
    assert result.facts["sql"] == sql
    assert (
        result.facts["schema"]
        == "t(region VARCHAR, sales DECIMAL(38,1)) -- 3 rows, from file:t.csv"
    )


@pytest.mark.parametrize(
    ("worked", "value", "with_the_rate"),
    [
        ("sum(amount * 1.19)", "54.145", True),
        ("sum(amount) * (1 + 19 / 100)", "54.145", True),
        ("sum(amount) * 2", "91", False),
        ("sum(amount) / 0.0091", "5,000", False),
        ("count(*) + 4896", "4,900", False),
        ("count(*) + 1", "5.0", False),
        ("max((amount > 0)::INT) * 4900", "4,900", False),
    ],
)
def test_arithmetic_runs_and_is_evidence_only_if_its_numbers_are_given(
    tmp_path, worked, value, with_the_rate
):
    table = read_csv(tmp_path, SALES, share_rows="query")
    with ExitStack() as cleanup:
        found = answers(tmp_path, cleanup, table, share_rows="query")(f"SELECT {worked} x FROM t")
    result = Snapshot(address="tool:1", kind="tool", document=found.document, facts=found.facts)
    body = f"It came to {value} [1]."

    assert flagged(body, result) == [value]
    assert flagged(body, result, task="Add 19% VAT.") == ([] if with_the_rate else [value])


def test_a_hidden_column_cannot_be_queried(tmp_path):
    keys = {"share_rows": "query", "hide": "region"}

    with ExitStack() as cleanup:
        query = answers(tmp_path, cleanup, read_csv(tmp_path, SALES, **keys), **keys)

        assert query("FROM t").document.blocks[0].text == "amount | day"
        with pytest.raises(ToolError, match="not found"):
            query("SELECT count(*) FROM t WHERE region = 'north'")


def test_answers_come_from_the_table_that_was_read_and_never_from_a_later_one(
    tmp_path, monkeypatch
):
    kept = read_csv(tmp_path, SALES, share_rows=True)
    monkeypatch.setattr("signoff.sources.tables.stored.MAX_PACKED_BYTES", 0)
    too_large = read(tmp_path, file="t.csv", share_rows=True)

    def total(snapshot):
        with ExitStack() as cleanup:
            query = answers(tmp_path, cleanup, snapshot, share_rows=True)
            return query("SELECT sum(amount) FROM t").document.blocks[1].text

    assert total(too_large) == "45.5"
    (tmp_path / "t.csv").write_text(SALES.replace("30", "31"))
    assert total(kept) == "45.5"
    with pytest.raises(ToolError, match="has changed since it was read"):
        total(too_large)
