"""The ledger under races, on SQLite and on PostgreSQL."""

import multiprocessing
import time
from datetime import timedelta

import pytest

from signoff.core.clock import now
from signoff.ledger import leases
from signoff.ledger.leases import Lease, is_alive
from signoff.ledger.lifecycle import Transition, end
from signoff.ledger.record import LeaseLost
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run
from tests.ledger import racers
from tests.ledger.racers import TICK, owned_run
from tests.sandbox import force

# A plain fork would copy whatever locks the other tests' threads hold at that moment.
FORK = multiprocessing.get_context("forkserver")
FORK.set_forkserver_preload(["tests.ledger.racers", "signoff.ledger.migrations"])


def all_at_once(count, work, *arguments):
    """The exit codes of `count` processes that begin together."""
    gate = FORK.Barrier(count)
    processes = [
        FORK.Process(target=racers.at_the_gate, args=(gate, work, *arguments)) for _ in range(count)
    ]
    for process in processes:
        process.start()
    for process in processes:
        process.join(120)
    return [process.exitcode for process in processes]


@pytest.fixture
def ledger(ledger_url):
    ledger = Ledger(ledger_url)
    yield ledger
    ledger.engine.dispose()


def test_25_processes_start_on_a_new_ledger_and_one_gets_the_tick(ledger_url):
    assert all_at_once(25, racers.claim_the_tick, ledger_url) == [0] * 25

    ledger = Ledger(ledger_url)
    assert len(ledger.runs(Run.deployment == "asked")) == 25
    assert len(ledger.runs(Run.deployment == "winner")) == 1
    assert [run.status for run in ledger.runs(Run.deployment == "due")] == ["running", "skipped"]
    assert ledger.last_tick("due") == TICK


def test_racing_runs_of_one_deployment_take_turns(ledger_url, tmp_path):
    assert all_at_once(6, racers.take_a_turn, ledger_url, tmp_path) == [0] * 6


def test_a_process_on_this_disk_is_known_dead_at_once_and_its_turn_passes(
    ledger, ledger_url, tmp_path
):
    all_at_once(1, racers.die_in_its_turn, ledger_url, tmp_path)
    [dead] = ledger.runs()

    assert dead.lease and not is_alive(dead, tmp_path)
    with Lease(ledger, tmp_path) as first, Lease(ledger, tmp_path) as second:
        run = owned_run(ledger, first)
        assert first.take_turn("brief") is None
        assert second.take_turn("brief") == run.id
        force(run, heartbeat_at=now() - timedelta(days=1))
        assert is_alive(run.row, tmp_path)
    assert run.row.lease is None


def test_a_process_on_another_machine_is_known_by_its_heartbeat(ledger, tmp_path, monkeypatch):
    monkeypatch.setattr(leases, "HEARTBEAT_SECONDS", 0.01)
    with Lease(ledger, tmp_path / "there") as lease:
        run = ledger.start(Run(deployment="brief", **lease.claim))
        assert is_alive(run.row, tmp_path)
        force(run, heartbeat_at=now() - leases.SILENCE)
        assert not is_alive(run.row, tmp_path)

        lease.hold(run)
        assert any(time.sleep(0.01) or is_alive(run.row, tmp_path) for _ in range(3000))


def test_a_process_that_was_given_up_for_dead_changes_nothing(ledger, tmp_path):
    with Lease(ledger, tmp_path) as lease:
        run = owned_run(ledger, lease)
        force(run, lease="elsewhere:1:heir")

        with pytest.raises(LeaseLost):
            end(run, Transition.DELIVER, "")
    assert (run.row.status, run.row.lease) == ("running", "elsewhere:1:heir")
