"""The made-up orders that the `weekly-kpis` example reports on."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path
from random import Random

FILE = Path("data/weekly-kpis.db")

# They run ahead, so that the example still has a last week to report on in months to come.
_DAYS_BACK, _DAYS_AHEAD = 91, 365
_ORDERS_A_DAY = {"NA": 14, "EMEA": 10, "APAC": 7, "LATAM": 3}
_PRICES = {"Desk": 420, "Chair": 180, "Lamp": 45, "Shelf": 110}


def write_sample_shop(file: Path, today: date) -> None:
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(
            "CREATE TABLE orders "
            "(order_id INTEGER PRIMARY KEY, day TEXT, region TEXT, product TEXT, amount REAL)"
        )
        database.executemany("INSERT INTO orders VALUES (NULL, ?, ?, ?, ?)", _orders(today))
        database.commit()
        file.write_bytes(database.serialize())


def _orders(today: date) -> Iterator[tuple[str, str, str, float]]:
    for ahead in range(-_DAYS_BACK, _DAYS_AHEAD + 1):
        day = today + timedelta(days=ahead)
        # Seeded by the day, so that a day's orders are the same whenever they are made.
        random = Random(day.toordinal())
        for region, usual in _ORDERS_A_DAY.items():
            for _ in range(round(usual * random.uniform(0.7, 1.3))):
                product = random.choice(list(_PRICES))
                amount = _PRICES[product] * random.randint(1, 3) * random.uniform(0.85, 1)
                yield str(day), region, product, round(amount, 2)
