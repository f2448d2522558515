"""Pausing. The ledger holds the state, and the switches in Prefect's UI follow it."""

import logging
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from filelock import FileLock

from signoff.control.discovery import find_server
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


def is_paused(workspace: Workspace, name: str) -> bool:
    return paused(Plan.load(workspace, name))


def next_tick(workspace: Workspace, name: str) -> datetime | None:
    """None if it is paused or has no schedule."""
    return upcoming(Plan.load(workspace, name))


def set_paused(workspace: Workspace, name: str, paused: bool) -> None:
    """Works with no server, and pausing works on a broken file too."""
    workspace.deployment_file(name)
    if not paused:
        _check_can_start(Plan.load(workspace, name))
    with _switching(workspace):
        _choose(workspace, name, paused)
        try:
            if (api := find_server(workspace)) and (served := api.deployment(name)):
                show_on_server(workspace, api, served, paused)
        except NoAnswer as problem:
            log.warning("%s\nThe change is saved; `serve` or upkeep will pass it on.", problem)


def paused(plan: Plan) -> bool:
    chosen, schedule = state_of(plan.workspace.ledger, plan.name).paused, plan.deployment.schedule
    return bool(schedule and not schedule.active) if chosen is None else chosen


def paused_by_hand(workspace: Workspace, name: str) -> bool:
    """By a command, the bot or the UI, whose switch may have been flipped a moment ago."""
    with suppress(UserError):
        if (api := find_server(workspace)) and (served := api.deployment(name)):
            keep_in_step(Plan.load(workspace, name), api, served)
    return bool(state_of(workspace.ledger, name).paused)


def upcoming(plan: Plan) -> datetime | None:
    schedule = plan.deployment.schedule
    return next(ticks_after(schedule, now()), None) if schedule and not paused(plan) else None


def check_name(plan: Plan) -> None:
    """A file may have a name that Prefect refuses for a deployment."""
    if banned := next((mark for mark in "%&<>" if mark in plan.name), None):
        cause = f'Prefect cannot serve a deployment with "{banned}" in its name.'
        raise UserError(cause, "Rename the file.", file=plan.file)


def expected_since(plan: Plan) -> datetime | None:
    """Since when this very schedule has been active, and so has owed us runs."""
    ledger, schedule = plan.workspace.ledger, plan.deployment.schedule
    rule = (schedule.cron, schedule.timezone) if schedule and not paused(plan) else (None, None)
    state = state_of(ledger, plan.name)
    if (state.expected_cron, state.expected_timezone) != rule:
        with changing(ledger, plan.name) as state:
            state.expected_cron, state.expected_timezone = rule
            state.expected_since = now() if state.expected_cron else None
    return state.expected_since


def keep_in_step(plan: Plan, api: PrefectApi, served: Served) -> None:
    """Adopt a switch that was flipped in the UI, or else pass the ledger's state to the server."""
    workspace = plan.workspace
    if not plan.deployment.schedule or not served["schedules"]:
        return
    if _last_shown(plan) == _switches(served) == _switches(served, paused(plan)):
        return
    with _switching(workspace):
        # What the caller saw may be older than a `pause` that has just ended.
        served = api.deployment(plan.name) or served
        if (flipped := _flipped(plan, served)) is not None:
            _adopt(plan, flipped)
        show_on_server(workspace, api, served, paused(plan))


def show_on_server(workspace: Workspace, api: PrefectApi, served: Served, paused: bool) -> None:
    """Set both of Prefect's switches: the deployment's and its schedule's."""
    path = f"/deployments/{served['id']}"
    if not served["schedules"]:
        return
    for schedule in served["schedules"]:
        if schedule["active"] == paused:
            api.call("PATCH", f"{path}/schedules/{schedule['id']}", {"active": not paused})
    if served["paused"] != paused:
        api.call("POST", f"{path}/{'pause' if paused else 'resume'}_deployment")
    with changing(workspace.ledger, served["name"]) as state:
        state.schedule_id = _switches(served).schedule_id
        state.deployment_shown_paused = state.schedule_shown_paused = paused
    if not paused:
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
    return _Switches(first, not any(rule["active"] for rule in schedules), served["paused"])


def _last_shown(plan: Plan) -> _Switches:
    state = state_of(plan.workspace.ledger, plan.name)
    return _Switches(state.schedule_id, state.schedule_shown_paused, state.deployment_shown_paused)


def _flipped(plan: Plan, served: Served) -> bool | None:
    """What a person has set a switch to since we last looked."""
    current, before, schedule = _switches(served), _last_shown(plan), plan.deployment.schedule
    if before.schedule_id != current.schedule_id:
        # `prefect deploy` made the schedule anew, in the file's first state. Nobody chose that.
        before = before._replace(schedule_paused=bool(schedule and not schedule.active))
    if current.schedule_paused != before.schedule_paused:
        return current.schedule_paused
    changed = current.deployment_paused != before.deployment_paused
    return current.deployment_paused if changed else None


def _adopt(plan: Plan, paused: bool) -> None:
    try:
        if not paused:
            _check_can_start(plan)
    except UserError as refusal:
        log.warning("%s stays paused. %s", plan.name, refusal)
    else:
        _choose(plan.workspace, plan.name, paused)
        log.info("%s was %s in Prefect.", plan.name, "paused" if paused else "unpaused")


def _choose(workspace: Workspace, name: str, paused: bool) -> None:
    with changing(workspace.ledger, name) as state:
        state.paused = paused
        if paused:
            state.expected_cron = state.expected_timezone = state.expected_since = None
    # By this copy the switch follows the file, should that be renamed before it ever runs.
    if not copy_of(workspace.state, name).exists():
        workspace.keep_copy(name)


def _check_can_start(plan: Plan) -> None:
    check_name(plan)
    if not plan.deployment.schedule:
        raise plan.error_at([], "it has no schedule.", 'Add `schedule: {cron: "0 7 * * MON"}`.')
    if not plan.deployment.escalate:
        raise plan.error_at(
            ["schedule"],
            "an active schedule needs someone to tell when a run fails.",
            'Add `escalate: [{telegram: "YOUR_CHAT_ID"}]`, then unpause it.',
        )


def _switching(workspace: Workspace) -> FileLock:
    return FileLock(workspace.state / "switches.lock")
