"""The peer's side: `create_deep_agent` with RubricMiddleware. Its prompt caching is always on."""

import os
import time
import warnings

from deepagents import FilesystemMiddleware, RubricMiddleware, create_deep_agent
from langchain_core._api import LangChainBetaWarning
from langsmith import tracing_context

from benchmarks.peer.brief import CRITERIA, TASK, Brief
from benchmarks.peer.cases import Case
from benchmarks.peer.meter import GRADER, WRITER, Bill, Meter
from benchmarks.peer.models import Models, Way
from benchmarks.peer.pages import Page

_RUBRIC = "\n".join(f"- {criterion}" for criterion in CRITERIA)
_HOW_TO_CITE = 'Cite with [n], and end with Sources: [n] "verbatim quote" - Title - URL.'
_IN_A_FILE = "Write the brief to /brief.md, and revise it with edit_file."
# It keeps only those that it cannot be without.
_FILE_TOOLS: dict[Way, list[str]] = {
    "rewrites": ["read_file"],
    "edits a file": ["read_file", "write_file", "edit_file"],
}


def run(case: Case, pages: list[Page], brief: Brief, settle: float) -> tuple[Way, Bill]:
    """Its cheaper set-up."""
    bills = {way: _run(case, way, pages, brief, settle) for way in _FILE_TOOLS}
    return min(bills.items(), key=lambda pair: pair[1].cost)


def _run(case: Case, way: Way, pages: list[Page], brief: Brief, settle: float) -> Bill:
    models, evaluations = Models(case, brief, way), []
    with Meter(settle) as meter, tracing_context(enabled=False):
        meter.writer.replies, meter.judge.replies = [models.write], [models.grade_for_peer]
        os.environ.update(meter.environment, ANTHROPIC_API_URL=meter.url)
        started = time.process_time()
        state = _agent(case, way, evaluations.append).invoke(
            {"messages": [{"role": "user", "content": _prompt(way, pages)}], "rubric": _RUBRIC}
        )
        bill = Bill(meter.calls, time.process_time() - started)
    if models.starved:
        raise models.starved
    results = [evaluation["result"] for evaluation in evaluations]
    assert results == ["needs_revision"] * case.revisions + ["satisfied"], evaluations
    if way == "edits a file":
        assert state["files"]["/brief.md"]["content"] == brief.text
    else:
        assert state["messages"][-1].text == brief.text
    return bill


def _agent(case: Case, way: Way, on_evaluation):
    warnings.simplefilter("ignore", LangChainBetaWarning)
    search = {"type": "web_search_20260318", "name": "web_search", "allowed_callers": ["direct"]}
    return create_deep_agent(
        model=f"anthropic:{WRITER}",
        tools=[search | {"max_uses": case.searches}] if case.searches else [],
        middleware=[
            # By default a prompt of over 50,000 tokens is moved to a file, and reading that back
            # would cost the peer more calls and a number on every line.
            FilesystemMiddleware(
                human_message_token_limit_before_evict=None,
                tools=_FILE_TOOLS[way],
            ),
            RubricMiddleware(model=f"anthropic:{GRADER}", on_evaluation=on_evaluation),
        ],
    )


def _prompt(way: Way, pages: list[Page]) -> str:
    """The sources come fetched and stripped to their text, at no charge."""
    asks = [TASK, _RUBRIC, _HOW_TO_CITE, *[_IN_A_FILE] * (way == "edits a file")]
    sources = (f'<source address="{p.url}" title="{p.name}">\n{p.text}\n</source>' for p in pages)
    return "\n\n".join([*asks, *sources])
