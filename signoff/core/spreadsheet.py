"""CSV that a spreadsheet opens as text, whatever a page or a model put in it."""

import csv
import json
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import TextIO

# Excel spills a cell of over 32,767 UTF-16 units into new ones, which could start with anything.
MAX_CELL_UNITS = 32_000
_CUT = "\n[Cut to fit a spreadsheet. JSONL has the whole text.]"


def write_csv(out: TextIO, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(columns)
    writer.writerows([safe_cell(row[column]) for column in columns] for row in rows)


def safe_cell(value: object) -> object:
    if isinstance(value, dict | list | tuple):
        value = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return value
    if len(units := value.encode("utf-16-le")) > 2 * MAX_CELL_UNITS:
        value = units[: 2 * MAX_CELL_UNITS].decode("utf-16-le", "ignore") + _CUT
    first = unicodedata.normalize("NFKC", value.lstrip()[:1])
    return f"'{value}" if first in ("=", "+", "-", "@") or value[:1] in ("\t", "\r") else value
