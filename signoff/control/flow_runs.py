"""What people have said in Prefect's UI about a run or a tick."""

import logging
from datetime import datetime, timedelta
from typing import Any, Literal

from signoff.control.discovery import find_server, own_deployment
from signoff.control.prefect_api import NoAnswer, PrefectApi
from signoff.workspace.folder import Workspace

log = logging.getLogger("signoff.run")

CANCELLED = "It was cancelled in Prefect's UI."

# `queued` waits for a free place, and will start by itself.
Wish = Literal["cancel", "pause", "queued"]
FlowRun = dict[str, Any]

_WISHES: dict[str, Wish] = {
    "CANCELLING": "cancel",
    "CANCELLED": "cancel",
    "PAUSED": "pause",
    "SCHEDULED": "queued",
}


def wish_for(workspace: Workspace, flow_run_id: str | None) -> Wish | None:
    """Of this flow run or one that called it. A server that is down has no UI to say it in."""
    try:
        api = find_server(workspace)
        return ask_wish(api, flow_run_id) if api else None
    except NoAnswer as problem:
        log.warning("%s", problem)
        return None


def ask_wish(api: PrefectApi, flow_run_id: str | None) -> Wish | None:
    while flow_run_id and (found := api.call("GET", f"/flow_runs/{flow_run_id}")):
        if wish := _WISHES.get(found["state_type"]):
            return wish
        # Prefect fails a pause that has run out, and nobody has said to go on.
        if found["state_type"] == "FAILED" and "never resumed" in (found["state"]["message"] or ""):
            return "cancel"
        caller = found["parent_task_run_id"]
        task_run = api.call("GET", f"/task_runs/{caller}") if caller else None
        flow_run_id = task_run["flow_run_id"] if task_run else None
    return None


def wish_for_tick(workspace: Workspace, name: str, tick: datetime) -> Wish | None:
    """Raises `NoAnswer`. A tick has several flow runs if its schedule was made anew."""
    api = find_server(workspace)
    if not api or not (deployment := own_deployment(workspace, api, name)):
        return None
    slack = timedelta(seconds=1)
    its_own = {
        "deployment_id": {"any_": [deployment["id"]]},
        "expected_start_time": {
            "after_": (tick - slack).isoformat(),
            "before_": (tick + slack).isoformat(),
        },
    }
    found: list[FlowRun] = api.call("POST", "/flow_runs/filter", {"flow_runs": its_own})
    # A runner that stops also cancels, but only what it had begun to start.
    untouched = (run for run in found if not run["infrastructure_pid"] and not run["run_count"])
    wishes = {_WISHES.get(run["state_type"]) for run in untouched if run["auto_scheduled"]}
    return "cancel" if "cancel" in wishes else "queued" if "queued" in wishes else None
