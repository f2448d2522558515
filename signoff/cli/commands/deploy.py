import sys
from io import StringIO
from typing import Any

import click
from ruamel.yaml import YAML

from signoff.cli.output import json_option, print_json, say
from signoff.control.schedules import check_name
from signoff.core.errors import UserError
from signoff.core.text import plural, read_text
from signoff.workspace import yaml_file
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan

HEADER = "# Written by `signoff deploy` from deployments/. Edit those files, not this one.\n"
DEFAULT_POOL = "signoff"


@click.command()
@click.option("--pool", help=f"The work pool. Default: the one in the file, or `{DEFAULT_POOL}`.")
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if the file is out of step.")
@json_option
def deploy(pool: str | None, check: bool, as_json: bool) -> None:
    """Write prefect.yaml, so that `prefect deploy --all` hands the schedules to workers."""
    workspace = Workspace()
    file = workspace.root / "prefect.yaml"
    before = read_text(file) if file.exists() else ""
    if before.strip() and not before.startswith(HEADER):
        raise UserError("was not written by Signoff.", "Move it aside first.", file=file.name)
    pool = pool or _pool_in(before)
    plans = [Plan.load(workspace, name) for name in workspace.deployment_files()]
    text = prefect_yaml(plans, pool)
    if not check:
        file.write_text(text, encoding="utf-8")
    if as_json:
        names = [plan.name for plan in plans]
        print_json({"file": str(file), "deployments": names, "changed": text != before})
    elif check:
        say(f"prefect.yaml is {'in step' if text == before else 'out of step: `signoff deploy`'}.")
    else:
        say(f"Wrote prefect.yaml: {plural(len(plans), 'deployment')} and upkeep. Next:")
        say(f"  prefect work-pool create {pool} --type process")
        say("  prefect deploy --all")
        say(f"  SIGNOFF_WORKSPACE={workspace.root} prefect worker start --pool {pool}")
    sys.exit(1 if check and text != before else 0)


def prefect_yaml(plans: list[Plan], pool: str) -> str:
    """It holds no path and no secret: each worker brings its own workspace and environment."""
    entries = [_entry(plan) for plan in plans]
    entries.append(
        {
            "name": "upkeep",
            "entrypoint": "signoff.flows.upkeep.upkeep",
            "schedules": [{"cron": "*/2 * * * *", "timezone": "UTC", "active": True}],
        }
    )
    deployments = [entry | {"work_pool": {"name": pool}} for entry in entries]
    # With no pull step a run starts in an empty folder, where no tasks.py can shadow ours.
    YAML().dump({"pull": [], "deployments": deployments}, text := StringIO())
    return HEADER + text.getvalue()


def _entry(plan: Plan) -> dict[str, Any]:
    check_name(plan)
    schedule = plan.deployment.schedule
    return {
        "name": plan.name,
        "entrypoint": "signoff.flows.produce.produce",
        "parameters": {"name": plan.name},
        "schedules": [schedule.model_dump()] if schedule else [],
    }


def _pool_in(text: str) -> str:
    try:
        return str(yaml_file.load(text, "prefect.yaml")["deployments"][-1]["work_pool"]["name"])
    except (UserError, LookupError, TypeError):
        return DEFAULT_POOL
