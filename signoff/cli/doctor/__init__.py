"""The questions behind "it should have run and nothing happened", in the order to ask them."""

from collections.abc import Iterator, Sequence

from signoff.cli.doctor import browser, history, services
from signoff.cli.doctor.answer import Answer, fail, ok
from signoff.cli.output import working
from signoff.control.schedules import check_name
from signoff.core.errors import UserError
from signoff.core.meter import Tally
from signoff.serving.environment import load_flows
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan


def examine(
    workspace: Workspace, names: Sequence[str], tally: Tally | None = None
) -> Iterator[Answer]:
    """With a `tally` for the cost, it tries each step of a run in place of asking what happened."""
    plans = []
    if not names:
        yield fail("files", "", "deployments/ is empty. `signoff new` makes one.")
    for name in names:
        try:
            plans.append(plan := Plan.load(workspace, name))
            check_name(plan)
            rest = f"and {plan.deployment.rubric} are" if plan.deployment.rubric else "is"
            yield ok("files", name, f"{plan.file} {rest} valid.")
        except UserError as mistake:
            yield fail("files", name, mistake)
    try:
        workspace.check_storage()
        ledger = workspace.ledger
    except UserError as mistake:
        yield fail("ledger", "", mistake)
        return
    with working("Checking the keys"):
        answers = [*services.examine(workspace, plans), *browser.examine(plans)]
    yield from answers
    if tally:
        with working("Loading a run's steps"):
            load_flows(workspace)
        from signoff.cli.doctor import live

        credential = services.credential(workspace)
        signed_in = not any((a.subject, a.status) == (credential, "fail") for a in answers)
        yield from live.examine(plans, tally, signed_in=signed_in)
        return
    for plan in plans:
        yield history.schedule(plan)
    yield from history.serving(workspace, plans)
    for question in (history.last_tick, history.last_run, history.ever_passed):
        yield from filter(None, map(question, plans))
    yield from history.unsent(ledger, names)
