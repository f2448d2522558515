"""The instants at which a schedule is due, the same ones that Prefect's scheduler picks."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSim

from signoff.workspace.deployment import Schedule

_LONGEST_CLOCK_CHANGE = timedelta(hours=2)


def ticks_after(schedule: Schedule, start: datetime) -> Iterator[datetime]:
    """In UTC. A time that the clocks skip fires after the change; one they repeat fires once."""
    zone = ZoneInfo(schedule.timezone)
    wall_start = start.astimezone(zone).replace(tzinfo=None) - _LONGEST_CLOCK_CHANGE
    skipped: set[datetime] = set()
    for wall in CronSim(schedule.cron, wall_start):
        tick = wall.replace(tzinfo=zone).astimezone(UTC)
        skipped.add(tick)
        # A skipped time lands among later ones, so it is held back to keep the order.
        if tick.astimezone(zone).replace(tzinfo=None) == wall:
            ready = sorted(held for held in skipped if held <= tick)
            skipped.difference_update(ready)
            yield from (due for due in ready if due > start)


def local(schedule: Schedule | None, instant: datetime) -> str:
    """An instant as the schedule's owner reads it."""
    zone = ZoneInfo(schedule.timezone) if schedule else UTC
    return f"{instant.astimezone(zone):%a %Y-%m-%d %H:%M %Z}"
