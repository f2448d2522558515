"""Parquet files."""

from pathlib import Path

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from signoff.sources.download import Unreadable
from signoff.sources.tables.cells import Cells, check_size

MAX_UNPACKED_BYTES = 2_000_000_000


def read_parquet(path: Path) -> Cells:
    try:
        with ParquetFile(path) as file:
            about = file.metadata
            check_size(about.num_rows, about.num_columns)
            batches, size = [], 0
            # In batches, since a few repeated values can unpack to any size.
            for batch in file.iter_batches(batch_size=8192):
                batches.append(batch)
                if (size := size + batch.nbytes) > MAX_UNPACKED_BYTES:
                    limit = MAX_UNPACKED_BYTES // 10**9
                    raise Unreadable(f"it unpacks to more than the limit of {limit} GB")
            table = pa.Table.from_batches(batches, file.schema_arrow)
    except (pa.ArrowException, OSError):
        raise Unreadable("it is not a Parquet file, or is damaged; export it again") from None
    table = table.drop_columns([n for n in table.column_names if n.startswith("__index_level_")])
    return Cells(table.column_names, table.columns)
