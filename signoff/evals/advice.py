"""Whether the rubric, the tools or the runbook is the thing to change."""

from collections.abc import Iterator, Sequence

from signoff.core.text import plural
from signoff.evals.card import Advice, CriterionRecord, Totals

# A trouble in a smaller share of runs is what the loop is there for.
OFTEN = 0.2
# A criterion must have had this many chances to fail before its silence means anything.
ENOUGH_RUNS = 10
MAX_CRITERIA_ADVISED = 3


def advise(totals: Totals, criteria: Sequence[CriterionRecord]) -> list[Advice]:
    """`criteria` has the most frequent failure first."""
    troubled = [advice for record in criteria if (advice := _on_criterion(record))]
    return [*_on_outcomes(totals), *troubled[:MAX_CRITERIA_ADVISED], *_on_silence(criteria)]


def _on_outcomes(totals: Totals) -> Iterator[Advice]:
    if totals.misses:
        yield Advice(
            "rubric",
            f"{plural(totals.misses, 'report')} passed and then proved wrong or unwanted. "
            "Add a criterion for what people caught. `signoff lessons` may have one ready.",
        )
    if totals.overruled and totals.overruled >= OFTEN * totals.graded:
        yield Advice(
            "rubric",
            f"{plural(totals.overruled, 'report')} failed and went out anyway. "
            "The rubric asks for more than its owner does.",
        )
    if totals.outages and totals.outages >= OFTEN * totals.runs:
        yield Advice(
            "tools",
            f"{totals.outages} of {plural(totals.runs, 'run')} ended because the sources or the "
            "model could not be reached. `signoff doctor` finds out which.",
        )


def _on_criterion(record: CriterionRecord) -> Advice | None:
    runs = plural(record.runs, "run")
    if record.ungraded >= OFTEN * record.runs and record.ungraded > record.failed:
        why = f"{record.id} could not be graded in {record.ungraded} of {runs}."
        return Advice("rubric", f"{why} Fix its check, or reword it so that a quote settles it.")
    if record.failed < OFTEN * record.runs:
        return None
    fails = f"{record.id} failed in {record.failed} of {runs}"
    if 2 * record.with_tool_errors > record.failed:
        why = f"{fails}, {record.with_tool_errors} of them with a failed tool call or fetch."
        return Advice("tools", f"{why} The writer may not be getting what it needs.")
    if record.process:
        return Advice("runbook", f"{fails}. Spell out the steps that it looks for.")
    if 2 * record.unmended > record.failed:
        why = f"{fails}, and feedback did not fix it in {record.unmended}."
        return Advice("rubric", f"{why} It is unclear, or asks for what the sources do not hold.")
    why = f"{fails}, and feedback fixed it in {record.failed - record.unmended}."
    return Advice("runbook", f"{why} Tell the writer how beforehand, and save a draft each time.")


def _on_silence(criteria: Sequence[CriterionRecord]) -> Iterator[Advice]:
    if criteria and all(r.runs >= ENOUGH_RUNS and not r.failed + r.ungraded for r in criteria):
        yield Advice(
            "rubric",
            "No criterion has failed on any draft. Check with `signoff rubric test` that they can.",
        )
