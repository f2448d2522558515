"""An outage that outlasts a run: upkeep tries it again, with its launches carried out here."""

from datetime import timedelta

import pytest

from signoff.control import recovery
from signoff.control.schedules import set_paused
from signoff.core.clock import now
from signoff.flows.produce import produce
from signoff.ledger.later_tries import LAPSE, WAITS
from signoff.testing.replies import calls, error
from signoff.testing.server import Response
from signoff.workspace.folder import Workspace
from tests.sandbox import OWNER, PRICING, READERS, force, signoff

# It asks for a longer wait than a run has.
DOWN = Response.json(
    {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}},
    529,
    **{"retry-after": "86400"},
)


@pytest.fixture
def upkeep_after(monkeypatch):
    """Upkeep, once a run has been over for so long. Returns whether it started the run."""

    def upkeep(run, age, before_start=lambda: None):
        launched = []
        monkeypatch.setattr(recovery, "launch", lambda _, *call: launched.append(call))
        force(run, ended_at=now() - age)
        for repair in recovery.due_repairs(Workspace(), []):
            repair.do()
        for call in launched:
            before_start()
            produce(*call, return_state=True)
        return bool(launched)

    return upkeep


@pytest.fixture
def delayed(sandbox, claude):
    """A run that met an outage, which is now over."""
    claude.writer.replies = [DOWN, sandbox.draft()]
    return sandbox.run()


def test_it_goes_on_from_what_was_saved(sandbox, claude, telegram, upkeep_after):
    claude.writer.replies = [calls("calculate", expression="49 * 2"), DOWN, sandbox.draft()]
    run = sandbox.run()
    assert "tried again at" in signoff("show", run.id).stdout

    assert not upkeep_after(run, WAITS[0] - timedelta(minutes=1))
    assert upkeep_after(run, WAITS[0])

    assert (run.row.status, run.row.round, run.row.outage) == ("delivered", 1, False)
    assert (len(claude.writer.requests), len(telegram.sent_to(READERS))) == (3, 1)
    assert "brief was not sent, and will be tried again" in telegram.text_to(OWNER)


def test_a_draft_that_the_judge_missed_is_graded_not_rewritten(sandbox, claude, upkeep_after):
    sound, claude.judge.replies = claude.judge.replies, [DOWN]
    run = sandbox.run()
    claude.judge.replies = sound

    assert upkeep_after(run, WAITS[0])
    assert (run.row.status, len(claude.writer.requests)) == ("delivered", 1)


@pytest.mark.parametrize("required", [False, True])
def test_sources_are_read_again(sandbox, site, upkeep_after, required):
    sandbox.deployment(sources=[{"url": sandbox.pricing, "required": required}])
    site.route("/pricing", Response(status=503))
    run = sandbox.run()
    site.page("/pricing", PRICING, "Acme pricing")

    assert upkeep_after(run, WAITS[0])
    assert (run.row.status, run.gathered().failed) == ("delivered", {})


def test_tries_are_bounded_and_the_owner_hears_once(sandbox, claude, telegram, upkeep_after):
    claude.writer.replies = [DOWN]
    run = sandbox.run()

    for wait in WAITS:
        assert not upkeep_after(run, wait * 0.9)
        assert upkeep_after(run, wait)
    assert not upkeep_after(run, 2 * WAITS[-1])

    assert telegram.text_to(OWNER).count("It will be tried again at") == 1
    assert telegram.text_to(OWNER).count("Overloaded") == 1
    assert "even if every try fails" in telegram.text_to(OWNER)
    assert "tried again at" not in signoff("show", run.id).stdout


def test_a_refused_key_is_told_afresh_and_not_tried_again(delayed, claude, telegram, upkeep_after):
    claude.writer.replies = [error(401, "authentication_error", "The key has expired")]

    assert upkeep_after(delayed, WAITS[0])
    assert not upkeep_after(delayed, WAITS[-1])
    assert "The key has expired" in telegram.text_to(OWNER)
    assert telegram.text_to(OWNER).count("tried again at") == 1


def test_a_pause_holds_it_until_it_lapses_and_a_rejection_for_good(delayed, upkeep_after):
    set_paused(Workspace(), "brief", True)
    assert not upkeep_after(delayed, WAITS[0])

    set_paused(Workspace(), "brief", False)
    assert not upkeep_after(delayed, WAITS[0] + LAPSE)

    signoff("reject", delayed.id)
    assert not upkeep_after(delayed, WAITS[0])


def test_it_gives_way_to_a_newer_run(sandbox, delayed, upkeep_after):
    sandbox.run()

    assert not upkeep_after(delayed, WAITS[0])
    assert "tried again at" not in signoff("show", delayed.id).stdout


@pytest.mark.parametrize("what", ["paused", "newer"])
def test_what_happens_once_it_is_queued_still_holds_it(sandbox, delayed, upkeep_after, what):
    meanwhile = {"paused": lambda: set_paused(Workspace(), "brief", True), "newer": sandbox.run}

    assert upkeep_after(delayed, WAITS[0], meanwhile[what])
    assert (delayed.row.status, what in delayed.row.reason) == ("held", True)


def test_a_dry_run_is_not_tried_again(sandbox, claude, upkeep_after):
    claude.writer.replies = [DOWN]

    assert not upkeep_after(sandbox.run("brief", "--dry-run"), WAITS[0])
