"""Everything that one run may read or cite. The writer and the grader share it."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from threading import Lock

from signoff.core.snapshot import Snapshot
from signoff.sources.addresses import is_url, key
from signoff.sources.feeds import entry_dates
from signoff.sources.fetcher import Fetcher
from signoff.sources.passages import Numbering
from signoff.sources.search_results import dates_in
from signoff.sources.seen_urls import SeenUrls
from signoff.sources.web import read_url

MAX_OPENERS = 32

_NEVER_SEEN = "this address did not appear in the task, the sources, a search or a fetched page"


class Library:
    """Each address is read once, so quotes are checked against what the writer read.

    Safe to share among threads.
    """

    def __init__(
        self,
        fetcher: Fetcher | None,
        snapshots: Iterable[Snapshot] = (),
        *,
        keep: Callable[[Snapshot], None] = lambda snapshot: None,
        any_url: bool = False,
        refusal: Callable[[str, list[Snapshot]], str | None] = lambda url, read: None,
    ) -> None:
        """With no fetcher, only the given snapshots exist. `keep` is handed each new one.

        `refusal` says why a URL may not be opened, given what has been read.
        """
        snapshots = list(snapshots)
        self._numbering = Numbering(snapshots)
        self._refusal = refusal
        self._fetcher = fetcher
        self._keep = keep
        self._any_url = any_url
        self._snapshots: dict[str, Snapshot] = {}
        self._opening: dict[str, Lock] = {}
        self.seen = SeenUrls()
        # What feeds and searches say of when pages were published.
        self._dates: dict[str, date] = {}
        self._search_dates: dict[str, date] = {}
        for snapshot in snapshots:
            self._shelve(snapshot)

    @property
    def snapshots(self) -> list[Snapshot]:
        return list(self._snapshots.values())

    def view(self) -> "LibraryView":
        return LibraryView(self)

    def add_search(self, results: str) -> None:
        """Its pages may now be opened, and one that states no date takes the search's."""
        self.seen.add_from_text(results)
        for url, day in dates_in(results):
            self._search_dates.setdefault(wanted := key(url), day)
            if snapshot := self._snapshots.get(wanted):
                self._snapshots[wanted] = self._dated(snapshot)

    def add(self, snapshot: Snapshot) -> Snapshot:
        """Returns it with its passages numbered."""
        self._keep(snapshot := self._numbering.give(snapshot))
        self._shelve(snapshot)
        return snapshot

    def get(self, address: str) -> Snapshot | None:
        """What has been read already."""
        return self._snapshots.get(key(address))

    def open(self, address: str) -> Snapshot:
        """The snapshot of an address, fetched if need be. Failure is a snapshot's `problem`."""
        if self._fetcher and not self.get(address) and self.seen.spelling_of(address):
            refusal = self._refusal(address, self.snapshots)
            return Snapshot(address=address, problem=refusal) if refusal else self.follow(address)
        return self.follow(address)

    def follow(self, address: str) -> Snapshot:
        """The same, for an address that was chosen by a model that has seen nothing private."""
        wanted = key(address)
        with self._opening.setdefault(wanted, Lock()):
            if snapshot := self._snapshots.get(wanted):
                return snapshot
            if not is_url(address) or not self._fetcher:
                return Snapshot(address=address, problem="this run read no such source")
            if not (url := address if self._any_url else self.seen.spelling_of(address)):
                return Snapshot(address=address, problem=_NEVER_SEEN)
            snapshot = self.add(self._dated(read_url(url, self._fetcher, self._dates.get(wanted))))
            # Its own address differs from the wanted one if that held a password.
            self._snapshots[wanted] = snapshot
            return snapshot

    def open_all(self, addresses: Iterable[str]) -> dict[str, Snapshot]:
        held = {address: self.get(address) for address in dict.fromkeys(addresses)}
        missing = [address for address, snapshot in held.items() if not snapshot]
        with ThreadPoolExecutor(MAX_OPENERS) as pool:
            opened = dict(zip(missing, pool.map(self.open, missing), strict=True))
        return {address: snapshot or opened[address] for address, snapshot in held.items()}

    def _dated(self, snapshot: Snapshot) -> Snapshot:
        day = self._search_dates.get(key(snapshot.address))
        if not day or snapshot.published or snapshot.watched:
            return snapshot
        return snapshot.model_copy(update={"published": day})

    def _shelve(self, snapshot: Snapshot) -> None:
        self._snapshots[key(snapshot.address)] = snapshot
        self.seen.add_from(snapshot)
        if snapshot.kind == "feed":
            self._dates.update({key(link): day for link, day in entry_dates(snapshot).items()})


class LibraryView:
    """What the grader gets. It reads a cited page, and can add no snapshot and allow no URL."""

    def __init__(self, library: Library, extra: Iterable[Snapshot] = ()) -> None:
        self._library = library
        self._extra = {key(snapshot.address): snapshot for snapshot in extra}

    def beside(self, *snapshots: Snapshot) -> "LibraryView":
        """A view that also holds these. The library does not learn of them."""
        return LibraryView(self._library, [*self._extra.values(), *snapshots])

    @property
    def snapshots(self) -> list[Snapshot]:
        return [*self._library.snapshots, *self._extra.values()]

    def get(self, address: str) -> Snapshot | None:
        return self._extra.get(key(address)) or self._library.get(address)

    def open(self, address: str) -> Snapshot:
        return self.get(address) or self._library.open(address)

    def open_all(self, addresses: Iterable[str]) -> dict[str, Snapshot]:
        held = {address: self.get(address) for address in addresses}
        opened = self._library.open_all(address for address in held if not held[address])
        return {address: snapshot or opened[address] for address, snapshot in held.items()}
