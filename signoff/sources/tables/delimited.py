"""CSV and its relatives."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from io import StringIO
from itertools import chain, islice

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from signoff.sources.download import Unreadable
from signoff.sources.tables.cells import MAX_CELLS, MAX_ROWS, Cells, check_size
from signoff.sources.tables.header import ROWS_TO_SEARCH, find_header

# Where two fit equally well, the comma is the likelier to stand inside a value.
SEPARATORS = "\t;|,"
_SAMPLE_BYTES = 130_000
_EXCEL_HINT = re.compile(rb'"?sep=([^\r\n])"?[\r\n]')
_ONE_NAME = re.compile(f"[^{SEPARATORS}]+")
_DECIMAL = re.compile(r"(-?[\d.]+(,\d+)?)?")
_END = "\ue000"
_CODE_FENCE = re.compile(rb"```\s*$")


def read_delimited(
    data: bytes, separator: str | None, header_row: int | None, missing: Sequence[str]
) -> Cells:
    """`data` is UTF-8."""
    if fence := _CODE_FENCE.search(data, max(0, len(data) - 20)):
        data = data[: fence.start()]
    sample = data[:_SAMPLE_BYTES].decode(errors="ignore")
    if sample.startswith("PK\x03\x04") or sample.count("\0") > len(sample) / 4:
        raise Unreadable("it is not text; save it as CSV in UTF-8, or give it its right extension")
    lines = list(StringIO(sample, newline=""))
    if hint := _EXCEL_HINT.match(data):
        separator = separator or hint[1].decode(errors="replace")
    separator = separator or _likeliest_separator(lines)

    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    found = [(row, reader.line_num) for row in islice(reader, ROWS_TO_SEARCH)]
    rows = [[] if hint and end == 1 else row for row, end in found]
    index, names = find_header(rows, header_row)
    skipped = found[index][1] if index >= 0 else bool(hint)
    width = max(len(names), _usual_width(rows[index + 1 :])[0] if _padded(rows, index) else 0)
    check_size(_rows_if_many(data, len(lines), width) - skipped, width)

    body = memoryview(data)[len("".join(lines[:skipped]).encode()) :]
    # Arrow is several times faster, but reads only tidy files correctly.
    tidy = width > 1 and f'{separator} "' not in sample and _quotes_pair_up(data)
    table = _read_tidy(body, separator, width, missing) if tidy else None
    marked = table is not None
    if table is None:
        table = _read_untidy(body, separator, width, skipped)
    check_size(table.num_rows, width)
    names = names + [""] * (width - len(names))
    return Cells(names, table.columns, "." if separator == "," else None, marked)


def _rows_if_many(data: bytes, sampled_lines: int, width: int) -> int:
    """Counts lines only in a file that may be over the limits, to refuse it before it is parsed."""
    likely = sampled_lines * len(data) // _SAMPLE_BYTES
    if likely < min(MAX_ROWS, MAX_CELLS // max(width, 1)) // 2:
        return 0
    return data.count(b"\n") or data.count(b"\r")


def _quotes_pair_up(data: bytes) -> bool:
    text = np.frombuffer(data, np.uint8)
    blocks = (text[start : start + 2**18] for start in range(0, len(text), 2**18))
    return b'"' not in data or not sum(np.count_nonzero(b == ord('"')) for b in blocks) % 2


def _usual_width(rows: Sequence[Sequence[str]]) -> tuple[int, int]:
    """The commonest number of fields, and how many rows have it."""
    widths = Counter(len(row) for row in rows if row)
    return max(widths.items(), key=lambda pair: pair[::-1], default=(0, 0))


def _padded(rows: Sequence[Sequence[str]], header: int) -> bool:
    """Whether rows may be wider than the header. If values stand there, a separator went astray."""
    return header < 0 or not any("".join(row[len(rows[header]) :]) for row in rows[header:])


def _likeliest_separator(lines: Sequence[str]) -> str:
    name, *values = [line.strip() for line in lines[:ROWS_TO_SEARCH]] or [""]
    # One column with decimal commas: the spreadsheet would have put semicolons between two.
    if (
        "," in "".join(values)
        and _ONE_NAME.fullmatch(name)
        and all(map(_DECIMAL.fullmatch, values))
    ):
        return ";"
    return max(SEPARATORS, key=lambda candidate: _fit(lines, candidate))


def _fit(lines: Sequence[str], separator: str) -> tuple[float, bool]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = [row for row in islice(reader, ROWS_TO_SEARCH) if row]
    width, count = _usual_width(rows)
    # A file of one column holds no separator, and reads best as comma-separated.
    return (count, False) if width > 1 else (0, separator == ",")


def _read_tidy(
    body: memoryview, separator: str, width: int, missing: Sequence[str]
) -> pa.Table | None:
    names = [str(number) for number in range(width)]
    try:
        return arrow_csv.read_csv(
            pa.BufferReader(body),
            arrow_csv.ReadOptions(column_names=names, block_size=4 << 20, use_threads=False),
            arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=["", *missing],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None


def _read_untidy(body: memoryview, separator: str, width: int, skipped: int) -> pa.Table:
    schema = pa.schema([(f"c{number}", pa.string()) for number in range(width)])
    # The names go in as a first row, since stored checksums of such a file include their bytes.
    rows = chain([schema.names], _untidy_rows(str(body, "utf-8"), separator, width, skipped))
    batches = []
    while batch := list(islice(rows, 50_000)):
        batches.append(pa.record_batch(list(zip(*batch, strict=True)), schema=schema))
    return pa.Table.from_batches(batches).slice(1)


def _untidy_rows(text: str, separator: str, width: int, skipped: int) -> Iterator[list[str]]:
    # A quotation mark that is never closed swallows this last line, and so gives itself away.
    lines = chain(StringIO(text, newline=""), ["\n", _END])
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    number = skipped + 1
    try:
        for row in reader:
            if row == [_END]:
                return
            if row and row[-1].endswith(_END):
                break
            if "".join(row[width:]).strip():
                raise Unreadable(
                    f"row {number} has {len(row)} fields, but the header has {width}; put quotes "
                    "around values that hold the separator, or set `separator` or `header_row`"
                )
            if len(row) > 1 or "".join(row).strip():
                yield row[:width] + [""] * (width - len(row))
            number = skipped + reader.line_num + 1
    except csv.Error:
        pass  # The field is too long, as all that follows an open quotation mark is.
    raise Unreadable(f"a quotation mark in row {number} is never closed; close it")
