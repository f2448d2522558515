"""The fact checks that a report gets whatever its rubric lists."""

from typing import ClassVar, Literal

from signoff.core.change import LIST_ADDRESS
from signoff.core.draft import Draft
from signoff.grading.checks.changes import Changes
from signoff.grading.checks.charts import Charts, chart_gaps
from signoff.grading.checks.citations import Citations
from signoff.grading.checks.figures import Figures
from signoff.grading.checks.names import Names
from signoff.grading.checks.passages import Passages, passage_gaps
from signoff.grading.checks.period import OnPeriod
from signoff.grading.checks.support import Support
from signoff.grading.criterion import Criterion
from signoff.grading.evidence import Evidence
from signoff.grading.rubric import NO_RUBRIC, Rubric

_CHECKS: tuple[type[Criterion], ...] = (Citations, Figures, Names, Support)


class _Uncited(Support):
    needs_citations: ClassVar[bool] = False


class _Unquoted(Citations):
    quotes: Literal["required", "optional"] = "optional"


def with_fact_checks(rubric: Rubric, checks: tuple[type[Criterion], ...] = _CHECKS) -> Rubric:
    """Each is added as a blocking criterion, unless the rubric lists that check itself."""
    ids, added = {criterion.id for criterion in rubric.all_criteria}, []
    for check in checks:
        if not any(isinstance(criterion, check) for criterion in rubric.criteria):
            name = check.model_fields["check"].default
            while name in ids:
                name = f"verify-{name}"
            added.append(check(id=name))
    return rubric.model_copy(update={"criteria": (*rubric.criteria, *added)})


def with_standing_checks(rubric: Rubric, draft: Draft, evidence: Evidence) -> Rubric:
    """A bad id, the wrong period and an undrawable chart are gaps, whatever the rubric lists."""
    rubric = with_fact_checks(rubric, (Passages,)) if passage_gaps(draft, evidence) else rubric
    rubric = with_fact_checks(rubric, (OnPeriod,)) if evidence.period else rubric
    return with_fact_checks(rubric, (Charts,)) if chart_gaps(draft) else rubric


def for_text(rubric: Rubric | None, *, support: bool = True) -> Rubric:
    """For a report that came from no run."""
    checks = tuple(check for check in _CHECKS if support or check is not Support)
    return with_fact_checks(rubric or NO_RUBRIC, checks) if not rubric or rubric.verify else rubric


def for_given_sources(rubric: Rubric | None, draft: Draft, *, support: bool) -> Rubric:
    """Such a report need cite nothing, and need not quote what it does cite."""
    rubric = rubric or NO_RUBRIC
    listed = (_Uncited(**dict(c)) if type(c) is Support else c for c in rubric.criteria)
    rubric = rubric.model_copy(update={"criteria": tuple(listed)})
    if draft.citations and not any(isinstance(c, Citations) for c in rubric.criteria):
        rubric = with_fact_checks(rubric, (_Unquoted,))
    needed = (Figures, Names) + (_Uncited,) * support
    return with_fact_checks(rubric, needed)


def in_words(rubric: Rubric, verify: bool) -> str:
    """For a writer, who is told before anything has been read."""
    added = with_fact_checks(rubric).criteria[len(rubric.criteria) :] if verify else ()
    facts = NO_RUBRIC.model_copy(update={"criteria": added}).as_markdown()
    parts = [rubric.as_markdown(), facts and f"If any source, page or tool is used:\n{facts}"]
    return "\n\n".join(filter(None, parts))


def for_run(rubric: Rubric, draft: Draft, evidence: Evidence) -> Rubric:
    """A run that read nothing is held to its task if it has no rubric, or one with `verify`."""
    if evidence.library.get(LIST_ADDRESS):
        return with_fact_checks(rubric, (*_CHECKS, Changes))
    if evidence.library.snapshots or evidence.tool_uses or draft.citations:
        return with_fact_checks(rubric)
    alone = rubric.all_criteria and not rubric.verify
    return rubric if alone else with_fact_checks(rubric, (Figures, Names, _Uncited))
