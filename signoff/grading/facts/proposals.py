"""Whether a figure, date or name is the writer's own suggestion, which no source need give."""

import re

from signoff.grading.facts.statement import Mention, Statement
from signoff.grading.facts.value import Ruling
from signoff.grading.facts.words import capitalised, stems

_ADVICE = re.compile(
    r"\b(?:should|recommend|suggest|consider|propos|aim\b|i would|we (?:c|w)ould|next steps?"
    r"|budget of|choose|actions?\b|advice|tips?\b|to do\b|suppos|assum)"
    r"|^(?:run|try|test|pilot|set|plan|budget|ask|book|review|revisit|check|start|allow|target|if"
    # A bare word and then its object is an order, as in "Keep a third" and "Give it 2 weeks".
    r"|(?!\w+(?:s|ed|ing|ly) )[a-z]{3,}(?= (?:an?|the|your|our|it|them|at least|no more) )) ",
    re.I,
)
# "Match their $39", "the 30% cut", "since 400 left" and "churn is 35%" report the figure, the #.
_REPORTED = re.compile(
    r"\b(?:its|their|it(?= (?:\w+s|\w+ed)\b)|they|was|were|has|had)\b|'s\b"
    r"|\b(?:the|this|(?:since|because|given|now that)\b[^,;]*|(?<!target )(?<!goal )(?:is|are)) #",
    re.I,
)
# Up to the figure, the sentence is one request: "Ask Acme for two references".
_ONE_CLAUSE = re.compile(r"(?:(?!\b(?:which|that|who|whose|why|how|as|after|about)\b)[^,;:(])*")


def verify_proposal(statement: Statement, clause: str) -> Ruling | None:
    """A target or a deadline that the writer suggests, and that is said of nobody by name."""
    claim, text = statement.sentence.claim, statement.text
    opening = stems(text.partition(" ")[0])
    advises = bool(_ADVICE.search(text) or _ADVICE.search(" ".join(claim.headings[1:])))
    if statement.english:
        advises &= not (capitalised(clause) - opening)
    else:  # Code cannot read its mood, but sees that it cites nothing and is no opening summary.
        advises |= not claim.marks and len(claim.headings) > 1 and claim.kind != "heading"
    is_own = advises and not _REPORTED.search(clause)
    return Ruling("proved", working="The writer's own proposal") if is_own else None


def verify_proposed_figure(mention: Mention) -> Ruling | None:
    figure = mention.figure
    text, (start, end) = mention.statement.dateless, mention.clause
    clause = f"{text[start : figure.start]}#{text[figure.end : end]}"
    is_order = _ADVICE.match(text) and _ONE_CLAUSE.fullmatch(text, 0, figure.start)
    if is_order and figure.text.isalpha():  # A name in it is then only whom to ask.
        clause = clause.lower()
    return verify_proposal(mention.statement, clause)
