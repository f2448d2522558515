"""Keeping private data out of research.

A model that has seen a private figure could spell it out in a search query, or in which of a
page's links it opens. So such a model chooses neither, unless the owner's guardrails allow it.
"""

from collections.abc import Collection, Iterable, Sequence

from signoff.core.snapshot import Snapshot
from signoff.sources.seen_urls import SeenUrls
from signoff.writing.guardrails import ANY_SEARCH, Guardrails, Subject
from signoff.writing.tools.calculate import CALCULATE

_REFUSAL = (
    "this run has private sources, so its writer chooses no links. Its owner can list the page "
    "under `sources`, or its host under `guardrails.allow`"
)


def private_sources(read: Iterable[Snapshot]) -> list[Snapshot]:
    """All that is not on the open web. One that failed counts: earlier reports may quote it."""
    # A list of changes or a sum holds nothing that the others do not.
    return [
        s
        for s in read
        if s.private and s.kind != "changes" and (s.kind, s.title) != ("tool", CALCULATE.name)
    ]


def may_choose_queries(read: Iterable[Snapshot], has_tools: bool, rules: Guardrails) -> bool:
    """A tool's results come later, and a search cannot be taken away in the middle of a reply."""
    by_name = ANY_SEARCH in rules.listed("allow", "tool")
    return by_name or not (has_tools or private_sources(read))


class LinkRule:
    """Which addresses may be opened on the writer's word, for a fetch or for a citation."""

    def __init__(self, rules: Guardrails, own_network: Collection[str], owner_wrote: str) -> None:
        self._rules = rules
        self._own_network = [Subject("host", host) for host in own_network]
        self._owner_wrote = owner_wrote

    def is_open(self, host: Subject, read: Iterable[Snapshot]) -> bool:
        """Whether the writer may choose among this host's pages."""
        if not (private := private_sources(read)):
            return True
        # Its guardrail then decides, as for any request.
        hosts = [*self._rules.listed("allow", "host"), *self._rules.listed("ask", "host")]
        # What anyone on the office's network can read is no secret from that network.
        if not any(source.confidential for source in private):
            hosts += [
                *self._own_network,
                *(Subject.of_url(s.address) for s in private if s.watched),
            ]
        return any(rule.covers(host) for rule in hosts)

    def refusal(self, url: str, read: Sequence[Snapshot]) -> str | None:
        if self.is_open(Subject.of_url(url), read):
            return None
        # No page can offer these.
        given = SeenUrls()
        given.add_from_text(self._owner_wrote)
        for result in (source for source in read if source.kind == "tool"):
            given.add_from(result)
        return None if given.spelling_of(url) else _REFUSAL
