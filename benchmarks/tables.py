"""Tables: the corpus's recorded facts, and a million rows beside `pandas.read_csv`.

python -m benchmarks.tables CORPUS_FOLDER [ROWS]
"""

import json
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from signoff.sources.files import FileSource
from signoff.sources.library import Library
from signoff.sources.source import SourceContext
from signoff.sources.sql import SqlSource
from signoff.writing.toolbox import ToolError
from signoff.writing.tools.query import query_tools

REPEATS = 3

# Each side runs in a process of its own, after the same imports. Memory is the peak above them.
MEASURE = """
import sys, time, psutil, pandas, bs4
from benchmarks.tables import profile
import chardetng_py, signoff.sources.tables.snapshot, signoff.sources.tables.delimited
side, path, options = sys.argv[1], sys.argv[2], __import__("json").loads(sys.argv[3])
before, start, cpu = psutil.Process().memory_info().rss, time.perf_counter(), time.process_time()
profile(path) if side == "signoff" else pandas.read_csv(path, **options)
peak = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024
print(time.process_time() - cpu, time.perf_counter() - start, peak - before, peak)
"""


def profile(path):
    around = SourceContext(Path(), None, date(2027, 1, 1), lambda _: None, lambda _: None)
    return FileSource(file=str(path)).read(around)[0].facts["profile"]


def check_corpus(folder):
    for name, recorded in json.loads((folder / "facts.json").read_text()).items():
        found = profile(folder / name)
        found["columns"] = len(found["columns"])
        keys = ("rows", "columns", "duplicate_rows", "blank_rows", "nulls")
        wrong = [key for key in keys if found[key] != recorded[key]]
        print(f"{name}: {'wrong ' + ', '.join(wrong) if wrong else 'all recorded facts'}")


def shapes(rows):
    """Each shape's table, how it is saved, and what `read_csv` must be told."""
    random = np.random.default_rng(0)
    ids = pd.Series(np.arange(rows))
    moments = pd.Series(pd.to_datetime(random.integers(1.6e9, 1.7e9, rows), unit="s"))
    orders = pd.DataFrame(
        {
            "order_id": ids,
            "customer": "C" + pd.Series(random.integers(0, 50_000, rows)).astype(str),
            "day": moments.dt.normalize(),
            "region": random.choice(["north", "south", "east", "Zürich", None], rows),
            "quantity": random.integers(1, 20, rows),
            "amount": random.lognormal(4, 1, rows).round(2),
        }
    )
    yield "orders", orders, {}, {}
    european = {"sep": ";", "decimal": ",", "encoding": "cp1252"}
    yield "orders, European Excel", orders, european | {"date_format": "%d.%m.%Y"}, european
    yield "8 columns of floats", pd.DataFrame(random.normal(size=(rows, 8))).add_prefix("x"), {}, {}
    small = pd.DataFrame(random.integers(0, 10, (rows, 8))).add_prefix("x")
    yield "8 columns of digits", small, {}, {}
    text = {"email": "user" + ids.astype(str) + "@example.com", "at": moments}
    text["note"] = "Called, left message " + pd.Series(random.integers(0, 1e9, rows)).astype(str)
    yield "unique text and times", pd.DataFrame(text), {}, {}


def measure(side, path, options):
    command = [sys.executable, "-c", MEASURE, side, str(path), json.dumps(options)]
    runs = [subprocess.check_output(command).split() for _ in range(REPEATS)]
    return np.array(runs, float).min(axis=0)


def compare(rows):
    print(f"{rows:,} rows, as a multiple of read_csv: CPU, wall, added memory, process memory")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, frame, saved_as, options in shapes(rows):
            frame.to_csv(path, index=False, **saved_as)
            ratios = measure("signoff", path, options) / measure("pandas", path, options)
            print(f"{name:26}", *(f"{ratio:5.1f}" for ratio in ratios), flush=True)


def time_queries(rows):
    """CPU seconds for a SQL source, and for the writer's queries on it, beside SQLite's own."""
    orders = next(shapes(rows))[1]
    shipments = pd.DataFrame({"order_id": orders["order_id"].repeat(2), "cost": 4.5})
    joined = "FROM orders JOIN shipments USING (order_id)"
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        connection = cleanup.enter_context(closing(sqlite3.connect(Path(folder) / "shop.db")))
        keys = {"database": "sqlite:///shop.db", "share_rows": "query"}
        sources = []
        for name, frame in {"orders": orders, "shipments": shipments}.items():
            frame.to_sql(name, connection, index=False)
            sources.append(SqlSource(name=name, sql=f"SELECT * FROM {name}", **keys))
        around = SourceContext(Path(folder), None, date(2027, 1, 1), lambda _: None, lambda _: None)
        library = Library(None, [source.read(around)[0] for source in sources])
        (query,) = query_tools(sources, Path(folder), library, cleanup)

        def refused():
            with suppress(ToolError):
                query.run({"sql": f"SELECT sum(amount) {joined}"})
                sys.exit("The doubled sum was answered.")

        steps = {
            "SQLite alone": lambda: connection.execute(sources[0].sql).fetchall(),
            "Read, profile and keep": lambda: sources[0].read(around),
            "First query": lambda: query.run({"sql": "SELECT sum(amount) FROM orders"}),
            "A join, checked": lambda: query.run({"sql": f"SELECT sum(cost) {joined}"}),
            "A doubled sum, refused": refused,
        }
        print(f"{rows:,} orders in SQLite, in seconds of CPU")
        for name, step in steps.items():
            start = time.process_time()
            step()
            print(f"{name:26} {time.process_time() - start:5.2f}")


if __name__ == "__main__":
    check_corpus(Path(sys.argv[1]) / "tables")
    time_queries(100_000)
    compare(int(sys.argv[2]) if sys.argv[2:] else 1_000_000)
