"""What a Retry's round has anew: its money, its replies and its claim to be the chosen one."""

import pytest

from signoff.core.clock import Deadline
from signoff.core.errors import Stop
from signoff.core.meter import Charge
from signoff.core.verdict import Finding, Verdict
from signoff.ledger import lifecycle, rounds
from signoff.ledger.account import Account, Cap
from signoff.ledger.lifecycle import Transition
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run, StoredDraft


@pytest.fixture
def run(tmp_path):
    ledger = Ledger(f"sqlite:///{tmp_path}/ledger.db")
    run = ledger.start(Run(deployment="brief", rubric_hash=ledger.keep_rubric("r.yaml", "")))
    rounds.take_up(run, {}, "", run.row.rubric_hash)
    return run


def retry(run):
    lifecycle.end(run, Transition.HOLD, "")
    assert lifecycle.retry(run, run.row, "Ann", "Shorter.")
    rounds.take_up(run, {}, "", run.row.rubric_hash)


def account(run):
    return Account(run, [Cap.on_round(run.row, 1)], Deadline(30))


def spend(account, usd):
    ticket = account.reserve("key", "step", "model", usd)
    account.settle(ticket, Charge("model", usd, reply={"id": "paid for"}))


def write(run, score):
    """A draft that passes with 3 points or more."""
    row, found = run.row, Finding(id="a", status="pass", reason="", score=score, weight=1)
    run.add(StoredDraft(run_id=run.id, number=row.iterations + 1, round=row.round, text=""))
    verdict = Verdict(findings=[found], pass_score=3)
    run.add_verdict(row.iterations + 1, verdict, row.rubric_hash, rounds.in_play(run))


def test_each_round_has_the_whole_budget(run):
    spend(account(run), 0.9)
    with pytest.raises(Stop, match="run_usd"):
        spend(account(run), 0.9)

    retry(run)
    spend(account(run), 0.9)

    assert run.row.cost_usd == pytest.approx(1.8)


def test_a_saved_reply_serves_a_resumed_run_and_not_a_retry(run):
    spend(account(run), 0.1)
    assert account(run).recall("key") == {"id": "paid for"}

    retry(run)

    assert account(run).recall("key") is None


def test_a_draft_that_passes_with_the_note_beats_a_better_one_from_before_it(run):
    write(run, score=5)
    retry(run)

    write(run, score=2)
    assert run.row.chosen_draft == 1
    write(run, score=3)
    assert (run.row.chosen_draft, run.row.score) == (3, 3)
