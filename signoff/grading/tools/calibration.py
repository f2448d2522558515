"""How often the judge is wrong about claims whose answer is known."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from signoff.core.document import Document
from signoff.core.draft import Draft, Sentence
from signoff.core.errors import UserError
from signoff.core.intervals import wilson
from signoff.core.markup import literal
from signoff.core.snapshot import Snapshot
from signoff.core.spec import Words
from signoff.grading.evidence import Evidence
from signoff.grading.judge import Judge
from signoff.grading.questions import Question
from signoff.grading.sentences.asking import Asker
from signoff.grading.statements import Statement
from signoff.sources.library import Library

_SHAPE = 'Each line is {"claim": "...", "evidence": "...", "label": "supported" or "unsupported"}.'


class Case(BaseModel, frozen=True):
    claim: Words
    # A passage, or a whole page as text or as lines.
    evidence: Words | Annotated[list[str], Field(min_length=1)]
    # The last two, and `meta.claim_title` for the subject, are as in the WiCE data set.
    label: Literal["supported", "unsupported", "partially_supported", "not_supported"]
    task: str = ""
    meta: dict[str, object] = Field(default_factory=dict)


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
            cause = ": ".join([*map(str, error["loc"][:1]), f"{error['msg']}."])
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

    def errors(supported: bool, wrong: str) -> Errors:
        labelled = (n for n, case in cases.items() if (case.label == "supported") == supported)
        graded = [line for line in labelled if answers[line].status != "ungraded"]
        return _errors([line for line in graded if answers[line].status == wrong], len(graded))

    return Calibration(
        cases=len(cases),
        false_passes=errors(False, "pass"),
        false_fails=errors(True, "fail"),
        ungraded=len(ungraded),
        why_ungraded=next(iter(ungraded), None),
    )


def _question(line: int, case: Case) -> Question:
    """The claim is the one cited paragraph of a report, and is asked about whole."""
    text = case.evidence if isinstance(case.evidence, str) else "\n".join(case.evidence)
    page = Snapshot(address=f"file:page-{line}", kind="text", document=Document.from_text(text))
    draft = Draft.parse(f"{literal(case.claim)} [1]\n\n[1]: {page.address}")
    claim = draft.claims[0]
    subject = case.task or case.meta.get("claim_title")
    statement = Statement(
        (Sentence(claim.text, claim.line, claim),), (str(subject),) if subject else (), ()
    )
    asker = Asker(draft, Evidence(Library(None, [page]).view()), [statement], lambda *_: ())
    return asker.question(f"support.{line}", statement)


def _errors(lines: Sequence[int], graded: int) -> Errors:
    return Errors(
        count=len(lines),
        of=graded,
        rate=len(lines) / graded if graded else None,
        interval=wilson(len(lines), graded),
        lines=tuple(lines),
    )
