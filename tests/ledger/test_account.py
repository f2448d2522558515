from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from signoff.core.clock import Deadline, now
from signoff.core.errors import Stop
from signoff.core.meter import Charge
from signoff.core.outcome import Mode, Status
from signoff.ledger.account import Account, Cap
from signoff.ledger.store import Ledger
from signoff.ledger.tables import ModelCall, Run
from tests.sandbox import force


@pytest.fixture
def ledger(ledger_url):
    yield (opened := Ledger(ledger_url))
    opened.engine.dispose()


def account(ledger, month_usd, **fields):
    run = ledger.start(Run(deployment="brief", **fields))
    return Account(run, [Cap.on_month("brief", month_usd)], Deadline(30))


def spend(account, usd):
    account.settle(account.reserve("key", "step", "model", usd), Charge("model", usd))


def test_concurrent_runs_cannot_overspend_the_month(ledger):
    accounts = [account(ledger, 3.5) for _ in range(8)]

    with ThreadPoolExecutor(8) as pool:
        outcomes = [pool.submit(spend, one, 1) for one in accounts]

    stops = [outcome.exception().result for outcome in outcomes if outcome.exception()]
    assert stops == ["budget_reached"] * 5
    assert Cap.on_month("brief", 3.5).spent(ledger) == 3


def test_a_regrades_reservation_counts_but_not_one_that_its_run_left(ledger):
    run, cap = ledger.start(Run(deployment="brief")), Cap.on_month("brief", 5)
    mine = Account(run, [cap], Deadline(30))
    mine.reserve("key", "write-1", "model", 1)
    force(run, status=Status.ESCALATED, ended_at=now())
    mine.reserve("key", "regrade", "model", 2)

    with ledger.read() as session:
        assert cap.totals(session) == (0, 2)


def test_settling_frees_what_was_reserved_and_not_used(ledger):
    mine = account(ledger, 1)
    mine.settle(mine.reserve("key", "step", "model", 0.9), Charge("model", 0.1))

    spend(mine, 0.85)
    with pytest.raises(Stop, match="month_usd"):
        spend(mine, 0.1)


def test_evals_do_not_use_up_the_month(ledger):
    spend(account(ledger, 1, mode=Mode.EVAL), 1)

    assert Cap.on_month("brief", 1).spent(ledger) == 0


def test_earlier_months_add_no_work_to_the_budget_check(tmp_path):
    ledger, long_ago = Ledger(f"sqlite:///{tmp_path}/ledger.db"), now() - timedelta(days=40)
    spend(account(ledger, 5), 1)

    def steps_of_a_check():
        steps = []
        with ledger.read() as session:
            session.connection().connection.set_progress_handler(lambda: steps.append(1), 1)
            assert Cap.on_month("brief", 5).totals(session) == (1, 0)
        return len(steps)

    before = steps_of_a_check()
    with ledger.write() as session:
        for n in range(100):
            session.add(run := Run(deployment="brief", started_at=long_ago))
            session.flush()
            call = {"round": 1, "step": "write-1", "key": str(n), "model": "model", "cost_usd": 1}
            session.add(ModelCall(run_id=run.id, at=long_ago, **call))

    assert steps_of_a_check() < 2 * before
