"""What a run should cost, before there has been one."""

from collections.abc import Sequence

from signoff.claude import prices
from signoff.claude.spec import ModelSpec
from signoff.core.snapshot import Snapshot
from signoff.core.text import estimate_tokens
from signoff.workspace.deployment import Deployment

# Guesses, in tokens: our own prompts and tools; a page of report with its thinking; a revision;
# what the judge reads and writes for such a page; what the reader reads for one search, and what
# it hands on; and an article that a feed links to.
_PROMPT, _DRAFT, _REVISION = 2_500, 3_000, 1_500
_JUDGE_READS, _JUDGE_WRITES = 25_000, 4_000
_SEARCH, _FOUND, _ARTICLE = 30_000, 2_500, 2_000
_LINKED_PAGES = 10
# What the writer gets of sources that are too long to send whole.
_PICKED = 10_000


def cost_range(deployment: Deployment, read: Sequence[Snapshot]) -> tuple[float, float]:
    """At list prices: if the first draft passes, and if it takes every draft and every search."""
    writer, reader = deployment.writer, deployment.reader or deployment.writer
    linked = sum(min(len(page.links), _LINKED_PAGES) for page in read if page.kind == "feed")
    sources = sum(estimate_tokens(page.text) for page in read) + linked * _ARTICLE
    is_long = sources > deployment.source_tokens
    prompt = _PROMPT + (_PICKED if is_long else sources)
    # In several calls, so never at the price of one very long prompt.
    picking = _usd(reader, input=1000) * sources / 1000 if is_long else 0
    grading = _usd(deployment.grader, input=_JUDGE_READS, output=_JUDGE_WRITES)

    def run(drafts: int, searches: int) -> float:
        seen = prompt + searches * _FOUND
        first = _usd(writer, cache_creation_input=seen, output=_DRAFT) + picking
        first += searches * _usd(reader, 1, input=_SEARCH)
        again = _usd(writer, cache_read_input=seen, cache_creation_input=_DRAFT, output=_REVISION)
        return first + again * (drafts - 1) + grading * drafts

    return run(1, min(writer.web_search, 1)), run(deployment.max_iterations, writer.web_search)


def _usd(spec: ModelSpec, searches: int = 0, **tokens: int) -> float:
    usage = {f"{kind}_tokens": count for kind, count in tokens.items()}
    searched = {"server_tool_use": {"web_search_requests": searches}}
    return prices.charge(spec, usage | searched).cost_usd
