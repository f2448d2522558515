"""A request, and the smaller ones that may be sent in its place when the budget is short."""

from collections.abc import Iterator
from dataclasses import dataclass

from signoff.claude import prices
from signoff.claude.reply import Block, awaits_search
from signoff.claude.spec import ModelSpec

# Room for a few edits, or a few findings.
FEWEST_TOKENS = 2000
_SHARES = (1, 3 / 4, 1 / 2, 3 / 8, 1 / 4, 1 / 8, 0)


@dataclass(frozen=True)
class Size:
    request: Block
    # The searches that are paid for, if the request would allow more.
    searches: int | None
    usd: float


def sizes(spec: ModelSpec, request: Block, fresh: int, cached: int) -> Iterator[Size]:
    """Largest first. `fresh` and `cached` are the prompt's tokens.

    Only a conversation's first request can offer fewer searches: new tools would void the cache
    and the model's thinking. A later one keeps its offer, and is dropped if too many are made.
    """
    offered = sum(tool.get("max_uses", 0) for tool in request.get("tools", ()))
    is_first = all(turn["role"] == "user" for turn in request["messages"])
    fewest = min(offered, int(is_first or awaits_search(request["messages"])))
    shortest = min(spec.max_tokens, FEWEST_TOKENS)
    for tokens, searches in dict.fromkeys(
        (max(shortest, int(spec.max_tokens * share)), max(fewest, int(offered * share)))
        for share in _SHARES
    ):
        smaller = request | {"max_tokens": tokens}
        if is_first and searches < offered:
            fewer = {"max_uses": searches}
            smaller["tools"] = [t | fewer if "max_uses" in t else t for t in request["tools"]]
        usd = prices.ceiling(
            spec.model_copy(update={"max_tokens": tokens}),
            fresh,
            searches,
            cached=cached,
            caching="cache_control" in request,
        )
        yield Size(smaller, searches if searches < offered and not is_first else None, usd)
