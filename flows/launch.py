"""Starting a run without waiting for it."""

import logging
import os
import subprocess
import sys
from threading import Thread

from flows.api import NoAnswer
from flows.environment import find_server, is_serving, use_prefect
from signoff.workspace.folder import Workspace

log = logging.getLogger("signoff.launch")


def launch(workspace: Workspace, name: str, run_id: str | None = None) -> None:
    """Through the deployment if something serves it, else in a process of its own."""
    environment = os.environ | {"SIGNOFF_WORKSPACE": str(workspace.root)}
    try:
        if _through_deployment(workspace, name, run_id):
            return
    except NoAnswer as problem:
        log.warning("%s starts on an embedded server. %s", name, problem)
        environment["PREFECT_API_URL"] = ""
    with (workspace.state / "launch.log").open("ab") as output:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, name, *filter(None, [run_id])],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    Thread(target=process.wait, daemon=True).start()


def _through_deployment(workspace: Workspace, name: str, run_id: str | None) -> bool:
    api = find_server(workspace)
    deployment = api.deployment(name) if api else None
    if not api or not deployment or not (deployment["work_pool_name"] or is_serving(workspace)):
        return False
    parameters = {"name": name, "run_id": run_id}
    path = f"/deployments/{deployment['id']}/create_flow_run"
    return bool(api.call("POST", path, {"parameters": parameters}))


if __name__ == "__main__":
    use_prefect(Workspace())
    from flows.produce import produce

    produce(sys.argv[1], next(iter(sys.argv[2:]), None), return_state=True)
