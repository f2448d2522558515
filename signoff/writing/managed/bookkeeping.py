"""An agent session's events into the ledger, each once."""

import logging
from dataclasses import replace
from typing import Any

from sqlmodel import col

from signoff.claude import prices
from signoff.core.meter import Charge
from signoff.core.snapshot import ToolUse
from signoff.ledger.tables import ModelCall
from signoff.sources.search_results import listed
from signoff.writing.managed.history import Event, History
from signoff.writing.toolbox import record_call
from signoff.writing.writer import WriterContext

# They show the briefing and the drafts, which a process judge must not see.
_DRAFTING_TOOLS = ("read", "write", "edit")

log = logging.getLogger("signoff.run")


def record(context: WriterContext, label: str, step: str, event: Event, history: History) -> None:
    """The keys of a session's model calls all start with its label."""
    key = f"{label}:{event['id']}"
    match event["type"]:
        case "span.model_request_end":
            context.account.record(
                key, step, prices.charge(context.spec, event.get("model_usage", {}))
            )
        case "span.outcome_evaluation_end":
            said = f"{event['result']}: {event.get('explanation', '')}"
            log.info("Platform evaluation, %s", said[:300])
            reply = {"content": [{"type": "text", "text": said}], "stop_reason": "end_turn"}
            charge = replace(prices.charge(context.spec, event.get("usage", {})), reply=reply)
            context.account.record(key, step.replace("write", "outcome"), charge)
        case "agent.tool_result" | "agent.mcp_tool_result":
            use = history.events.get(event.get("tool_use_id") or event["mcp_tool_use_id"])
            if use and use["name"] not in _DRAFTING_TOOLS:
                _record_tool(context, step, use, event)


def remainder(context: WriterContext, label: str, usage: dict[str, Any]) -> Charge:
    """What brings our sum to the platform's own figure, which adds searches and running time."""
    calls = context.run.rows(ModelCall, col(ModelCall.key).startswith(f"{label}:"))
    counted = sum(call.cost_usd for call in calls)
    listed = float((usage.get("list_cost") or {}).get("amount", 0)) / 100
    total = listed or max(counted, prices.charge(context.spec, usage).cost_usd)
    return Charge(context.spec.model, total - counted)


def _record_tool(context: WriterContext, step: str, use: Event, result: Event) -> None:
    blocks = result.get("content") or []
    output = "\n".join(str(block.get("text") or listed([block])) for block in blocks)
    if use["name"] == "web_search":
        context.library.add_search(output)
    failed = result.get("is_error", False)
    call = ToolUse(name=use["name"], input=use["input"], output=output, failed=failed)
    record_call(context.run, step, use["id"], call)
