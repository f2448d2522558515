"""Quantities that set an example and report nothing: the 10 in "for 10 seats that is $490"."""

import re

from signoff.grading.numbers.figure import Figure

_LEAD_IN = re.compile(
    r"(?:\b(?:for|an?|of|at|so|if|over|times|across|with|on|say|\w+ing|(?:you|we|who) \w+)"
    r"|[x×*:(.;]|^) ?\Z",
    re.I,
)
_WOULD_COST = re.compile(r"(?: [a-z]+){0,3} (?:would|will|costs?|comes? to|runs?|totals?)\b")
_SPENT = re.compile(r"(?:\bspending|\b(?:you|we) spend|\bbudget of) \Z", re.I)
_ARTICLE = re.compile(r"\b(?:on|an?|every|each) \Z", re.I)
_SAMPLE = re.compile(
    r" (?:\w+ ){0,2}(?:sale|invoice|order|payment|transaction|purchase|budget|bill|spend|donation"
    r"|ticket|charge|basket|loan|balance)s?\b"
)
_REACH = 24


def is_supposed(figure: Figure, text: str) -> bool:
    """It still needs a grounded rate and a result that agrees with the two."""
    start = max(figure.start - _REACH, 0)
    if figure.money:
        # Any amount could pose as an example, so this one has to be called a sale or the like.
        sample = _ARTICLE.search(text, start, figure.start) and _SAMPLE.match(text, figure.end)
        return bool(sample or _SPENT.search(text, start, figure.start))
    led_in = _LEAD_IN.search(text, start, figure.start)
    return not figure.percent and bool(led_in or _WOULD_COST.match(text, figure.end))
