"""Sources on disk."""

from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Self

from pydantic import Field, field_validator, model_validator

from signoff.core.errors import UserError
from signoff.core.period import Period
from signoff.core.snapshot import Snapshot
from signoff.core.spec import mistake
from signoff.core.text import decode, read_text
from signoff.sources.content import read_docx, read_pdf, read_text_file
from signoff.sources.download import Unreadable
from signoff.sources.source import Source, SourceContext
from signoff.sources.tables.source import TableSource
from signoff.sources.upgrade import is_flat, with_flat, with_flat_pdf

if TYPE_CHECKING:
    from signoff.sources.tables.cells import Cells
    from signoff.sources.tables.table import Table

MAX_MEGABYTES = 500
MAX_DOCUMENT_MEGABYTES = 50

_DELIMITED = (".csv", ".tsv", ".tab", ".psv")
_WORKBOOKS = (".xlsx", ".xlsm")
_TABLES = (*_DELIMITED, *_WORKBOOKS, ".parquet")
# Read as text, these would be noise, or rows that the user did not share.
_SAVE_AS = {
    "CSV, XLSX or Parquet": (".xls", ".xlsb", ".ods", ".numbers", ".gz", ".zip", ".feather"),
    "PDF, DOCX or text": (".doc", ".odt", ".pptx", ".pages", ".png", ".jpg", ".jpeg"),
    "CSV, or use a `sql` source": (".db", ".sqlite", ".sqlite3"),
}


class FileSource(TableSource):
    """A file, known by its extension: CSV, TSV, XLSX, Parquet, PDF, DOCX, HTML, JSON or text."""

    file: str = Field(min_length=1, description="Its path, from the workspace's folder.")
    sheet: str | None = Field(None, description="The sheet, in a workbook that has several.")
    separator: str | None = Field(
        None, pattern=r"^[\t -!#-~]$", description="Between a CSV's fields. Default: detected."
    )
    header_row: int | None = Field(
        None,
        ge=0,
        le=100,
        description="The row that names the columns, or 0 if none does. Default: detected.",
    )
    totals: bool | None = Field(
        None, description="Whether rows that add up are totals, to leave out. Default: detected."
    )
    encoding: str | None = Field(
        None, description="A CSV's code page, such as `windows-1250`. Default: detected."
    )

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding or "utf-8")
        except LookupError:
            cause = f'no encoding is called "{encoding}". Use a name such as windows-1250.'
            raise ValueError(cause) from None
        return encoding

    @model_validator(mode="after")
    def _options_fit(self) -> Self:
        for instead, suffixes in _SAVE_AS.items():
            if self._suffix in suffixes:
                cause = f"{self._suffix} files cannot be read. Save it as {instead}."
                raise mistake(cause, at=("file",))
        if self.sheet and self._suffix not in _WORKBOOKS:
            raise mistake("only a workbook has sheets. Remove `sheet`.", at=("sheet",))
        options = sorted(self.model_fields_set - {"file", "share_rows", *Source.model_fields})
        if options and self._suffix not in _TABLES:
            cause = f"`{options[0]}` is for tables. Use a file ending in {', '.join(_TABLES)}."
            raise mistake(cause, at=(options[0],))
        return self

    @property
    def address(self) -> str:
        return f"file:{self.file}#{self.sheet}" if self.sheet else f"file:{self.file}"

    def read(self, around: SourceContext) -> list[Snapshot]:
        name = PureWindowsPath(self.file).name  # Either kind of slash.
        try:
            if self._suffix in _TABLES:
                return [self.profiled(self.load(around.root, None), name, around)]
            document = self._document(around)
        except UserError as error:
            raise Unreadable(" ".join(str(error).splitlines()).rstrip(".")) from None
        except OSError as error:
            raise Unreadable(f"it cannot be read: {error.strerror}") from None
        return [document.model_copy(update={"private": True, "title": document.title or name})]

    def load(self, root: Path, period: Period | None) -> "Table":
        from signoff.sources.tables.table import Table

        table = Table.from_file(self._cells(self._path(root, MAX_MEGABYTES)), self, self.totals)
        is_guessed = self.header_row is None and self._suffix in (*_DELIMITED, *_WORKBOOKS)
        return table.without_doubtful_names(self) if is_guessed else table

    def _cells(self, path: Path) -> "Cells":
        if self._suffix in _DELIMITED:
            from signoff.sources.tables.delimited import read_delimited
            from signoff.sources.tables.missing import sure_markers

            data = decode(path.read_bytes(), self.encoding).encode()
            return read_delimited(data, self.separator, self.header_row, sure_markers(self))
        if self._suffix in _WORKBOOKS:
            from signoff.sources.tables.workbook import read_workbook

            return read_workbook(path, self.sheet, self.header_row)
        from signoff.sources.tables.parquet import read_parquet

        return read_parquet(path)

    @property
    def _suffix(self) -> str:
        return PureWindowsPath(self.file).suffix.lower()

    def _path(self, root: Path, megabytes: int) -> Path:
        path = root / self.file.replace("\\", "/")
        if not path.is_file():
            raise Unreadable("there is no such file; paths start from the workspace's folder")
        if path.stat().st_size > megabytes * 1_000_000:
            raise Unreadable(f"it is larger than the limit of {megabytes} MB")
        return path

    def _document(self, around: SourceContext) -> Snapshot:
        was_flat = is_flat(around.baseline(self.address))
        if self._suffix in (".pdf", ".docx"):
            data = self._path(around.root, MAX_DOCUMENT_MEGABYTES).read_bytes()
            if self._suffix == ".docx":
                return read_docx(self.address, data)
            pdf = read_pdf(self.address, data)
            return with_flat_pdf(pdf, data) if was_flat else pdf
        text = read_text(self._path(around.root, MAX_MEGABYTES), self.file)
        if not text.strip():
            raise Unreadable("it is empty")
        document = read_text_file(self.address, self.file, text)
        return with_flat(document, text) if was_flat else document
