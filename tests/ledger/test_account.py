from concurrent.futures import ThreadPoolExecutor

import pytest

from signoff.core.clock import Deadline
from signoff.core.errors import Stop
from signoff.core.meter import Charge
from signoff.core.outcome import Mode
from signoff.ledger.account import Account, Cap
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run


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


def test_settling_frees_what_was_reserved_and_not_used(ledger):
    mine = account(ledger, 1)
    mine.settle(mine.reserve("key", "step", "model", 0.9), Charge("model", 0.1))

    spend(mine, 0.85)
    with pytest.raises(Stop, match="month_usd"):
        spend(mine, 0.1)


def test_evals_do_not_use_up_the_month(ledger):
    spend(account(ledger, 1, mode=Mode.EVAL), 1)

    assert Cap.on_month("brief", 1).spent(ledger) == 0
