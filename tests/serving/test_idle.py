"""`serve` asks Prefect about its deployments only when there may be something to learn."""

import asyncio

import pytest

from signoff.control.prefect_api import PrefectApi
from signoff.serving.deployment_sync import DeploymentSync
from signoff.serving.long_poll import EDITED, LongPoll
from signoff.testing.server import Response
from signoff.workspace.folder import Workspace


def test_prefect_is_not_asked_while_the_files_stay_as_they_are(tmp_path, site):
    site.route("/deployments/filter", Response.json([]))
    (folder := tmp_path / "deployments").mkdir()
    sync = DeploymentSync(Workspace(tmp_path), PrefectApi(site.url), runner=None)

    def requests_after_a_few_looks():
        for _ in range(3):
            asyncio.run(sync.refresh(only_for_files=True))
        return len(site.requests)

    assert requests_after_a_few_looks() == 0
    (folder / "broken.yaml").write_text("task: [")
    assert requests_after_a_few_looks() == 1
    (folder / "broken.yaml").unlink()
    assert (requests_after_a_few_looks(), sync.broken) == (2, {})


@pytest.mark.parametrize(
    ("method", "path", "is_edit"),
    [
        ("PATCH", "1/schedules/2", True),
        ("DELETE", "1", True),
        ("POST", "1/pause_deployment", True),
        ("POST", "1/schedules", True),
        ("GET", "1/schedules", False),
        ("POST", "filter", False),
        ("POST", "get_scheduled_flow_runs", False),
    ],
)
def test_our_own_server_marks_each_edit(tmp_path, monkeypatch, method, path, is_edit):
    async def prefect(scope, receive, send):
        pass

    monkeypatch.chdir(tmp_path)
    scope = {"method": method, "path": f"/api/deployments/{path}"}

    asyncio.run(LongPoll(prefect)(scope, None, None))

    assert (tmp_path / EDITED).exists() == is_edit
