"""What the racing processes do."""

import os
import signal
import time
from datetime import UTC, datetime, timedelta

from signoff.ledger.leases import Lease
from signoff.ledger.lifecycle import claim_tick
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run

TICK = datetime(2026, 3, 2, 7, tzinfo=UTC)


def at_the_gate(gate, work, *arguments):
    gate.wait()
    work(*arguments)


def owned_run(ledger, lease):
    return lease.hold(ledger.start(Run(deployment="brief", **lease.claim)))


def claim_the_tick(url):
    ledger = Ledger(url)
    ledger.start(Run(deployment="asked"))
    if run := claim_tick(ledger, Run(deployment="due", tick=TICK), [TICK - timedelta(1)]):
        ledger.start(Run(deployment="winner", reason=run.id))


def take_a_turn(url, folder):
    ledger = Ledger(url)
    with Lease(ledger, folder) as lease:
        owned_run(ledger, lease)
        while lease.take_turn("brief"):
            time.sleep(0.01)
        # Making a folder fails if another process is in here.
        (folder / "inside").mkdir()
        time.sleep(0.02)
        (folder / "inside").rmdir()


def die_in_its_turn(url, folder):
    ledger = Ledger(url)
    with Lease(ledger, folder) as lease:
        owned_run(ledger, lease)
        lease.take_turn("brief")
        os.kill(os.getpid(), signal.SIGKILL)
