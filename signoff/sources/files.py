"""Sources on disk."""

from pathlib import Path

from pydantic import Field

from signoff.core.errors import UserError
from signoff.core.snapshot import Snapshot
from signoff.core.text import read_text
from signoff.sources.fetcher import Unreadable
from signoff.sources.source import Source, Surroundings


class FileSource(Source):
    """A file in the workspace."""

    file: str = Field(min_length=1, description="Its path, from the workspace's folder.")

    @property
    def address(self) -> str:
        return f"file:{self.file}"

    def read(self, around: Surroundings) -> list[Snapshot]:
        try:
            text = read_text(around.root / self.file, self.file)
        except UserError as error:
            raise Unreadable(str(error)) from None
        name = Path(self.file).name
        return [Snapshot(address=self.address, kind="text", title=name, text=text, private=True)]
