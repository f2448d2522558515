import os
import re
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from itertools import takewhile
from pathlib import Path
from zoneinfo import ZoneInfoNotFoundError

import click
from tzlocal import get_localzone_name

from signoff.api.grading import make_judge
from signoff.claude.platforms import Feature, platform_of
from signoff.claude.sign_in import has_credentials
from signoff.claude.spec import DEFAULT_GRADER
from signoff.cli import rubric_output
from signoff.cli.output import json_option, print_json, say, working
from signoff.cli.start import scaffold, sites, wiring
from signoff.cli.start.asking import has_terminal, offer_key
from signoff.cli.start.estimate import cost_range
from signoff.cli.start.new_file import deployment_text
from signoff.cli.start.when import EXAMPLES, schedule_from
from signoff.core.clock import now
from signoff.core.errors import Stop, UserError
from signoff.core.settings import Settings
from signoff.core.snapshot import Snapshot
from signoff.core.text import clean, dollars
from signoff.grading.questions import Unusable
from signoff.grading.tools.drafting import Entry, propose_for_task
from signoff.workspace.deployment import Schedule
from signoff.workspace.folder import Workspace, default_root
from signoff.workspace.plan import Plan
from signoff.workspace.saving import with_schema
from signoff.workspace.ticks import local, ticks_after

MAX_TASK_CHARACTERS = 20_000
# With no page to read, the writer has to find its own.
SEARCHES_WITHOUT_SOURCES = 5

Say = Callable[..., None]


@click.command()
@click.argument("name")
@click.argument("task")
@click.option("--url", "urls", multiple=True, help="A site or a page to read. May be repeated.")
@click.option("--schedule", "when", metavar="WHEN", help=f"{EXAMPLES}.")
@click.option("--timezone", metavar="ZONE", help="Such as Europe/Berlin. Default: this machine's.")
@click.option(
    "--search",
    type=click.IntRange(0, 100),
    metavar="N",
    help=f"Web searches allowed. Default: 0, or {SEARCHES_WITHOUT_SOURCES} with no page to read.",
)
@click.option("--no-rubric", is_flag=True, help="Call no model, even if a key is set.")
@json_option
def new(
    name: str,
    task: str,
    urls: tuple[str, ...],
    when: str | None,
    timezone: str | None,
    search: int | None,
    no_rubric: bool,
    as_json: bool,
) -> None:
    """Make the deployment NAME, which does TASK. No file is overwritten.

    From each --url, or else each address in TASK, it finds the pricing page, changelog, blog and
    feeds. With an Anthropic key it proposes a rubric. On a terminal it asks for what is missing.
    """
    root, task = default_root(), clean(task).strip()
    file, rubric_file = Path(f"deployments/{name}.yaml"), Path(f"rubrics/{name}.yaml")
    _check(root, name, task)
    asks, tell = has_terminal() and not as_json, partial(say, aside=as_json)
    zone = timezone or _local_zone()
    # Also with no schedule, so that a mistaken zone is refused before anything is asked.
    schedule_from("daily", zone)
    schedule = schedule_from(when, zone) if when is not None else None
    settings = Settings.load(root)
    owner, readers = wiring.known(wiring.OWNER), wiring.known(wiring.READERS)

    typed = sites.addresses(urls, task, asks)
    pages = sites.look(typed, settings)
    if pages and not as_json:
        sites.show(pages)
    read = [page for page in pages if page.snapshot.live]
    if urls and not read:
        problem = pages[0].snapshot
        cause = f"Nothing could be read. {problem.address}: {problem.cause}."
        raise UserError(cause, "Check the address, or leave it out to rely on web search.")
    if asks and len(read) > 1:
        read = sites.without_unwanted(pages)
    searches = search if search is not None else 0 if read else SEARCHES_WITHOUT_SOURCES
    if searches:
        platform_of(settings).require(Feature.WEB_SEARCH, "Name the pages to read, with --url.")
    if not read and searches:
        tell("There is no page to read, so the writer will search the web.")

    scaffold.prepare(root)
    settings = offer_key(root, settings) if asks else settings
    snapshots, criteria = [page.snapshot for page in read], []
    if (root / rubric_file).exists():
        tell(f"\n{rubric_file} is there already, and will be its rubric.")
    elif has_credentials(settings) and not no_rubric:
        criteria = _proposed(task, snapshots, bool(searches), settings, tell)
        criteria = criteria if not (criteria and asks) or click.confirm("Use them?", True) else []
    if when is None and asks:
        schedule = _ask_when(zone)

    has_rubric = bool(criteria) or (root / rubric_file).exists()
    sources = [(typed.get(page.url, page.url), page.kind) for page in read]
    rubric = rubric_file.as_posix() if has_rubric else None
    text = deployment_text(name, task, rubric, sources, searches, schedule)
    if readers and (not asks or click.confirm(f"Send it to {readers.name}?", True)):
        text = wiring.with_readers(text, file, readers)
    text = wiring.with_owner(text, file) if owner else text
    texts = {rubric_file: rubric_output.as_yaml(criteria)} if criteria else {}
    plan = _write(root, name, texts | {file: text})

    low, high = cost_range(plan.deployment, snapshots)
    if as_json:
        made = {"deployment": name, "written": [*texts, file], "criteria": criteria}
        timing = {"schedule": (rule := plan.deployment.schedule) and rule.model_dump()}
        costs = {"estimate_usd": {"low": round(low, 4), "high": round(high, 4)}}
        print_json(made | {"sources": [sites.described(page) for page in pages]} | timing | costs)
        return
    say(f"\nWrote {' and '.join(map(str, [file, *texts]))}.", "green")
    if chats := plan.deployment.deliver:
        say(f"Its reports go to {', '.join(chat.name for chat in chats)}.")
    _say_cost(plan, low, high)
    _say_next(plan, settings)


def _check(root: Path, name: str, task: str) -> None:
    if not re.fullmatch(r"\w[\w.-]{0,59}", name) or name.endswith((".cases", ".lessons")):
        fix = 'Use letters, digits and hyphens, as in: signoff new acme-watch "TASK"'
        raise UserError(f'"{name[:60]}" cannot be the name of a deployment.', fix)
    if not 0 < len(task) <= MAX_TASK_CHARACTERS:
        cause = f"The task must have between 1 and {MAX_TASK_CHARACTERS:,} characters."
        raise UserError(cause, "Say what to write, about what and for whom.")
    for file in (f"deployments/{name}.yaml", f"deployments/{name}.yml"):
        if os.path.lexists(root / file):
            raise UserError("is there already.", "Choose another name, or remove it.", file=file)


def _local_zone() -> str:
    try:
        return get_localzone_name() or "UTC"
    except (ZoneInfoNotFoundError, ValueError):
        return "UTC"


def _proposed(
    task: str, read: list[Snapshot], may_search: bool, settings: Settings, tell: Say
) -> list[Entry]:
    try:
        with working("Asking for a rubric"):
            judge = make_judge(settings, DEFAULT_GRADER)
            criteria = propose_for_task(task, read, may_search, judge)
    except (Stop, Unusable, UserError) as fault:
        tell(f"\nNo rubric was proposed, so the fact checks alone apply: {fault}", "yellow")
        return []
    if criteria:
        tell("\nEvery quote, figure, date, name and sentence is checked. Proposed besides:")
    for criterion in criteria:
        tell(f"  {criterion['id']}: {criterion['judge']}")
    return criteria


def _ask_when(zone: str) -> Schedule | None:
    say(f"\nA schedule is {EXAMPLES}.", "dim")
    while True:
        try:
            return schedule_from(
                click.prompt(f"When should it run, in {zone}?", "monday 7:00"), zone
            )
        except UserError as mistake:
            say(mistake, "yellow")


def _write(root: Path, name: str, texts: dict[Path, str]) -> Plan:
    """All of them, if they load, or none."""
    written = []
    try:
        for file, text in texts.items():
            (root / file).parent.mkdir(exist_ok=True)
            with (root / file).open("x", encoding="utf-8") as opened:
                written.append(root / file)
                opened.write(with_schema(file, text))
        return Plan.load(Workspace(root), name)
    except BaseException:
        for file in written:
            file.unlink()
        raise


def _say_cost(plan: Plan, low: float, high: float) -> None:
    cap, schedule = plan.deployment.budget.month_usd, plan.deployment.schedule
    say(f"A run should cost about {dollars(low)}, or {dollars(high)} if it takes every revision.")
    month_end = now() + timedelta(days=30)
    runs = len(list(takewhile(month_end.__gt__, ticks_after(schedule, now())))) if schedule else 0
    month = f"On this schedule that is about {dollars(runs * low)} a month. " * bool(runs)
    limit = f"{month}Spending stops at {dollars(cap)} a month"
    if runs * low > cap:
        say(f"{limit}, so raise `budget.month_usd` or choose a slower schedule.", "yellow")
    else:
        say(f"{limit}.")


def _say_next(plan: Plan, settings: Settings) -> None:
    deployment, schedule = plan.deployment, plan.deployment.schedule
    steps = {}
    if not deployment.escalate:
        steps["connect"] = "finds your Telegram chat" + ", and starts the schedule" * bool(schedule)
    if not has_credentials(settings):
        steps["doctor --live"] = "asks for your Anthropic key, and tries everything once"
    steps[f"run {plan.name}"] = "writes a report now"
    if schedule and (tick := next(ticks_after(schedule, now()), None)):
        steps["serve"] = f"keeps the schedule, from {local(schedule, tick)}"
    say("\nNext:")
    for command, effect in steps.items():
        say(f"  signoff {command:{max(map(len, steps))}}  {effect}")
