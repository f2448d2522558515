"""Everything that one run may read or cite. The writer and the grader share it."""

import json
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from threading import Lock

from signoff.core.snapshot import Snapshot
from signoff.sources.addresses import is_url, key, urls_found, urls_in
from signoff.sources.feeds import entry_dates
from signoff.sources.fetcher import Fetcher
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
    ) -> None:
        """With no fetcher, only the given snapshots exist. `keep` is handed each new one."""
        self._fetcher = fetcher
        self._keep = keep
        self._any_url = any_url
        self._snapshots: dict[str, Snapshot] = {}
        self._opening: dict[str, Lock] = {}
        # From each address that may be opened to the spelling in which it appeared.
        self._seen: dict[str, str] = {}
        self._dates: dict[str, date] = {}
        # The input of every tool call so far.
        self._given = ""
        # Sorted on demand: pages hold thousands of links, and most runs follow none.
        self._unsorted: list[Iterable[str]] = []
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
        self._unsorted.append(urls_in(text))

    def get(self, address: str) -> Snapshot | None:
        """What has been read already."""
        return self._snapshots.get(key(address))

    def open(self, address: str) -> Snapshot:
        """The snapshot of an address, fetched if need be. Failure is a snapshot's `problem`."""
        wanted = key(address)
        with self._opening.setdefault(wanted, Lock()):
            if snapshot := self._snapshots.get(wanted):
                return snapshot
            if not is_url(address) or not self._fetcher:
                return Snapshot(address=address, problem="this run read no such source")
            # What is requested is the spelling that appeared, so a variant carries nothing out.
            if not (url := address if self._any_url else self._as_seen(wanted)):
                return Snapshot(address=address, problem=_NEVER_SEEN)
            snapshot = read_url(url, self._fetcher, self._dates.get(wanted))
            self.add(snapshot)
            # Its own address differs from the wanted one if that held a password.
            self._snapshots[wanted] = snapshot
            return snapshot

    def open_all(self, addresses: Iterable[str]) -> dict[str, Snapshot]:
        held = {address: self.get(address) for address in dict.fromkeys(addresses)}
        missing = [address for address, snapshot in held.items() if not snapshot]
        with ThreadPoolExecutor(MAX_OPENERS) as pool:
            opened = dict(zip(missing, pool.map(self.open, missing), strict=True))
        return {address: snapshot or opened[address] for address, snapshot in held.items()}

    def _shelve(self, snapshot: Snapshot) -> None:
        self._snapshots[key(snapshot.address)] = snapshot
        if snapshot.kind == "tool":
            self._allow_found(snapshot)
        else:
            self._unsorted.append(snapshot.links)
            self.allow_urls_in(snapshot.text)
        if snapshot.kind == "feed":
            self._dates.update({key(link): day for link, day in entry_dates(snapshot).items()})

    def _allow_found(self, result: Snapshot) -> None:
        tool_input = result.facts.get("input", {})
        given = json.dumps(tool_input, ensure_ascii=False)
        with self._sorting:
            # SQL can spell any URL in ways that its text does not show, and put rows into it.
            if "sql" not in tool_input:
                self._unsorted.append(urls_found(result.text, given, self._given))
            self._given += given

    def _as_seen(self, wanted: str) -> str | None:
        with self._sorting:
            while wanted not in self._seen and self._unsorted:
                for url in set(self._unsorted.pop()):
                    self._seen.setdefault(key(url), url)
            return self._seen.get(wanted)
