from contextlib import ExitStack

import pytest

from signoff.sources.library import Library
from signoff.writing.toolbox import ToolError
from signoff.writing.tools.query import query_tools
from tests.table_sources import read, source

TABLES = {
    "orders": "id,customer,amount\n1,a,100\n2,a,100\n3,b,55\n",
    "shipments": "order_id,leg,cost\n1,1,3\n1,2,4\n2,1,5\n2,2,6\n3,1,7\n3,2,8\n",
    "customers": "customer,region,rate\na,EU,2\nb,EU,3\n",
}
DOUBLED = "orders o JOIN shipments s ON s.order_id = o.id"


@pytest.fixture(scope="module")
def query(tmp_path_factory):
    root = tmp_path_factory.mktemp("t")
    listed = [{"file": f"{name}.csv", "share_rows": "query"} for name in TABLES]
    for name, content in TABLES.items():
        (root / f"{name}.csv").write_text(content)
    library = Library(None, [read(root, **keys) for keys in listed])
    with ExitStack() as cleanup:
        (tool,) = query_tools([source(root, **keys) for keys in listed], root, library, cleanup)
        yield lambda sql: tool.run({"sql": sql}).document.blocks[1].text


@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT sum(amount) FROM {DOUBLED}",
        f"SELECT count(*) FROM {DOUBLED}",
        f"SELECT count(o.id) FROM {DOUBLED}",
        f"SELECT leg, round(avg(Amount), 2) FROM {DOUBLED} GROUP BY ALL",
        f"SELECT mean(amount) FROM {DOUBLED}",
        f"SELECT fsum(coalesce(amount, cost)) FROM {DOUBLED}",
        f"SELECT median(amount) FROM {DOUBLED}",
        f"SELECT sum(amount - cost) FROM {DOUBLED}",
        f"SELECT sum(CASE WHEN cost > 0 THEN amount ELSE 0 END) FROM {DOUBLED}",
        f"SELECT sum(CASE WHEN amount > 60 THEN 1 ELSE 0 END) FROM {DOUBLED}",
        f"SELECT sum(amount) OVER () FROM {DOUBLED}",
        f"SELECT customer FROM {DOUBLED} GROUP BY 1 HAVING sum(amount) > 300",
        f"SELECT (SELECT sum(amount) FROM {DOUBLED}) FROM customers",
        "SELECT sum(amount) FROM shipments, orders WHERE order_id = id",
        "SELECT sum(a.amount) FROM orders a JOIN orders b USING (customer)",
        f"WITH j AS (SELECT * FROM {DOUBLED}) SELECT sum(amount) FROM j",
        f"WITH j AS (FROM {DOUBLED}), k(x) AS (SELECT amount / 100 FROM j) SELECT sum(x) FROM k",
        f"WITH j AS (SELECT sum(amount) AS total FROM {DOUBLED}) SELECT total FROM j",
        f"SELECT count(*) FROM (SELECT customer FROM {DOUBLED})",
        f"SELECT sum(amount) FROM (SELECT DISTINCT id, leg, amount FROM {DOUBLED})",
        f"SELECT sum(x) FROM (SELECT id, leg, max(amount) AS x FROM {DOUBLED} GROUP BY ALL)",
        f"SELECT sum(x) FROM (SELECT amount x FROM {DOUBLED} UNION ALL SELECT rate FROM customers)",
        "WITH t AS (SELECT customer, sum(amount) x FROM orders GROUP BY 1) "
        "SELECT sum(x) FROM t JOIN orders USING (customer)",
        "SELECT sum((SELECT amount FROM orders o WHERE o.id = s.order_id)) FROM shipments s",
        "SELECT sum(amount) FROM (orders o JOIN shipments s ON s.order_id = o.id)",
        "SELECT sum(amount) FROM (FROM orders UNION FROM orders)"
        " o JOIN shipments s ON s.order_id = o.id",
    ],
)
def test_adding_up_rows_that_a_join_repeats_is_refused_with_the_reason(query, sql):
    with pytest.raises(ToolError, match=r"A join repeats the rows .* values from only \d rows"):
        query(sql)


@pytest.mark.parametrize(
    ("sql", "row"),
    [
        (
            f"SELECT sum(cost), count(leg), count(DISTINCT id), max(amount) FROM {DOUBLED}",
            "33 | 6 | 3 | 100",
        ),
        (f"SELECT sum(amount), count(*) FROM {DOUBLED} WHERE leg = 1", "255 | 3"),
        (f"SELECT sum(amount) FILTER (WHERE leg = 1) FROM {DOUBLED}", "255"),
        (f"SELECT sum(CASE WHEN leg = 1 THEN amount ELSE 0 END) FROM {DOUBLED}", "255"),
        (f"SELECT sum(amount) FROM (SELECT DISTINCT id, amount FROM {DOUBLED})", "255"),
        (f"SELECT sum(x) FROM (SELECT id, max(amount) AS x FROM {DOUBLED} GROUP BY 1)", "255"),
        (f"SELECT count(*) FROM (SELECT customer FROM {DOUBLED} GROUP BY 1)", "2"),
        (
            f"SELECT sum(amount) FROM (SELECT amount FROM {DOUBLED} "
            "QUALIFY row_number() OVER (PARTITION BY id) = 1)",
            "255",
        ),
        (
            "SELECT region, sum(amount), count(*), sum(amount * rate), sum(sum(amount)) OVER () "
            "FROM orders JOIN customers USING (customer) GROUP BY 1",
            "EU | 255 | 3 | 565 | 255",
        ),
        (
            "WITH s AS (SELECT order_id, sum(cost) AS cost FROM shipments GROUP BY ALL) "
            "SELECT sum(amount - cost) FROM orders LEFT JOIN s ON order_id = id",
            "222",
        ),
        (
            "SELECT sum(amount) FROM orders o WHERE EXISTS (FROM shipments WHERE order_id = o.id)",
            "255",
        ),
        (
            "SELECT sum((SELECT sum(cost) FROM shipments s WHERE s.order_id = o.id)) FROM orders o",
            "33",
        ),
        (
            "WITH t AS (SELECT sum(amount) AS total FROM orders) "
            "SELECT round(sum(amount / total) * 100) FROM orders, t",
            "100%",
        ),
        (
            "SELECT sum(id) FROM (SELECT id FROM orders UNION ALL SELECT cost FROM shipments)",
            "39",
        ),
        ("SELECT count(*) FROM (SELECT id FROM orders UNION SELECT leg FROM shipments)", "3"),
    ],
)
def test_a_join_that_repeats_nothing_that_is_added_is_answered(query, sql, row):
    assert query(sql) == row
