"""When to revise, when to stop, and from which draft to go on."""

from collections.abc import Sequence
from dataclasses import dataclass

from signoff.core.outcome import Result
from signoff.core.verdict import Verdict

# Revisions running without progress before the loop gives up.
MAX_IDLE_REVISIONS = 2


@dataclass(frozen=True)
class Attempt:
    """A draft and its verdict."""

    number: int
    text: str
    verdict: Verdict
    # A person's Retry opens a new round, with a fresh allowance of drafts.
    round: int = 1


def best(attempts: Sequence[Attempt]) -> Attempt:
    """The draft nearest to passing; among equals, the latest."""
    return max(attempts, key=_rank)


def next_move(
    attempts: Sequence[Attempt], max_iterations: int, round: int = 1, *, must_write: bool = True
) -> Result | None:
    """How the loop ends, or None if the writer should write.

    A Retry's attempts start with the draft that it carried over, which may be enough.
    """
    current = [attempt for attempt in attempts if attempt.round == round]
    if not current:
        return _before_writing(attempts[-1].verdict, must_write) if attempts else None
    *earlier, last = attempts
    if last.verdict.result == "satisfied":
        return Result.SATISFIED
    if last.verdict.result == "failed":
        return Result.FAILED
    if any(last.text == attempt.text for attempt in earlier):
        return Result.STALLED
    if len(current) >= max_iterations:
        return Result.MAX_ITERATIONS_REACHED
    recent = range(len(attempts) - MAX_IDLE_REVISIONS, len(attempts))
    if len(current) >= MAX_IDLE_REVISIONS and not any(
        _made_progress(attempts, at) for at in recent
    ):
        return Result.STALLED
    return None


def to_revise(attempts: Sequence[Attempt], round: int, *, guided: bool) -> Attempt:
    """The best draft, but never one from before the owner's note once there is one after it."""
    current = [attempt for attempt in attempts if attempt.round == round]
    passed_before = best(attempts).verdict.result == "satisfied"
    return best(current if current and (guided or passed_before) else attempts)


def _before_writing(carried: Verdict, must_write: bool) -> Result | None:
    if carried.result == "failed" and not (must_write and carried.contradiction):
        return Result.FAILED
    return Result.SATISFIED if carried.result == "satisfied" and not must_write else None


def _made_progress(attempts: Sequence[Attempt], index: int) -> bool:
    # A carried draft that had passed is no yardstick for the revisions that were asked of it.
    if not (earlier := [a for a in attempts[:index] if a.verdict.result != "satisfied"]):
        return True
    before, after = best(earlier).verdict, attempts[index].verdict
    mended = {f.id for f in before.marked("fail")} & {f.id for f in after.marked("pass")}
    return bool(mended) or after.gap_count < before.gap_count


def _rank(attempt: Attempt) -> tuple[float, ...]:
    verdict = attempt.verdict
    blockers = [f for f in verdict.findings if f.blocking and f.status != "pass"]
    return (
        # A draft that passes with the owner's note beats one that passed without it.
        attempt.round if verdict.result == "satisfied" else 0,
        -len(blockers),
        -sum(len(finding.to_mend) for finding in blockers),
        verdict.score,
        -verdict.gap_count,
        attempt.number,
    )
