"""Grade a stored draft again, on its stored evidence, with today's rubric."""

from contextlib import nullcontext
from dataclasses import dataclass, replace

from signoff.core.errors import UserError
from signoff.core.loop import Attempt
from signoff.core.snapshot import Gathered, ToolUse
from signoff.core.verdict import Verdict
from signoff.evals.counting import FINISHED
from signoff.grading import grader
from signoff.grading.evidence import Evidence
from signoff.grading.judge import Judge
from signoff.ledger.record import RunRecord
from signoff.ledger.tables import ModelCall, Run, StoredDraft, ToolCall
from signoff.tasks.context import RunContext, batches_for
from signoff.tasks.evidence import evidence
from signoff.workspace.plan import Plan
from signoff.workspace.rubric_versions import stored_rubric, todays_rubric


@dataclass(frozen=True)
class Regraded:
    draft: int
    before: Verdict
    after: Verdict
    # Whether the new verdict was stored. One that could not be reached supersedes nothing.
    stands: bool


def regrade(plan: Plan, run: RunRecord, *, batch: bool = False) -> Regraded:
    """The draft is the one that the run delivered or escalated. Nothing is fetched or sent."""
    attempt = _finished_draft(plan, run)
    before = {a.number: a.verdict for a in run.attempts(regraded=True)}[attempt.number]
    rubric_hash = todays_rubric(plan, run.row.category)
    rubric = stored_rubric(plan, rubric_hash)
    verify = plan.deployment.verify
    with (
        batches_for(plan, "regrade", run.id) if batch else nullcontext() as batches,
        RunContext.for_regrade(plan, run, batches) as context,
    ):
        judged = verify or rubric.uses_judge
        judge = Judge(context.claude, plan.deployment.grader, "regrade") if judged else None
        try:
            verdict = grader.grade(
                attempt.text, rubric, _evidence(context, attempt), judge, verify=verify
            )
        except grader.Unfinished as stop:
            return Regraded(attempt.number, before, stop.verdict, stands=False)
        if batches and not (judge and judge.outage):
            batches.forget()
    stands = verdict.result != "failed" or bool(verdict.contradiction)
    if stands:
        run.add_regrade(attempt.number, verdict, rubric_hash)
    return Regraded(attempt.number, before, verdict, stands)


def stored_sources(run: RunRecord) -> Gathered:
    """What the run gathered, provided that the ledger still has all of it."""
    gathered = run.gathered()
    if run.row.pruned:
        raise UserError(f"What run {run.id} read has been pruned.", "Choose a later run.")
    if not gathered:
        raise UserError(f"Run {run.id} has gathered nothing.", "Choose another run.")
    return gathered


def _finished_draft(plan: Plan, run: RunRecord) -> Attempt:
    if not plan.workspace.ledger.runs(Run.id == run.id, FINISHED):
        raise UserError(f"Run {run.id} is {run.row.status}.", "Regrade it once it has ended.")
    if not (attempt := run.best()):
        raise UserError(f"Run {run.id} has no graded draft.", "Choose another run.")
    stored_sources(run)
    return attempt


def _evidence(context: RunContext, attempt: Attempt) -> Evidence:
    """The tool calls and the cost are those that had led to this draft."""
    run = context.run
    [draft] = run.rows(StoredDraft, StoredDraft.number == attempt.number)
    calls = run.rows(ToolCall, ToolCall.at <= draft.at)
    return replace(
        evidence(context, draft),
        tool_uses=[ToolUse.model_validate(call, from_attributes=True) for call in calls],
        cost_usd=sum(call.cost_usd for call in run.rows(ModelCall, ModelCall.at <= draft.at)),
    )
