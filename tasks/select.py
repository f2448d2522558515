"""Choose what the writer and each specialist are shown, and research for those who may not."""

import logging
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from signoff.core.material import Material
from signoff.core.snapshot import Gathered
from signoff.ledger.work import Gathering
from signoff.tasks.context import RunContext
from signoff.tasks.step import step
from signoff.writing.guardrails import Subject
from signoff.writing.reader import Reader
from signoff.writing.research import Researcher
from signoff.writing.selection import select
from signoff.writing.spec import Worker

log = logging.getLogger("signoff.run")


@step("select-passages")
def select_passages(context: RunContext, gathered: Gathered) -> Gathered:
    """The choice is saved, so that a resumed run gives its writer the same opening."""
    if gathered.selected:
        return gathered
    context.make_shared_parts()
    deployment, task = context.deployment, context.run.row.task
    rubric = context.rubric.as_markdown()
    workers = {"": (deployment.writer, task, rubric)} | {
        name: (member, member.task, "") for name, member in deployment.team.items()
    }

    def shown_to(name: str) -> str:
        material = gathered.material.get(name, Material())
        return _opening(context, material, *workers[name])

    with ThreadPoolExecutor(len(workers)) as pool:
        texts = dict(zip(workers, pool.map(shown_to, workers), strict=True))
    gathered = gathered.model_copy(update={"text": texts.pop(""), "for_specialists": texts})
    context.run.put(Gathering(run_id=context.run.id, content=gathered.model_dump(mode="json")))
    return gathered


def _opening(context: RunContext, material: Material, spec: Worker, task: str, rubric: str) -> str:
    asked = "\n\n".join(filter(None, (task, spec.instructions)))
    purpose = "\n\n".join(filter(None, (asked, rubric, context.guidance, context.today)))
    pick = partial(reader_for(context).pick, purpose=purpose) if context.deployment.reader else None
    parts = [select(material, context.deployment.source_tokens, pick)]
    if not context.offline and not context.may_choose_queries:
        searches = spec.web_search if spec.web_search and context.guard.may_search() else 0
        if searches:
            log.info("This run has private sources or tools, so only its task guides the search.")
        may_fetch = context.guard.rules.rule_on(Subject("tool", "fetch")) == "allow"
        if searches or context.deployment.reader:
            parts.append(researcher_for(context, spec).ahead(asked, searches, may_fetch))
    return "\n\n".join(filter(None, parts))


def reader_for(context: RunContext) -> Reader:
    return Reader(context.claude, context.deployment.reader or None)


def researcher_for(context: RunContext, worker: Worker) -> Researcher:
    """With no reader, the worker's own model searches, in a conversation of its own."""
    return Researcher(
        reader_for(context),
        context.deployment.reader or worker,
        context.library,
        context.run,
        context.today,
        lambda: context.may_choose_queries,
        context.deployment.guardrails.blocked_domains,
    )
