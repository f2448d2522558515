"""The sources that come with a report from elsewhere: texts, files and data frames."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, ValuesView
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from signoff.core.errors import UserError
from signoff.core.snapshot import Snapshot
from signoff.core.text import clean
from signoff.grading.evidence import Evidence
from signoff.sources.addresses import citable, is_url, key
from signoff.sources.content import read_decoded
from signoff.sources.download import Unreadable
from signoff.sources.fetcher import Fetcher
from signoff.sources.files import FileSource
from signoff.sources.source import SourceContext
from signoff.sources.tables.options import TableOptions
from signoff.workspace import yaml_file

if TYPE_CHECKING:
    from signoff.sources.tables.table import Table

_A_NAME = re.compile(
    r"https?://\S+|[^\n]{1,255}\.(?:md|markdown|txt|[ct]sv|xlsx?|parquet|pdf|docx|html?|json)", re.I
)


@runtime_checkable
class Frame(Protocol):
    """A table of pandas, Polars, PyArrow or DuckDB."""

    def __arrow_c_stream__(self) -> object: ...


# A mapping is a file with options, as in a deployment: {"file": "sales.xlsx", "sheet": "Q3"}.
Given = str | os.PathLike[str] | Frame | Mapping[str, Any]
GivenSources = Given | Iterable[Given] | Mapping[str, Given]


class _WholeFile(FileSource):
    def profiled(self, table: "Table", title: str, around: SourceContext) -> Snapshot:
        from signoff.sources.tables.snapshot import whole_table

        return whole_table(table, self, self.address, title, around)


def read_given(sources: GivenSources | None, evidence: Evidence) -> Evidence:
    """A source that cannot be read is an error, lest the report be blamed for what it lacks."""
    named: list[tuple[str, object]]
    if isinstance(sources, Mapping) and "file" not in sources:
        named = [(str(name), source) for name, source in sources.items()]
    elif isinstance(sources, list | tuple | set | Iterator | ValuesView):
        named = [("", source) for source in sources]
    else:
        named = [] if sources is None else [("", sources)]
    return read_named(named, evidence)


def read_named(sources: Sequence[tuple[str, object]], evidence: Evidence) -> Evidence:
    """One with no name is known by its path, or by its place in the list."""
    read: dict[str, Snapshot] = {}
    with outside_a_run(evidence) as around:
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


@contextmanager
def outside_a_run(evidence: Evidence) -> Iterator[SourceContext]:
    with closing(Fetcher()) as fetcher:
        yield SourceContext(
            evidence.root, fetcher, evidence.as_of, lambda address: None, lambda name: None
        )


def refuse_a_name(text: str) -> None:
    """Text is never taken for a path, since it may be a stranger's. Nor is a path graded."""
    if _A_NAME.fullmatch(name := text.strip()) and (" " not in name or os.path.lexists(name)):
        fix = f"Give Path({name!r}) to have the file read."
        if is_url(name):
            fix = "Give the page's text. A page that the report cites is fetched without that."
        raise UserError(f'"{name}" is a name, and a str is taken as the text itself.', fix)


def located(path: Path, root: Path) -> Path:
    """From the current folder, as the shell completes it, or else from the workspace."""
    path = Path(os.path.expanduser(path))  # noqa: PTH111  A file may be called "~draft".
    return path.absolute() if os.path.lexists(path) else root / path


def _read(source: object, name: str, around: SourceContext) -> Snapshot:
    if isinstance(source, str):
        refuse_a_name(source)
        if not source.strip():
            raise Unreadable("it holds no text")
        is_table = name.lower().endswith((".csv", ".tsv"))
        return read_decoded(name, clean(source), "text/csv" if is_table else "text/markdown")
    if isinstance(source, Mapping) and "file" in source:
        return _read_file(source, name, around)
    if isinstance(source, Frame):
        from signoff.sources.tables.frames import read_frame
        from signoff.sources.tables.snapshot import whole_table

        return whole_table(read_frame(source), TableOptions(), name, name, around)
    kind = type(source).__name__
    raise TypeError(f"{name} must be text, a Path, a data frame or {{'file': ...}}, not {kind}.")


def _read_file(keys: Mapping[str, Any], name: str, around: SourceContext) -> Snapshot:
    keys = {k: os.fspath(v) if isinstance(v, os.PathLike) else v for k, v in keys.items()}
    file = yaml_file.checked(_WholeFile, {**keys, "share_rows": True}, name, root=around.root)
    if not (path := located(Path(file.file), around.root)).is_file():
        raise Unreadable("it is a folder" if path.is_dir() else "there is no such file")
    return file.model_copy(update={"file": str(path)}).read(around)[0]
