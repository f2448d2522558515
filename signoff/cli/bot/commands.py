"""The bot's /commands. Each shows and changes only what its caller owns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from zoneinfo import ZoneInfo

from sqlmodel import col

from signoff.cli.bot.people import Person, owned
from signoff.control import schedules
from signoff.control.launch import launch
from signoff.core.errors import UserError, suggest
from signoff.core.markup import literal
from signoff.core.outcome import Mode
from signoff.core.text import dollars, plural
from signoff.delivery import wording
from signoff.delivery.decisions import UNSETTLED
from signoff.delivery.message import Message
from signoff.ledger import events
from signoff.ledger.review import where_it_stands
from signoff.ledger.tables import Run
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan

# Plain text, a formatted message, or several of those and PNG pictures.
Reply = str | Message | list[Message | bytes]

MENU = {
    "run": "NAME: produce a report now",
    "status": "Each deployment's last run, next run and spend",
    "last": "NAME: the last report that was delivered",
    "scorecard": "Hit rate, cost and value, with a chart",
    "pause": "NAME: stop a schedule",
    "unpause": "NAME: start a schedule",
}
_MAX_OPEN_SHOWN = 5


@dataclass(frozen=True)
class Call:
    workspace: Workspace
    person: Person
    chat_id: int
    words: tuple[str, ...]
    # Names the Telegram message, which may be handed over again after a restart.
    key: str

    def plan(self) -> Plan:
        """The deployment that was named. The name may be left out by one who owns only one."""
        mine = owned(self.workspace, self.person)
        name = " ".join(self.words) or (next(iter(mine)) if len(mine) == 1 else "")
        if name not in mine:
            cause = f'You have no deployment called "{name}".' if name else "Add a name."
            raise UserError(cause, suggest(name, mine))
        if isinstance(plan := mine[name], UserError):
            raise plan
        return plan


def hint(call: Call) -> Reply:
    """For what is neither a command nor a note, so that nobody waits for it to take effect."""
    return (
        "That did nothing. /help lists the commands. "
        "A note or an edit must be a reply to the escalation or held report."
    )


def run(call: Call) -> Reply:
    plan = call.plan()
    plan.check_ready(sending=True)
    if not events.is_first(call.workspace.ledger, f"command:{call.key}"):
        return []
    launch(call.workspace, plan.name)
    return f"Started {plan.name}. /status shows how it is going."


def status(call: Call) -> Reply:
    blocks = []
    for name, plan in owned(call.workspace, call.person).items():
        lines = [f"Its file has a mistake: {plan}"] if isinstance(plan, UserError) else _state(plan)
        blocks.append("\n".join([f"# {literal(name)}", *map(literal, lines)]))
    return Message("\n\n".join(blocks))


def last(call: Call) -> Reply:
    name = call.plan().name
    for record in call.workspace.ledger.delivered(name, 1):
        report = wording.report(record)
        dated = literal(f"The last {name} report, of {record.row.as_of}:")
        return replace(report, preface=f"{dated}\n\n{report.preface}", buttons=())
    return f"{name} has not delivered a report yet. /status shows its last run."


def scorecard(call: Call) -> Reply:
    from signoff.cli.bot.scorecard import show_scorecard  # It needs pandas and matplotlib.

    names = [call.plan().name] if call.words else list(owned(call.workspace, call.person))
    return show_scorecard(call.workspace, names)


def pause(call: Call) -> Reply:
    plan = call.plan()
    if not (plan.deployment.schedule or plan.deployment.after):
        return f"{plan.name} has no schedule to pause."
    schedules.set_paused(call.workspace, plan.name, True)
    return f"{plan.name} is paused. /run still works, and /unpause starts its schedule again."


def unpause(call: Call) -> Reply:
    plan = call.plan()
    schedules.set_paused(call.workspace, plan.name, False)
    return f"{plan.name} is unpaused. {_schedule(plan)}"


COMMANDS: dict[str, Callable[[Call], Reply]] = {
    command.__name__: command for command in (run, status, last, scorecard, pause, unpause)
}


def _state(plan: Plan) -> list[str]:
    ledger, live = plan.workspace.ledger, (Run.deployment == plan.name, Run.mode == Mode.LIVE)
    lines = [
        f"Last run: {row.status}, {row.as_of}, {plural(row.iterations, 'draft')}, "
        f"{dollars(row.cost_usd)} (run {row.id}). {where_it_stands(row)}"
        for row in ledger.runs(*live, limit=1)
    ] or ["It has not run yet."]
    if undecided := ledger.runs(*live, col(Run.status).in_(UNSETTLED), limit=_MAX_OPEN_SHOWN):
        lines.append("Needs you: " + ", ".join(f"{row.id} ({row.status})" for row in undecided))
    cap = plan.month_cap
    return [*lines, _schedule(plan), f"This month: ${cap.spent(ledger):.2f} of ${cap.usd:g}."]


def _schedule(plan: Plan) -> str:
    if not (schedule := plan.deployment.schedule):
        return "It has no schedule."
    if schedules.paused(plan):
        return "Its schedule is paused."
    tick = schedules.upcoming(plan)
    when = f"{tick.astimezone(ZoneInfo(schedule.timezone)):%a %d %b %H:%M %Z}" if tick else "none"
    return f"Next run: {when}."
