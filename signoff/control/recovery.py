"""What upkeep has to do now. Finding out takes a few indexed queries, and no Prefect."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from sqlmodel import col, select

from signoff.control import sending
from signoff.control.alert import alert
from signoff.control.discovery import find_server
from signoff.control.flow_runs import CANCELLED, Wish, ask_wish, wish_for, wish_for_tick
from signoff.control.launch import launch
from signoff.control.prefect_api import NoAnswer, PrefectApi
from signoff.control.schedules import expected_since, paused_by_hand, sound_plan, ticks_are_paused
from signoff.core.clock import now
from signoff.core.outcome import Mode, Status
from signoff.ledger import later_tries, leases, lifecycle, outbox, questions
from signoff.ledger.deployments import changing, state_of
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
# From a flow run's start to its claim on the run.
_START_TIME = timedelta(seconds=10)
_SERVER_IS_DOWN = "Prefect's server does not answer. See why with: signoff doctor"


@dataclass(frozen=True)
class Repair:
    name: str
    do: Callable[[], object]


def due_repairs(workspace: Workspace, plans: Iterable[Plan]) -> list[Repair]:
    """Sending comes last, since a channel that is down takes long to say so."""
    return [
        *_deserted(workspace),
        *_paused(workspace),
        *_parked(workspace),
        *_after_outage(workspace),
        *_interrupted(workspace),
        *(repair for plan in plans for repair in _overdue(plan)),
        *_unsent(workspace),
    ]


def overdue_tick(plan: Plan, after: datetime | None = None) -> datetime | None:
    """The first tick since the last run that is well past its time and has no run."""
    since, schedule = expected_since(plan), plan.deployment.schedule
    if not since or not schedule:
        return None
    since = max(filter(None, [since, after, plan.workspace.ledger.last_tick(plan.name)]))
    tick = next(ticks_after(schedule, since), None)
    return tick if tick and now() - tick > GRACE else None


def _deserted(workspace: Workspace) -> Iterator[Repair]:
    ledger = workspace.ledger
    # A process may also die after saving the status, with the wrapping up undone.
    held = (col(Run.started_at) > now() - _RECENT, col(Run.lease).is_not(None))
    found = ledger.runs(Run.status == Status.RUNNING) + ledger.runs(*held, Run.mode != Mode.EVAL)
    for run in {run.id: run for run in found}.values():
        record = RunRecord(ledger, run.id)
        if not _is_deserted(workspace, run):
            continue
        if run.status is not Status.RUNNING:
            # One that was stopped or paused has nothing to wrap up, and must not start again.
            stopped = run.status is Status.INTERRUPTED or run.paused
            if not stopped and run.rescues < MAX_RESCUES and _may_relaunch(record, run):
                yield Repair(f"wrap up {run.id}", partial(_relaunch, workspace, record, run))
        elif (wish := wish_for(workspace, run.flow_run_id)) != "queued":
            yield Repair(f"rescue {run.id}", partial(_rescue, workspace, record, run, wish))


def _is_deserted(workspace: Workspace, run: Run) -> bool:
    """One that was just handed over, by a decision or a chain, has some time to be taken."""
    if run.lease:
        return not leases.is_alive(run, workspace.state)
    return _older(run.heartbeat_at, leases.SILENCE)


def _rescue(workspace: Workspace, record: RunRecord, run: Run, wish: Wish | None) -> None:
    if wish == "cancel":
        lifecycle.give_up(record, run, CANCELLED)
    elif wish == "pause":
        lifecycle.set_aside(record, run)
    elif run.mode is not Mode.LIVE or run.rescues >= MAX_RESCUES:
        _give_up(workspace, record, run)
    elif lifecycle.rescue(record, run):
        launch(workspace, run.deployment, run.id)
    leases.forget(run.lease, workspace.state)
    if run.lease:
        _close_flow_run(workspace, run, "CRASHED", "Its process died.")


def _close_flow_run(workspace: Workspace, run: Run, state: str, message: str) -> None:
    """Prefect shows a flow run as running for ever if no process is left to end it."""
    with suppress(NoAnswer):
        if run.flow_run_id and (api := find_server(workspace)):
            api.end_flow_run(run.flow_run_id, state, message)


def _give_up(workspace: Workspace, record: RunRecord, run: Run) -> None:
    reason = f"Its process died {run.rescues + 1} times." if run.rescues else "Its process died."
    if run.mode is Mode.LIVE:
        advice = f"Is the machine short of memory? To try again: signoff resume {run.id}"
        lines = (f"{run.deployment} was not sent.", reason, advice)
        key = f"{run.id}:died:{run.round}:{run.lease}"
        alert(workspace, run.deployment, key, *lines, run_id=run.id)
    lifecycle.give_up(record, run, reason, owner_told=True)


def _paused(workspace: Workspace) -> Iterator[Repair]:
    """Prefect starts a suspended flow run again by itself, and a merely paused one it does not."""
    paused = workspace.ledger.runs(Run.status == Status.WAITING, col(Run.paused))
    if not paused or not (api := find_server(workspace)):
        return
    for run in paused:
        record = RunRecord(workspace.ledger, run.id)
        with suppress(NoAnswer):
            wish = ask_wish(api, run.flow_run_id)
            if wish == "cancel":
                yield Repair(f"stop {run.id}", partial(lifecycle.give_up, record, run, CANCELLED))
            elif not wish and _was_resumed(api, run) and _may_relaunch(record, run):
                yield Repair(f"resume {run.id}", partial(_go_on, workspace, record, run))


def _was_resumed(api: PrefectApi, run: Run) -> bool:
    """And Prefect has no process of its own on the way."""
    found = api.call("GET", f"/flow_runs/{run.flow_run_id}")
    if not found or found["state_type"] == "PENDING":
        return False
    return _older(datetime.fromisoformat(found["state"]["timestamp"]), _START_TIME)


def _go_on(workspace: Workspace, record: RunRecord, run: Run) -> None:
    _close_flow_run(workspace, run, "COMPLETED", f"Run {run.id} goes on in a new flow run.")
    _relaunch(workspace, record, run)


def _parked(workspace: Workspace, cleared: str | None = None) -> Iterator[Repair]:
    """Runs that hold no process and wait for something that may have happened by now.

    What still waits of the deployment `cleared` is withheld, or for channels that left its file.
    """
    parked = (col(Run.status).in_((Status.WAITING, Status.UNDELIVERED)), ~col(Run.paused))
    for run in workspace.ledger.runs(*parked, Run.mode == Mode.LIVE, col(Run.lease).is_(None)):
        record = RunRecord(workspace.ledger, run.id)
        if run.status is Status.WAITING:
            due = _older(run.ended_at, LOOK_AGAIN) and not questions.pending(record)
        else:
            its = (OutboxPart.run_id == run.id, col(OutboxPart.for_readers))
            unsent = run.deployment != cleared and outbox.waiting(workspace.ledger, *its, limit=1)
            due = run.rescues < MAX_RESCUES and not unsent
        if not due or not _may_relaunch(record, run):
            continue
        # Its owner knows of a broken file, and starting it now would only use up its rescues.
        if run.status is Status.WAITING or sound_plan(workspace, run.deployment):
            yield Repair(f"resume {run.id}", partial(_relaunch, workspace, record, run))


def _may_relaunch(record: RunRecord, run: Run) -> bool:
    """True at most once in a while."""
    if due := _older(run.relaunched_at, LOOK_AGAIN):
        record.note(relaunched_at=now())
    return due


def _relaunch(workspace: Workspace, record: RunRecord, run: Run) -> None:
    # An earlier launch may still be queued, or a person may have cancelled it there.
    wish = wish_for(workspace, run.flow_run_id) if run.status in lifecycle.PARKED else None
    if wish == "cancel":
        lifecycle.give_up(record, run, CANCELLED)
    elif not wish:
        # Waiting is no fault, so it is not counted.
        record.note(rescues=run.rescues + (run.status is not Status.WAITING))
        launch(workspace, run.deployment, run.id)


def _after_outage(workspace: Workspace) -> Iterator[Repair]:
    ledger = workspace.ledger
    idle = (Run.status == Status.ESCALATED, col(Run.down).is_not(None), col(Run.lease).is_(None))
    for run in ledger.runs(*idle, col(Run.ended_at) > now() - _RECENT):
        if not (due := later_tries.next_at(run)):
            continue
        record, newer = RunRecord(ledger, run.id), later_tries.newer_runs(ledger, run)
        if any(other.status is not Status.RUNNING for other in newer):
            yield Repair(f"leave {run.id} to a newer run", partial(record.note, down=None))
        elif due <= now() and not newer and _is_wanted(workspace, run):
            yield Repair(f"try {run.id} again", partial(_try_again, workspace, record, run))


def _is_wanted(workspace: Workspace, run: Run) -> bool:
    """A file that is broken or gone would only use up its tries."""
    is_paused = ticks_are_paused if run.tick else paused_by_hand
    return bool(sound_plan(workspace, run.deployment)) and not is_paused(workspace, run.deployment)


def _try_again(workspace: Workspace, record: RunRecord, run: Run) -> None:
    if wish_for(workspace, run.flow_run_id) == "cancel":
        record.note(down=None)
    elif lifecycle.try_again(record, run):
        launch(workspace, run.deployment, run.id)


def _interrupted(workspace: Workspace) -> Iterator[Repair]:
    """Whoever stopped a tick or a follower may not have been its owner, or a person at all."""
    unattended = col(Run.tick).is_not(None) | col(Run.follows).is_not(None)
    untold = (Run.status == Status.INTERRUPTED, unattended, ~col(Run.owner_told))
    for run in workspace.ledger.runs(*untold, col(Run.ended_at) > now() - _RECENT):
        if _older(run.ended_at, SETTLE):
            yield Repair(f"alert on {run.id}", partial(_tell_interrupted, workspace, run))


def _tell_interrupted(workspace: Workspace, run: Run) -> None:
    advice = f"To go on from its last saved step: signoff resume {run.id}"
    lines = (f"{run.deployment} was interrupted, and was not sent.", run.reason, advice)
    alert(workspace, run.deployment, f"{run.id}:interrupted:{run.ended_at}", *lines)
    RunRecord(workspace.ledger, run.id).note(owner_told=True)


def _overdue(plan: Plan) -> Iterator[Repair]:
    workspace = plan.workspace
    state = state_of(workspace.ledger, plan.name)
    if not (tick := overdue_tick(plan, after=state.made_up_at)):
        return
    try:
        wish = wish_for_tick(workspace, plan.name, tick)
    except NoAnswer:
        # It may have been cancelled, so it is told of and not started.
        yield Repair(f"alert on {plan.name}", partial(_tell_lost, plan, tick, _SERVER_IS_DOWN))
        return
    if wish == "cancel":
        row = lifecycle.skipped_tick(plan.name, tick, CANCELLED)
        yield Repair(f"skip a tick of {plan.name}", partial(workspace.ledger.add_once, row))
    elif wish == "queued" and _is_busy(workspace):
        return
    elif not state.noticed_at or state.noticed_at < tick:
        # When a machine comes back, upkeep may look a moment before the late tick begins.
        with changing(workspace.ledger, plan.name) as state:
            state.noticed_at = now()
    elif _older(state.noticed_at, SETTLE) and _older(state.made_up_at, _MAKE_UP_PAUSE):
        yield Repair(f"make up for {plan.name}", partial(_make_up, plan, tick))


def _is_busy(workspace: Workspace) -> bool:
    """A queued tick is only waiting for a place while other runs work, or have just ended."""
    ledger, recent = workspace.ledger, col(Run.started_at) > now() - _RECENT
    if ledger.runs(recent, col(Run.ended_at) > now() - SETTLE, limit=1):
        return True
    running = ledger.runs(Run.status == Status.RUNNING)
    return any(leases.is_alive(run, workspace.state) for run in running)


def _make_up(plan: Plan, tick: datetime) -> None:
    """Its process may have died before claiming it. If it is only slow, one of the two claims."""
    advice = "It is being started again. If no report follows, see why with: signoff doctor"
    _tell_lost(plan, tick, advice)
    with changing(plan.workspace.ledger, plan.name) as state:
        state.made_up_at = now()
    launch(plan.workspace, plan.name, tick=tick)


def _tell_lost(plan: Plan, tick: datetime, advice: str) -> None:
    headline = f"{plan.name} was due on {local(plan.deployment.schedule, tick)}, and no run came."
    alert(plan.workspace, plan.name, f"never-came:{tick.isoformat()}", headline, advice)


def _unsent(workspace: Workspace) -> Iterator[Repair]:
    ledger = workspace.ledger
    # What a cancelled or paused run had left for its readers waits for that run, not for upkeep.
    stopped = select(Run.id).where(col(Run.status).in_((Status.INTERRUPTED, Status.WAITING)))
    withheld = col(OutboxPart.for_readers) & col(OutboxPart.run_id).in_(stopped)
    for name, part in {part.deployment: part for part in outbox.waiting(ledger, ~withheld)}.items():
        # The longer a channel has been down, the less often it is tried.
        pause = min(max((now() - part.at) / 4, _FIRST_RESEND), _SLOWEST_RESEND)
        in_hand = part.run_id and leases.is_alive(
            RunRecord(ledger, part.run_id).row, workspace.state
        )
        if not in_hand and _older(state_of(ledger, name).flushed_at, pause):
            with changing(ledger, name) as state:
                state.flushed_at = now()
            yield Repair(f"send for {name}", partial(_flush, workspace, name))


def _flush(workspace: Workspace, name: str) -> None:
    problems = sending.flush(workspace, name)
    for repair in _parked(workspace, None if problems else name):
        repair.do()


def _older(instant: datetime | None, age: timedelta) -> bool:
    return instant is None or now() - instant >= age
