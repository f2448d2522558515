"""What upkeep has to do now. Finding out takes a few indexed queries, and no Prefect."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from sqlmodel import col

from signoff.control.alert import alert, owner_channels
from signoff.control.discovery import find_server
from signoff.control.launch import launch
from signoff.control.prefect_api import NoAnswer
from signoff.control.schedules import expected_since
from signoff.core.clock import now
from signoff.core.errors import UserError
from signoff.core.outcome import Mode, Result, Status
from signoff.delivery.outbox import Outbox
from signoff.ledger import leases, outbox, questions
from signoff.ledger.claims import last_tick
from signoff.ledger.notes import Notes
from signoff.ledger.outbox import OutboxPart
from signoff.ledger.record import RunRecord
from signoff.ledger.tables import Run
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan
from signoff.workspace.ticks import local, ticks_after

MAX_RESCUES = 3
# A tick that nothing has claimed for this long never came.
GRACE = timedelta(minutes=10)
LOOK_AGAIN = timedelta(minutes=3)
# Long enough for a run that is being started to begin.
SETTLE = timedelta(minutes=1)
_FIRST_RESEND, _SLOWEST_RESEND = timedelta(seconds=15), timedelta(minutes=15)
# A frequent schedule that keeps losing its ticks must not flood its owner.
_MAKE_UP_PAUSE = timedelta(hours=1)
_RECENT = timedelta(days=2)


@dataclass(frozen=True)
class Repair:
    name: str
    do: Callable[[], None]


def due_repairs(workspace: Workspace, plans: Iterable[Plan]) -> list[Repair]:
    """Sending comes last, since a channel that is down takes long to say so."""
    return [
        *_deserted(workspace),
        *_parked(workspace),
        *_interrupted_ticks(workspace),
        *(repair for plan in plans for repair in _overdue(plan)),
        *_unsent(workspace),
    ]


def overdue_tick(plan: Plan, after: datetime | None = None) -> datetime | None:
    """The first tick since the last run that is well past its time and has no run."""
    since, schedule = expected_since(plan), plan.deployment.schedule
    if not since or not schedule:
        return None
    since = max(filter(None, [since, after, last_tick(plan.workspace.ledger, plan.name)]))
    tick = next(ticks_after(schedule, since), None)
    return tick if tick and now() - tick > GRACE else None


def _deserted(workspace: Workspace) -> Iterator[Repair]:
    ledger = workspace.ledger
    # An owner may also die after saving the status, with the wrapping up undone.
    owned = (col(Run.started_at) > now() - _RECENT, col(Run.owner).is_not(None))
    found = ledger.runs(Run.status == Status.RUNNING) + ledger.runs(*owned, Run.mode != Mode.EVAL)
    for run in {run.id: run for run in found}.values():
        record = RunRecord(ledger, run.id)
        if not run.owner and not run.heartbeat_at:
            # It was just handed over, by a decision or a chain. Its time to be taken starts now.
            record.update(col(Run.owner).is_(None), heartbeat_at=now())
        elif not _is_deserted(workspace, run):
            continue
        elif run.status is Status.RUNNING:
            yield Repair(f"rescue {run.id}", partial(_rescue, workspace, record, run))
        elif run.rescues < MAX_RESCUES and _pace(record.notes, "relaunch", LOOK_AGAIN):
            yield Repair(f"wrap up {run.id}", partial(_relaunch, workspace, record, run))


def _is_deserted(workspace: Workspace, run: Run) -> bool:
    if run.owner:
        return not leases.is_alive(run, workspace.state)
    return _older(run.heartbeat_at, leases.SILENCE)


def _rescue(workspace: Workspace, record: RunRecord, run: Run) -> None:
    unchanged = (Run.owner == run.owner, Run.rescues == run.rescues, Run.status == run.status)
    if run.mode is not Mode.LIVE or run.rescues >= MAX_RESCUES:
        _give_up(workspace, record, run)
    elif record.update(*unchanged, owner=None, heartbeat_at=now(), rescues=run.rescues + 1):
        leases.forget(run.owner, workspace.state)
        launch(workspace, run.deployment, run.id)
    # Prefect shows a flow run as running for ever if its runner died with it.
    with suppress(NoAnswer):
        if run.owner and run.flow_run_id and (api := find_server(workspace)):
            api.mark_crashed(run.flow_run_id)


def _give_up(workspace: Workspace, record: RunRecord, run: Run) -> None:
    reason = f"Its process died {run.rescues + 1} times." if run.rescues else "Its process died."
    if run.mode is Mode.LIVE:
        advice = f"Is the machine short of memory? To try again: signoff resume {run.id}"
        lines = (f"{run.deployment} was not sent.", reason, advice)
        key = f"{run.id}:died:{run.round}:{run.owner}"
        alert(workspace, run.deployment, key, *lines, run_id=run.id)
        record.notes.set("told-interrupted", True)
    record.update(
        Run.owner == run.owner,
        Run.status == Status.RUNNING,
        status=Status.INTERRUPTED,
        result=run.result or Result.INTERRUPTED,
        reason=reason,
        ended_at=now(),
        owner=None,
        heartbeat_at=None,
    )
    leases.forget(run.owner, workspace.state)


def _parked(workspace: Workspace, cleared: str | None = None) -> Iterator[Repair]:
    """Runs that hold no process and wait for something that may have happened by now.

    What still waits of the deployment `cleared` is for channels that have left its file.
    """
    parked = col(Run.status).in_((Status.WAITING, Status.UNDELIVERED))
    for run in workspace.ledger.runs(parked, Run.mode == Mode.LIVE, col(Run.owner).is_(None)):
        record = RunRecord(workspace.ledger, run.id)
        if run.status is Status.WAITING:
            due = _older(run.ended_at, LOOK_AGAIN) and not questions.pending(record)
        else:
            its = (OutboxPart.run_id == run.id, col(OutboxPart.for_readers))
            unsent = run.deployment != cleared and outbox.waiting(workspace.ledger, *its, limit=1)
            due = run.rescues < MAX_RESCUES and not unsent
        if due and _pace(record.notes, "relaunch", LOOK_AGAIN):
            yield Repair(f"resume {run.id}", partial(_relaunch, workspace, record, run))


def _relaunch(workspace: Workspace, record: RunRecord, run: Run) -> None:
    # Waiting is no fault, so it is not counted.
    if run.status is not Status.WAITING:
        record.update(rescues=run.rescues + 1)
    launch(workspace, run.deployment, run.id)


def _interrupted_ticks(workspace: Workspace) -> Iterator[Repair]:
    """Whoever stopped a scheduled run may not have been its owner, or a person at all."""
    ticks = (Run.status == Status.INTERRUPTED, col(Run.tick).is_not(None))
    for run in workspace.ledger.runs(*ticks, col(Run.ended_at) > now() - _RECENT):
        notes = Notes(workspace.ledger, run.id)
        if _older(run.ended_at, SETTLE) and not notes.get("told-interrupted"):
            yield Repair(f"alert on {run.id}", partial(_tell_interrupted, workspace, notes, run))


def _tell_interrupted(workspace: Workspace, notes: Notes, run: Run) -> None:
    advice = f"To go on from its last saved step: signoff resume {run.id}"
    lines = (f"{run.deployment} was interrupted, and was not sent.", run.reason, advice)
    alert(workspace, run.deployment, f"{run.id}:interrupted", *lines)
    notes.set("told-interrupted", True)


def _overdue(plan: Plan) -> Iterator[Repair]:
    notes = plan.workspace.ledger.notes(plan.name)
    made_up = _instant(notes, "made-up")
    if not (tick := overdue_tick(plan, after=made_up)):
        return
    # When a machine comes back, upkeep may look a moment before the late tick begins.
    if not (noticed := _instant(notes, "noticed")) or noticed < tick:
        notes.set("noticed", now().isoformat())
    elif _older(noticed, SETTLE) and _older(made_up, _MAKE_UP_PAUSE):
        yield Repair(f"make up for {plan.name}", partial(_make_up, plan, notes, tick))


def _make_up(plan: Plan, notes: Notes, tick: datetime) -> None:
    """Its process may have died before claiming it. If it is only slow, one of the two claims."""
    headline = f"{plan.name} was due on {local(plan.deployment.schedule, tick)}, and no run came."
    advice = "It is being started again. If no report follows, see why with: signoff doctor"
    alert(plan.workspace, plan.name, f"never-came:{tick.isoformat()}", headline, advice)
    notes.set("made-up", now().isoformat())
    launch(plan.workspace, plan.name, tick=tick)


def _unsent(workspace: Workspace) -> Iterator[Repair]:
    newest = {part.deployment: part for part in outbox.waiting(workspace.ledger)}
    for name, part in newest.items():
        # The longer a channel has been down, the less often it is tried.
        pause = min(max((now() - part.at) / 4, _FIRST_RESEND), _SLOWEST_RESEND)
        in_hand = part.run_id and _is_worked_on(workspace, part.run_id)
        if not in_hand and _pace(workspace.ledger.notes(name), "flush", pause):
            yield Repair(f"send for {name}", partial(_flush, workspace, name))


def _is_worked_on(workspace: Workspace, run_id: str) -> bool:
    return leases.is_alive(RunRecord(workspace.ledger, run_id).row, workspace.state)


def _flush(workspace: Workspace, name: str) -> None:
    owners = owner_channels(workspace, name)
    try:
        readers, cleared = Plan.load(workspace, name).deployment.deliver, name
    except UserError:
        readers, cleared = (), ""
    problems = Outbox(workspace.ledger, workspace.settings, name).flush(readers + owners, owners)
    for repair in _parked(workspace, None if problems else cleared):
        repair.do()


def _pace(notes: Notes, repair: str, pause: timedelta) -> bool:
    """True at most once in each pause."""
    if not _older(_instant(notes, f"last:{repair}"), pause):
        return False
    notes.set(f"last:{repair}", now().isoformat())
    return True


def _instant(notes: Notes, key: str) -> datetime | None:
    return datetime.fromisoformat(saved) if (saved := notes.get(key)) else None


def _older(instant: datetime | None, age: timedelta) -> bool:
    return instant is None or now() - instant >= age
