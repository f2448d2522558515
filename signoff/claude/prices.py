"""Usage figures into dollars."""

from typing import Any

from signoff.claude.spec import ModelSpec
from signoff.core.errors import UserError
from signoff.core.meter import Charge

# Search results are read as input, and their size is unknown until they arrive.
TOKENS_PER_SEARCH = 10_000
_USD_PER_SEARCH = 0.01


def charge(spec: ModelSpec, usage: dict[str, Any]) -> Charge:
    """Price the `usage` object of an API reply."""
    fresh, written, read, output = (
        usage.get(f"{kind}_tokens") or 0
        for kind in ("input", "cache_creation_input", "cache_read_input", "output")
    )
    written_for_an_hour = (usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0
    searches = (usage.get("server_tool_use") or {}).get("web_search_requests") or 0
    if price := spec.price:
        read_price = price.input if price.cache_read is None else price.cache_read
        write_price = price.input * 1.25 if price.cache_write is None else price.cache_write
        tokens = fresh * price.input + output * price.output
        cost = (tokens + read * read_price + written * write_price) / 1e6
        cost += searches * _USD_PER_SEARCH
    else:
        cost = _list_price(
            spec.model,
            input_tokens=fresh + written + read,
            output_tokens=output,
            cache_read_tokens=read,
            cache_write_tokens=written,
            cache_write_1h_tokens=written_for_an_hour,
            web_searches=searches,
        )
    return Charge(spec.model, cost, fresh, output, read, written, searches)


def ceiling(spec: ModelSpec, input_tokens: int, searches: int = 0) -> float:
    """What to reserve for a request: nothing cached, the longest reply, every search used."""
    worst = {
        "cache_creation_input_tokens": input_tokens + searches * TOKENS_PER_SEARCH,
        "output_tokens": spec.max_tokens,
        "server_tool_use": {"web_search_requests": searches},
    }
    return charge(spec, worst).cost_usd


def _list_price(model: str, **usage: int) -> float:
    from genai_prices import Usage, calc_price  # Slow to import, and most commands price nothing.

    try:
        return float(calc_price(Usage(**usage), model, provider_id="anthropic").total_price)
    except LookupError:
        raise UserError(
            f'No price is known for the model "{model}", so no budget could hold.',
            "Check the name, or add `price: {input: 2, output: 10}` (dollars per million tokens) "
            "beside it.",
        ) from None
