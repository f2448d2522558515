"""Does a source say a value of the subject and period that the sentence names?

Only the words in which two labels differ can tell them apart. So a value is displaced when the
sentence has the words that are peculiar to another value's label, and not those of its own.
"""

import re
from collections.abc import Iterable
from enum import IntEnum

from signoff.grading.facts.source import Entry, Label
from signoff.grading.facts.statement import Mention
from signoff.grading.facts.words import stems, tokens

# With these and a label's words, a sentence does no more than state that label's value.
_PLAIN = stems(
    "cost costs priced price charges came comes stood stands amounted reported reports recorded "
    "posted made company group plan tier now fiscal year during end ended value figure"
)
# Too common to name a row by themselves.
_VAGUE = stems("total other net all table")
_SAME_SUBJECT = re.compile(r"(?:The (?:company|firm|group)|Its?|We|Our)\b")
_LISTED = re.compile(r",? (?:and |or )?")


class Doubt(IntEnum):
    NONE = 0
    # The words point elsewhere, but only a reader can say whether they mean it.
    SOME = 1
    CERTAIN = 2


def displacement(mention: Mention, entry: Entry) -> tuple[Doubt, list[Entry]]:
    """How sure it is that the sentence speaks of other values than this one, and which."""
    doubts = {
        rival: _displaces(mention, entry, rival) or _by_lead(mention, entry, rival)
        for rival in entry.peers(mention.words | mention.statement.above)
        if not mention.figure.restates(rival.figure)
        or mention.figure.direction * rival.figure.direction < 0
    }
    worst = max(doubts.values(), default=Doubt.NONE)
    return worst, best_named(mention, (rival for rival, doubt in doubts.items() if doubt))


def named_values(mention: Mention, entries: Iterable[Entry]) -> list[Entry]:
    """The values of its kind that a table or a card gives for what the sentence names."""
    return best_named(
        mention,
        (
            entry
            for entry in entries
            if entry.headers and not mention.near.isdisjoint(entry.tags)
            if _is_named(mention, entry) and entry.is_offered_for(mention.figure)
        ),
    )


def is_plain(mention: Mention, entry: Entry) -> bool:
    """Whether the sentence says nothing but that this entry's subject has this figure."""
    row, column = entry.labels
    figures = stems(" ".join(other.figure.text for other in mention.others))
    rest = mention.words - row.words - column.words - entry.words - _PLAIN - figures
    return not rest and not mention.figure.direction


def best_named(mention: Mention, entries: Iterable[Entry]) -> list[Entry]:
    def fit(entry: Entry) -> tuple[int, int, int]:
        row, column = entry.labels
        words = row.words | column.words
        unnamed = len(row.words - mention.words) if entry.cell else 0
        return len(words & mention.near), len(words & mention.words), -unnamed

    fits = {entry: fit(entry) for entry in entries}
    best = max(fits.values(), default=None)
    return [entry for entry in fits if fits[entry] == best]


def _is_named(mention: Mention, entry: Entry) -> bool:
    row, column = entry.labels
    if not entry.cell:
        return bool(row.names) and row.names <= mention.near & mention.statement.names
    own = row.names or row.words
    periods = {word for word in mention.near if word[0] == "@"}
    theirs = {word for word in row.words | column.words if word[0] == "@"}
    in_period = not (periods and theirs) or periods <= theirs
    by_column = column.words - theirs and column.words <= mention.near & mention.statement.names
    return in_period and bool((own - _VAGUE and own <= mention.near) or by_column)


def _displaces(mention: Mention, entry: Entry, rival: Entry) -> Doubt:
    """The rival must fit better in one respect, and no worse in the other."""
    doubts = []
    for own, other in zip(entry.labels, rival.labels, strict=True):
        if own == other:
            continue
        doubt = _points_to(mention, own, other, entry, rival)
        # In "revenue was $5M in 2018 and $6M in 2019", the second leaves its subject unsaid.
        fits_better = other.words - own.words and (own.words - other.words) & mention.near
        if not doubt and (entry.cell or fits_better):
            return Doubt.NONE
        doubts.append(doubt)
    doubt = max(doubts, default=Doubt.NONE)
    if doubt and entry.headers and is_plain(mention, rival):
        return Doubt.CERTAIN
    if entry.layout != "card":
        return doubt
    # A card has many lines, and only the like line of another card could have been meant.
    mine, theirs = (e.labels[0].words - e.labels[0].names for e in (entry, rival))
    return doubt if mine & theirs or max(len(mine), len(theirs)) < 3 else Doubt.NONE


def _points_to(mention: Mention, own: Label, other: Label, entry: Entry, rival: Entry) -> Doubt:
    mine, theirs = own.names - other.names, other.names - own.names
    if entry.cell:
        theirs -= own.words
    by_name = bool(mine or theirs if entry.cell else mine and theirs)
    together = (entry.line, entry.sentence) == (rival.line, rival.sentence)
    # "The company raised $3M from Fjord" has no other subject than "Acme made $9M" has.
    if entry.layout == "prose" and not together:
        by_name &= not any(_SAME_SUBJECT.match(e.block.text, e.sentence[0]) for e in (entry, rival))
    if not by_name:
        mine, theirs = own.words - other.words, other.words - own.words
    named, ours = theirs & mention.words, mine & mention.words
    twin = next((m for m in mention.others if m.figure.restates(rival.figure)), None)
    is_period = any(word[0] == "@" for word in named)
    if not mine and not entry.cell:
        return Doubt.NONE
    if not theirs:  # "Revenue", where the value is that of "Cost of revenue".
        label = other.names or other.words
        shorter = entry.cell and label and label <= mention.words
        return Doubt.SOME if shorter and not ours and not twin else Doubt.NONE
    if not named:
        return Doubt.NONE if ours or twin else _from_above(mention, mine, theirs, entry)
    if not is_period and 2 * len(named) < len(theirs) + (not entry.cell):
        return Doubt.NONE
    by_chance = entry.cell and named == theirs and 2 * len(ours) < len(mine)
    if not _is_crossed(mention, ours, named, twin) if ours and not by_chance else twin:
        return Doubt.NONE
    # The other words around the value are the sentence's too, so the two may speak of one thing.
    echoes = len((own.words - other.words - mine) & mention.near)
    # In "Europe accounts for 41%, Asia for 22%", they are left unsaid of the second.
    unsaid = by_name and together and other.words - other.names <= own.words
    if not unsaid and echoes > len((other.words - own.words - theirs) & mention.near):
        return Doubt.SOME if entry.headers else Doubt.NONE
    if not named & mention.near:
        return Doubt.CERTAIN if ours else Doubt.SOME
    if is_period:
        return Doubt.CERTAIN
    if entry.layout == "prose":
        frames = own.words - own.names, other.words - other.names
        parallel = by_name and (frames[0] <= frames[1] or frames[1] <= frames[0])
        # The report's heading or an earlier sentence may have named the value's own subject.
        bare = not any(map(str.isalpha, entry.block.text))
        introduced = bare and mine & (mention.statement.above | mention.statement.earlier)
        certain = parallel and named <= mention.statement.names and not introduced
    else:
        spelled_out = entry.cell and len(other.names) > 1 and other.names <= mention.near
        certain = named <= mention.statement.names | mention.subject or bool(spelled_out)
    return Doubt.CERTAIN if certain and named == theirs and named - _VAGUE else Doubt.SOME


def _by_lead(mention: Mention, entry: Entry, rival: Entry) -> Doubt:
    """As in "Acme raised $9M", where the source has "raised" only before another amount."""
    lead, theirs = (
        [word for word, _ in tokens(text[-40:])][-1:]
        for text in (mention.before, rival.block.text[rival.sentence[0] : rival.span[0]])
    )
    shared = entry.words & mention.words - mention.statement.names
    points = entry.layout == "prose" and lead and lead == theirs and lead[0] not in entry.words
    return Doubt.SOME if points and not (shared or mention.others) else Doubt.NONE


def _is_crossed(
    mention: Mention, ours: frozenset[str], theirs: frozenset[str], twin: Mention | None
) -> bool:
    """Both subjects are named. Does this figure go with the wrong one?"""
    misplaced = bool(theirs & mention.near) and not ours & mention.near
    if not twin:
        return misplaced
    places = mention.statement.places
    own, other = (min(at for word, at in places if word in words) for words in (ours, theirs))
    first, second = sorted((mention.figure, twin.figure), key=lambda figure: figure.start)
    in_order = (own < other) == (first is mention.figure)
    # "Team and Pro cost $49 and $59".
    listed = _LISTED.fullmatch(mention.statement.text, first.end, second.start)
    return not in_order and own != other and (misplaced or bool(listed))


def _from_above(
    mention: Mention, mine: frozenset[str], theirs: frozenset[str], entry: Entry
) -> Doubt:
    """The sentence names neither, but its heading or parent item may."""
    statement = mention.statement
    if entry.layout == "prose" or mine & (statement.above | statement.earlier):
        return Doubt.NONE
    return Doubt.SOME if theirs <= statement.above and theirs - _VAGUE else Doubt.NONE
