"""One small request of each shape that a deployment makes, built by the code that builds them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from signoff.claude.client import Claude
from signoff.claude.reply import Reply
from signoff.claude.retries import with_retries
from signoff.claude.spec import ModelSpec
from signoff.core.clock import Deadline
from signoff.core.errors import Outage
from signoff.core.material import Material
from signoff.core.meter import Tally
from signoff.core.settings import Settings
from signoff.core.snapshot import Snapshot
from signoff.core.text import digest, plural
from signoff.grading import grader
from signoff.grading.evidence import Evidence
from signoff.grading.judge import Judge
from signoff.grading.rubric import Rubric
from signoff.sources.layout import sheet_of
from signoff.sources.library import Library
from signoff.sources.passages import Numbering
from signoff.sources.source import Source
from signoff.tasks.context import RunContext
from signoff.tasks.write import writer_context
from signoff.writing.messages_writer import MessagesWriter
from signoff.writing.reader import pick_request
from signoff.writing.research import search_request
from signoff.writing.spec import Worker
from signoff.writing.specialist import take_notes
from signoff.writing.writer import Assignment

TIME_LIMIT_SECONDS = 600

_TASK = "This only tests the connection. Use no tool, and reply with nothing but: # Ready"
_FACT = "The Team plan costs $49 per seat each month"
_SOURCE = Snapshot(address="file:prices.txt", kind="text", text=f"{_FACT}.")
_DRAFT = f'{_FACT} [1].\n\n## Sources\n[1] "{_FACT}" - Prices - {_SOURCE.address}'
_RUBRIC = {"criteria": [{"id": "priced", "judge": "Gives a price in dollars."}]}


@dataclass(frozen=True)
class Step:
    name: str
    # Where the deployment's file sets it up.
    key: str
    # Says what worked, or raises `Stop`.
    run: Callable[[], str]


class _Answered(Exception):
    """Ends a conversation at its first reply, so that no tool is ever run."""


class Once(Claude):
    """Deployments that would make the same request share its reply."""

    def __init__(self, settings: Settings, tally: Tally) -> None:
        super().__init__(settings, tally, Deadline(TIME_LIMIT_SECONDS))
        self._replies: dict[str, Reply] = {}

    def ask(self, spec: ModelSpec, step: str, **request: Any) -> Reply:
        key = digest([spec.model, spec.effort, spec.max_tokens, request])
        if key not in self._replies:
            self.deadline = Deadline(TIME_LIMIT_SECONDS)
            request.pop("keep_warm", None)
            self._replies[key] = super().ask(spec, step, **request)
        if step.startswith(("write-", "consult-")):
            raise _Answered
        return self._replies[key]


def steps(context: RunContext) -> Iterator[Step]:
    deployment = context.deployment
    writer, reader = deployment.writer, deployment.reader
    if writer.backend == "managed":
        yield Step("writer", "writer", partial(_managed, context))
    else:
        yield Step("writer", "writer", partial(_write, context, writer, deployment.all_sources))
    for name, member in deployment.team.items():
        consult = partial(_write, context, member, member.sources, name)
        yield Step("specialist", "specialists", consult)
    workers = [*[writer] * (writer.backend != "managed"), *deployment.specialists]
    if searching := next((worker for worker in workers if worker.web_search), None):
        search = partial(_search, context, reader or searching)
        yield Step("search", "reader" if reader else "writer", search)
    if reader:
        yield Step("reader", "reader", partial(_read, context, reader))
    yield Step("judge", "grader", partial(_judge, context))


def _write(context: RunContext, spec: Worker, sources: Sequence[Source], name: str = "") -> str:
    own = writer_context(context, spec, Assignment(_TASK, "", context.plan.today), sources)
    with suppress(_Answered):
        take_notes(own, name) if name else MessagesWriter(own).write(1, None)
    return (
        f"{spec.model} took {f'the request of {name}' if name else 'the request'}, with its tools"
    )


def _managed(context: RunContext) -> str:
    claude = context.claude
    with_retries(lambda: claude.sdk.beta.sessions.list(limit=1), claude.deadline, patient=False)
    return "Managed Agents lets this key in. Only a run starts a session"


def _search(context: RunContext, spec: ModelSpec) -> str:
    if not context.guard.may_search():
        return "A guardrail forbids it, so no run will search"
    blocked = context.deployment.guardrails.blocked_domains
    request = search_request("Search once for today's top science news.", 1, blocked=blocked)
    results = context.claude.ask(spec, "search", **request).blocks("web_search_tool_result")
    if not results:
        return f"{spec.model} was offered web search, and did not use it"
    if not isinstance(found := results[0]["content"], list):
        raise Outage(f"The search gave an error, {found.get('error_code')}. Try again later.")
    return f"{spec.model} searched, and found {plural(len(found), 'page')}"


def _read(context: RunContext, spec: ModelSpec) -> str:
    material = Material(sheets=(sheet_of(Numbering().give(_SOURCE)),))
    reply = context.claude.ask(spec, "read", **pick_request(material, "What does Team cost?"))
    if f'"p{material.excerpts[0].numbers[0]}"' not in reply.text:
        raise Outage(f"{spec.model} picked no passage. Name another model under `reader`.")
    return f"{spec.model} picked the right passage"


def _judge(context: RunContext) -> str:
    spec, evidence = context.deployment.grader, Evidence(Library(None, [_SOURCE]).view())
    judge = Judge(context.claude, spec)
    verdict = grader.grade(_DRAFT, Rubric.model_validate(_RUBRIC), evidence, judge, verify=True)
    if judge.outage:
        raise judge.outage
    if missed := next((one for one in verdict.findings if one.status != "pass"), None):
        raise Outage(f"{spec.model} did not pass a true sentence: {missed.to_mend[0]}")
    return f"{spec.model} passed a true sentence, with a quote that code found"
