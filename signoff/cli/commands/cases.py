import re
from typing import Any

import click

from signoff.cli.output import json_option, print_json, say
from signoff.core.errors import UserError
from signoff.evals.case import ID_PATTERN
from signoff.evals.frozen import Frozen
from signoff.learning.about import closest
from signoff.ledger.evals import look_into
from signoff.ledger.feedback import wrong_marks
from signoff.ledger.record import RunRecord
from signoff.tasks.regrade import stored_sources
from signoff.workspace.cases_file import CasesFile
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan


@click.group()
def cases() -> None:
    """Turn runs into eval cases."""


@cases.command()
@click.argument("run_id", metavar="RUN")
@click.option("--id", "case_id", help="The case's name. Default: run-RUN.")
@click.option("--should-fail", is_flag=True, help="Expect it to escalate rather than to pass.")
@click.option("--held-back", is_flag=True, help="Run it only with `eval --held-back`.")
@json_option
def add(
    run_id: str, case_id: str | None, should_fail: bool, held_back: bool, as_json: bool
) -> None:
    """Add RUN as a case, with its sources and date frozen so that it replays with no web.

    If RUN was marked wrong, the case expects that mistake to be gone.
    """
    if case_id is not None and not re.fullmatch(ID_PATTERN, case_id):
        raise UserError(f'"{case_id}" cannot be an id.', "Use letters, digits, spaces and dashes.")
    workspace = Workspace()
    run = workspace.ledger.find(run_id)
    plan = Plan.load(workspace, run.row.deployment, sending=False)
    frozen = Frozen.of(run, stored_sources(run), workspace.ledger.reports_before(run.row))
    entry: dict[str, Any] = {"id": case_id or f"run-{run.id}", "task": run.row.task}
    entry["expect"] = {"result": "escalated"} if should_fail else _expected_of(run)
    if held_back:
        entry["held_back"] = True
    file = CasesFile(plan)
    path = file.add(entry, frozen)
    if warning := look_into(run):
        say(warning, "yellow", aside=True)
    if any(snapshot.private for snapshot in (*frozen.snapshots, *(frozen.tool_results or ()))):
        say(f"{path} holds text from private sources. Mind who can read it.", "yellow", aside=True)
    if frozen.wrong_report and not should_fail and "avoids" not in entry["expect"]:
        say(
            f"Run {run.id} was marked wrong with no reason, so a trial fails only if it repeats "
            "that report. To catch the mistake in any wording, name it under expect.avoids.",
            "yellow",
            aside=True,
        )
    if as_json:
        print_json({"id": entry["id"], "cases_file": file.path, "frozen": path})
    else:
        say(f"Added {entry['id']} to {file.path}. What the run read is frozen in {path}.")
        for key, what in (("avoids", "make this mistake"), ("not_contains", "say")):
            for text in entry["expect"].get(key, ()):
                say(f"A trial must not {what}: {text}")


def _expected_of(run: RunRecord) -> dict[str, Any]:
    wrong, report = wrong_marks(run.database, run.id), run.best()
    expected: dict[str, Any] = {"result": "satisfied"}
    for reason in dict.fromkeys(" ".join(mark.note.split()) for mark in wrong if mark.note):
        said = closest(reason, report) if report else None
        if said and said.is_named_by(reason):
            expected.setdefault("not_contains", []).append(said.text)
        about = f" The closest sentence was “{said.text}”" if said else ""
        expected.setdefault("avoids", []).append(f"A reader objected: “{reason}”{about}")
    return expected
