"""The URLs that a run has been shown. Any other could be invented to carry data out."""

import json
from collections.abc import Iterable
from threading import Lock

from signoff.core.snapshot import Snapshot
from signoff.sources.addresses import key, urls_found, urls_in


class SeenUrls:
    """Safe to share among threads."""

    def __init__(self) -> None:
        # From each address's key to the spelling in which it appeared.
        self._spellings: dict[str, str] = {}
        # Sorted on demand: pages hold thousands of links, and most runs follow none.
        self._unsorted: list[Iterable[str]] = []
        self._tool_inputs = ""
        self._lock = Lock()

    def add_from_text(self, text: str) -> None:
        self._unsorted.append(urls_in(text))

    def add_from(self, snapshot: Snapshot) -> None:
        if snapshot.kind == "tool":
            self._add_from_tool(snapshot)
        else:
            self._unsorted.append(snapshot.links)
            self.add_from_text(snapshot.text)

    def spelling_of(self, address: str) -> str | None:
        """As it appeared, so that a variant carries nothing out. None if it never did."""
        wanted = key(address)
        with self._lock:
            while wanted not in self._spellings and self._unsorted:
                for url in set(self._unsorted.pop()):
                    self._spellings.setdefault(key(url), url)
            return self._spellings.get(wanted)

    def _add_from_tool(self, result: Snapshot) -> None:
        tool_input = result.facts.get("input", {})
        given = json.dumps(tool_input, ensure_ascii=False)
        with self._lock:
            # SQL can spell any URL in ways that its text does not show, and put rows into it.
            if "sql" not in tool_input:
                self._unsorted.append(urls_found(result.text, given, self._tool_inputs))
            self._tool_inputs += given
