"""Each function measures a few rows: what was timed, the figure, and its target."""

import json
import time
from collections.abc import Iterator

from benchmarks.history import seed
from benchmarks.overhead.stage import Stage
from benchmarks.overhead.stopwatch import Command, Timing, in_turns
from signoff.control.prefect_api import PrefectApi
from signoff.core.outcome import Status
from signoff.ledger.tables import Run

Rows = Iterator[tuple[str, str, str]]

_ALWAYS = "click, pydantic_settings, rich.console, rich.table"
_FOR_GRADING = (
    f"{_ALWAYS}, bs4.dammit, httpcore2, httpx2, markdown_it, protego, ruamel.yaml, "
    "selectolax.lexbor, w3lib.encoding"
)
_FOR_THE_LEDGER = f"{_ALWAYS}, filelock, sqlmodel, sqlalchemy.dialects.sqlite"
_HISTORY = 1000
_PATIENCE_SECONDS = 120


def quick(stage: Stage) -> Rows:
    [help_] = in_turns(5, stage.signoff("--help"))
    yield "`--help`", str(help_), "0.25 s"
    libraries, small, full = in_turns(
        3, stage.importing(_FOR_GRADING), _grade(stage, "small"), _grade(stage, "draft-1")
    )
    yield "`grade`, one citation, over its imports", _ratio(small, libraries), "1.5x"
    yield "`grade`, a 2,400-token brief, over its imports", _ratio(full, libraries), "1.5x"
    run = _a_run(stage)
    libraries, runs, show = in_turns(
        3, stage.importing(_FOR_THE_LEDGER), stage.signoff("runs"), stage.signoff("show", run)
    )
    yield "`runs` over its imports", _ratio(runs, libraries), "1.5x"
    yield "`show` over its imports", _ratio(show, libraries), "1.5x"


def embedded(stage: Stage) -> Rows:
    empty, run = in_turns(1, stage.empty_flow(), stage.signoff("run", "brief"))
    yield "`run` beyond an empty flow, no server", _excess(run, empty), "2 s"


def served(stage: Stage, api: PrefectApi) -> Rows:
    empty, run = in_turns(2, stage.empty_flow(api), stage.signoff("run", "brief"))
    yield "`run` beyond an empty flow, running server", _excess(run, empty), "2 s"
    waits = sorted(_run_now(stage, api) for _ in range(3))
    figure = f"{waits[1]:.2f} s (from {waits[0]:.2f} to {waits[2]:.2f})"
    yield "Run-now to the first model call", figure, "5 s"
    yield "`run`, the reference job", str(stage.signoff("run", "reference").time()), "300 MB"


def tenfold(stage: Stage) -> Rows:
    # The larger goes first, so that anything still cold counts against it.
    ten, one = (stage.signoff("run", f"sources-{size}").time() for size in (10, 1))
    yield "`run`, 150,000 tokens of sources over 15,000", _ratio(ten, one), "12x"
    one, ten = in_turns(1, _grade(stage, "draft-1"), _grade(stage, "draft-10"))
    yield "`grade`, a draft of 24,000 tokens over 2,400", _ratio(ten, one), "12x"
    stage.signoff("scorecard").time()  # A warm-up for pandas.
    timings = []
    commands = {"run brief": "1x", "runs": "12x", "scorecard": "12x", "export": "12x"}
    for more in (_HISTORY, 9 * _HISTORY):
        seed(stage.sandbox.ledger, more, ("brief",), days=365)
        timings.append([stage.signoff(*words.split()).time() for words in commands])
    for (words, target), one, ten in zip(commands.items(), *timings, strict=True):
        title = f"`{words.split()[0]}`, {10 * _HISTORY:,} past runs over {_HISTORY:,}"
        yield title, _ratio(ten, one), target


def others(stage: Stage) -> Rows:
    """One timing each. `bot` and `webhook` have no end to time."""
    run, held, failing = _a_run(stage), stage.run("held"), stage.run("failing")
    case = {"claim": "It is free.", "evidence": "It costs $49 a seat.", "label": "supported"}
    stage.sandbox.write("labelled.jsonl", json.dumps(case))
    stage.signoff("report").time()  # A warm-up for pandas and matplotlib.
    for line in (
        *("init ../new", "doctor", "sources reference", "unpause held", "pause held", "deploy"),
        *(f"approve {held}", f"retry {failing}", f"reject {failing}", f"resume {run}"),
        *(f"report {run}", "report", f"regrade {run}", "rubric show rubrics/code.yaml"),
        *("rubric lint rubrics/code.yaml", "rubric draft draft-1.md --code-only"),
        *("rubric test rubrics/code.yaml draft-1.md", "rubric calibrate labelled.jsonl"),
        *(f"cases add {run}", "eval brief --trials 3", "guardrails brief", "outcome brief"),
        *("prune", "demo"),
    ):
        timing = stage.signoff(*line.split(), exits=(0, 1)).time()
        for run_id in (run, held, failing):
            line = line.replace(run_id, "RUN")
        yield f"`{line}`", str(timing), ""


def _grade(stage: Stage, draft: str) -> Command:
    rubric = "rubrics/quotes.yaml" if draft == "small" else "rubrics/code.yaml"
    return stage.signoff("grade", f"{draft}.md", "--rubric", rubric)


def _a_run(stage: Stage) -> str:
    found = stage.sandbox.ledger.runs(Run.deployment == "brief", limit=1)
    return found[0].id if found else stage.run("brief")


def _run_now(stage: Stage, api: PrefectApi) -> float:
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


def _ratio(ours: Timing, base: Timing) -> str:
    ratios = f"{ours.seconds / base.seconds:.2f}x, CPU {ours.cpu / base.cpu:.2f}x"
    return f"{ratios} ({ours}; against {base})"


def _excess(ours: Timing, base: Timing) -> str:
    more = f"{ours.seconds - base.seconds:+.2f} s, CPU {ours.cpu - base.cpu:+.2f} s"
    return f"{more}; {_ratio(ours, base)}"
