"""Whether schedules are on and served, and what became of their last runs."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sqlmodel import col

from signoff.cli.doctor.answer import Answer, fail, ok, warn
from signoff.control.discovery import NAME_TAKEN, find_server, is_anothers, is_serving
from signoff.control.prefect_api import NoAnswer
from signoff.control.recovery import overdue_tick
from signoff.control.schedules import how_it_differs, paused, upcoming
from signoff.core.outcome import Mode, Result, Status
from signoff.core.text import plural
from signoff.ledger import leases, lifecycle, outbox
from signoff.ledger.outbox import OutboxPart
from signoff.ledger.record import RunRecord
from signoff.ledger.review import next_step
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan
from signoff.workspace.ticks import local


def schedule(plan: Plan) -> Answer:
    name, deployment = plan.name, plan.deployment
    if tick := upcoming(plan):
        return ok("schedule", name, f"Active. Next run: {local(deployment.schedule, tick)}.")
    if paused(plan):
        return warn("schedule", name, f"Paused. `signoff unpause {name}` starts it.")
    when = f"after {deployment.after} delivers" if deployment.after else "only when asked"
    return ok("schedule", name, f"It has no schedule, and runs {when}.")


def serving(workspace: Workspace, plans: Sequence[Plan]) -> Iterator[Answer]:
    active = [plan.name for plan in plans if upcoming(plan)]
    try:
        served = api.deployments() if (api := find_server(workspace)) else {}
    except NoAnswer as problem:
        yield (warn if is_serving(workspace) else fail)("serving", "", problem)
        return
    for plan in plans:
        if plan.name in served and is_anothers(workspace, served[plan.name]):
            yield fail("serving", plan.name, NAME_TAKEN)
        elif plan.name in served and (difference := how_it_differs(plan, served[plan.name])):
            yield fail("serving", plan.name, difference)
    if is_serving(workspace):
        yield ok("serving", "", "`signoff serve` is running.")
    elif not active:
        yield ok("serving", "", "No schedule is active, so nothing needs to be serving.")
    elif not api:
        yield fail("serving", "", "Nothing is serving the schedules. Run `signoff serve`.")
    else:
        for name in active:
            if served.get(name, {}).get("status") == "READY":
                yield ok("serving", name, "A worker or runner is asking Prefect for its runs.")
            elif name in served:
                yield fail("serving", name, "Nothing is serving it. Start a worker, or `serve`.")
            else:
                advice = "Run `signoff serve`, or `signoff deploy` and `prefect deploy --all`."
                yield fail("serving", name, f"Prefect does not know it. {advice}")


def last_tick(plan: Plan) -> Answer | None:
    rule = plan.deployment.schedule
    if not upcoming(plan):
        return None
    if missed := overdue_tick(plan):
        return fail("last tick", plan.name, f"No run came for {local(rule, missed)}.")
    if tick := plan.workspace.ledger.last_tick(plan.name):
        return ok("last tick", plan.name, f"It fired for {local(rule, tick)}.")
    return ok("last tick", plan.name, "None has fired yet.")


def last_run(plan: Plan) -> Answer | None:
    ledger = plan.workspace.ledger
    live = (Run.deployment == plan.name, Run.mode == Mode.LIVE, Run.reason != lifecycle.MISSED)
    if not (runs := ledger.runs(*live, limit=1)):
        return None
    run = runs[0]
    if run.status is Status.RUNNING and not leases.is_alive(run, plan.workspace.state):
        detail = f"No process is working on run {run.id}. `signoff resume {run.id}` goes on."
        return fail("last run", plan.name, detail)
    advice = next_step(RunRecord(ledger, run.id))[1]
    reason = "" if run.reason in advice else f" {run.reason}"
    result = f" ({run.result})" if run.result else ""
    verdict = ok if run.status in (Status.DELIVERED, Status.SKIPPED, Status.RUNNING) else fail
    if run.status in (Status.HELD, Status.WAITING, Status.REJECTED):
        verdict = warn
    return verdict("last run", plan.name, f"Run {run.id}: {run.status}{result}.{reason} {advice}")


def ever_passed(plan: Plan) -> Answer | None:
    passed = (Run.deployment == plan.name, Run.result == Result.SATISFIED)
    if not upcoming(plan) or plan.workspace.ledger.runs(*passed, limit=1):
        return None
    advice = f"Try `signoff run {plan.name} --dry-run`."
    return warn(
        "ever passed", plan.name, f"It is active, and has never had a passing run. {advice}"
    )


def unsent(ledger: Ledger, names: Sequence[str]) -> Iterator[Answer]:
    parts = outbox.waiting(ledger, col(OutboxPart.deployment).in_(names))
    errors = {(part.deployment, part.channel): part.error for part in parts if part.error}
    for (name, channel), count in Counter((p.deployment, p.channel) for p in parts).items():
        why = errors.get((name, channel), "not tried yet")
        yield fail("outbox", name, f"{plural(count, 'part')} waiting for {channel}: {why}.")
    if not parts:
        yield ok("outbox", "", "Nothing is waiting.")
