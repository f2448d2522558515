"""Trying for real what a run will do: each source, each shape of request, and a message."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import URL

from signoff.cli.doctor import requests
from signoff.cli.doctor.answer import Answer, fail, ok, warn
from signoff.cli.output import working
from signoff.control.alert import send_now
from signoff.core.errors import Stop, UserError, Waiting
from signoff.core.meter import Tally
from signoff.core.snapshot import Snapshot
from signoff.core.text import plural
from signoff.delivery.channel import NotSent
from signoff.delivery.outbox import Outbox
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run
from signoff.tasks.context import RunContext
from signoff.workspace.plan import Plan
from signoff.workspace.survey import survey

# What to do, by a word of Anthropic's refusal. The first that is found counts.
_ADVICE = {
    "credit": "Add credit in the Claude Console.",
    "PartnerModelFeatures": "Have your Google Cloud administrator allow it in that policy.",
    "HTTP 403": "Ask your organisation's administrator to allow this for the key.",
    "HTTP 404": "Change `model` under `{key}` in {file}.",
    "HTTP 429": "Wait, or raise the limit in the Claude Console.",
    "web search": "Allow web search in the Claude Console, or remove `web_search` from {file}.",
    "HTTP 400": "Correct `{key}` in {file}.",
    "running": "Check the network, and try again later.",
}


def examine(plans: Sequence[Plan], tally: Tally, *, signed_in: bool) -> Iterator[Answer]:
    """The runs that it needs are in a ledger of its own, so it leaves no trace in the history."""
    told: set[str] = set()
    with TemporaryDirectory() as folder, ExitStack() as cleanup:
        scratch = Ledger(URL.create("sqlite", database=str(Path(folder, "ledger.db"))))
        cleanup.enter_context(closing(scratch))
        client = requests.Once(plans[0].workspace.settings, tally) if plans and signed_in else None
        for plan in plans:
            run = scratch.start(Run(deployment=plan.name, as_of=plan.today))
            with RunContext(plan, run, caps=(), earlier_reports=()) as context:
                with working(f"Reading the sources of {plan.name}"):
                    period = plan.period_before(plan.today)
                    readings = survey(plan, context.fetcher, plan.today, period, remembering=False)
                for reading in readings:
                    run.add_snapshot(reading.snapshot)
                yield from (_source(plan, r.snapshot) for r in readings if r.snapshot.watched)
                if client:
                    context.claude = client
                    yield from (_try(plan, step) for step in requests.steps(context))
            yield from _messages(plan, told)


def _source(plan: Plan, read: Snapshot) -> Answer:
    if not read.live:
        fix = f"Correct it in {plan.file}, or remove it."
        return fail("source", plan.name, f"{read.address}: {read.cause}. {fix}")
    if read.not_read:
        return warn("source", plan.name, f"{read.address} was read, but not: {read.why_not_read}.")
    return ok("source", plan.name, f"{read.address}: {plural(len(read.text.split()), 'word')}.")


def _try(plan: Plan, step: requests.Step) -> Answer:
    try:
        with working(f"Trying the {step.name} of {plan.name}"):
            return ok(step.name, plan.name, f"{step.run()}.")
    except Waiting:
        return warn(step.name, plan.name, "It was not tried: a guardrail asks its owner first.")
    except (Stop, UserError) as fault:
        fixes = (fix for word, fix in _ADVICE.items() if word.lower() in str(fault).lower())
        fix = next(fixes, "").format(key=step.key, file=plan.file)
        return fail(step.name, plan.name, f"{str(fault).rstrip('.')}. {fix}".strip())


def _messages(plan: Plan, told: set[str]) -> Iterator[Answer]:
    """To the owner alone, and once, however many deployments are theirs."""
    workspace = plan.workspace
    if not plan.deployment.escalate:
        yield warn(
            "message", plan.name, f"It has no owner to tell. Run `signoff connect {plan.name}`."
        )
    outbox = Outbox(workspace.ledger, workspace.settings, plan.name)
    for channel in map(outbox.current, plan.deployment.escalate):
        if channel.name in told:
            continue
        told.add(channel.name)
        try:
            with working("Sending a test message"):
                text = (
                    f"This is a test by signoff doctor. If {plan.name} fails, you will hear here."
                )
                send_now(workspace.settings, channel, text)
            yield ok("message", plan.name, f"A test message was sent to {channel.name}.")
        except (NotSent, UserError) as problem:
            fix = "Correct `escalate`, or run `signoff connect --owner`."
            yield fail("message", plan.name, f"{channel.name}: {str(problem).rstrip('.')}. {fix}")
