"""What a person looking at one run wants to know: where the money went, and what to do now."""

import shlex
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from sqlmodel import col

from signoff.core.outcome import Mode, Result, Status
from signoff.ledger import later_tries, questions
from signoff.ledger.feedback import wrong_marks
from signoff.ledger.record import RunRecord
from signoff.ledger.rounds import Round, editors
from signoff.ledger.tables import ModelCall, Run

Move = Literal["ship", "sharpen", "escalate", "resume"]


@dataclass(frozen=True)
class StepCost:
    step: str
    model: str
    calls: int
    # Cached or not.
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    cost_usd: float
    seconds: float


@dataclass(frozen=True)
class Evaluation:
    """What Managed Agents' own grader said while a draft was being written."""

    draft: int
    result: str
    explanation: str


def platform_evaluations(run: RunRecord) -> list[Evaluation]:
    """Oldest first. `prune` drops them with the transcript."""
    found = []
    for call in run.rows(ModelCall, col(ModelCall.step).startswith("outcome-")):
        if call.reply:
            result, _, explanation = call.reply["content"][0]["text"].partition(": ")
            found.append(Evaluation(int(call.step.removeprefix("outcome-")), result, explanation))
    return found


def step_costs(run: RunRecord) -> list[StepCost]:
    by_step = defaultdict(list)
    for call in run.rows(ModelCall):
        by_step[call.step].append(call)
    return [_total(calls) for calls in by_step.values()]


def _total(calls: list[ModelCall]) -> StepCost:
    # Judge calls overlap, so a step's time runs from its first start to its last end.
    ends = (call.at.timestamp() + call.seconds for call in calls)
    return StepCost(
        step=calls[0].step,
        model=calls[-1].model,
        calls=len(calls),
        input_tokens=sum(
            c.input_tokens + c.cache_read_tokens + c.cache_write_tokens for c in calls
        ),
        cached_tokens=sum(call.cache_read_tokens for call in calls),
        output_tokens=sum(call.output_tokens for call in calls),
        cost_usd=round(sum(call.cost_usd for call in calls), 6),
        seconds=round(max(ends) - calls[0].at.timestamp(), 2),
    )


def round_summary(each: Round) -> str:
    """Who asked for a round, and what it took up. Empty for the first."""
    if each.number == 1:
        return ""
    took_up = f" It took up changes to the {', '.join(each.took_up)}." if each.took_up else ""
    by = each.opened_by or "the owner"
    if each.edited_draft:
        return f"Draft {each.edited_draft} was edited by {by}, in round {each.number}.{took_up}"
    return f"Round {each.number} was a Retry by {by}.{took_up}"


def where_it_stands(run: Run) -> str:
    """Why a run has its status. Its saved reason dates from before any rejection."""
    if run.status is not Status.REJECTED:
        return run.reason
    before = "It had passed its rubric." if run.result is Result.SATISFIED else run.reason
    return f"{run.decided_by or 'Its owner'} rejected it. {before}".strip()


def next_step(run: RunRecord, *, with_reason: bool = True) -> tuple[Move, str]:
    """The next move, and a sentence on how to make it, which may open with why the run failed."""
    row = run.row
    afresh = f"`signoff run {shlex.quote(row.deployment)}`"
    decide = f"`signoff approve {row.id}` or `signoff reject {row.id}`"
    if question := questions.pending(run):
        return "escalate", f"{question} Answer with {decide}."
    if row.status is Status.RUNNING:
        return "resume", f"It is under way. If its process has died: `signoff resume {row.id}`."
    if row.status in (Status.INTERRUPTED, Status.UNDELIVERED, Status.WAITING):
        return "resume", f"`signoff resume {row.id}` goes on from the last saved step."
    if row.status is Status.HELD:
        return "ship", f"It passed and awaits you: {decide}."
    if row.status is Status.REJECTED and row.result in (None, Result.SATISFIED):
        return "escalate", f"It will not be sent. {afresh} makes a new one."
    if wrong := wrong_marks(run.database, run.id):
        reasons = "".join(f" “{mark.note}”" for mark in wrong if mark.note)
        return "sharpen", (
            f"It was marked wrong{f':{reasons}' if reasons else ', with no reason.'} "
            f"`signoff lessons` has what came of it, and `signoff cases add {row.id}` tests for it."
        )
    if row.status is Status.DELIVERED:
        return "ship", "It was delivered. There is nothing to do."
    if row.status is Status.SKIPPED and row.result in (None, Result.SATISFIED):
        rehearsal = f"It passed. {afresh} sends one."
        return "ship", rehearsal if row.result else "No report was due. There is nothing to do."
    again = f"`signoff retry {row.id}`"
    if row.mode is not Mode.LIVE or row.status is Status.REJECTED or row.pruned:
        again = afresh
    if row.result in (Result.STALLED, Result.MAX_ITERATIONS_REACHED) and (best := run.best()):
        missed = ", ".join(finding.id for finding in best.verdict.shortfalls)
        if again != afresh and best.number in editors(run):
            return "sharpen", (
                f"The edit did not meet {missed}. `signoff edit {row.id}` opens it again, "
                f"and {again} hands it to the writer."
            )
        return "sharpen", (
            f"The writer could not meet {missed}. Give it the sources or instructions that it "
            f"lacks, or reword the rubric, then {again}."
        )
    has_cause = with_reason and row.reason and row.status is not Status.REJECTED
    cause = f"{row.reason.rstrip('.')}." if has_cause else ""
    if coming := later_tries.in_words(row):
        return "escalate", f"{cause} {coming} To try now: {again}.".strip()
    return "escalate", f"{cause} Fix the cause, then {again}.".strip()
