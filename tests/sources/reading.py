"""Reading one source, as a run does."""

from contextlib import closing
from datetime import date
from pathlib import Path

from signoff.sources.fetcher import Fetcher
from signoff.sources.files import FileSource
from signoff.sources.gather import own_hosts, read_sources
from signoff.sources.source import SourceContext
from signoff.sources.web import UrlSource


def read(*specs, baseline=None):
    """Each is a path, a URL, or the keys of a `url` source."""
    sources = [_source(spec) for spec in specs]
    root = next((spec.parent for spec in specs if isinstance(spec, Path)), Path())
    with closing(Fetcher(own_hosts(sources))) as fetcher:
        around = SourceContext(root, fetcher, date(2026, 3, 2), lambda _: baseline, lambda _: None)
        return read_sources(sources, around)


def _source(spec):
    if isinstance(spec, Path):
        return FileSource(file=spec.name)
    return UrlSource(**({"url": spec} if isinstance(spec, str) else spec))


def values(snapshot):
    """From each cell's headers to its text, scale and page."""
    return {
        (*cell.row_headers, *cell.column_headers): (row.text_of(cell.span), cell.scale, row.page)
        for row in snapshot.document.blocks
        for cell in row.cells
        if not cell.is_header
    }
