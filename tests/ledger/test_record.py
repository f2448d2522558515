from sqlmodel import select

from signoff.core.verdict import Finding, Verdict
from signoff.ledger.outbox import OutboxPart, PartState, drop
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


def test_a_part_that_is_dropped_on_its_way_is_known_to_have_perhaps_arrived(ledger_url):
    ledger, its = Ledger(ledger_url), {"deployment": "brief", "key": "k", "channel": "c"}
    with ledger.write() as session:
        for position, state in enumerate([PartState.SENDING, PartState.PENDING]):
            session.add(OutboxPart(**its, position=position, content={}, state=state))
        drop(session)
        parts = session.exec(select(OutboxPart).order_by(OutboxPart.position)).all()

    assert [(p.state, p.unconfirmed) for p in parts] == [("dropped", True), ("dropped", False)]
