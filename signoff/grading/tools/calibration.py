"""How often the judge is wrong about claims whose answer is known."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from signoff.core.document import Document
from signoff.core.draft import Citation, Claim
from signoff.core.errors import UserError
from signoff.core.intervals import wilson
from signoff.core.snapshot import Snapshot
from signoff.grading.checks.support import ask_about
from signoff.grading.judge import Judge
from signoff.grading.judged import Sentence
from signoff.grading.questions import Question

_SHAPE = 'Each line is {"claim": "...", "evidence": "...", "label": "supported" or "unsupported"}.'


class Case(BaseModel, frozen=True):
    claim: Sentence
    evidence: Sentence
    label: Literal["supported", "unsupported"]


class Errors(BaseModel, frozen=True):
    """One kind of error, among the graded cases in which it could occur."""

    count: int
    of: int
    rate: float | None
    interval: tuple[float, float]
    # In the file of cases.
    lines: tuple[int, ...]


class Calibration(BaseModel, frozen=True):
    cases: int
    false_passes: Errors
    false_fails: Errors
    # In neither rate: in a run they would stop the report, without bouncing the draft.
    ungraded: int
    why_ungraded: str | None


def parse_cases(text: str, path: Path) -> dict[int, Case]:
    """From each line's number to its case."""
    cases = {}
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                cases[number] = Case.model_validate_json(line)
        except ValidationError as invalid:
            error = invalid.errors()[0]
            cause = ": ".join([*map(str, error["loc"]), f"{error['msg']}."])
            raise UserError(cause, _SHAPE, file=path, line=number) from None
    if not cases:
        raise UserError("holds no cases.", _SHAPE, file=path)
    return cases


def calibrate(cases: dict[int, Case], judge: Judge) -> Calibration:
    """Cases go through the `support` check's own prompt, batches and test of evidence."""
    questions = {line: _question(line, case) for line, case in cases.items()}
    heard = judge.ask(list(questions.values())).answers
    answers = {line: heard[question] for line, question in questions.items()}
    ungraded = [answer.reason for answer in answers.values() if answer.status == "ungraded"]

    def errors(label: str, wrong: str) -> Errors:
        graded = [n for n in cases if cases[n].label == label and answers[n].status != "ungraded"]
        return _errors([line for line in graded if answers[line].status == wrong], len(graded))

    return Calibration(
        cases=len(cases),
        false_passes=errors("unsupported", "pass"),
        false_fails=errors("supported", "fail"),
        ungraded=len(ungraded),
        why_ungraded=next(iter(ungraded), None),
    )


def _question(line: int, case: Case) -> Question:
    page = Snapshot(
        address=f"file:page-{line}", kind="text", document=Document.from_text(case.evidence)
    )
    claim = Claim(" ".join(case.claim.split()), line, "paragraph", (), (1,))
    return ask_about(f"support.{line}", claim, [(Citation(1, page.address, None, "", line), page)])


def _errors(lines: Sequence[int], graded: int) -> Errors:
    return Errors(
        count=len(lines),
        of=graded,
        rate=len(lines) / graded if graded else None,
        interval=wilson(len(lines), graded),
        lines=tuple(lines),
    )
