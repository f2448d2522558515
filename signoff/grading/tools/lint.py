"""Faults in a rubric that show without grading anything."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from signoff.core.errors import Outage
from signoff.grading import excerpts
from signoff.grading.judge import Judge
from signoff.grading.judged import Judged
from signoff.grading.questions import Question
from signoff.grading.rubric import Rubric

_MATTER_OF_TASTE = re.compile(
    r"\b(good|great|nice|excellent|(high|top)[ -]quality|quality|well[ -]\w+|reads well|clear"
    r"|engaging|compelling|interesting|insightful|useful|helpful|valuable|professional|polished"
    r"|appropriate|adequate|sufficient|enough|reasonable|proper|thorough|comprehensive|strong"
    r"|concise|readable|impressive|makes sense|actionable|accurate|relevant)\b",
    re.I,
)
# A number, a quoted phrase or a definition gives the judge something to look for.
_YARDSTICK = re.compile(
    r"""\d|["“`]|: \w+ \w+ \w+|\b(one|two|three|four|five|ten|every|each|such as|meaning"""
    r"|that is|names|cites|lists)\b",
    re.I,
)

_INSTRUCTIONS = """\
You check a rubric against the task that it will grade. Fail only for a real conflict, such as a \
length, language, format or subject that one demands and the other forbids; name both sides. A \
rubric that asks for more than the task does is no conflict. Quote evidence from the rubric."""


@dataclass(frozen=True)
class Problem:
    kind: Literal["vague", "out_of_reach", "nothing_blocks", "contradiction"]
    message: str
    criterion: str | None = None


def lint(rubric: Rubric) -> list[Problem]:
    return [*_scoring(rubric), *_vague(rubric)]


def contradictions(rubric: Rubric, task: str, judge: Judge) -> list[Problem]:
    """Raises `Stop` if the judge gives no answer, since silence is not agreement."""
    text = rubric.as_markdown()
    question = Question(
        "consistent",
        "One report could do the task and also meet every criterion of the rubric.",
        _INSTRUCTIONS,
        tuple(excerpts.present(task=task, rubric=text)),
        excerpts.quoting(f"{text}\n{task}"),
        compares_task=True,
    )
    result = judge.ask([question])
    answer = result.answers[question]
    if conflict := result.contradiction or (answer.status == "fail" and answer.reason):
        message = f"The task and the rubric contradict each other: {conflict} Change one of them."
        return [Problem("contradiction", message)]
    if answer.status == "ungraded":
        raise Outage(answer.reason)
    return []


def _scoring(rubric: Rubric) -> Iterator[Problem]:
    needed, most = rubric.needed_score, rubric.max_score
    if needed > most:
        yield Problem(
            "out_of_reach",
            f"pass_score is {needed:g}, out of reach: the most that a draft can score is {most:g}. "
            "Lower it, or give criteria more weight.",
        )
    if all(criterion.weight for criterion in rubric.all_criteria):
        lowest = sum(criterion.weight or 0 for criterion in rubric.all_criteria)
        effect = (
            f"even the lowest score, {lowest:g}, passes"
            if needed <= lowest
            else "any fault can be made up for elsewhere"
        )
        yield Problem(
            "nothing_blocks",
            f"Nothing can block: every criterion has a weight, and {effect}. "
            "Remove the weight from what must never ship wrong, such as citations.",
        )


def _vague(rubric: Rubric) -> Iterator[Problem]:
    for criterion in rubric.all_criteria:
        if not isinstance(criterion, Judged) or _YARDSTICK.search(criterion.judge):
            continue
        if taste := _MATTER_OF_TASTE.search(criterion.judge):
            yield Problem(
                "vague",
                f'{criterion.id} is too vague to check: "{taste[0]}" is a matter of taste. Say '
                'what the judge could point to, such as "Gives a price for every competitor".',
                criterion.id,
            )
