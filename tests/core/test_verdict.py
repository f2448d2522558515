from hypothesis import given
from hypothesis import strategies as st

from signoff.core.verdict import Finding, Verdict


@st.composite
def findings(draw):
    status = draw(st.sampled_from(["pass", "pass", "fail", "ungraded"]))
    weight = draw(st.sampled_from([None, 0.1, 0.5, 1, 2]))
    scored = weight and status != "ungraded"
    score = draw(st.integers(1, 5 if status == "pass" else 3)) if scored else None
    return Finding(id="c", status=status, reason="", weight=weight, score=score)


@st.composite
def verdicts(draw):
    some = Verdict(findings=draw(st.lists(findings(), min_size=1, max_size=6)))
    share = draw(st.sampled_from([0, 0.5, 0.7, 1]))
    return some.model_copy(update={"pass_score": round(share * some.max_score, 6)})


def regraded(verdict, only, status, score):
    changed = [
        f.model_copy(update={"status": status, "score": score if f.weight else None})
        if only(f)
        else f
        for f in verdict.findings
    ]
    return verdict.model_copy(update={"findings": tuple(changed)})


def is_ungraded(finding):
    return finding.status == "ungraded"


@given(verdicts())
def test_a_pass_takes_every_blocking_criterion_and_the_score(verdict):
    unblocked = all(f.status == "pass" for f in verdict.findings if f.weight is None)
    points = sum(f.weight * f.score for f in verdict.findings if f.score)
    graded = not all(map(is_ungraded, verdict.findings))

    earned = unblocked and graded and points >= verdict.pass_score - 1e-9
    assert (verdict.result == "satisfied") == earned


@given(verdicts())
def test_ungraded_never_passes_a_draft_that_grading_could_fail(verdict):
    if verdict.result == "satisfied":
        assert regraded(verdict, is_ungraded, "fail", 1).result == "satisfied"


@given(verdicts())
def test_ungraded_never_costs_a_revision(verdict):
    at_best = regraded(verdict, is_ungraded, "pass", 5)

    assert (verdict.result == "needs_revision") == (at_best.result == "needs_revision")


@given(verdicts())
def test_a_draft_is_never_sent_back_without_a_gap_and_mending_all_passes(verdict):
    assert verdict.result != "needs_revision" or verdict.shortfalls
    assert regraded(verdict, lambda finding: True, "pass", 5).result == "satisfied"


@given(verdicts(), st.randoms())
def test_order_does_not_matter(verdict, random):
    shuffled = tuple(random.sample(verdict.findings, len(verdict.findings)))

    assert verdict.model_copy(update={"findings": shuffled}).result == verdict.result


@given(verdicts())
def test_a_contradiction_only_turns_a_revision_into_a_stop(verdict):
    flagged = verdict.model_copy(update={"contradiction": "They conflict."})

    assert flagged.result == verdict.result.replace("needs_revision", "failed")
