"""What is to happen in one run, drawn from a seed."""

from dataclasses import dataclass, replace
from enum import StrEnum
from random import Random

from signoff.claude.retries import MAX_TRIES
from signoff.control.recovery import MAX_RESCUES


class Point(StrEnum):
    """Where a process gets kill -9."""

    GATHER = "during gather"
    WRITER = "during a writer call"
    REPLY = "just after a reply"
    JUDGE = "during a judge call"
    BETWEEN_PARTS = "between Telegram parts"
    PART = "during a part of a report"
    ESCALATION = "during an escalation or alert"
    COMMIT = "after a random commit"
    INSTANT = "at a random instant"


class Drafts(StrEnum):
    PASS = "pass"
    MENDED = "pass after an edit"
    NEVER = "never pass"
    NONE = "none: the rubric is broken"


class Halt(StrEnum):
    """How the owner says "do not send"."""

    CANCEL = "cancelled the flow run"
    PAUSE = "paused the flow run"
    SCHEDULE = "paused the schedule"


MODEL_FAULTS = ("429", "529", "cut stream", "error in stream", "hang", "hang in stream")
# Those that end in "arrives" put the message in the chat all the same.
TELEGRAM_FAULTS = ("500", "502, arrives", "timeout", "timeout, arrives", "cut, arrives", "429")


@dataclass(frozen=True)
class Kill:
    point: Point
    # Which of the process's visits to that point; for an instant, milliseconds of its CPU time.
    at: int = 1


@dataclass(frozen=True)
class Scenario:
    number: int
    drafts: Drafts
    # The judge finds the flaw of a failing draft; otherwise a check in code does.
    judged_flaw: bool
    long: bool
    # `verify` is on, so every sentence is checked too, in several judge calls at once.
    support: bool
    by_upkeep: bool
    # Each waits for a process that reaches it.
    kills: tuple[Kill, ...]
    # Requests meet these in turn, and None lets one through.
    model_faults: tuple[str | None, ...]
    telegram_faults: tuple[str | None, ...]
    # After its other faults, the model is down for good.
    model_outage: bool
    halt: Halt | None = None
    # It is said when a process first comes here. With None, when one first dies.
    halt_at: Point | None = None
    # An escalation gets `signoff retry` with a note, whose round is killed here.
    retry: Kill | None = None
    # Retry is pressed in Prefect's UI once the run has ended.
    retry_in_ui: bool = False


def draw(seed: int, number: int) -> Scenario:
    dice = Random(f"{seed}:{number}")
    [drafts] = dice.choices(list(Drafts), [6, 7, 5, 2])
    long, support = dice.random() < 0.7, dice.random() < 0.3
    # `signoff run` refuses a broken file at once, so only a scheduled run can meet one.
    by_upkeep = drafts is Drafts.NONE or dice.random() < 0.5
    scenario = Scenario(
        number,
        drafts,
        judged_flaw=dice.random() < 0.5,
        long=long,
        support=support,
        by_upkeep=by_upkeep,
        kills=_kills(dice, drafts, long, support),
        model_faults=_scattered(dice, MODEL_FAULTS, dice.choice([0, 0, 1, 2, MAX_TRIES - 1])),
        telegram_faults=_scattered(dice, TELEGRAM_FAULTS, dice.choice([0, 0, 1, 2]))
        + ("502",) * dice.choice([0, 0, 0, 4, 7]),
        model_outage=dice.random() < 0.06,
    )
    return scenario if drafts is Drafts.NONE else _with_owner(dice, scenario)


def _with_owner(dice: Random, scenario: Scenario) -> Scenario:
    halts, places = [Halt.CANCEL, Halt.PAUSE], [Point.GATHER, Point.WRITER, Point.JUDGE]
    if scenario.by_upkeep:
        halts, places = list(Halt), [*places, None, None, None]
    visits = _visits(Drafts.PASS, scenario.long, scenario.support)
    point = dice.choice(list(visits))
    retried = scenario.drafts is Drafts.NEVER and not scenario.model_outage and dice.random() < 0.7
    return replace(
        scenario,
        halt=dice.choice(halts) if dice.random() < (0.7 if scenario.by_upkeep else 0.3) else None,
        halt_at=dice.choice(places),
        retry=Kill(point, dice.randint(1, visits[point])) if retried else None,
        retry_in_ui=dice.random() < 0.2,
    )


def _kills(dice: Random, drafts: Drafts, long: bool, support: bool) -> tuple[Kill, ...]:
    visits = _visits(drafts, long, support)
    first = dice.choice(list(visits))
    late = [Point.COMMIT, Point.INSTANT, Point.BETWEEN_PARTS, Point.PART, Point.ESCALATION]
    late = [point for point in late if point in visits]
    if dice.random() < 0.1:
        # As many deaths as upkeep bears, and then one more.
        points = [first] * MAX_RESCUES
        last = dice.choice(late)
        return (*map(Kill, points), Kill(last, dice.randint(1, visits[last])))
    again = [dice.choice(late) for _ in range(dice.choice([0, 0, 1, 2]))]
    return (
        Kill(first, dice.randint(1, visits[first])),
        *(Kill(point, dice.randint(1, max(1, visits[point] // 2))) for point in again),
    )


def _visits(drafts: Drafts, long: bool, support: bool) -> dict[Point, int]:
    """About how often an undisturbed run comes to each point."""
    if drafts is Drafts.NONE:
        return {Point.COMMIT: 7, Point.ESCALATION: 1, Point.INSTANT: 60}
    rounds = 1 if drafts is Drafts.PASS else 2
    judged, parts = rounds + 3 * support, 3 if long or drafts is Drafts.NEVER else 1
    return {
        Point.GATHER: 2,
        Point.WRITER: rounds,
        Point.REPLY: rounds + judged,
        Point.JUDGE: judged,
        Point.BETWEEN_PARTS: parts,
        Point.ESCALATION if drafts is Drafts.NEVER else Point.PART: parts,
        Point.COMMIT: 16 + 10 * rounds + 13 * support + 2 * parts,
        Point.INSTANT: 400,
    }


def _scattered(dice: Random, kinds: tuple[str, ...], count: int) -> tuple[str | None, ...]:
    faults: list[str | None] = [*dice.choices(kinds, k=count), *[None] * dice.randint(0, 3)]
    dice.shuffle(faults)
    return tuple(faults)
