"""What it costs to begin, and the commands whose work has no size."""

import json
import os
import time

from benchmarks.overhead.stage import Stage
from benchmarks.overhead.stopwatch import Rows, in_turns
from signoff.core.outcome import Status
from signoff.ledger.tables import Run

_ALWAYS = "click, pydantic_settings, rich.console, rich.table"
_FOR_GRADING = (
    f"{_ALWAYS}, bs4.dammit, httpcore2, httpx2, markdown_it, protego, ruamel.yaml, "
    "selectolax.lexbor, w3lib.encoding"
)
_FOR_THE_LEDGER = f"{_ALWAYS}, filelock, sqlmodel, sqlalchemy.dialects.sqlite"
_PATIENCE_SECONDS = 120


def quick(stage: Stage) -> Rows:
    bare, package, help_ = in_turns(
        5, stage.python("pass"), stage.python("import signoff"), stage.signoff("--help")
    )
    yield "`--help`", str(help_), "0.25 s"
    yield "`import signoff` beyond a bare Python", package.beyond(bare), ""
    libraries, short, long = in_turns(
        3,
        stage.python(f"import {_FOR_GRADING}"),
        stage.signoff("grade", "short.md", "--rubric", "rubrics/quotes.yaml"),
        stage.signoff("grade", "long.md", "--rubric", "rubrics/code.yaml"),
    )
    yield "`grade`, one citation, over its imports", short.over(libraries), "1.5x"
    yield "`grade`, a 2,400-token brief, over its imports", long.over(libraries), "1.5x"
    libraries, runs, show = in_turns(
        3,
        stage.python(f"import {_FOR_THE_LEDGER}"),
        stage.signoff("runs"),
        stage.signoff("show", _a_run(stage)),
    )
    yield "`runs` over its imports", runs.over(libraries), "1.5x"
    yield "`show` over its imports", show.over(libraries), "1.5x"
    waiting = stage.signoff("connect", "brief", "--wait", "1", exits=(2,)).time()
    yield "`connect`, with one second of waiting for a chat", str(waiting), ""


def embedded(stage: Stage) -> Rows:
    # The first time, each makes a database for its server.
    empty, run = in_turns(2, stage.empty_flow(), stage.signoff("run", "brief"))
    yield "`run` beyond an empty flow, no server", run.beyond(empty), "2 s"


def served(stage: Stage) -> Rows:
    from_python = stage.python("import signoff; assert signoff.run('brief').status == 'delivered'")
    empty, run, called = in_turns(2, stage.empty_flow(), stage.signoff("run", "brief"), from_python)
    yield "`run` beyond an empty flow, running server", run.beyond(empty), "2 s"
    yield "`signoff.run` over `run`", called.over(run), ""
    waits = sorted(_run_now(stage) for _ in range(3))
    figure = f"{waits[1]:.2f} s (from {waits[0]:.2f} to {waits[2]:.2f})"
    yield "Run-now to the first model call", figure, "5 s"


def refusals(stage: Stage) -> Rows:
    """Input that is past a stated limit."""
    write = stage.sandbox.write
    write("huge.md", "A sentence. " * 500_000)
    write("wide.csv", (",".join(f"c{n}" for n in range(600)) + "\n") * 10_000)
    write("long.csv", "id,amount\n" + "".join(f"{n},{n % 97}\n" for n in range(1_000_000)))
    os.truncate(write("huge.csv", "a,b\n"), 600_000_000)
    stage.sandbox.rubric(*({"id": f"c{n}", "judge": "It is so."} for n in range(2000)), name="huge")
    grade, words = ("grade", "short.md"), "word " * 20_000
    for title, command in {
        "a draft of 6 MB": ("grade", "huge.md"),
        "a table of 600 MB": (*grade, "--source", "huge.csv"),
        "a table of a million rows": (*grade, "--source", "long.csv"),
        "a table of 600 columns": (*grade, "--source", "wide.csv"),
        "a rubric of 2,000 criteria": (*grade, "--rubric", "rubrics/huge.yaml"),
        "a task of 100,000 characters": ("new", "huge", words),
        "a reason of 100,000 characters": ("mark", _a_run(stage), "wrong", "--note", words),
    }.items():
        yield f"`{command[0]}` refuses {title}", str(stage.signoff(*command, exits=(2,)).time()), ""
    (stage.root / "rubrics/huge.yaml").unlink()


def others(stage: Stage) -> Rows:
    """One timing each. `bot` and `webhook` have no end to time."""
    run, failing = _a_run(stage), stage.run("failing")
    case = {"claim": "It is free.", "evidence": "It costs $49 a seat.", "label": "supported"}
    stage.sandbox.write("labelled.jsonl", json.dumps(case))
    for line in (
        *("init ../new", "doctor", "unpause short", "pause short", "deploy", "outcome brief"),
        *(f"retry {failing}", f"reject {failing}", f"resume {run}", "report"),
        *("rubric show rubrics/code.yaml", "rubric lint rubrics/code.yaml"),
        *("rubric draft long.md --code-only", "rubric test rubrics/code.yaml long.md"),
        *("rubric calibrate labelled.jsonl", "eval brief --trials 3", "demo"),
    ):
        timing = stage.signoff(*line.split(), exits=(0, 1)).time()
        yield f"`{line.replace(run, 'RUN').replace(failing, 'RUN')}`", str(timing), ""


def _a_run(stage: Stage) -> str:
    found = stage.sandbox.ledger.runs(Run.deployment == "brief", limit=1)
    return found[0].id if found else stage.run("brief")


def _run_now(stage: Stage) -> float:
    api = stage.api
    path = f"/deployments/{api.deployment('brief')['id']}/create_flow_run"
    stage.asked_at.clear()
    began = time.perf_counter()
    flow_run = api.call("POST", path, {})["id"]
    while not stage.sandbox.ledger.runs(
        Run.flow_run_id == flow_run, Run.status == Status.DELIVERED
    ):
        assert time.perf_counter() - began < _PATIENCE_SECONDS, "The run was not delivered."
        time.sleep(0.5)
    # Its process must be gone before the next timing starts.
    time.sleep(1.5)
    return stage.asked_at[0] - began
