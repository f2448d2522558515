"""One thing that a source says differently than it did, as code found it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from typing import Literal

from pydantic import BaseModel

# The addresses by which a report cites the run's change list, and the earlier ones.
LIST_ADDRESS = "tool:changes/latest"
HISTORY_ADDRESS = "tool:changes/history"
# Between the parts of a subject, as in "Team › Storage".
WITHIN = " › "

ChangeKind = Literal[
    "figure", "edited", "struck", "added", "removed", "moved", "entry", "link", "data", "more"
]

_AMOUNT = re.compile(r"(\d(?:[\d.,'’\s]*\d)?)\s?(k|m|bn?)?(?![a-z])", re.I)
_DECIMALS = re.compile(r"(0|.*\d(?=[.,](?:\d\d?|\d{4,})$)|.*[.,].*(?=[.,]))[.,](\d+)")
_SCALES = {"": 1, "k": 1e3, "m": 1e6, "b": 1e9, "bn": 1e9}
_SHORT_LINE = 80
_WORDING = {
    "struck": "struck out: {was}",
    "added": "added: {now}",
    "removed": "removed: {was}",
    "moved": "moved: {now}",
    "entry": "new entry: {now}",
    "link": "the link led to {was} and now leads to {now}",
    "data": "{now}",
    "more": "{now}",
}


class Change(BaseModel, frozen=True):
    source: str
    kind: ChangeKind
    # The plan, row, heading or entry. A figure in a sentence adds the words around it.
    subject: str = ""
    was: str = ""
    now: str = ""
    # The days of the two readings.
    since: date
    on: date
    # An amount of money is among what changed.
    price: bool = False
    # Readers learn only that there was a change, since its source is private.
    private: bool = False

    @property
    def what(self) -> str:
        if wording := _WORDING.get(self.kind):
            return wording.format(was=self.was, now=self.now)
        if self.kind == "figure":
            return f"was {self.was}, now {self.now}" if self.was else f"now {self.now}"
        return f"was “{self.was}”, now “{self.now}”"

    @property
    def told(self) -> str:
        return f"{self.subject}: {self.what}" if self.subject else self.what

    @property
    def is_a_value(self) -> bool:
        """A figure has changed, alone or with a few words, or a price is reworded or struck out."""
        if self.kind == "figure" or (self.price and self.kind in ("edited", "struck")):
            return True
        is_short = self.kind == "edited" and max(len(self.was), len(self.now)) <= _SHORT_LINE
        return is_short and _AMOUNT.findall(self.was) != _AMOUNT.findall(self.now)

    @property
    def direction(self) -> int:
        """1 for a figure that rose, -1 for one that fell, and otherwise 0."""
        was, now = amount(self.was), amount(self.now)
        if self.kind != "figure" or was is None or now is None:
            return 0
        return (now > was) - (now < was) if _unit(self.was) == _unit(self.now) else 0


def amount(figure: str) -> float | None:
    """What "$1,299.50", "1.299,50 €" or "12k" comes to. None for a date, a time or a version."""
    found = list(_AMOUNT.finditer(figure))
    if len(found) != 1 or len(re.findall(r"\d+(?:[.,'’\s]\d+)*", figure)) != 1:
        return None
    digits, decimals = found[0][1], "0"
    if (split := _DECIMALS.fullmatch(digits)) and digits[len(split[1])] not in split[1]:
        digits, decimals = split[1], split[2]
    groups = re.split(r"\D", digits)
    if len(groups) > 1 and len(groups[-1]) != 3:
        return None
    sign = -1 if figure.startswith(("-", "−")) else 1
    return sign * float(f"{''.join(groups)}.{decimals}") * _SCALES[(found[0][2] or "").lower()]


def price_series(changes: Iterable[Change]) -> list[list[Change]]:
    """The moves of each price, oldest first. Each starts from where the one before it ended.

    Runs that are not delivered share a baseline, so their own `was` may be an older value.
    """
    series: defaultdict[tuple[str, str], list[list[Change]]] = defaultdict(list)
    # The latest change of each series, as it was recorded.
    latest: dict[int, Change] = {}
    for change in sorted(changes, key=lambda change: change.on):
        if not (change.price and change.direction):
            continue
        # One subject may have several prices, such as a monthly and a yearly one.
        own = series[change.source, change.subject]
        fits = (moves for moves in own if _goes_on(latest[id(moves)], change))
        if not (moves := next(fits, None)):
            own.append(moves := [change])
        elif change.now != moves[-1].now:
            since = max(change.since, moves[-1].on)
            moves.append(change.model_copy(update={"was": moves[-1].now, "since": since}))
        latest[id(moves)] = change
    return [moves for own in series.values() for moves in own]


def _goes_on(last: Change, change: Change) -> bool:
    return change.was == last.now or (change.was, change.since) == (last.was, last.since)


def _unit(figure: str) -> str:
    return _AMOUNT.sub("", figure).strip("-− ")
