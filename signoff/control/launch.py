"""Starting a run without waiting for it."""

import json
import logging
import os
import subprocess
import sys
from datetime import datetime
from threading import Thread

from signoff.control.discovery import find_server, is_serving, own_deployment
from signoff.control.prefect_api import NoAnswer
from signoff.ledger.record import RunRecord
from signoff.workspace.folder import Workspace

log = logging.getLogger("signoff.launch")


def launch(
    workspace: Workspace, name: str, run_id: str | None = None, tick: datetime | None = None
) -> None:
    """Through the deployment if something serves it, else in a process of its own."""
    parameters = {"name": name, "run_id": run_id, "tick": tick.isoformat() if tick else None}
    environment = os.environ | {"SIGNOFF_WORKSPACE": str(workspace.root)}
    try:
        if queued := _through_deployment(workspace, name, parameters):
            if run_id:
                # So that cancelling it while it is queued counts for the run.
                RunRecord(workspace.ledger, run_id).attach(queued)
            return
    except NoAnswer as problem:
        log.warning("%s starts on an embedded server. %s", name, problem)
        environment["PREFECT_API_URL"] = ""
    with (workspace.state / "launch.log").open("ab") as output:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "signoff.serving.run_once", json.dumps(parameters)],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    Thread(target=process.wait, daemon=True).start()


def _through_deployment(workspace: Workspace, name: str, parameters: object) -> str | None:
    """The id of the flow run that was queued, if anything serves the deployment."""
    api = find_server(workspace)
    deployment = own_deployment(workspace, api, name) if api else None
    if not api or not deployment or not (deployment["work_pool_name"] or is_serving(workspace)):
        return None
    path = f"/deployments/{deployment['id']}/create_flow_run"
    queued = api.call("POST", path, {"parameters": parameters})
    return str(queued["id"]) if queued else None
