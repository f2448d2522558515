"""The words of a delivery and of an escalation."""

from signoff.core.loop import Attempt
from signoff.core.markup import literal
from signoff.delivery.message import Attachment, Message
from signoff.ledger.tables import Run


def report(run: Run, attempt: Attempt, remarks: list[str]) -> Message:
    last_line = f"{attempt.verdict.summary} {run.iterations} drafts, ${run.cost_usd:.2f}."
    return Message("\n\n".join([attempt.text, *map(literal, [*remarks, last_line])]))


def escalation(run: Run, attempt: Attempt | None, remarks: list[str]) -> Message:
    lines = [f"# {run.deployment} was not sent", f"{run.result}: {literal(run.reason)}"]
    if not attempt:
        return Message("\n\n".join([*lines, *map(literal, remarks)]))
    lines += [
        f"- {f.id}: {literal(f.reason)}" for f in attempt.verdict.findings if f.status != "pass"
    ]
    draft = Attachment(f"{run.deployment}.md", attempt.text)
    return Message("\n\n".join([*lines, *map(literal, remarks)]), (draft,))
