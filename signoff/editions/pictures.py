"""A table's pictures. The table itself has every value, so a report never waits for one."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache

from signoff.core.draft import tree
from signoff.core.draft.chart import read_chart
from signoff.core.secrets import describe

log = logging.getLogger("signoff.run")


@dataclass(frozen=True)
class Picture:
    content: bytes
    title: str
    # For someone who cannot see it.
    description: str


def chart_of(table: tree.Table, kind: str = "png") -> Picture | None:
    return _chart(table, kind) if table.chart else None


@lru_cache(maxsize=32)
def _chart(table: tree.Table, kind: str) -> Picture | None:
    with _drawing("chart"):
        from signoff.editions.chart_picture import draw_chart

        chart = read_chart(table)
        return Picture(draw_chart(chart, kind), chart.title, chart.description)
    return None


@lru_cache(maxsize=32)
def pictures_of(table: tree.Table, right_to_left: bool) -> list[bytes]:
    with _drawing("table"):
        from signoff.editions.table_picture import draw_table

        return draw_table(table, right_to_left)
    return []


@contextmanager
def _drawing(what: str) -> Iterator[None]:
    from signoff.editions.canvas import DRAWING  # matplotlib is slow to import.

    try:
        with DRAWING:
            yield
    except Exception as error:
        log.warning("A %s goes without its picture: %s", what, describe(error))
