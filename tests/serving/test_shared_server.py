"""Two workspaces that `serve` on one Prefect server."""

import asyncio
from uuid import uuid4

from prefect.runner import Runner

from signoff.cli.doctor.history import serving
from signoff.control.prefect_api import PrefectApi
from signoff.control.schedules import set_paused
from signoff.serving.deployment_sync import DeploymentSync
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan


def test_a_workspace_leaves_alone_the_deployment_that_another_serves(tmp_path, prefect_api):
    name, api = f"brief-{uuid4().hex}", PrefectApi(prefect_api)

    def serve(team):
        (folder := tmp_path / team / "deployments").mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.yaml").write_text(f"task: For {team}")
        workspace = Workspace(folder.parent)
        sync = DeploymentSync(workspace, api, Runner(), shared=True)
        asyncio.run(sync.refresh())
        return workspace, sync.broken

    (_, first), (other, second) = serve("sales"), serve("legal")
    set_paused(other, name, True)

    assert not first and "another workspace" in second[name]
    assert (api.deployment(name)["description"], api.deployment(name)["paused"]) == (
        "For sales",
        False,
    )
    assert "another workspace" in str(list(serving(other, [Plan.load(other, name)])))
    assert not serve("sales")[1]
