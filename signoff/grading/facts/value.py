"""A figure with what it is said of, whether a source states it or code has worked it out."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

from signoff.core.arithmetic import evaluate
from signoff.grading.facts.fact import Proof, State
from signoff.grading.facts.figure import Figure, Reading, written

Words = frozenset[str]
Layout = Literal["cell", "metric", "card", "profile", "prose"]

_MOST_PROOFS = 16


class Labels(NamedTuple):
    # Its row, its card, or the words of its own clause.
    subject: Words = frozenset()
    column: Words = frozenset()
    time: Words = frozenset()


@dataclass(frozen=True, eq=False)
class Value:
    figure: Figure
    proofs: tuple[Proof, ...] = ()
    # How it follows from the proofs. Empty if a source states it.
    working: str = ""
    labels: Labels = Labels()  # noqa: RUF009
    # The words of its subject that say more than the rest: names, or a row's own header.
    names: Words = frozenset()
    # All the words that stand with it.
    words: Words = frozenset()
    # Its headers or its sentence, as a gap shows them.
    title: str = ""
    layout: Layout = "prose"
    # Shared by the values that it could be mistaken for, such as those of one table.
    group: object = None
    struck: bool = False
    # All the words of its page, if that is in English, so that rules about wording hold.
    page: Words = frozenset()

    @cached_property
    def tags(self) -> Words:
        """The words of all its labels."""
        return frozenset().union(*self.labels)

    @property
    def is_headed(self) -> bool:
        """A header says what it is of, which is surer than the words around it."""
        return self.layout in ("cell", "metric", "card")

    @property
    def shown(self) -> str:
        if not self.is_headed:
            return f"“{self.title}”"
        figure = self.figure
        text = "up to " * (figure.hedge == "up to") + "-" * figure.negative + figure.text
        if figure.scale > 1 and not any(map(str.isalpha, figure.text)):
            text += f" × {figure.scale:,.0f} = {written(figure.value)}"
        return f"{text} for {self.title}" + f" ({self.working})" * bool(self.working)

    def proves(self) -> "Ruling":
        working = self.working and f"{self.working} = {written(self.figure.signed)}"
        return Ruling("proved", "", self.proofs, working, self)


@dataclass(frozen=True)
class Ruling:
    """A fact's state, before it is given its place in the draft."""

    state: State
    # What is wrong and how to mend it, to follow the fact's own text in a sentence.
    fault: str = ""
    proofs: tuple[Proof, ...] = ()
    working: str = ""
    # For a proved figure, the exact value that it stands for.
    exact: Value | None = None


def worked(formula: str, like: Figure, *operands: Value) -> Value:
    """A formula such as "{0} - {1}" on exact values. The result is in the unit of `like`."""
    numbers = [operand.figure.signed for operand in operands]
    result = float(evaluate(formula.format(*(f"({number})" for number in numbers))))
    return resulting(result, like, formula.format(*map(written, numbers)), *operands)


def resulting(result: float, like: Figure, working: str, *operands: Value) -> Value:
    text = written(round(abs(result), 2)) + "%" * like.percent
    reading = Reading(abs(result), 0)
    figure = replace(like, text=text, readings=(reading,), scale=1, negative=result < 0)
    proofs = dict.fromkeys(proof for operand in operands for proof in operand.proofs)
    return Value(figure, tuple(proofs)[:_MOST_PROOFS], working)
