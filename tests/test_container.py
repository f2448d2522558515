"""What the image and the compose file would do. No container is built or started."""

import json
import os
import re
import subprocess
from pathlib import Path

from ruamel.yaml import YAML

from signoff.cli.main import main

DEPLOY = Path(__file__).parents[1] / "deploy"
SERVICES = YAML(typ="safe").load(DEPLOY / "compose.yaml")["services"]


def enter(workspace, *command):
    places = {"SIGNOFF_WORKSPACE": str(workspace), "TMPDIR": str(workspace.parent)}
    return subprocess.run(
        [DEPLOY / "in-workspace", *command], env=os.environ | places, capture_output=True, text=True
    )


def expanded(value, **variables):
    """Compose has the shell's syntax for variables."""
    command = ["/bin/sh", "-c", f'echo "{value}"']
    return subprocess.check_output(command, env=variables, text=True).strip()


def test_with_nothing_mounted_it_refuses_to_start(tmp_path):
    result = enter(tmp_path / "missing", "true")

    assert (result.returncode, "-v" in result.stderr) == (2, True)
    assert not re.search(r"(?m)^(WORKDIR|VOLUME)", (DEPLOY / "Dockerfile").read_text())


def test_what_it_writes_is_in_the_workspace_and_belongs_to_its_owner(tmp_path):
    (workspace := tmp_path / "workspace").mkdir()
    if os.geteuid() == 0:
        os.chown(workspace, 4321, 4321)

    enter(workspace, "touch", "made").check_returncode()

    assert (workspace / "made").stat().st_uid == workspace.stat().st_uid


def test_the_images_command_is_one_that_serve_takes_and_listens_past_its_own_loopback():
    from signoff.cli.commands.serve import serve

    command = json.loads(re.search(r"(?m)^CMD (.*)", (DEPLOY / "Dockerfile").read_text())[1])

    assert command[:2] == ["signoff", "serve"]
    given = serve.make_context("serve", command[2:], **main.context_settings)
    assert given.params["host"] == "0.0.0.0"


def test_compose_keeps_the_ledger_takes_any_workspace_and_publishes_on_loopback_only():
    assert SERVICES["ledger"]["volumes"] == ["ledger:/var/lib/postgresql/data"]
    for name in ("register", "worker", "bot"):
        [mount] = SERVICES[name]["volumes"]
        assert expanded(mount["source"], WORKSPACE="/srv/mine") == "/srv/mine"
    published = [port for service in SERVICES.values() for port in service.get("ports", ())]
    assert published == ["127.0.0.1:4200:4200"]


def test_the_bot_runs_only_with_a_token():
    replicas = SERVICES["bot"]["deploy"]["replicas"]
    tokens = ({}, {"TELEGRAM_BOT_TOKEN": ""}, {"TELEGRAM_BOT_TOKEN": "1:a"})

    assert [int(expanded(replicas, **given)) for given in tokens] == [0, 0, 1]
