"""Holds one figure to the values that the sources state."""

import re
from collections.abc import Iterator, Sequence
from math import isclose

from signoff.grading.facts import vocabulary as known
from signoff.grading.facts.fact import Ruling
from signoff.grading.facts.figure import Figure
from signoff.grading.facts.source import Entry, alike
from signoff.grading.facts.statement import Mention
from signoff.grading.facts.subjects import Doubt, displacement, is_plain, named_values
from signoff.grading.facts.words import stem, stems

_MOST_SHOWN = 3
# Of the equal amounts in the sources, those whose words are most like the sentence's.
_MOST_TRIED = 12
_LARGEST_COMMON_COUNT = 20
_ELSE, _PERIOD = "is the value of something else", "is for another period or unit"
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


def hold(mention: Mention, entries: Sequence[Entry], *, vouched: bool = False) -> Ruling:
    """`vouched` means that the judge has read these entries, which settles doubts of wording."""
    figure = mention.figure
    same = [entry for entry in entries if figure.restates(entry.figure)]
    same.sort(key=lambda e: (-len(e.words & mention.near), not figure.same_number(e.figure)))
    faults = []
    for entry in same[:_MOST_TRIED]:
        doubt, fault, right = max(_faults(mention, entry, same, entries), key=lambda f: f[0])
        if doubt <= (Doubt.SOME if vouched else Doubt.NONE):
            return Ruling("proved", proofs=(entry.proof,), exact=entry.figure)
        faults.append((doubt, fault, right or [entry]))
    if faults:
        _, fault, right = max(faults, key=lambda found: found[0])
        # A value that is worked out may by chance be another subject's, or another period's.
        by_chance = mention.worked_out and bool(mention.others or mention.statement.headers)
        certain = all(doubt is Doubt.CERTAIN for doubt, _, _ in faults)
        # So may "about $250" be near a value that it does not mean.
        by_chance = by_chance or (
            figure.hedge == "about" and not figure.same_number(same[0].figure)
        )
        return _against(fault, right, certain and not (by_chance and fault in (_ELSE, _PERIOD)))
    return _missing(mention, entries)


def _faults(
    mention: Mention, entry: Entry, same: Sequence[Entry], entries: Sequence[Entry]
) -> Iterator[tuple[Doubt, str, list[Entry]]]:
    """Each reason why an equal amount may still not be this figure."""
    said, stated, english = mention.figure, entry.figure, mention.statement.english
    by_wording = Doubt.CERTAIN if english else Doubt.SOME
    doubt, rivals = displacement(mention, entry)
    yield doubt, _ELSE, rivals
    telling = mention.wording if mention.others else f"{mention.statement.headers} {mention.before}"
    if entry.struck and not _OLD.search(telling):
        nearby = (e for e in entry.source.entries if abs(e.line - entry.line) < 3 and not e.struck)
        current = sorted(
            (e for e in nearby if alike(stated, e.figure)),
            key=lambda e: (abs(e.line - entry.line), abs(e.span[0] - entry.span[1])),
        )
        sure = Doubt.SOME if _OLD.search(mention.wording) else by_wording
        now = f" (now {current[0].figure.text})" if current else ""
        yield sure, f"is struck out, so it is only an old value{now}", current[:1]
    if said.direction * stated.direction < 0:
        yield Doubt.CERTAIN, "goes the other way", []
    # A bare 10 is "10 seconds" only where its words are the sentence's.
    bare = said.kinds and not stated.kinds and not said.kinds & stated.open_to
    related = (entry.words - stems(stated.text)) & (mention.words | stems(said.text))
    if bare and not related and entry.source.snapshot.kind != "tool":
        yield Doubt.SOME, "is another quantity", []
    if _counts_something_else(mention, entry):
        yield Doubt.SOME, "counts something else", []
    if said.per and stated.per and not _same_thing(said.per, stated.per, entry):
        yield Doubt.SOME, _PERIOD, []
    # A count from the task, as in "Ten users per year", has no period of its own to differ.
    if said.period and (stated.kinds or entry.source.address != "task"):
        yield _other_period(said, entry, same), _PERIOD, []
    yield _other_bound(mention, entry), "has another limit, or has lost one", []
    periods = {word for label in entry.labels for word in label.words if word[:2] == "@y"}
    named = {word for word in mention.near if word[:2] == "@y"}
    if periods and named and not periods & named and entry.cell and not mention.others:
        yield Doubt.SOME, "is for another year", []
    # It stands somewhere, but for nothing that the sentence names.
    if not ((entry.words - stems(stated.text)) & mention.words or entry.struck or doubt):
        right = [e for e in named_values(mention, entries) if is_plain(mention, e)]
        if right and not any(m.figure.restates(e.figure) for e in right for m in mention.others):
            yield Doubt.CERTAIN, _ELSE, right


def _counts_something_else(mention: Mention, entry: Entry) -> bool:
    """Most pages have a 9 somewhere, and that does not make "nine customers" true."""
    said, stated, statement = mention.figure, entry.figure, mention.statement
    is_page = entry.source.english and entry.source.snapshot.kind not in ("tool", "table", "json")
    if not (said.counts_things and statement.english and is_page):
        return False
    by_chance = said.value <= _LARGEST_COMMON_COUNT or said.noun in known.COUNTED
    shared = entry.words & mention.words - statement.names
    return (
        by_chance
        and len(entry.words) > 2
        and not (shared or _same_thing(said.noun, stated.noun, entry))
    )


def _same_thing(noun: str, other: str, entry: Entry) -> bool:
    pair = {stem(noun), stem(other)}
    return stem(noun) in entry.words or any(pair <= same for same in _SAME_THINGS)


def _other_period(said: Figure, entry: Entry, same: Sequence[Entry]) -> Doubt:
    stated = entry.figure
    if stated.period:
        return Doubt.NONE if stated.period == said.period else Doubt.CERTAIN
    spellings = {stem(word) for word, period in known.PERIODS.items() if period == said.period}
    if spellings & entry.words:
        return Doubt.NONE
    if any(other.figure.period and said.same_number(other.figure) for other in same):
        return Doubt.CERTAIN
    around = entry.source.blocks[max(entry.line - 2, 0) : entry.line + 3]
    if stated.per and not said.per:
        nearby = spellings & stems(" ".join(block.text for block in around if len(block.text) < 60))
        return Doubt.SOME if nearby or entry.headers else Doubt.CERTAIN
    return Doubt.NONE if spellings & entry.source.words or not entry.source.english else Doubt.SOME


def _other_bound(mention: Mention, entry: Entry) -> Doubt:
    said, stated, statement = mention.figure, entry.figure, mention.statement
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
        return Doubt.NONE if limited or (allowance and entry.headers and not said.money) else sure
    return Doubt.NONE


def _missing(mention: Mention, entries: Sequence[Entry]) -> Ruling:
    said = mention.figure
    digits = [
        e for e in entries if isclose(e.figure.value / e.figure.scale, said.value / said.scale)
    ]
    related = [entry for entry in digits if entry.words & mention.words - stems(said.text)]
    named = named_values(mention, entries)
    plain = [entry for entry in named if is_plain(mention, entry)]
    if plain and not mention.others and not mention.worked_out:
        same_basis = all(said.period in ("", e.figure.period) for e in plain)
        if same_basis and all(said.size == entry.figure.size for entry in plain):
            return _against("is not the source's value", plain, True)
    rescaled = (
        e for e in named or related if alike(said, e.figure) and _is_rescaled(said, e.figure)
    )
    if scaled := list(rescaled):
        certain = mention.statement.english and not mention.worked_out
        return _against("has the wrong scale", scaled, certain)
    prices = (entry for entry in digits if said.money and entry.figure.money)
    if foreign := next((entry for entry in prices if not said.same_unit(entry.figure)), None):
        return _against("is in another currency", [foreign], False)
    there = f" It gives {_listed(named)}." if named else ""
    return Ruling("open", f"is not in {{sources}}.{there}")


def _is_rescaled(said: Figure, stated: Figure) -> bool:
    factors = (1e-9, 1e-6, 1e-3, 1e3, 1e6, 1e9) if said.size == stated.size else ()
    return any(said.rounds(stated.value * factor) for factor in factors)


def _against(fault: str, right: Sequence[Entry], certain: bool) -> Ruling:
    gives = f"{right[0].source.address} gives {_listed(right)}"
    unsure = "If that is not what you mean, name the subject and unit as the source does."
    return Ruling(
        "contradicted" if certain else "open",
        f"{fault}: {gives}. Say that." if certain else f"{fault}, it seems: {gives}. {unsure}",
        tuple(entry.proof for entry in right[:_MOST_SHOWN]),
    )


def _listed(entries: Sequence[Entry]) -> str:
    return "; ".join(list(dict.fromkeys(entry.shown for entry in entries))[:_MOST_SHOWN])
