"""Two processes, a person and upkeep act on one run in any order, each on a row that may be stale.

The model is written apart from `Transition`, so that a wrong row of that table is found too.
"""

from dataclasses import dataclass, replace
from itertools import count

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from signoff.core.outcome import Result
from signoff.ledger import lifecycle, outbox, rounds
from signoff.ledger.leases import Lease
from signoff.ledger.lifecycle import Transition
from signoff.ledger.outbox import OutboxPart
from signoff.ledger.record import LeaseLost, RunRecord
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run, StoredDraft

ENDINGS = {
    Transition.HOLD: "held",
    Transition.ESCALATE: "escalated",
    Transition.FAIL_TO_SEND: "undelivered",
    Transition.WAIT: "waiting",
    Transition.PAUSE: "waiting",
    Transition.INTERRUPT: "interrupted",
    Transition.DELIVER: "delivered",
    Transition.SKIP: "skipped",
}
UNDECIDED, PARKED = {"held", "escalated"}, {"waiting", "interrupted", "undelivered"}
# What someone who holds no lease may do: from which statuses, to which, and its arguments.
ACTS = {
    "approve": (UNDECIDED, "running", ["Ann"]),
    "retry": (UNDECIDED, "running", ["Ann", "Shorter."]),
    "edit": (UNDECIDED, "running", ["Ann", "# Brief"]),
    "reject": (UNDECIDED | PARKED, "rejected", ["Ann"]),
    "answered": ({"waiting"}, "running", []),
    "restart": ({"interrupted"}, "running", []),
    "try_again": ({"escalated"}, "running", []),
    "rescue": ({"running"}, "running", []),
    "set_aside": ({"running"}, "waiting", []),
    "give_up": ({"running", "waiting", "undelivered"}, "interrupted", ["It died."]),
}
BY_UPKEEP = {"rescue", "set_aside", "give_up"}

processes = st.sampled_from("ab")
# How many steps ago the actor read the row.
ages = st.sampled_from([0, 0, 0, 1, 2, 5])
_numbers = count()


@dataclass(frozen=True)
class Model:
    status: str = "running"
    round: int = 1
    lease: str | None = None
    decided_by: str | None = None
    paused: bool = False
    rescues: int = 0
    later_tries: int = 0
    # Whom the outbox has something for.
    unsent: frozenset[str] = frozenset()


class Life(RuleBasedStateMachine):
    def __init__(self, ledger, state, made):
        super().__init__()
        self.ledger, self.state, self.made = ledger, state, made
        self.held, self.edits = {}, 0
        lease = Lease(ledger, state)
        self.run = ledger.start(Run(deployment="brief", **lease.claim))
        self.held["a"] = (lease, RunRecord(ledger, self.run.id, lease.name))
        self.model, self.seen = Model(lease=lease.name), []

    def look(self, age):
        """A row as it was read, whether the run still stands there, and under the same lease."""
        row, then = self.seen[max(-1 - age, -len(self.seen))]
        unmoved = (then.status, then.round) == (self.model.status, self.model.round)
        return row, unmoved, then.lease == self.model.lease

    def move(self, name, status, **changes):
        self.made.add(name)
        changes = {"paused": name in ("PAUSE", "set_aside"), **changes}
        self.model = replace(self.model, status=status, **changes)

    def as_process(self, which, act):
        """Only the process whose lease the run has may write. Returns whether that is this one."""
        lease, fenced = self.held.get(which) or next(iter(self.held.values()))
        if lease.name == self.model.lease:
            act(fenced)
            return True
        with pytest.raises(LeaseLost):
            act(fenced)
        self.made.add("fenced")
        return False

    @rule(which=processes, age=ages)
    def take_over(self, which, age):
        """Its holder is thought dead, and may be wrong about that itself."""
        (row, unmoved, same_lease), lease = self.look(age), Lease(self.ledger, self.state)
        assert lifecycle.take_over(self.run, row, lease) == (unmoved and same_lease)
        if unmoved and same_lease:
            self.held[which] = (lease, RunRecord(self.ledger, self.run.id, lease.name))
            self.model = replace(self.model, lease=lease.name)
            if self.model.status in {"running", *PARKED}:
                self.move("take_over", "running")

    @rule(which=processes, ending=st.sampled_from(list(ENDINGS)), unsent=st.booleans())
    def end(self, which, ending, unsent):
        running = self.model.status == "running"

        def act(fenced):
            lifecycle.conclude(fenced, Result.SATISFIED) if running else fenced.confirm()
            if running and unsent:
                self.queue(fenced)
            assert lifecycle.end(fenced, ending, "Because.") == running

        if self.as_process(which, act) and running:
            self.move(ending.name, ENDINGS[ending])
            if ending is Transition.HOLD:
                self.model = replace(self.model, unsent=self.model.unsent - {"readers"})
            if ending is Transition.FAIL_TO_SEND and "readers" in self.model.unsent:
                self.model = replace(self.model, rescues=0)

    def queue(self, fenced):
        its = {"deployment": "brief", "run_id": self.run.id, "position": 0, "content": {}}
        for chat in (chats := {"readers", "owner"}):
            key = str(next(_numbers))
            fenced.add(OutboxPart(key=key, channel=chat, for_readers=chat == "readers", **its))
        self.model = replace(self.model, unsent=frozenset(chats))

    @precondition(lambda self: self.model.status != "running")
    @rule(which=processes)
    def leave(self, which):
        if which in self.held:
            with self.held[which][0] as lease:
                lease.hold(self.run)
            if lease.name == self.model.lease:
                self.model = replace(self.model, lease=None)

    @rule(name=st.sampled_from(list(ACTS)), age=ages)
    def act(self, name, age):
        (sources, target, arguments), model = ACTS[name], self.model
        row, unmoved, same_lease = self.look(age)
        allowed = model.status in sources and unmoved and (same_lease or name not in BY_UPKEEP)
        allowed &= name != "rescue" or row.rescues == model.rescues
        allowed &= name != "try_again" or row.later_tries == model.later_tries
        assert getattr(lifecycle, name)(self.run, row, *arguments) == allowed
        if not allowed:
            return
        reopened = {"lease": None, "rescues": 0, "unsent": model.unsent - {"owner"}}
        next_round = reopened | {"decided_by": None, "round": model.round + 1, "later_tries": 0}
        changes = {
            "approve": reopened | {"decided_by": "Ann"},
            "retry": next_round,
            "edit": next_round,
            "try_again": reopened | {"decided_by": None, "later_tries": model.later_tries + 1},
            "reject": {"decided_by": "Ann", "unsent": frozenset()},
            "answered": reopened,
            "restart": reopened,
            "rescue": {"lease": None, "rescues": model.rescues + 1},
        }
        self.move(name, target, **changes.get(name, {"lease": None}))
        if name == "edit":
            self.edits += 1

    @initialize(dice=st.randoms(use_true_random=True))
    def begin_anywhere(self, dice):
        for _ in range(dice.randrange(6)):
            self.the_ledger_is_as_the_model_says()
            self.go_on(dice)

    @rule(dice=st.randoms(use_true_random=True))
    def go_on(self, dice):
        """A step that is due, since blind ones seldom reach a second round."""
        status = self.model.status
        holders = [key for key, (lease, _) in self.held.items() if lease.name == self.model.lease]
        if status == "running" and not holders:
            self.take_over(dice.choice("ab"), 0)
        elif status == "running" and dice.random() < 0.7:
            [ending] = dice.choices(list(ENDINGS), [3, 3, 2, 2, 2, 3, 1, 1])
            self.end(holders[0], ending, dice.random() < 0.5)
        elif fitting := [name for name, (sources, *_) in ACTS.items() if status in sources]:
            untried = [name for name in fitting if name not in self.made]
            self.act(dice.choice(untried or fitting), 0)

    @invariant()
    def the_ledger_is_as_the_model_says(self):
        row, model = self.run.row, self.model
        unsent = outbox.waiting(self.ledger, OutboxPart.run_id == row.id)
        columns = row.model_dump(include={"status", "round", "lease", "decided_by", "paused"})
        counts = row.model_dump(include={"rescues", "later_tries"})
        chats = frozenset(part.channel for part in unsent)
        assert Model(**columns, **counts, unsent=chats) == model
        assert (row.ended_at is None) == (row.status == "running")
        assert (row.chosen_draft or 0) == len(self.run.rows(StoredDraft)) == self.edits
        self.seen.append((row, model))

    def teardown(self):
        opened = [each.number for each in rounds.all_of(self.run)]
        assert opened == list(range(2, self.model.round + 1))


def test_any_order_of_events_leaves_the_run_as_the_model_says(ledger_url, tmp_path):
    ledger, made = Ledger(ledger_url), set()

    run_state_machine_as_test(
        lambda: Life(ledger, tmp_path, made),
        settings=settings(max_examples=60, stateful_step_count=12),
    )

    assert made >= {"take_over", "fenced", "rescue", "approve", "retry", "edit", "reject"}
    ledger.engine.dispose()
