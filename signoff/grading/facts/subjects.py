"""Does a source say a value of the subject, column and time that the sentence names?

Only the words in which two labels differ can tell them apart. So a value is displaced by a rival
when the words peculiar to the rival's label stand closer to the figure than those of its own.
"""

import re
from collections.abc import Iterable, Sequence
from enum import IntEnum
from itertools import islice

from signoff.grading.facts import vocabulary as known
from signoff.grading.facts.figure import Figure
from signoff.grading.facts.statement import Mention
from signoff.grading.facts.timing import BEFORE, NOW
from signoff.grading.facts.value import Value, Words
from signoff.grading.facts.words import stems

# With these and a label's words, a sentence does no more than state that label's value.
_PLAIN = stems(
    "cost costs priced price charges came comes stood stands amounted reported reports recorded "
    "posted made company group plan tier now fiscal year during end ended value figure"
)
_PLAIN_OF_A_METRIC = (_PLAIN - stems("year plan price cost")) | stems(
    "reached hit brought generated totalled totaled closed finished took saw slightly sharply "
    "again only just about around nearly day week month quarter period last previous before than "
    "region channel total overall there change trend share " + " ".join(known.WAYS)
)
# Too common to name a row by themselves.
_VAGUE = stems("total other net all table")
WHOLE = stems("total")
_LISTED = re.compile(r",? (?:and |or )?")
_COMPARING = "unlike|than|above|below|behind|beyond|besides?|after|since|against|versus|ahead of"
_SECOND_SUBJECT = re.compile(
    rf"[;:]|\b(?:{_COMPARING}|and|but|while|whose|from|next|other|compared|instead|if)\b", re.I
)
_BESIDE = re.compile(rf"\b(?i:{_COMPARING}|\w+ing from) (?:the )?[A-Z]")
# "Team users who need more can pay $59" starts from Team, and may end at another plan.
_MOVES_ON = re.compile(
    r"\b(?:who|(?:up|down)grad\w+|outgr[eo]w\w*|(?:switch|mov|leav)(?:e|es|ing)?|more"
    r"|(?:bigg|larg|high|small|cheap)er)\b|\b(?:can|could|may|must) \w+ (?:for )?\Z",
    re.I,
)
_LIFTED = re.compile(r"(\w+) (?:to|up|down|by|higher|lower) (?:\w+ )?\Z")
_MOST_RIVALS = 40


class Doubt(IntEnum):
    NONE = 0
    # The words point elsewhere, but only a reader can say whether they mean it.
    SOME = 1
    CERTAIN = 2


class _Reach(IntEnum):
    """How far from a figure a label is named."""

    CLAUSE = 0
    SENTENCE = 1
    CONTEXT = 2
    # With nothing said, a report on a period speaks of the whole, and of that period.
    UNSAID = 3


def displacement(
    mention: Mention, value: Value, values: Iterable[Value]
) -> tuple[Doubt, list[Value]]:
    """How sure it is that the sentence speaks of other values than this one, and which."""
    said, words = mention.figure, mention.words | mention.statement.context | WHOLE
    named = [v for v in values if v.group == value.group and not words.isdisjoint(v.tags)]
    rivals = (
        rival
        for rival in sorted(named, key=lambda rival: -len(rival.tags & words))
        if _is_offered(rival, value.figure)
        if not said.restates(rival.figure) or mention.way * rival.figure.direction < 0
    )
    doubts = {rival: _displaces(mention, value, rival) for rival in islice(rivals, _MOST_RIVALS)}
    worst = max(doubts.values(), default=Doubt.NONE)
    return worst, _best(mention, [rival for rival, doubt in doubts.items() if doubt])


def better_worded(
    mention: Mention, value: Value, values: Sequence[Value]
) -> tuple[Doubt, list[Value]]:
    """The sentence's words may stand with another value, anywhere in the sources."""
    said, statement = mention.figure, mention.statement
    figures = [each.figure for each in statement.mentions]
    words = mention.words - stems(" ".join(figure.text for figure in figures))
    words = frozenset(word for word in words if word[0].isalpha())
    is_named = value.is_headed and value.names and value.names <= words
    if is_named or value.layout == "metric" or not statement.english:
        return Doubt.NONE, []

    def lead(rival: Value, among: Words) -> float:
        own, theirs = (among & (v.words | v.tags) for v in (value, rival))
        return (len(theirs) - len(own)) / len(among) if among else 0

    alike = sorted(values, key=lambda rival: -len(words & rival.words))[:_MOST_RIVALS]
    # A sentence that also has this figure may be the very one that is restated.
    agreeing = {rival.words for rival in alike if said.restates(rival.figure)}
    rivals = [
        rival
        for rival in alike
        if not words.isdisjoint(rival.words) and rival.words not in agreeing
        if said.kinds & (rival.figure.kinds | rival.figure.open_to)
        or said.noun == rival.figure.noun != ""
        if _is_offered(rival, said) and not any(f.restates(rival.figure) for f in figures)
    ]
    if not (best := max(rivals, key=lambda v: (lead(v, words), _fit(mention, v)), default=None)):
        return Doubt.NONE, []
    ahead = lead(best, words)
    if best.is_headed and best.names <= words and ahead == 1 and is_plain(mention, best, words):
        return Doubt.CERTAIN, [best]
    # It is the source's own sentence, but for the figure.
    unshared = len(words - best.words)
    is_restated = len(words) > 2 and unshared <= len(words) // 4 and not statement.headers
    if is_restated and ahead * len(words) > 1:
        is_verbatim = unshared <= 1 and len(words) > 6 and ahead >= 0.5
        return Doubt.CERTAIN if is_verbatim else Doubt.SOME, [best]
    # "Acme raised $9M", where the source has "raised" only with another amount.
    by_verb = best.group == value.group and lead(best, words - statement.names) == 1
    return Doubt.SOME if by_verb and not value.is_headed else Doubt.NONE, [best]


def named_values(mention: Mention, values: Iterable[Value], like: Figure) -> list[Value]:
    """The values of this kind that a table or a card gives for what the sentence names."""
    near = mention.words_in(*mention.clause)
    names = near & mention.statement.names
    dated = {word for word in near if word[0] == "@"}

    def is_named(value: Value) -> bool:
        subject, column, time = value.labels
        own = value.names or subject
        if value.layout == "card":
            return bool(own) and own <= names
        in_time = not (dated and time) or dated <= time or value.layout == "metric"
        return in_time and bool((own - _VAGUE and own <= near) or (column and column <= names))

    return _best(
        mention, [v for v in values if v.is_headed and is_named(v) and _is_offered(v, like)]
    )


def is_plain(mention: Mention, value: Value, words: Words) -> bool:
    """Whether these words say nothing but that this value's subject has this figure."""
    figures = stems(" ".join(other.figure.text for other in mention.statement.mentions))
    rest = {w for w in words - value.tags - value.words - figures if w[0] != "~"}
    if value.layout != "metric":
        return rest <= _PLAIN and not mention.figure.direction
    is_timed = mention.statement.timing.own_in(f"{mention.statement.headers} {mention.wording}")
    is_timed += mention.statement.timing.own_in(mention.statement.text)
    return {w for w in rest if w[0].isalpha() or not is_timed} <= _PLAIN_OF_A_METRIC


def _is_offered(value: Value, like: Figure) -> bool:
    """Could it be the right value? A word such as "free" is one only where it stands alone."""
    is_idiom = value.figure.text.isalpha() and not value.figure.readings[0].step
    in_passing = is_idiom and len(value.words) > len(value.proofs[0].labels) + 2
    return like.alike(value.figure) and not (value.struck or in_passing)


def _fit(mention: Mention, value: Value) -> tuple[int, int, bool, int]:
    words = value.tags
    unnamed = len(value.labels.subject - mention.words) if value.layout == "cell" else 0
    return len(words & mention.near), len(words & mention.words), NOW in words, -unnamed


def _best(mention: Mention, values: Sequence[Value]) -> list[Value]:
    best = max((_fit(mention, value) for value in values), default=None)
    return [value for value in values if _fit(mention, value) == best]


def _displaces(mention: Mention, value: Value, rival: Value) -> Doubt:
    """The rival must fit better in one respect, and no worse in any other."""
    in_grid, doubts = value.layout in ("cell", "metric"), []
    for own, other in zip(value.labels, rival.labels, strict=True):
        mine, theirs = own - other, other - own
        names = value.names - rival.names, rival.names - (own if in_grid else value.names)
        by_name = own is value.labels.subject and (any(names) if in_grid else all(names))
        if own == other:
            continue
        if by_name:
            mine, theirs = names
        if in_grid and not theirs and not mine & mention.words:
            theirs = other  # "Revenue", where the value is that of "Cost of revenue".
        doubt = _points_to(mention, value, rival, mine, theirs)
        # In "revenue was $5M in 2018 and $6M in 2019", the second leaves its subject unsaid.
        if not doubt and (in_grid or (theirs and mine & mention.near)):
            return Doubt.NONE
        doubts.append(doubt)
    if value.layout == "card":
        # A card has many lines, and only the like line of another card could have been meant.
        one, two = (each.labels.subject - each.names for each in (value, rival))
        doubts *= bool(one & two) or max(len(one), len(two)) < 3
    return max(doubts, default=Doubt.NONE)


def _points_to(mention: Mention, value: Value, rival: Value, mine: Words, theirs: Words) -> Doubt:
    """`mine` and `theirs` are the words in which the two differ, in one respect."""
    if twin := next((m for m in mention.others if m.figure.restates(rival.figure)), None):
        return Doubt.CERTAIN if _is_crossed(mention, twin, mine, theirs) else Doubt.NONE
    reach = _reach(mention, value, mine, theirs)
    if reach is None or not (mine or value.layout == "cell"):
        return Doubt.NONE
    is_own_named = bool(mine & (mention.words | mention.statement.context))
    words = mention.near if reach is _Reach.CLAUSE and is_own_named else mention.words
    is_stated = value.is_headed and is_plain(mention, rival, words)
    if mine == WHOLE:  # A row is often named as what moved the total.
        leads = theirs <= mention.words_in(0, mention.figure.start) and not mention.others
        if is_stated and (reach is _Reach.CLAUSE or leads):
            return Doubt.CERTAIN
        lifted = _LIFTED.search(mention.before)
        return Doubt.NONE if reach or (lifted and stems(lifted[1]) & value.words) else Doubt.SOME
    if is_stated and (reach < _Reach.CONTEXT or value.layout == "metric"):
        return Doubt.CERTAIN
    if theirs & rival.labels.time and reach in (_Reach.CLAUSE, _Reach.UNSAID):
        return Doubt.CERTAIN
    if reach and (NOW in mine or theirs == WHOLE):
        return Doubt.NONE
    if reach is _Reach.CONTEXT:
        return Doubt.NONE if value.layout == "prose" else Doubt.SOME
    # The other words around the value are the sentence's too, so the two may speak of one thing.
    frame, other = value.labels.subject - value.names, rival.labels.subject - rival.names
    unsaid = value.words == rival.words and other <= frame  # "Europe has 41%, Asia 22%".
    if not unsaid and len(frame & mention.near) > len(other & mention.near):
        return Doubt.SOME if value.is_headed and not reach else Doubt.NONE
    # In prose, only a like clause under another name is sure to be about another subject.
    parallel = mine <= value.names and theirs <= rival.names and (frame <= other or other <= frame)
    is_sure = (value.layout != "prose" or parallel) and _is_its_subject(mention, value, theirs)
    return Doubt.CERTAIN if is_sure and not is_own_named else Doubt.SOME


def _is_its_subject(mention: Mention, value: Value, label: Words) -> bool:
    """Whether the figure is said of this label, and does not merely stand near it."""
    statement, lead = mention.statement, mention.statement.text[: mention.figure.start]
    # "For Team, the bill comes to $59" has no second subject that the figure could go with.
    is_first = not any(other.figure.start < lead.rfind(", ") for other in mention.others)
    is_sole = value.is_headed and is_first and not _SECOND_SUBJECT.search(statement.text)
    is_name = all(word in statement.names or word[0] == "@" for word in label)
    is_row = value.layout == "cell" and (len(label) > 1 or label <= stems(mention.before))
    is_near = label <= (mention.words if is_sole else mention.near)
    moves_on = any(not stems(word) & label for word in _MOVES_ON.findall(mention.before))
    is_aside = label <= _VAGUE or _BESIDE.search(mention.before) or moves_on
    return is_near and (is_name or is_row) and not is_aside


def _reach(mention: Mention, value: Value, mine: Words, theirs: Words) -> _Reach | None:
    """How near the rival's label is named, if the value's own is not named as near."""
    scopes = [mention.near, mention.words, mention.statement.context]
    if value.layout == "metric" and mention.statement.english:
        scopes = [scope - WHOLE if theirs == WHOLE else scope for scope in scopes]
        scopes.append(WHOLE | {NOW})
    for reach, scope in zip(_Reach, scopes, strict=False):
        named, ours = theirs & scope, mine & scope
        by_chance = value.layout == "cell" and named == theirs and 2 * len(ours) < len(mine)
        if ours and not (named and by_chance):
            return None
        most = 2 * len(named) >= len(theirs) + (value.layout != "cell")
        if named and (most or min(named)[0] == "@"):
            return reach
    return None


def _is_crossed(mention: Mention, twin: Mention, mine: Words, theirs: Words) -> bool:
    """The sentence gives both values and names both. Does each go with the wrong one?"""
    if NOW in mine and BEFORE in theirs:  # "It rose to $5M from $6M" leaves this period unsaid.
        is_twin_now = BEFORE not in twin.near | twin.words_in(0, twin.clause[1])
        if BEFORE in mention.near and is_twin_now:
            return True
    places = mention.statement.places
    own, other = (min((at for w, at in places if w in ws), default=None) for ws in (mine, theirs))
    if own is None or other is None or 2 * len(theirs & mention.words) < len(theirs):
        return False
    first, second = sorted((mention.figure, twin.figure), key=lambda figure: figure.start)
    misplaced = theirs & mention.near and not mine & mention.near
    # "Team and Pro cost $49 and $59".
    listed = _LISTED.fullmatch(mention.statement.text, first.end, second.start)
    return own != other and (own < other) != (first is mention.figure) and bool(misplaced or listed)
