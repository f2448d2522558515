"""The flow that notices what no run can notice about itself."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from prefect import State, flow
from prefect.states import Completed, Failed

from signoff.control.discovery import named_server
from signoff.control.recovery import Repair, due_repairs
from signoff.control.schedules import keep_in_step
from signoff.core.errors import UserError
from signoff.core.secrets import describe
from signoff.tasks.step import redacting_errors, step
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan

log = logging.getLogger("signoff.run")


@flow(name="upkeep", flow_run_name="upkeep", persist_result=False)
@redacting_errors
def upkeep() -> State[Any]:
    """Rescue dead runs, send what waits in the outbox, and report due runs that never came."""
    workspace = Workspace()
    plans = _sound_plans(workspace)
    if api := named_server():
        served = api.deployments()
        for plan in plans:
            if plan.name in served:
                keep_in_step(plan, api, served[plan.name])
    return _work_through(due_repairs(workspace, plans))


def upkeep_with(repairs: Sequence[Repair]) -> None:
    """For `serve`, which looks for repairs itself so that an idle minute costs no flow run."""

    @flow(name="upkeep", flow_run_name="upkeep", persist_result=False)
    def found() -> State[Any]:
        return _work_through(repairs)

    found(return_state=True)


def _work_through(repairs: Sequence[Repair]) -> State[Any]:
    failures = []
    for repair in repairs:
        log.info("Upkeep: %s.", repair.name)
        try:
            _do(repair.name, repair.do)
        except Exception as error:
            failures.append(f"Could not {repair.name}: {describe(error)}")
            log.warning("%s", failures[-1])
    if failures:
        return Failed(message=" ".join(failures))
    return Completed(name="Completed" if repairs else "Idle")


@step("{name}")
def _do(name: str, do: Any) -> None:
    do()


def _sound_plans(workspace: Workspace) -> list[Plan]:
    plans = []
    for name in workspace.deployment_files():
        # A broken file is reported by its own tick.
        with suppress(UserError):
            plans.append(Plan.load(workspace, name))
    return plans
