"""Holds one figure to the values that the sources state."""

import re
from collections.abc import Iterator, Sequence
from math import isclose

from signoff.grading.facts import vocabulary as known
from signoff.grading.facts.dates import time_parts
from signoff.grading.facts.figure import Figure
from signoff.grading.facts.statement import Mention
from signoff.grading.facts.subjects import (
    Doubt,
    better_worded,
    displacement,
    is_plain,
    named_values,
)
from signoff.grading.facts.value import Ruling, Value, Words
from signoff.grading.facts.words import stem, stems

_MOST_SHOWN = 3
# Of the equal amounts in the sources, those whose words are most like the sentence's.
_MOST_TRIED = 12
_LARGEST_COMMON_COUNT = 20
_PERIOD = "is for another period or unit"
_SAME_THINGS = [
    stems("employees staff workers people"),
    stems("customers clients subscribers users companies businesses"),
    stems("users seats members people person head agents editors licences licenses"),
    stems("offices locations stores sites"),
]
_OLD = re.compile(
    r"\b(?:was|were|from|previous\w*|former\w*|old|before|earlier|used to|instead|than|against|list"
    r"|regular\w*|original\w*|normal\w*|usual\w*|full|struck|crossed|statt|von|zuvor|bisher"
    r"|lieu|contre|auparavant|antes)\b|→",
    re.I,
)
_LIMIT = re.compile(
    r"\b(?:up to|max\w*|cap(?:s|ped)?|limit\w*|most|as (?:much|many|long|high)|within|under|top\w*"
    r"|ceiling|stops? at|can|could|may|reach\w*|ra(?:ted|nges?))\b|\d\S* ?(?:[-–]|to) ?\W?\d",
    re.I,
)
# As in "In the third quarter, ...", once its date has been blanked.
_OPENING = re.compile(r"(?:In|For|During) (?:the )?·+,")

_Fault = tuple[Doubt, str, list[Value]]


def hold(mention: Mention, values: Sequence[Value], vouched: Sequence[Value] = ()) -> Ruling:
    """`vouched` are those that the judge has quoted for it, which settles doubts of wording."""
    said = mention.figure
    same = [v for v in vouched or values if said.restates(v.figure) and _is_its_kind(mention, v)]
    same.sort(key=lambda v: (-len(v.words & mention.near), not said.same_number(v.figure)))
    faults = []
    for value in same[:_MOST_TRIED]:
        doubt, fault, right = max(_faults(mention, value, same, values), key=lambda f: f[0])
        if doubt <= (Doubt.SOME if vouched else Doubt.NONE):
            return value.proves()
        faults.append((doubt, fault, right or [value]))
    if not faults:
        return _missing(mention, values)
    _, fault, right = max(faults, key=lambda found: found[0])
    return _against(fault, right, all(doubt is Doubt.CERTAIN for doubt, _, _ in faults))


def _is_its_kind(mention: Mention, value: Value) -> bool:
    """Code works out so many changes and shares that each must be asked for by the wording."""
    if value.layout != "metric":
        return True
    if value.figure.noun == "points":
        return bool(re.search(r"point|pts|pp", mention.wording))
    if value.figure.direction:
        return (mention.worked_out or mention.figure.percent) and not mention.figure.in_points
    return not mention.figure.direction or (value.figure.negative and mention.figure.negative)


def _faults(
    mention: Mention, value: Value, same: Sequence[Value], values: Sequence[Value]
) -> Iterator[_Fault]:
    """Each reason why an equal amount may still not be this figure."""
    said, stated, statement = mention.figure, value.figure, mention.statement
    by_wording = Doubt.CERTAIN if statement.english else Doubt.SOME
    # A value that is worked out or rounded may by chance be another subject's, or period's.
    by_chance = mention.worked_out and bool(mention.others or statement.headers)
    by_chance |= said.hedge == "about" and not said.same_number(stated)
    at_most = Doubt.SOME if by_chance and value.layout != "metric" else Doubt.CERTAIN
    other_time = _other_time(mention, value)
    # A company's own quarters may not be the calendar's.
    if other_time == "quarter" and "m" in time_parts(value.labels.time):
        at_most = Doubt.SOME
    other = f"is the figure for {value.title if value.is_headed else 'something else'}"
    doubt, rivals = displacement(mention, value, values)
    if rivals and value.layout == "metric" and rivals[0].labels[:2] == value.labels[:2]:
        other = f"is the value for {value.title.rpartition(', ')[2]}"
    yield min(doubt, at_most), other, rivals
    if said.period and (stated.kinds or value.proofs[0].address != "task"):
        yield min(_other_period(said, value, same), at_most), _PERIOD, []
    yield _other_bound(mention, value), "has another limit, or has lost one", []
    if (mention.way if value.layout == "metric" else said.direction) * stated.direction < 0:
        yield Doubt.CERTAIN, "goes the other way", []
    telling = mention.wording if mention.others else f"{statement.headers} {mention.before}"
    if value.struck and not _OLD.search(telling):
        beside = (v for v in values if v.group == value.group and stated.alike(v.figure))
        now = [v for v in beside if not v.struck]
        now.sort(key=lambda v: abs(v.figure.start - stated.end))
        sure = Doubt.SOME if _OLD.search(mention.wording) else by_wording
        yield sure, "is struck out, so it is only an old value", now[:1]
    ours, theirs = _measures(mention.near), _measures(value.words)
    if ours and theirs and not ours & theirs and said.money:
        yield min(by_wording, at_most), f"measures {' and '.join(sorted(theirs))}", []
    # In "5 and 6 in 2018 and 2019", the dates near a figure need not be its own.
    if other_time and value.layout == "cell" and all(time_parts(m.near) for m in mention.others):
        yield Doubt.SOME, f"is for another {other_time}", []
    if said.in_points and stated.percent and not stated.in_points and value.layout != "metric":
        yield Doubt.SOME, _PERIOD, []
    if said.per and stated.per and not _same_thing(said.per, stated.per, value):
        yield Doubt.SOME, _PERIOD, []
    if value.page and _may_be_chance(mention, value):
        yield Doubt.SOME, "is another quantity", []
    if not (doubt or value.struck or mention.way):
        doubt, rivals = better_worded(mention, value, values)
        yield min(doubt, at_most), other, rivals


def _other_time(mention: Mention, value: Value) -> str:
    """The part of the value's date in which it differs from the sentence's, if any."""
    opening = _OPENING.match(mention.statement.dateless)
    ours = time_parts(mention.near) or time_parts(
        mention.words_in(0, opening.end() if opening else 0)
    )
    theirs = time_parts(value.labels.time)
    is_monthly = "m" in ours and "m" in theirs
    for part in ("year", "month" if is_monthly else "quarter"):
        if part[0] in ours.keys() & theirs.keys() and not ours[part[0]] & theirs[part[0]]:
            return part
    return ""


def _measures(words: Words) -> set[str]:
    return {measure for word in words for measure in known.MEASURES.get(word, ())}


def _may_be_chance(mention: Mention, value: Value) -> bool:
    """Most pages have a 9 somewhere, which makes neither "9 seconds" nor "9 customers" true."""
    said, stated = mention.figure, value.figure
    shared = (value.words - stems(stated.text)) & (mention.words | stems(said.text))
    if said.kinds:
        return not (stated.kinds or said.kinds & stated.open_to or shared)
    is_common = said.value <= _LARGEST_COMMON_COUNT or said.noun in known.COUNTED
    is_same = shared - mention.statement.names or _same_thing(said.noun, stated.noun, value)
    is_read = mention.statement.english and len(value.words) > 2
    return said.counts_things and is_common and is_read and not is_same


def _same_thing(noun: str, other: str, value: Value) -> bool:
    pair = {stem(noun), stem(other)}
    return stem(noun) in value.words or any(pair <= same for same in _SAME_THINGS)


def _other_period(said: Figure, value: Value, same: Sequence[Value]) -> Doubt:
    stated = value.figure
    if stated.period:
        return Doubt.NONE if stated.period == said.period else Doubt.CERTAIN
    spellings = {stem(word) for word, period in known.PERIODS.items() if period == said.period}
    if spellings & value.words:
        return Doubt.NONE
    if any(other.figure.period and said.same_number(other.figure) for other in same):
        return Doubt.CERTAIN
    # A price list may say "a month" once for all its prices, but a sentence says all it means.
    if stated.per and not said.per:
        return Doubt.CERTAIN if value.title.endswith(".") else Doubt.SOME
    return Doubt.SOME if value.page and not spellings & value.page else Doubt.NONE


def _other_bound(mention: Mention, value: Value) -> Doubt:
    said, stated, statement = mention.figure, value.figure, mention.statement
    hedges = {said.hedge, stated.hedge}
    if hedges == {"at least", "up to"}:
        return Doubt.CERTAIN
    # A plan for "up to 5 users" has 5 users, and a team of "over 5" needs the next one.
    allowance = not stated.kinds or stated.money or "bytes" in stated.kinds
    sure = Doubt.CERTAIN if statement.english and not allowance else Doubt.SOME
    if hedges & {"over", "at least"} and hedges & {"under", "up to"}:
        return sure if said.same_number(stated) else Doubt.SOME
    if stated.hedge == "up to" and not said.hedge:
        limited = _LIMIT.search(f"{statement.headers} {statement.text}")
        return Doubt.NONE if limited or (allowance and value.is_headed and not said.money) else sure
    return Doubt.NONE


def _missing(mention: Mention, values: Sequence[Value]) -> Ruling:
    said = mention.figure
    named = named_values(mention, (v for v in values if _is_its_kind(mention, v)), said)
    plain = [value for value in named if is_plain(mention, value, mention.words)]
    same_basis = all(
        said.period in ("", v.figure.period) and said.size == v.figure.size for v in plain
    )
    if plain and same_basis and not mention.others and not mention.worked_out:
        return _against("is not the source's value", plain, True)
    digits = [
        v for v in values if isclose(v.figure.value / v.figure.scale, said.value / said.scale)
    ]
    related = [value for value in digits if value.words & mention.words - stems(said.text)]
    if scaled := [value for value in named or related if _is_rescaled(said, value.figure)]:
        certain = mention.statement.english and not mention.worked_out
        return _against("has the wrong scale", scaled, certain)
    prices = (value for value in digits if said.money and value.figure.money)
    if foreign := next((value for value in prices if not said.same_unit(value.figure)), None):
        return _against("is in another currency", [foreign], False)
    there = f" It gives {_listed(named)}." if named else ""
    return Ruling("open", f"is not in {{sources}}.{there}")


def _is_rescaled(said: Figure, stated: Figure) -> bool:
    factors = (1e-9, 1e-6, 1e-3, 1e3, 1e6, 1e9) if said.size == stated.size else ()
    return said.alike(stated) and any(said.rounds(stated.value * factor) for factor in factors)


def _against(fault: str, right: Sequence[Value], certain: bool) -> Ruling:
    gives = f"{right[0].proofs[0].address} gives {_listed(right)}"
    unsure = "If that is not what you mean, name the subject and unit as the source does."
    return Ruling(
        "contradicted" if certain else "open",
        f"{fault}: {gives}. Say that." if certain else f"{fault}, it seems: {gives}. {unsure}",
        tuple(proof for value in right[:_MOST_SHOWN] for proof in value.proofs),
    )


def _listed(values: Sequence[Value]) -> str:
    return "; ".join(list(dict.fromkeys(value.shown for value in values))[:_MOST_SHOWN])
