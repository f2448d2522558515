"""Pausing. The ledger holds the state, and the switches in Prefect's UI follow it."""

import logging
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from filelock import FileLock

from signoff.control.discovery import find_server, own_deployment
from signoff.control.prefect_api import NoAnswer, PrefectApi
from signoff.core.clock import now
from signoff.core.errors import UserError
from signoff.ledger.deployments import changing, state_of
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan
from signoff.workspace.renames import copy_of
from signoff.workspace.ticks import ticks_after

log = logging.getLogger("signoff.serve")

Served = dict[str, Any]
# A schedule's cron and time zone.
Rule = tuple[str, str]


def set_paused(workspace: Workspace, name: str, paused: bool) -> None:
    """Works with no server, and pausing works on a broken file too."""
    workspace.deployment_file(name)
    if not paused:
        _check_can_start(Plan.load(workspace, name))
    with _switching(workspace):
        _choose(workspace, name, paused)
        try:
            if (api := find_server(workspace)) and (served := own_deployment(workspace, api, name)):
                show_on_server(workspace, api, served, paused)
        except NoAnswer as problem:
            log.warning("%s\nThe change is saved; `serve` or upkeep will pass it on.", problem)


def paused(plan: Plan) -> bool:
    chosen, schedule = state_of(plan.workspace.ledger, plan.name).paused, plan.deployment.schedule
    return bool(schedule and not schedule.active) if chosen is None else chosen


def paused_by_hand(workspace: Workspace, name: str) -> bool:
    """By a command, the bot or the UI, whose switch may have been flipped a moment ago."""
    with suppress(UserError):
        if (api := find_server(workspace)) and (served := own_deployment(workspace, api, name)):
            keep_in_step(workspace, sound_plan(workspace, name), api, served)
    return bool(state_of(workspace.ledger, name).paused)


def ticks_are_paused(workspace: Workspace, name: str) -> bool:
    """By hand, or by the file's `active: false`."""
    if paused_by_hand(workspace, name):
        return True
    return bool((plan := sound_plan(workspace, name)) and paused(plan))


def upcoming(plan: Plan) -> datetime | None:
    """The next tick. None if it is paused or has no schedule."""
    schedule = plan.deployment.schedule
    return next(ticks_after(schedule, now()), None) if schedule and not paused(plan) else None


def check_name(plan: Plan) -> None:
    """A file may have a name that Prefect refuses for a deployment."""
    if banned := next((mark for mark in "%&<>" if mark in plan.name), None):
        cause = f'Prefect cannot serve a deployment with "{banned}" in its name.'
        raise UserError(cause, "Rename the file.", file=plan.file)


def expected_since(plan: Plan) -> datetime | None:
    """Since when this very schedule has been active, and so has owed us runs."""
    ledger, rule = plan.workspace.ledger, (None if paused(plan) else rule_of(plan)) or (None, None)
    state = state_of(ledger, plan.name)
    if (state.expected_cron, state.expected_timezone) != rule:
        with changing(ledger, plan.name) as state:
            state.expected_cron, state.expected_timezone = rule
            state.expected_since = now() if state.expected_cron else None
    return state.expected_since


def keep_in_step(workspace: Workspace, plan: Plan | None, api: PrefectApi, served: Served) -> None:
    """Adopt a switch that was flipped in the UI, or else pass the ledger's state to the server.

    A broken file has no plan, and can still be paused.
    """
    name = served["name"]
    _leave_to_the_file(plan)
    wanted = _switches(served, wanted_paused(workspace, name, plan))
    if _last_shown(workspace, name) == _switches(served) == wanted:
        return
    with _switching(workspace):
        # What the caller saw may be older than a `pause` that has just ended.
        served = api.deployment(name) or served
        if (flipped := _flipped(workspace, plan, served)) is not None:
            _adopt(workspace, name, flipped)
        show_on_server(workspace, api, served, wanted_paused(workspace, name, plan))


def wanted_paused(workspace: Workspace, name: str, plan: Plan | None) -> bool:
    """A broken file stays as it last was."""
    if plan:
        return paused(plan)
    state = state_of(workspace.ledger, name)
    return state.schedule_shown_paused if state.paused is None else state.paused


def edits_in_ui(name: str, rule: Rule | None, served: Served) -> list[str]:
    """What Prefect has that the file does not say: `schedule`, `parameters`, both or neither."""
    given = [served["parameters"], *(each.get("parameters") for each in served["schedules"])]
    # The UI's form saves a parameter that was left at its default.
    differs = {
        "schedule": rules_of(served) != ([rule] if rule else []),
        "parameters": served["parameters"].get("name") != name
        or any(
            value and (key, value) != ("name", name)
            for each in given
            for key, value in (each or {}).items()
        ),
    }
    return [part for part, is_edited in differs.items() if is_edited]


def how_it_differs(plan: Plan, served: Served) -> str | None:
    if not (edits := edits_in_ui(plan.name, rule_of(plan), served)):
        return None
    return (
        f"Prefect does not have the file's {' and '.join(edits)}. `signoff serve` puts that "
        "right; with workers, run `signoff deploy` and `prefect deploy --all`."
    )


def rule_of(plan: Plan) -> Rule | None:
    schedule = plan.deployment.schedule
    return (schedule.cron, schedule.timezone) if schedule else None


def rules_of(served: Served) -> list[Rule]:
    rules = (each["schedule"] for each in served["schedules"])
    return [(rule.get("cron", ""), rule.get("timezone") or "UTC") for rule in rules]


def show_on_server(workspace: Workspace, api: PrefectApi, served: Served, paused: bool) -> None:
    """Set both of Prefect's switches: the deployment's and its schedule's."""
    path = f"/deployments/{served['id']}"
    for schedule in served["schedules"]:
        if schedule["active"] == paused:
            api.call("PATCH", f"{path}/schedules/{schedule['id']}", {"active": not paused})
    if served["paused"] != paused:
        api.call("POST", f"{path}/{'pause' if paused else 'resume'}_deployment")
    with changing(workspace.ledger, served["name"]) as state:
        state.schedule_id = _switches(served).schedule_id
        state.deployment_shown_paused = state.schedule_shown_paused = paused
    if not paused and served["schedules"]:
        # The scheduler would come round in its own time, and might miss the first tick.
        api.call("POST", f"{path}/schedule", {})


class _Switches(NamedTuple):
    schedule_id: str | None
    schedule_paused: bool
    deployment_paused: bool


def _switches(served: Served, paused: bool | None = None) -> _Switches:
    """As they stand, or as they would if both were set to `paused`."""
    schedules = served["schedules"]
    first = min((schedule["id"] for schedule in schedules), default=None)
    if paused is not None:
        return _Switches(first, paused, paused)
    off = not any(rule["active"] for rule in schedules) if schedules else served["paused"]
    return _Switches(first, off, served["paused"])


def _last_shown(workspace: Workspace, name: str) -> _Switches:
    state = state_of(workspace.ledger, name)
    return _Switches(state.schedule_id, state.schedule_shown_paused, state.deployment_shown_paused)


def _flipped(workspace: Workspace, plan: Plan | None, served: Served) -> bool | None:
    """What a person has set a switch to since we last looked."""
    current, before = _switches(served), _last_shown(workspace, served["name"])
    if before.schedule_id != current.schedule_id:
        # A schedule that was made anew, as by `prefect deploy`, can pause and cannot unpause.
        in_file = plan.deployment.schedule if plan else None
        by_hand = current.schedule_paused and bool(
            in_file and in_file.active and current.schedule_id
        )
        before = before._replace(schedule_paused=current.schedule_paused and not by_hand)
    if current.schedule_paused != before.schedule_paused:
        return current.schedule_paused
    changed = current.deployment_paused != before.deployment_paused
    return current.deployment_paused if changed else None


def _adopt(workspace: Workspace, name: str, paused: bool) -> None:
    try:
        if not paused:
            _check_can_start(Plan.load(workspace, name))
    except UserError as refusal:
        log.warning("%s stays paused. %s", name, refusal)
    else:
        _choose(workspace, name, paused)
        log.info("%s was %s in Prefect.", name, "paused" if paused else "unpaused")


def sound_plan(workspace: Workspace, name: str) -> Plan | None:
    with suppress(UserError):
        return Plan.load(workspace, name)
    return None


def _choose(workspace: Workspace, name: str, paused: bool) -> None:
    with changing(workspace.ledger, name) as state:
        state.paused = paused
        if paused:
            state.expected_cron = state.expected_timezone = state.expected_since = None
    _leave_to_the_file(sound_plan(workspace, name))
    # By this copy the switch follows the file, should that be renamed before it ever runs.
    if not copy_of(workspace.state, name).exists():
        workspace.keep_copy(name)


def _leave_to_the_file(plan: Plan | None) -> None:
    """An unpausing that the file agrees with must not outlast a later `active: false`."""
    if not plan or not (schedule := plan.deployment.schedule) or not schedule.active:
        return
    if state_of(plan.workspace.ledger, plan.name).paused is False:
        with changing(plan.workspace.ledger, plan.name) as state:
            state.paused = state.paused or None


def _check_can_start(plan: Plan) -> None:
    check_name(plan)
    if not (plan.deployment.schedule or plan.deployment.after or paused(plan)):
        raise plan.error_at([], "it has no schedule.", 'Add `schedule: {cron: "0 7 * * MON"}`.')
    if plan.deployment.schedule and not plan.deployment.escalate:
        raise plan.error_at(
            ["schedule"],
            "an active schedule needs someone to tell when a run fails.",
            "Run `signoff connect`, or add `escalate`. Then unpause it.",
        )


def _switching(workspace: Workspace) -> FileLock:
    return FileLock(workspace.state / "switches.lock")
