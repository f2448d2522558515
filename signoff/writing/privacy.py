"""Keeping private data out of research.

A model that has seen a private figure could spell it out in a search query, or in which of a
page's links it opens. So such a model chooses neither, unless the owner's guardrails allow it.
"""

from collections.abc import Collection, Iterable, Sequence

from signoff.core.snapshot import Snapshot
from signoff.sources.seen_urls import SeenUrls
from signoff.writing.guardrails import Guardrails, Subject
from signoff.writing.tools.calculate import CALCULATE

_REFUSAL = (
    "this run has private sources, so its writer chooses no links. Its owner can list the page "
    "under `sources`, or its host under `guardrails.allow`"
)


def private_sources(read: Iterable[Snapshot]) -> list[Snapshot]:
    """Those of the deployment's own that are not on the open web, and what its tools answered."""
    from_tools = (s for s in read if s.kind != "tool" or s.title != CALCULATE.name)
    return [
        s
        for s in from_tools
        if s.private and (s.watched or s.kind == "tool" or " (as of " in s.address)
    ]


def may_choose_queries(read: Iterable[Snapshot], has_tools: bool, rules: Guardrails) -> bool:
    """A tool's results come later, and a search cannot be taken away in the middle of a reply."""
    by_name = Subject("tool", "web_search") in rules.listed("allow", "tool")
    return by_name or not (has_tools or private_sources(read))


class LinkRule:
    """Which addresses may be opened on the writer's word, for a fetch or for a citation."""

    def __init__(self, rules: Guardrails, own_network: Collection[str], owner_wrote: str) -> None:
        self._rules = rules
        self._own_network = [Subject("host", host) for host in own_network]
        self._owner_wrote = owner_wrote

    def refusal(self, url: str, read: Sequence[Snapshot]) -> str | None:
        if not (private := private_sources(read)):
            return None
        host = Subject.of_url(url)
        # Its guardrail then decides, as for any request.
        hosts = [*self._rules.listed("allow", "host"), *self._rules.listed("ask", "host")]
        # What anyone on the office's network can read is no secret from that network.
        if not any(source.confidential for source in private):
            hosts += [*self._own_network, *(Subject.of_url(source.address) for source in private)]
        if any(rule.covers(host) for rule in hosts):
            return None
        # No page can offer these.
        given = SeenUrls()
        given.add_from_text(self._owner_wrote)
        for result in (source for source in read if source.kind == "tool"):
            given.add_from(result)
        return None if given.spelling_of(url) else _REFUSAL
