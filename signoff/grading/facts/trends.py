"""Holds a word of movement to the way that the values went, as in "EMEA revenue fell"."""

import re
from collections.abc import Iterator, Sequence

from signoff.core.document import Span
from signoff.grading.facts import vocabulary as known
from signoff.grading.facts.figure import Figure, Reading
from signoff.grading.facts.statement import WAY, Statement
from signoff.grading.facts.subjects import WHOLE, is_plain
from signoff.grading.facts.timing import BEFORE
from signoff.grading.facts.value import Ruling, Value

_REASON = re.compile(r"\b(?:because|after|due|amid|despite|following|thanks|on|with|as)\b|\Z", re.I)
_NO_TREND = re.compile(r"\b(?:short|above|below|ahead|behind|more|less|add\w+|per|share)\b", re.I)


def wrong_trends(statement: Statement, values: Sequence[Value]) -> Iterator[tuple[Span, Ruling]]:
    """Only words that say nothing but who, what and which way can be held by code."""
    changes = [
        v for v in values if v.layout == "metric" and v.figure.direction and not v.figure.noun
    ]
    if not changes or (statement.headers and statement.mentions):
        return
    text, subjects = statement.text, {change.labels.subject for change in changes}
    words = [Figure(word[0], *word.span(), (Reading(0, 0),)) for word in WAY.finditer(text)]
    for word in statement.around(words):
        (start, end), span = word.clause, (word.figure.start, word.figure.end)
        reason = _REASON.search(text, span[1], end)
        own = word.words_in(start, reason.start() if reason else end)
        # "It made $586k, down on the week before" leaves who and what to the words before.
        scope = own if word.words_in(start, span[0]) else own | word.words
        named = [subject for subject in subjects - {WHOLE} if subject <= own]
        unnamed = [WHOLE, *(s for s in subjects if s <= word.words | statement.context)]
        is_sized = any(m.way and start <= m.figure.start < end for m in statement.mentions)
        against_a_row = text.startswith(" than", span[1]) and len(named) > 1
        if is_sized or against_a_row or BEFORE in word.words or _NO_TREND.search(text, start, end):
            continue
        measured = [c for c in changes if c.labels.column <= scope]
        measured = measured or [c for c in changes if "averag" not in c.labels.column]
        lead = [s for s in unnamed if s <= scope] if scope != own else []
        for group in [[each] for each in named] or [lead or unnamed]:
            meant = [change for change in measured if change.labels.subject in group]
            way = known.WAYS.get(word.figure.text.lower(), 0)
            is_wrong = meant and all(way * c.figure.signed < 0 for c in meant)
            if is_wrong and is_plain(word, meant[0], scope.difference(*named)):
                right = meant[0]
                fault = f"is the wrong way: {right.proofs[0].address} gives {right.shown}."
                yield span, Ruling("contradicted", f"{fault} Say that.", right.proofs)
