from signoff.core.verdict import Finding, Verdict
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run, StoredDraft


def scored(score, weight):
    finding = Finding(id="a", status="fail", reason="", score=score, weight=weight)
    return Verdict(findings=[finding], pass_score=5 * weight)


def test_a_runs_score_never_mixes_two_rubrics(tmp_path):
    ledger = Ledger(f"sqlite:///{tmp_path}/ledger.db")
    run, rubric = ledger.start(Run(deployment="brief")), ledger.keep_rubric("r.yaml", "")
    for number in (1, 2):
        run.add(StoredDraft(run_id=run.id, number=number, round=number, text=str(number)))
    run.add_verdict(1, scored(2, weight=1), rubric)

    run.add_regrade(1, scored(2, weight=10), rubric)
    assert (run.row.score, run.row.max_score) == (20, 50)

    run.add_verdict(2, scored(3, weight=1), rubric)
    assert (run.row.score, run.row.max_score) == (3, 5)
