"""A run, started from the user's own program.

It gets a process of its own. A run loads a workspace's `.env`, configures Prefect and its logging
and handles signals, and none of that may reach the caller or the next workspace.
"""

import json
import logging
import os
import subprocess
import sys
from collections import Counter
from datetime import date
from pathlib import Path

from pydantic import BaseModel, Field

from signoff.core.errors import UserError
from signoff.core.outcome import Result, Status
from signoff.core.verdict import Verdict

log = logging.getLogger("signoff")

# How often each try of a user's flow or task has asked for each report.
_calls: Counter[tuple[object, ...]] = Counter()


class Run(BaseModel, frozen=True):
    """How a run ended."""

    # As the commands take it, in `signoff show ID`.
    id: str
    status: Status
    # None if it ended before there was anything to grade, as when no source had changed.
    result: Result | None
    reason: str
    # The best draft, in Markdown. It passed only if `result` is "satisfied".
    report: str | None = Field(repr=False)
    verdict: Verdict | None = Field(repr=False)
    cost_usd: float


class Request(BaseModel, frozen=True):
    name: str
    workspace: Path
    dry_run: bool
    as_of: date | None
    # The id of the user's flow run.
    caller: str | None
    # The same for this call and for its repeat by a retry.
    occasion: str | None


def run(
    name: str,
    workspace: str | os.PathLike[str] = ".",
    dry_run: bool = False,
    *,
    as_of: date | str | None = None,
) -> Run:
    """Produce the report `name` now, as `signoff run` does, and wait for it to end.

    Called inside a Prefect flow, it is a subflow on that flow's server, and a retry of that flow
    or its task goes on with the same run, unless that one was escalated or skipped. A draft that
    does not pass is no error: see the run's `status`. Progress goes to the logger `signoff`.

    Args:
        name: The deployment's name.
        workspace: The folder that holds `deployments/`.
        dry_run: Write and grade, but send and remember nothing. Model calls still cost money.
        as_of: The day from which the deployment's `period` is counted. Default: today.

    Raises:
        UserError: The run could not begin, because of a mistake in its files or settings.
    """
    caller, its_server = _calling_flow()
    root, day = Path(workspace).expanduser().resolve(), read_day(as_of)
    occasion = _occasion(root, name, day) if caller and not dry_run else None
    request = Request(
        name=name, workspace=root, dry_run=dry_run, as_of=day, caller=caller, occasion=occasion
    )
    # Those with two underscores are how a runner steers the process that it started itself.
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("PREFECT__")}
    search_path = os.pathsep.join(str(Path(folder).absolute()) for folder in sys.path)
    ending = {}
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "signoff.api.run_process", request.model_dump_json()],
        env=inherited | its_server | {"PYTHONPATH": search_path},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        # Ctrl-C reaches it by way of this process, and so only once.
        start_new_session=True,
    ) as process:
        assert process.stdout
        try:
            for said in map(json.loads, process.stdout):
                if "log" in said:
                    log.log(said["level"], "%s", said["log"])
                else:
                    ending = said
        except BaseException:
            # It saves the run as interrupted, for `signoff resume`.
            process.terminate()
            process.communicate()
            raise
    if "run" in ending:
        return Run.model_validate(ending["run"])
    if "mistake" in ending:
        raise UserError(ending["mistake"])
    cause = ending.get("crash") or f"its process ended with status {process.returncode}"
    raise RuntimeError(f"{name} did not finish: {cause}. `signoff runs` shows whether it began.")


def read_day(day: date | str | None) -> date | None:
    """Also from a `datetime` or a pandas `Timestamp`."""
    try:
        return None if day is None else date.fromisoformat(str(day)[:10])
    except ValueError:
        raise UserError(f"as_of is {day!r}.", 'Give a date, such as "2026-12-14".') from None


def _occasion(root: Path, name: str, day: date | None) -> str:
    """A retried flow makes its subflows anew, so only the outermost one keeps its id."""
    from prefect.runtime import flow_run, task_run

    call = (flow_run.id, flow_run.run_count, task_run.id, task_run.run_count, root, name, day)
    _calls[call] += 1
    return f"{flow_run.root_flow_run_id} {name} {day} {_calls[call]}"


def _calling_flow() -> tuple[str | None, dict[str, str]]:
    """Its run's id, and the settings that reach its server, wherever the user keeps them."""
    if "prefect.context" not in sys.modules:
        return None, {}
    from prefect.context import FlowRunContext
    from prefect.settings import get_current_settings

    if not (context := FlowRunContext.get()) or not context.flow_run:
        return None, {}
    settings = get_current_settings().to_environment_variables(exclude_unset=True)
    return str(context.flow_run.id), settings | {"PREFECT_API_URL": str(context.client.api_url)}
