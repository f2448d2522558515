"""What a run read, said, called and found, step by step."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from signoff.core.snapshot import Snapshot
from signoff.core.verdict import Finding, Verdict
from signoff.ledger.record import RunRecord
from signoff.ledger.tables import ModelCall, ToolCall

_MAX_CHARACTERS = 6000
_MAX_TITLE = 200


@dataclass(frozen=True)
class Entry:
    kind: str
    title: str
    body: str
    failed: bool = False


@dataclass
class Step:
    entries: list[Entry] = field(default_factory=list)
    verdict: Verdict | None = None


def transcript(run: RunRecord) -> dict[str, Step]:
    events: list[tuple[datetime, str, Entry | Verdict]] = [
        *((call.at, call.step, e) for call in run.rows(ModelCall) for e in _of_model(call)),
        *((call.at, call.step, _of_tool(call)) for call in run.rows(ToolCall)),
        # A rubric of code checks alone leaves no call, and is a step all the same.
        *((row.at, f"grade-{row.draft_number}", v) for row, v in run.verdicts() if not row.regrade),
    ]
    sources = [_of_source(source) for source in run.snapshots() if source.watched]
    steps = {"gather": Step(sources)} if sources else {}
    for _, name, event in sorted(events, key=lambda event: event[0]):
        step = steps.setdefault(name, Step())
        if isinstance(event, Verdict):
            step.verdict = event
        else:
            step.entries.append(event)
    for step in steps.values():
        step.entries += _of_verdict(step.verdict) if step.verdict else ()
    return steps


def _of_source(source: Snapshot) -> Entry:
    read = source.cause or f"{source.title}\n{len(source.text):,} characters were saved."
    return _entry("source", source.address, f"{source.address}\n{read}", not source.live)


def _of_tool(call: ToolCall) -> Entry:
    made = f"{call.name} {json.dumps(call.input, ensure_ascii=False)}"
    return _entry("tool", made, f"{made}\n\n{call.output}", call.failed)


def _of_model(call: ModelCall) -> Iterator[Entry]:
    if call.error:
        yield _entry("error", call.error, call.error, failed=True)
    for block in (call.reply or {}).get("content", ()):
        if block.get("name") == "edit_draft":
            edits = json.dumps(block["input"], indent=2, ensure_ascii=False)
            yield _entry("edit", "Changes to the best draft", edits)
        elif block["type"] == "thinking" and (text := block["thinking"].strip()):
            yield _entry("thinking", text, text)
        elif block["type"] == "text" and (text := block["text"].strip()):
            by_judge = call.step.startswith("grade")
            yield _entry("reply", "The judge's answer, as it came" if by_judge else text, text)


def _of_verdict(verdict: Verdict) -> Iterator[Entry]:
    for finding in verdict.marked("fail") + verdict.marked("ungraded"):
        yield _entry(finding.status, f"{finding.id}: {finding.reason}", _grounds(finding))
    if passed := verdict.marked("pass"):
        names = ", ".join(finding.id for finding in passed)
        yield _entry("pass", names, "\n\n".join(map(_grounds, passed)))


def _grounds(finding: Finding) -> str:
    gaps = (f"- {gap}" for gap in finding.gaps if gap != finding.reason)
    evidence = (f"> {passage}" for passage in finding.evidence)
    return "\n".join([f"{finding.id}: {finding.reason}", *gaps, *evidence])


def _entry(kind: str, title: str, body: str, failed: bool = False) -> Entry:
    if (more := len(body) - _MAX_CHARACTERS) > 0:
        body = f"{body[:_MAX_CHARACTERS]}\n\n… and {more:,} more characters, in the ledger."
    return Entry(kind, " ".join(title[:_MAX_TITLE].split()), body, failed)
