"""Everything that one run may read or cite. The writer and the grader share it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from threading import Lock

from w3lib.url import canonicalize_url

from signoff.core.snapshot import Snapshot
from signoff.sources.fetcher import Fetcher, Unreadable
from signoff.sources.web import read_url

_URL = re.compile(r"""https?://[^\s<>"'`]+""")
_NEVER_SEEN = "this address did not appear in the task, the sources, a search or a fetched page"


class Library:
    """Each address is read once, so quotes are checked against what the writer read."""

    def __init__(
        self,
        fetcher: Fetcher | None,
        snapshots: Iterable[Snapshot] = (),
        *,
        keep: Callable[[Snapshot], None] = lambda snapshot: None,
        any_url: bool = False,
    ) -> None:
        """With no fetcher, only the given snapshots exist. `keep` is handed each new one."""
        self._fetcher = fetcher
        self._keep = keep
        self._any_url = any_url
        self._snapshots: dict[str, Snapshot] = {}
        # From each address that may be opened to the spelling in which it appeared.
        self._seen: dict[str, str] = {}
        self._unsorted: list[str] = []
        self._opening: defaultdict[str, Lock] = defaultdict(Lock)
        self._sorting = Lock()
        for snapshot in snapshots:
            self._shelve(snapshot)

    @property
    def snapshots(self) -> list[Snapshot]:
        return list(self._snapshots.values())

    def add(self, snapshot: Snapshot) -> None:
        self._keep(snapshot)
        self._shelve(snapshot)

    def allow_urls_in(self, text: str) -> None:
        """Let the run open these. Any other URL could be invented to carry data out."""
        for url in _URL.findall(text):
            self._unsorted += {url, url.rstrip(".,;:!?"), url.rstrip(".,;:!?)]")}

    def get(self, address: str) -> Snapshot | None:
        """What has been read already."""
        return self._snapshots.get(_key(address))

    def open(self, address: str) -> Snapshot:
        """The snapshot of an address, fetched if need be. Failure is a snapshot's `problem`."""
        with self._opening[_key(address)]:
            if snapshot := self.get(address):
                return snapshot
            if not _URL.fullmatch(address) or not self._fetcher:
                return Snapshot(address=address, problem="this run read no such source")
            if not (url := address if self._any_url else self._as_seen(address)):
                return Snapshot(address=address, problem=_NEVER_SEEN)
            try:
                snapshot = read_url(url, self._fetcher)
            except Unreadable as problem:
                snapshot = Snapshot(address=address, problem=str(problem))
            self.add(snapshot)
            return snapshot

    def open_all(self, addresses: Iterable[str]) -> dict[str, Snapshot]:
        wanted = list(dict.fromkeys(addresses))
        with ThreadPoolExecutor(32) as pool:
            return dict(zip(wanted, pool.map(self.open, wanted), strict=True))

    def _shelve(self, snapshot: Snapshot) -> None:
        self._snapshots[_key(snapshot.address)] = snapshot
        # A tool may echo its input, which would let the writer vouch for its own URL.
        echoed = str(snapshot.facts.get("input", ""))
        written = (url for url in _URL.findall(snapshot.text) if url not in echoed)
        self._unsorted += snapshot.links
        self.allow_urls_in(" ".join(written))

    def _as_seen(self, address: str) -> str | None:
        # Sorted on demand: pages hold thousands of links, and most runs follow none.
        with self._sorting:
            while self._unsorted:
                url = self._unsorted.pop()
                self._seen[_key(url)] = url
        return self._seen.get(_key(address))


def _key(address: str) -> str:
    try:
        return canonicalize_url(address) if _URL.fullmatch(address) else address
    except ValueError:
        return address
