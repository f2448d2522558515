"""Reading a deployment's sources, all at once."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

from signoff.core.snapshot import Snapshot
from signoff.sources.fetcher import Unreadable
from signoff.sources.source import Source, Surroundings
from signoff.sources.web import UrlSource

MAX_READERS = 64


def read_sources(sources: Sequence[Source], around: Surroundings) -> list[Snapshot]:
    """Every snapshot, in the order of the sources. One that failed carries its problem."""

    def read(source: Source) -> list[Snapshot]:
        try:
            own, *linked = source.read(around)
        except Unreadable as problem:
            own, linked = Snapshot(address=source.address, problem=str(problem)), []
        return [own.model_copy(update={"watched": True}), *linked]

    with ThreadPoolExecutor(MAX_READERS) as pool:
        return [snapshot for found in pool.map(read, sources) for snapshot in found]


def own_hosts(sources: Iterable[Source]) -> set[str]:
    """The hosts that the user chose, which may be private."""
    urls = (urlsplit(source.url) for source in sources if isinstance(source, UrlSource))
    default_ports = {"http": ":80", "https": ":443"}
    return {
        url.netloc.rpartition("@")[2].lower() + ("" if url.port else default_ports[url.scheme])
        for url in urls
    }
