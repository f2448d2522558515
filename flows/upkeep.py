"""The flow that notices what no run can notice about itself."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import Any

from prefect import State, flow
from prefect.states import Completed, Failed

from signoff.control.alert import alert
from signoff.control.discovery import is_anothers, named_server
from signoff.control.prefect_api import PrefectApi
from signoff.control.recovery import Repair, due_repairs
from signoff.control.schedules import how_it_differs, keep_in_step, rule_of, rules_of, sound_plan
from signoff.core.secrets import describe
from signoff.core.text import digest
from signoff.learning import learner
from signoff.learning.occasions import notice
from signoff.tasks.step import redacting_errors, step
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan

log = logging.getLogger("signoff.run")


@flow(name="upkeep", flow_run_name="upkeep", persist_result=False)
@redacting_errors
def upkeep() -> State[Any]:
    """Rescue dead runs, try again after outages, send what waits, and report lost ticks."""
    workspace = Workspace()
    plans = _sound_plans(workspace)
    if api := named_server():
        _compare_with_server(workspace, plans, api)
    repairs = due_repairs(workspace, plans)
    notice(workspace.ledger)
    # Last, and one at a time, so that no repair waits for a model.
    for lesson in learner.due(workspace)[:1]:
        learn = partial(learner.work_through, workspace, [lesson])
        repairs.append(Repair(f"propose lesson {lesson.id}", learn))
    return _work_through(repairs)


def upkeep_with(repairs: Sequence[Repair]) -> None:
    """For `serve`, which looks for repairs itself so that an idle minute costs no flow run."""

    @flow(name="upkeep", flow_run_name="upkeep", persist_result=False)
    def found() -> State[Any]:
        return _work_through(repairs)

    found(return_state=True)


def _compare_with_server(workspace: Workspace, plans: Sequence[Plan], api: PrefectApi) -> None:
    """An edit is told of, not put back: this worker's copy of the file may be the one behind."""
    sound, served = {plan.name: plan for plan in plans}, api.deployments()
    for name in workspace.deployment_files().keys() & served.keys():
        if is_anothers(workspace, served[name]):
            continue
        keep_in_step(workspace, plan := sound.get(name), api, served[name])
        if plan and (difference := how_it_differs(plan, served[name])):
            key = digest([rule_of(plan), rules_of(served[name]), served[name]["parameters"]])
            alert(workspace, name, f"differs:{key}", f"{name}: {difference}")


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
    # A broken file is reported by its own tick.
    plans = (sound_plan(workspace, name) for name in workspace.deployment_files())
    return [plan for plan in plans if plan]
