"""From each waiting occasion to an offer. It is no part of any run, so it delays no report."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from threading import Event, Thread

from rapidfuzz.fuzz import token_sort_ratio
from rapidfuzz.utils import default_process
from sqlmodel import col

from signoff.control.alert import owner_channels
from signoff.core.clock import Deadline, now
from signoff.core.errors import Stop, UserError
from signoff.core.outcome import Status
from signoff.core.secrets import describe
from signoff.delivery.outbox import Outbox
from signoff.evals.counting import SOUND
from signoff.grading.judge import Judge
from signoff.grading.judged import Judged
from signoff.grading.questions import Unusable
from signoff.learning.marks import tell_of_reading
from signoff.learning.occasions import notice
from signoff.learning.offers import offer
from signoff.learning.proposal import STEP, Proposal, propose
from signoff.learning.trying import Report, try_criterion
from signoff.ledger import lessons
from signoff.ledger.account import Account, Cap
from signoff.ledger.lessons import Lesson, Origin, State
from signoff.ledger.record import RunRecord
from signoff.ledger.tables import ModelCall, Run
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan

log = logging.getLogger("signoff.lessons")

# Of `budget.month_usd`: what lessons may use, and what they always leave to reports.
SHARE, KEPT_FOR_REPORTS = 0.1, 0.2
MAX_OPEN_OFFERS = 3
GOOD_REPORTS_TRIED = 3
LOOK_SECONDS = 10.0
_EARLIER_SHOWN = 40
# Out of 100. The model is asked to leave out what differs only in its wording.
_ALIKE = 95
_SLOWEST_MINUTES = 360


@contextmanager
def in_the_background(workspace: Workspace) -> Iterator[None]:
    """For a process that lives on. What it leaves half done is taken up again later."""
    Thread(target=_keep_looking, args=(workspace, stop := Event()), daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def _keep_looking(workspace: Workspace, stop: Event) -> None:
    since, told = None, ""
    while not stop.wait(LOOK_SECONDS):
        try:
            # A run's ending is saved a moment after the time that it bears.
            looked = now() - timedelta(seconds=LOOK_SECONDS)
            notice(workspace.ledger, since)
            since = looked
            work_through(workspace, due(workspace))
        except Exception as error:
            if told != (told := describe(error)):
                log.warning("Lessons could not be looked for: %s", told)


def due(workspace: Workspace, *conditions: object, asked: bool = False) -> list[Lesson]:
    """One that met a fault waits a while, unless a person has `asked`."""
    ready = col(Lesson.not_before).is_(None) | (col(Lesson.not_before) <= now())
    ready = ready | (col(Lesson.why) != "") if asked else ready
    return lessons.listed(workspace.ledger, Lesson.state == State.WAITING, ready, *conditions)


def work_through(workspace: Workspace, waiting: Sequence[Lesson]) -> None:
    """Each is offered, dropped, or left waiting with the reason."""
    for lesson in waiting:
        # A run at work has its account to itself.
        if RunRecord(workspace.ledger, lesson.run_id).row.status is not Status.RUNNING:
            _take_up(workspace, lesson)


def _take_up(workspace: Workspace, lesson: Lesson) -> None:
    ledger, tries = workspace.ledger, lesson.tries + 1
    if not lessons.change(
        ledger, lesson, tries=tries, why="", not_before=now() + timedelta(hours=1)
    ):
        return
    outcome: dict[str, object] = {"why": "It was interrupted."}
    proposal = None
    try:
        plan = Plan.load(workspace, lesson.deployment, sending=False)
        proposal, outcome = _work_out(plan, lesson)
    except Unusable as fault:
        outcome = {"state": State.DROPPED, "why": str(fault)}
    except (Stop, UserError) as obstacle:
        outcome = {"why": " ".join(str(obstacle).split())}
    finally:
        pause = timedelta(minutes=min(2**tries, _SLOWEST_MINUTES))
        lessons.change(ledger, lesson, not_before=now() + pause, **outcome)
    # As it was saved, since that is what will be written.
    lesson = lessons.find(ledger, lesson.id)
    if proposal and lesson.origin is Origin.REASON:
        tell_of_reading(workspace, lesson, proposal.sentence)
    if lesson.state is State.OFFERED:
        owners = owner_channels(workspace, lesson.deployment)
        outbox = Outbox(ledger, workspace.settings, lesson.deployment)
        outbox.post(f"lesson:{lesson.id}", offer(workspace, lesson), owners)


def _work_out(plan: Plan, lesson: Lesson) -> tuple[Proposal, dict[str, object]]:
    from signoff.claude.client import Claude

    ledger = plan.workspace.ledger
    earlier = lessons.listed(ledger, Lesson.deployment == plan.name, col(Lesson.text) != "")
    if sum(each.state is State.OFFERED for each in earlier) >= MAX_OPEN_OFFERS:
        raise UserError(f"{MAX_OPEN_OFFERS} lessons are on offer.", "Accept or decline them first.")
    run = RunRecord(ledger, lesson.run_id)
    draft = next((a for a in run.attempts() if a.number == lesson.draft_number), None)
    # A gap has its criterion already.
    good = _good_reports(plan) if draft and lesson.origin is not Origin.GAP else []
    deadline = Deadline(plan.deployment.budget.run_minutes * 60)
    claude = Claude(plan.workspace.settings, Account(run, _caps(plan, run), deadline), deadline)
    shown = (draft, run.snapshots(), earlier[-_EARLIER_SHOWN:])
    proposal = propose(claude, plan, lesson, *shown, may_be_criterion=bool(good))
    judge = Judge(claude, plan.deployment.grader, f"{STEP}-trial")
    wrong = (run, draft) if draft else None
    return proposal, _outcome(plan, proposal, earlier, wrong, good, judge)


def _outcome(
    plan: Plan,
    proposal: Proposal,
    earlier: Sequence[Lesson],
    wrong: Report | None,
    good: Sequence[Report],
    judge: Judge,
) -> dict[str, object]:
    criterion = proposal.criterion and proposal.criterion.judge
    refused = [each.text for each in earlier if each.state is not State.ACCEPTED]
    if any(_is_among(refused, text) for text in (proposal.instruction, criterion) if text):
        return {"state": State.DROPPED, "why": "The same has been proposed before."}
    offered = {"state": State.OFFERED, "why": proposal.why}
    trial: list[str] = []
    standing = [each.describe() for each in plan.rubric_file.rubric.criteria]
    if proposal.criterion and criterion and wrong and good and not _is_among(standing, criterion):
        tried = Judged(id=_free_id(proposal.criterion.id, plan, earlier), judge=criterion)
        holds, trial = try_criterion(tried, wrong, good, judge)
        if holds:
            return offered | {"text": criterion, "criterion_id": tried.id, "trial": trial}
        trial = [f"A criterion was tried, and is not offered. {trial[0]}"]
    if proposal.instruction and not _is_among(plan.lessons.instructions, proposal.instruction):
        return offered | {"text": proposal.instruction, "trial": trial}
    has_it = ["The writer has that instruction already."] if proposal.instruction else []
    return {"state": State.DROPPED, "why": " ".join([proposal.why, *trial, *has_it])}


def _caps(plan: Plan, run: RunRecord) -> list[Cap]:
    budget = plan.deployment.budget
    month = plan.month_cap.conditions
    ours = col(ModelCall.step).startswith(STEP)
    share, rest = SHARE * budget.month_usd, (1 - KEPT_FOR_REPORTS) * budget.month_usd
    return [
        Cap("budget.run_usd", budget.run_usd, (Run.id == run.id, ours)),
        Cap("The share of budget.month_usd for lessons", share, (*month, ours)),
        Cap("What budget.month_usd may reach before lessons give way to reports", rest, month),
    ]


def _good_reports(plan: Plan) -> list[Report]:
    """The latest that passed and were sent, and that nobody has marked wrong."""
    runs = plan.workspace.ledger.delivered(plan.name, GOOD_REPORTS_TRIED, SOUND, ~col(Run.pruned))
    return [(run, report) for run in runs if (report := run.best())]


def _is_among(known: Sequence[str], text: str) -> bool:
    return any(token_sort_ratio(text, each, processor=default_process) >= _ALIKE for each in known)


def _free_id(wanted: str, plan: Plan, earlier: Sequence[Lesson]) -> str:
    taken = plan.criterion_ids | {each.criterion_id for each in earlier}
    while wanted in taken:
        wanted += "-2"
    return wanted
