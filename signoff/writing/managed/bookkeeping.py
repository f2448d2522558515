"""An agent session's events into the ledger, each once."""

from dataclasses import replace
from typing import Any

from signoff.claude import prices
from signoff.core.meter import Charge
from signoff.core.snapshot import ToolUse
from signoff.ledger.tables import ModelCall
from signoff.writing.managed.history import Event, History
from signoff.writing.writer import Desk

# They show the briefing and the drafts, which a process judge must not see.
_DRAFTING_TOOLS = ("read", "write", "edit")


def record(desk: Desk, step: str, event: Event, history: History) -> None:
    match event["type"]:
        case "span.model_request_end":
            desk.account.record(event["id"], step, prices.charge(desk.spec, event["model_usage"]))
        case "span.outcome_evaluation_end":
            said = f"{event['result']}: {event['explanation']}"
            reply = {"content": [{"type": "text", "text": said}], "stop_reason": "end_turn"}
            charge = replace(prices.charge(desk.spec, event["usage"]), reply=reply)
            desk.account.record(event["id"], step.replace("write", "outcome"), charge)
        case "agent.tool_result":
            use = history.events.get(event["tool_use_id"])
            if use and use["name"] not in _DRAFTING_TOOLS:
                _record_tool(desk, step, use, event)


def remainder(desk: Desk, usage: dict[str, Any]) -> Charge:
    """What brings our sum to the platform's own figure, which adds searches and running time."""
    cents = float(usage.get("list_cost", {}).get("amount", 0))
    calls = desk.run.rows(ModelCall, ModelCall.round == desk.run.row.round)
    counted = sum(call.cost_usd for call in calls if call.step.startswith(("write-", "outcome-")))
    return Charge(desk.spec.model, cents / 100 - counted if cents else 0)


def _record_tool(desk: Desk, step: str, use: Event, result: Event) -> None:
    blocks = result.get("content") or []
    output = "\n".join(str(block.get("text") or block.get("source", "")) for block in blocks)
    if use["name"] == "web_search":
        desk.library.allow_urls_in(output)
    failed = result.get("is_error", False)
    call = ToolUse(name=use["name"], input=use["input"], output=output, failed=failed)
    desk.toolbox.record(step, use["id"], call)
