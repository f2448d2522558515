"""A table's rows kept with its snapshot, so that `query` answers from what the run read."""

from base64 import b64decode, b64encode

import pyarrow as pa
from pyarrow import parquet

from signoff.sources.tables.column import Column
from signoff.sources.tables.table import Table

MAX_PACKED_BYTES = 10_000_000
# Past this, a table seldom packs small enough to be worth the try.
_MAX_CELLS = 10_000_000


def as_arrow(table: Table) -> pa.Table:
    """Each column's unit and scale go with it."""
    arrays = [_array(column) for column in table.columns]
    fields = [
        pa.field(c.name, array.type, metadata={"unit": c.measure[0], "scale": str(c.measure[1])})
        for c, array in zip(table.columns, arrays, strict=True)
    ]
    return pa.table(arrays, pa.schema(fields))


def measure_of(field: pa.Field) -> tuple[str, int]:
    return field.metadata[b"unit"].decode(), int(field.metadata[b"scale"])


def packed(table: Table) -> str | None:
    """Parquet as text. None if it is too large to keep."""
    if table.rows * len(table.columns) > _MAX_CELLS:
        return None
    sink = pa.BufferOutputStream()
    parquet.write_table(as_arrow(table), sink, compression="zstd")
    return b64encode(sink.getvalue()).decode() if sink.tell() <= MAX_PACKED_BYTES else None


def unpacked(text: str) -> pa.Table:
    return parquet.ParquetFile(pa.BufferReader(b64decode(text))).read()


def _array(column: Column) -> pa.Array | pa.ChunkedArray:
    if column.exact is not None:
        return column.exact
    array = pa.array(column.values, from_pandas=True)
    if column.type == "date" and column.values.dt.normalize().equals(column.values):
        return array.cast(pa.date32())
    if column.type != "number" or column.places is None:
        return array
    # Sums of floats come out a little off, and differently each time.
    return array.cast(pa.decimal128(38, column.places) if column.places else pa.int64(), safe=False)
