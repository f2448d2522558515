"""Data frames, from pandas or from any library that speaks Arrow."""

import pandas as pd
import pyarrow as pa

from signoff.sources.download import Unreadable
from signoff.sources.tables.cells import Cells, as_array, check_size
from signoff.sources.tables.options import TableOptions
from signoff.sources.tables.table import Table


def read_frame(frame: object) -> Table:
    if isinstance(frame, pd.DataFrame | pd.Series):
        cells = _from_pandas(pd.DataFrame(frame))
    else:
        table = pa.table(frame)
        cells = Cells(table.column_names, table.columns)
    check_size(len(cells.columns[0]) if cells.columns else 0, len(cells.names))
    # As a file, so that "$1,200" is a number and a row of totals is not counted twice.
    return Table.from_file(cells, TableOptions(), totals=None)


def _from_pandas(frame: pd.DataFrame) -> Cells:
    """What a group-by or a pivot puts in the index names the rows, so it becomes a column."""
    if not len(frame.columns):
        raise Unreadable("it is empty")
    only_counts = not any(frame.index.names) and pd.api.types.is_integer_dtype(frame.index)
    frame = frame if only_counts else frame.reset_index(allow_duplicates=True)
    names = [" ".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in frame.columns]
    columns = (column.astype(object).where(column.notna(), None) for _, column in frame.items())
    return Cells(names, [pa.chunked_array([as_array(list(column))]) for column in columns])
