"""Usage figures into dollars."""

from collections.abc import Iterable
from typing import Any

from signoff.claude.spec import ModelSpec
from signoff.core.errors import UserError
from signoff.core.meter import Charge

# Search results are read as input, and their size is unknown until they arrive.
TOKENS_PER_SEARCH = 10_000
# `max_tokens` holds for each turn between searches, but a turn that only searches is short.
_OUTPUT_PER_SEARCH = 1000
_USD_PER_SEARCH = 0.01
# Inference that is kept to one region costs a tenth more. A workspace can make that its default.
_REGIONAL = 1.1
# Tokens cost half in a batch, and searches the same.
IN_A_BATCH = 0.5
# Our own `service_tier`, for a batch's reply that the ledger has counted already.
PAID_BEFORE = "paid_before"
_ANYWHERE = (None, "", "global", "not_available")
_FRESH, _WRITTEN, _READ = "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"


def charge(spec: ModelSpec, usage: dict[str, Any]) -> Charge:
    """Price the `usage` object of an API reply."""
    fresh, written, read, output = (
        usage.get(kind) or 0 for kind in (_FRESH, _WRITTEN, _READ, "output_tokens")
    )
    written_for_an_hour = (usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0
    searches = (usage.get("server_tool_use") or {}).get("web_search_requests") or 0
    if price := spec.price:
        read_price = price.input if price.cache_read is None else price.cache_read
        write_price = price.input * 1.25 if price.cache_write is None else price.cache_write
        tokens = fresh * price.input + output * price.output
        cost = (tokens + read * read_price + written * write_price) / 1e6
    else:
        cost = _list_price(
            spec.model,
            input_tokens=fresh + written + read,
            output_tokens=output,
            cache_read_tokens=read,
            cache_write_tokens=written,
            cache_write_1h_tokens=written_for_an_hour,
        )
        cost *= 1 if usage.get("inference_geo") in _ANYWHERE else _REGIONAL
    tier = usage.get("service_tier")
    cost *= IN_A_BATCH if tier == "batch" else 1
    cost = 0 if tier == PAID_BEFORE else cost + searches * _USD_PER_SEARCH
    return Charge(spec.model, cost, fresh, output, read, written, searches)


def ceiling(
    spec: ModelSpec, input_tokens: int, searches: int = 0, *, cached: int = 0, caching: bool = True
) -> float:
    """What to reserve for a request: the longest reply, and every search used.

    `cached` tokens are read from the cache, beside `input_tokens` that are not.
    """
    worst = {
        _WRITTEN if caching else _FRESH: input_tokens,
        _READ: cached,
        "output_tokens": spec.max_tokens + searches * _OUTPUT_PER_SEARCH,
        "server_tool_use": {"web_search_requests": searches},
        "inference_geo": "us",
    }
    return charge(spec, after_searches(worst, [TOKENS_PER_SEARCH] * searches)).cost_usd


def after_searches(usage: dict[str, Any], results: Iterable[int]) -> dict[str, Any]:
    """A reply's opening `usage`, once it has had search results of these sizes.

    After each the model reads everything again: from the cache, if the request uses it.
    """
    counts = {kind: usage.get(kind) or 0 for kind in (_FRESH, _WRITTEN, _READ)}
    old, new = (_READ, _WRITTEN) if counts[_READ] or counts[_WRITTEN] else (_FRESH, _FRESH)
    context = sum(counts.values())
    for tokens in results:
        counts[old] += context
        counts[new] += tokens
        context += tokens
    return usage | counts


def pays_to_refresh(spec: ModelSpec, tokens: int, times: int) -> bool:
    """Whether reading a cached prompt so many times beats the risk of having to cache it again.

    It does if one draft in four is revised. Less than a cent is not worth a request.
    """
    read, written = (charge(spec, {kind: tokens}).cost_usd for kind in (_READ, _WRITTEN))
    return written - read >= max(4 * times * read, 0.01)


def _list_price(model: str, **usage: int) -> float:
    from genai_prices import Usage, calc_price  # Slow to import, and most commands price nothing.

    # Bedrock's ids, such as `eu.anthropic.claude-haiku-5-5`, tell the region and so the price.
    provider = "aws" if "anthropic." in model else "anthropic"
    try:
        return float(calc_price(Usage(**usage), model, provider_id=provider).total_price)
    except LookupError:
        raise UserError(
            f'No price is known for the model "{model}", so no budget could hold.',
            "Check the name, or add `price: {input: 2, output: 10}` (dollars per million tokens) "
            "beside it.",
        ) from None
