"""The sources that come with a report from elsewhere: texts, files and data frames."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from signoff.core.errors import UserError
from signoff.core.snapshot import Snapshot
from signoff.core.text import clean, read_text
from signoff.grading.evidence import Evidence
from signoff.sources.addresses import citable, is_url, key
from signoff.sources.content import read_download, read_text_file
from signoff.sources.download import Download, Unreadable
from signoff.sources.fetcher import Fetcher
from signoff.sources.files import FileSource
from signoff.sources.source import SourceContext
from signoff.sources.tables.options import TableOptions
from signoff.workspace import yaml_file

if TYPE_CHECKING:
    from signoff.sources.tables.table import Table

_MARKUP = {".html": "text/html", ".htm": "text/html", ".json": "application/json"}
_A_NAME = re.compile(
    r"https?://\S+|[^\n]{1,255}\.(?:md|markdown|txt|[ct]sv|xlsx?|parquet|pdf|docx|html?|json)", re.I
)


@runtime_checkable
class Frame(Protocol):
    """A table of pandas, Polars, PyArrow or DuckDB."""

    def __arrow_c_stream__(self) -> object: ...


# A mapping is a file with options, as in a deployment: {"file": "sales.xlsx", "sheet": "Q3"}.
Given = str | os.PathLike[str] | Frame | Mapping[str, Any]


class _WholeFile(FileSource):
    def profiled(self, table: "Table", title: str, around: SourceContext) -> Snapshot:
        from signoff.sources.tables.snapshot import whole_table

        return whole_table(table, self, self.address, title, around)


def read_given(
    sources: Given | Sequence[Given] | Mapping[str, Given], evidence: Evidence
) -> Evidence:
    """A source that cannot be read is an error, lest the report be blamed for what it lacks."""
    named: list[tuple[str, Given]]
    if isinstance(sources, Mapping):
        named = [(str(name), source) for name, source in sources.items()]
    elif isinstance(sources, Sequence) and not isinstance(sources, str | bytes):
        named = [("", source) for source in sources]
    else:
        named = [("", sources)]
    return read_named(named, evidence)


def read_named(sources: Sequence[tuple[str, Given]], evidence: Evidence) -> Evidence:
    """One with no name is known by its path, or by its place in the list."""
    read: dict[str, Snapshot] = {}
    with closing(Fetcher()) as fetcher:
        around = SourceContext(
            evidence.root, fetcher, evidence.as_of, lambda address: None, lambda name: None
        )
        for number, (name, source) in enumerate(sources, 1):
            if isinstance(source, os.PathLike):
                source = {"file": os.fspath(source)}
            path = source.get("file") if isinstance(source, Mapping) else None
            name = name or str(path or f"source-{number}")
            address = citable(name) if is_url(name) else f"file:{name}"
            try:
                snapshot = _read(source, name, around)
            except Unreadable as problem:
                raise UserError(f"cannot be used as a source: {problem}.", file=name) from None
            # As with two sheets of one workbook.
            address += f"?{number}" * (key(address) in read)
            read[key(address)] = snapshot.model_copy(update={"address": address})
    return replace(evidence.beside(*read.values()), given=tuple(read.values()))


def refuse_a_name(text: str) -> None:
    """Text is never taken for a path, since it may be a stranger's. Nor is a path graded."""
    if _A_NAME.fullmatch(name := text.strip()) and (" " not in name or os.path.lexists(name)):
        fix = f"Give Path({name!r}) to have the file read."
        if is_url(name):
            fix = "Give the page's text. A page that the report cites is fetched without that."
        raise UserError(f'"{name}" is a name, and a str is taken as the text itself.', fix)


def located(path: Path, root: Path) -> Path:
    """From the current folder, as the shell completes it, or else from the workspace."""
    return path.absolute() if os.path.lexists(path) else root / path


def _read(source: object, name: str, around: SourceContext) -> Snapshot:
    if isinstance(source, str):
        refuse_a_name(source)
        return read_text_file(name, "text.md", clean(source))
    if isinstance(source, Mapping):
        return _read_file(source, name, around)
    if isinstance(source, Frame):
        from signoff.sources.tables.frames import read_frame
        from signoff.sources.tables.snapshot import whole_table

        return whole_table(read_frame(source), TableOptions(), name, name, around)
    kind = type(source).__name__
    raise TypeError(f"A source must be text, a Path or a data frame. {name} is a {kind}.")


def _read_file(keys: Mapping[str, Any], name: str, around: SourceContext) -> Snapshot:
    keys = {k: os.fspath(v) if isinstance(v, os.PathLike) else v for k, v in keys.items()}
    file = yaml_file.checked(_WholeFile, {**keys, "share_rows": True}, name, root=around.root)
    if not (path := located(Path(file.file), around.root)).is_file():
        raise Unreadable("there is no such file")
    if media_type := _MARKUP.get(path.suffix.lower()):
        headers = {"content-type": f"{media_type}; charset=utf-8"}
        return read_download(name, Download(name, 200, headers, read_text(path, name).encode()))
    return file.model_copy(update={"file": str(path)}).read(around)[0]
