"""A schedule as people say it."""

import re

from pydantic import ValidationError

from signoff.core.errors import UserError
from signoff.workspace.deployment import Schedule

EXAMPLES = '"monday 7:00", "daily 9am", "weekdays 8:30", "monthly", a cron line, or "never"'

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# Cron's last three fields.
_DAYS = dict.fromkeys(("daily", "day", "morning"), "* * *") | {
    **dict.fromkeys(("weekdays", "weekday"), "* * MON-FRI"),
    **dict.fromkeys(("weekly", "week"), "* * MON"),
    **dict.fromkeys(("monthly", "month"), "1 * *"),
}
_TIME = re.compile(r"\b(\d{1,2})(?:[:.](\d\d))? ?([ap]m)?\b")
_FILLERS = ("every", "each", "on", "at", "and")


def schedule_from(words: str, timezone: str) -> Schedule | None:
    said = " ".join(words.lower().split())
    if said in ("never", "none", "no", "n"):
        return None
    is_cron = re.fullmatch(r"[\d*]\S*(?: [\d*]\S*){2} \S+ \S+", said)
    if not (cron := said.upper() if is_cron else _cron(said)):
        raise UserError(f'"{words}" is not a schedule.', f"Say {EXAMPLES}.")
    try:
        return Schedule(cron=cron, timezone=timezone)
    except ValidationError as invalid:
        raise UserError(str(invalid.errors()[0]["ctx"]["error"])) from None


def _cron(said: str) -> str | None:
    times = _TIME.findall(said)
    hour, minute, half = times[0] if times else ("7", "", "")
    # In "every 2 days", the number is no time of day.
    if len(times) > 1 or re.search(r"(every|each) \d", said) or (half and not 1 <= int(hour) <= 12):
        return None
    clock = f"{int(minute or 0)} {int(hour) % 12 + 12 * (half == 'pm') if half else int(hour)}"
    days_said = re.sub(r" ?[-–] ?| to | through ", "-", _TIME.sub("", said))
    words = [word for word in days_said.replace(",", " ").split() if word not in _FILLERS]
    if len(words) == 1 and words[0] in _DAYS:
        # In "monthly 15", the number may as well be the day.
        is_doubtful = words[0].startswith("month") and times and not (minute or half)
        return None if is_doubtful else f"{clock} {_DAYS[words[0]]}"
    days = [_weekday(word) for word in words if word not in ("weekly", "week")]
    return f"{clock} * * {','.join(days)}" if days and all(days) else None


def _weekday(word: str) -> str:
    if "-" in word:
        ends = [_weekday(end) for end in word.split("-")]
        return "-".join(ends) if len(ends) == 2 and all(ends) else ""
    named = len(word) > 2 and any(f"{day}s".startswith(word) for day in _WEEKDAYS)
    return word[:3].upper() if named else ""
