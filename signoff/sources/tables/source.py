"""What a file and a query have in common. Importing this does not import pandas."""

from abc import abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from signoff.core.period import Period
from signoff.core.snapshot import Snapshot
from signoff.sources.source import Source, SourceContext
from signoff.sources.tables.options import TableOptions

if TYPE_CHECKING:
    from signoff.sources.tables.table import Table


class TableSource(TableOptions, Source):
    """A source that may be a table, which the writer gets as a profile."""

    required: bool = Field(
        True, description="If it cannot be read, or lacks the `period`, the run escalates."
    )

    @abstractmethod
    def load(self, root: Path, period: Period | None) -> "Table":
        """The table with each column in its type. Raises `Unreadable`."""

    def profiled(self, table: "Table", title: str, around: SourceContext) -> Snapshot:
        from signoff.sources.tables.snapshot import table_snapshot

        return table_snapshot(table, self, self.address, title, around)
