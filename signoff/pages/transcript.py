"""A run's model and tool calls, step by step."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from signoff.ledger.record import RunRecord
from signoff.ledger.tables import ModelCall, ToolCall

_MAX_CHARACTERS = 6000


@dataclass(frozen=True)
class Entry:
    kind: str
    title: str
    body: str
    failed: bool = False


def transcript(run: RunRecord) -> dict[str, list[Entry]]:
    calls: list[ModelCall | ToolCall] = [*run.rows(ModelCall), *run.rows(ToolCall)]
    steps: dict[str, list[Entry]] = {}
    for call in sorted(calls, key=lambda call: call.at):
        entries = [_of_tool(call)] if isinstance(call, ToolCall) else _of_model(call)
        steps.setdefault(call.step, []).extend(entries)
    return {step: entries for step, entries in steps.items() if entries}


def _of_tool(call: ToolCall) -> Entry:
    given = json.dumps(call.input, ensure_ascii=False)
    return _entry("tool", f"{call.name} {given}", f"{given}\n\n{call.output}", call.failed)


def _of_model(call: ModelCall) -> Iterator[Entry]:
    if call.error:
        yield _entry("error", call.error, call.error, failed=True)
    for block in (call.reply or {}).get("content", ()):
        if block["type"] in ("text", "thinking") and (text := block[block["type"]].strip()):
            yield _entry("reply" if block["type"] == "text" else "thinking", text, text)
        elif block.get("name") == "edit_draft":
            edits = json.dumps(block["input"], indent=2, ensure_ascii=False)
            yield _entry("edit", "edit_draft", edits)


def _entry(kind: str, title: str, body: str, failed: bool = False) -> Entry:
    if (more := len(body) - _MAX_CHARACTERS) > 0:
        body = f"{body[:_MAX_CHARACTERS]}\n\n… and {more:,} more characters, in the ledger."
    return Entry(kind, " ".join(title[:200].split()), body, failed)
