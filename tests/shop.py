"""A shop of 100,000 orders in any database, and an honest report on its last week."""

from collections import defaultdict
from datetime import date, timedelta
from random import Random

from sqlalchemy import Column, Date, Integer, MetaData, Numeric, Table, Text, create_engine

AS_OF, START = date(2026, 12, 14), date(2026, 12, 7)
# Each region's share of the orders, and how its prices moved in the last week.
REGIONS = {"NA": (4, 1.04), "EMEA": (3, 1.08), "APAC": (2, 0.93), "LATAM": (1, 1.15)}
WEEKS = "WHERE day >= :previous_start AND day < :end"
QUERIES = {
    "by_region": "SELECT region, sum(amount) FILTER (WHERE day >= :start) AS revenue, "
    f"sum(amount) FILTER (WHERE day < :start) AS previous FROM orders {WEEKS} GROUP BY region",
    "orders": f"SELECT id, day, region, email, amount FROM orders {WEEKS}",
    "shipments": "SELECT order_id FROM shipments",
}
THIS_WEEK = f"SELECT sum(amount) AS revenue FROM orders WHERE day >= '{START}'"
# Each order has two shipments.
DOUBLED = THIS_WEEK.replace("orders", "orders JOIN shipments ON id = order_id")


class Shop:
    def __init__(self, url, orders=100_000):
        self.url, self.revenue = url, defaultdict(float)
        random, rows = Random(0), []
        for n in range(orders):
            day = START + timedelta(days=random.randrange(-7, 7))
            (region,) = random.choices(list(REGIONS), [share for share, _ in REGIONS.values()])
            amount = round(random.uniform(5, 70) * (REGIONS[region][1] if day >= START else 1), 2)
            rows.append((n, str(day), region, f"buyer{n}@example.com", amount))
            for subject in (region, "Total"):
                self.revenue[subject, day >= START] += amount
        self._store(rows)

    @property
    def sources(self):
        return [
            {"name": name, "database": self.url, "sql": sql}
            | {"share_rows": name == "by_region" or "query"}
            for name, sql in QUERIES.items()
        ]

    def money(self, subject, now=True, times=1):
        amount = self.revenue[subject, now] * times
        return f"${amount / 1e6:.2f}M" if amount > 1e6 else f"${amount / 1e3:.0f}k"

    def change(self, subject):
        return 100 * (self.revenue[subject, True] / self.revenue[subject, False] - 1)

    def report(self):
        def row(subject):
            share = self.revenue[subject, True] / self.revenue["Total", True]
            amounts = f"{self.money(subject)} | {self.money(subject, now=False)}"
            return f"| {subject} [1] | {amounts} | {self.change(subject):+.1f}% | {share:.0%} |"

        return "\n".join(
            [
                "# Sales, 7 to 13 December 2026\n",
                f"Revenue was {self.money('Total')} [1]. "
                f"That is {self.change('Total'):.1f}% more than the week before [1].\n",
                "<!-- chart: bar -->",
                "| Region | This week | Last week | Change | Share |",
                "|---|--:|--:|--:|--:|",
                *map(row, [*REGIONS, "Total"]),
                f"\nEMEA revenue rose {self.change('EMEA'):.1f}%, and APAC was down "
                f"{-self.change('APAC'):.0f}% [1].\n",
                "## Sources",
                '[1] "region | revenue | previous" - Revenue by region - tool:by_region',
            ]
        )

    def _store(self, rows):
        tables = MetaData()
        kinds = {"day": Date, "region": Text, "email": Text, "amount": Numeric(10, 2)}
        key = Column("id", Integer, primary_key=True, autoincrement=False)
        Table("orders", tables, key, *map(Column, kinds, kinds.values()))
        engine = create_engine(self.url)
        tables.create_all(engine)
        with engine.begin() as connection:
            if engine.name == "sqlite":
                connection.exec_driver_sql("INSERT INTO orders VALUES (?, ?, ?, ?, ?)", rows)
            else:
                with connection.connection.cursor().copy("COPY orders FROM STDIN") as copy:
                    copy.write("".join("\t".join(map(str, row)) + "\n" for row in rows))
            connection.exec_driver_sql(
                "CREATE TABLE shipments AS SELECT id AS order_id FROM orders "
                "UNION ALL SELECT id FROM orders"
            )
        engine.dispose()
