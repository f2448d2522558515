"""Putting questions to a model: in parallel, again when the reply is no good, and never twice."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from math import ceil
from typing import TYPE_CHECKING, Protocol

from signoff.claude.spec import ModelSpec
from signoff.core.errors import Outage, Stop
from signoff.core.text import digest, estimate_tokens
from signoff.grading.questions import Answer, Question, Unusable, findings_in, request_for

if TYPE_CHECKING:
    from signoff.claude.client import Claude

MAX_ASKS = 3
# There is room for two kinds of question at once, so criteria do not queue behind claims.
PARALLEL_CALLS, CALLS_PER_KIND = 20, 12
# The wait is mostly output, so short lists in parallel calls are faster than one long list.
FEWEST_PER_CALL, MOST_PER_CALL = 2, 20
# What each further call may cost in input that it has to repeat.
CHEAP_TO_REPEAT_TOKENS = 12_000
# A small model reads a short prompt better, and a very long one costs five times as much.
MOST_TOKENS_PER_CALL = 50_000


class Memory(Protocol):
    """Answers that this run has already been given."""

    def get(self, key: str) -> object: ...

    def set(self, key: str, value: object) -> None: ...


class Scratchpad:
    """A memory for work that has no ledger."""

    def __init__(self) -> None:
        self._values: dict[str, object] = {}

    def get(self, key: str) -> object:
        return self._values.get(key)

    def set(self, key: str, value: object) -> None:
        self._values[key] = value


@dataclass
class JudgeResult:
    """All that came of one list of questions. Each has an answer, if only `ungraded`."""

    answers: dict[Question, Answer] = field(default_factory=dict)
    contradiction: str | None = None
    # The budget or the time ran out before every question was answered.
    stop: Stop | None = None


@dataclass
class Judge:
    claude: "Claude"
    spec: ModelSpec
    step: str = "grade"
    memory: Memory | None = None
    # Set once a call has failed because the service was down.
    outage: Outage | None = None

    def ask(self, questions: Sequence[Question]) -> JudgeResult:
        result = JudgeResult({q: answer for q in questions if (answer := self._recall(q))})
        known = {question.id for question in questions}
        calls = _calls([question for question in questions if question not in result.answers])
        with ThreadPoolExecutor(PARALLEL_CALLS) as pool:
            list(pool.map(lambda asked: self._settle(asked, known, result), calls))
        return result

    def _settle(self, asked: list[Question], known: set[str], result: JudgeResult) -> None:
        faults: dict[Question, str] = {}
        try:
            for again in range(MAX_ASKS):
                faults = self._ask(asked, faults, again, known, result)
                if not (asked := list(faults)):
                    return
            reasons = {
                question: f"The judge's reply could not be used, {MAX_ASKS} times: {fault}."
                for question, fault in faults.items()
            }
        except Stop as stop:
            if isinstance(stop, Outage):
                self.outage = stop
            else:
                result.stop = stop
            reasons = dict.fromkeys(asked, str(stop))
        for question, reason in reasons.items():
            result.answers.setdefault(question, Answer(status="ungraded", reason=reason))

    def _ask(
        self,
        asked: list[Question],
        faults: dict[Question, str],
        again: int,
        known: set[str],
        result: JudgeResult,
    ) -> dict[Question, str]:
        """Keep the sound answers, and return what was wrong with the rest."""
        request = request_for(asked, dict.fromkeys(faults.values()))
        reply = self.claude.ask(self.spec, self.step, again=again, **request)
        try:
            read = findings_in(reply, [question.id for question in asked], known)
        except Unusable as fault:
            return dict.fromkeys(asked, str(fault))
        if read.conflict and asked[0].compares_task:
            result.contradiction = read.conflict
        claimed, faults = {finding.id: finding for finding in read.findings}, {}
        for question in asked:
            try:
                result.answers[question] = answer = claimed[question.id].confirmed(question)
            except Unusable as fault:
                faults[question] = str(fault)
                continue
            if question.key and self.memory:
                self.memory.set(self._key(question, answer.status), answer.model_dump(mode="json"))
            if not again and answer.status == "pass" and (doubts := question.doubts(answer)):
                faults[question] = f"for {question.id}, {doubts}"
        return faults

    def _recall(self, question: Question) -> Answer | None:
        if not (question.key and self.memory):
            return None
        kept = (self.memory.get(self._key(question, status)) for status in ("fail", "pass"))
        answers = (Answer.model_validate(answer) for answer in kept if answer)
        return next((a for a in answers if all(map(question.holds, a.evidence))), None)

    def _key(self, question: Question, status: str) -> str:
        """A fail stands only while the judge would see the same, since more may mend it."""
        seen = question.key if status == "pass" else [question.text, question.material]
        return f"judged:{digest([self.spec.model, seen])}"


def _calls(questions: Sequence[Question]) -> Iterator[list[Question]]:
    alike = defaultdict(list)
    for question in questions:
        alike[question.instructions].append(question)
    for group in alike.values():
        shared = set(group[0].material).intersection(*(question.material for question in group))
        cheap = sum(map(estimate_tokens, shared)) <= CHEAP_TO_REPEAT_TOKENS
        wanted = min(CALLS_PER_KIND, ceil(len(group) / FEWEST_PER_CALL)) if cheap else 1
        yield from _filled(group, min(MOST_PER_CALL, ceil(len(group) / wanted)))


def _filled(questions: Sequence[Question], size: int) -> Iterator[list[Question]]:
    call: list[Question] = []
    shown: set[str] = set()
    for question in questions:
        more = shown.union(question.material)
        too_long = more != shown and sum(map(estimate_tokens, more)) > MOST_TOKENS_PER_CALL
        if call and (len(call) == size or too_long):
            yield call
            call, more = [], set(question.material)
        call.append(question)
        shown = more
    yield call
