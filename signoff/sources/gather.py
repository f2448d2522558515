"""Reading a deployment's sources, all at once."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import httpx2

from signoff.core.clock import now
from signoff.core.document import Document
from signoff.core.snapshot import Snapshot
from signoff.sources.addresses import key
from signoff.sources.guard import host_and_port
from signoff.sources.source import Source, SourceContext
from signoff.sources.sql import SqlSource
from signoff.sources.web import UrlSource, unavailable

MAX_READERS = 64
# Between two readings of one run, so that a clock on the page has moved on.
SECONDS_APART = 1.0


def read_sources(sources: Sequence[Source], around: SourceContext) -> list[Snapshot]:
    """One snapshot for each address: the sources' own, then the pages that they lead to.

    One that failed carries its problem.
    """

    def read(source: Source) -> list[Snapshot]:
        try:
            return source.read(around)
        except Exception as error:
            failed = unavailable(source.address, error)
        if isinstance(source, SqlSource):
            said = {"problem": "the query failed", "facts": {"cause": failed.problem}}
            failed = failed.model_copy(update=said)
        private = not isinstance(source, UrlSource) or source.holds_more_than_an_address()
        return [failed.model_copy(update={"private": private})]

    with ThreadPoolExecutor(MAX_READERS) as pool:
        found = list(pool.map(read, sources))
    sharing: defaultdict[str, list[Snapshot]] = defaultdict(list)
    for own, *_ in found:
        sharing[key(own.address)].append(own)
    snapshots = {name: _as_one(parts) for name, parts in sharing.items()}
    for _, *linked in found:
        for page in linked:
            snapshots.setdefault(key(page.address), page)
    return list(snapshots.values())


def read_again(
    sources: Sequence[Source], first: Sequence[Snapshot], around: SourceContext
) -> dict[str, Snapshot]:
    """A second reading of each of `first` that can have one, by address."""
    wanted = {key(snapshot.address): snapshot for snapshot in first}
    fixed = {key(source.address) for source in sources if not source.may_vary}
    again = [source for source in sources if key(source.address) in wanted.keys() - fixed]
    if not again:
        return {}
    since = now() - max(snapshot.fetched_at for snapshot in first)
    time.sleep(min(max(SECONDS_APART - since.total_seconds(), 0), SECONDS_APART))
    beside_first = replace(around, baseline=lambda address: wanted.get(key(address)))
    return {s.address: s for s in read_sources(again, beside_first) if s.watched and s.live}


def own_hosts(sources: Iterable[Source]) -> set[str]:
    """The hosts that the user chose, which may be private."""
    return {host_and_port(httpx2.URL(s.url)) for s in sources if isinstance(s, UrlSource)}


def _as_one(parts: list[Snapshot]) -> Snapshot:
    """A citation names only an address, so two queries or selections of one URL are joined."""
    if failed := next((part for part in parts if part.problem), None):
        return failed.model_copy(update={"watched": True})
    if len({part.facts.get("digest") for part in parts}) > 1:
        problem = "two sources read different tables under this address; keep one, or rename one"
        return Snapshot(address=parts[0].address, problem=problem, watched=True)
    first, documents = parts[0], list({part.text: part.document for part in parts}.values())
    changes: dict[str, object] = {"watched": True, "private": any(p.private for p in parts)}
    changes["unread"] = tuple(dict.fromkeys(one for part in parts for one in part.unread))
    changes["screenshots"] = tuple(dict.fromkeys(one for p in parts for one in p.screenshots))
    if len(documents) > 1:
        changes["document"] = Document.joined(documents)
        changes["links"] = tuple(link for part in parts for link in part.links)
        # The joined copy is no answer to any one request, nor any one feed.
        changes["facts"] = first.facts | {"options": None} | _findings(parts) | _flat_texts(parts)
        changes["kind"] = "text" if first.kind == "feed" else first.kind
    if any(part.facts.get("needs_no_login") is False for part in parts):
        first = first.model_copy(update=changes)
        changes = {"facts": first.facts | {"needs_no_login": False}}
    return first.model_copy(update=changes)


def _flat_texts(parts: list[Snapshot]) -> dict[str, object]:
    texts = dict.fromkeys(part.facts["flat_text"] for part in parts if "flat_text" in part.facts)
    return {"flat_text": "\n".join(texts)} if texts else {}


def _findings(parts: list[Snapshot]) -> dict[str, object]:
    """A table that is listed twice is held to the rules of both entries."""
    if parts[0].kind != "table":
        return {}
    rules = {rule["text"]: rule for part in parts for rule in part.facts["broken_rules"]}
    return {"broken_rules": list(rules.values())}
