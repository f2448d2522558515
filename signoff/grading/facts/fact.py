"""What code finds out about one figure, date or name, and what a judge may offer for one."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

from signoff.core.document import Span

Kind = Literal["figure", "date", "name"]
State = Literal["proved", "contradicted", "open"]


@dataclass(frozen=True)
class Proof:
    """A place in a source."""

    # The source's address, or "task".
    address: str
    # The paragraph or table row that holds the value, and where in it the value stands.
    text: str
    span: Span
    # For a table cell its row and column headers; for a price card, its name.
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Fact:
    """A figure, date or name in a sentence."""

    kind: Kind
    # As the sentence writes it, and where in `Sentence.text`.
    text: str
    span: Span
    state: State
    # Unless it is proved: what is wrong and how to mend it, starting with "Line N".
    gap: str = ""
    # Where it or its operands stand. If it is contradicted, where the right value does.
    proofs: tuple[Proof, ...] = ()
    # How it follows from the proofs, such as "59 - 49 = 10". Empty if a source states it.
    working: str = ""


class Working(BaseModel, frozen=True):
    """A judge's account of an open fact. It counts only as far as code can verify it."""

    # The open fact's text.
    item: str
    quotes: tuple[str, ...] = ()
    expression: str = ""


# For the optional `workings` of a finding.
WORKINGS_SCHEMA: dict[str, Any] = {
    "type": "array",
    "items": {
        "type": "object",
        "properties": {
            "item": {"type": "string"},
            "quotes": {"type": "array", "items": {"type": "string"}},
            "expression": {"type": "string"},
        },
        "required": ["item", "quotes", "expression"],
        "additionalProperties": False,
    },
}

WORKINGS_PROMPT = """\
Code could not prove a sentence's "open" figures, dates and names. If one is wrong, fail the \
sentence. For each that is right, add to the finding "workings": [{"item": <as listed>, "quotes": \
[<string>], "expression": <string>}]. Code finds the quotes and redoes the arithmetic.
- The source states it, in any language or spelling: quote just those words. The expression is "".
- It is worked out or converted: quote each number that it starts from, and give the arithmetic \
with + - * / ** on the source's exact values, as in "(1983950.58 / 1956838.17 - 1) * 100". \
It may also use figures from "report", a quantity that the sentence supposes, 12 months a year, \
and the factor between two units, which needs no quote.
- It counts things that the source lists: quote each thing's name. The expression is "count".
- It is the time between two dates, or from one until today: quote each date but today's. \
The expression is "elapsed".
- It is a target, quantity, deadline or tool that the writer proposes or asks for: no quotes. \
The expression is "proposal".
- It is a name in a note on what a source leaves out: no quotes. The expression is "absent"."""
