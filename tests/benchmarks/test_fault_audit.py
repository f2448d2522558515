"""Each counter of the fault benchmark fires on a record that is doctored to break its promise."""

import pytest

from benchmarks.faults import audit as counts
from benchmarks.faults.audit import Answer, Arrival, Record, audit
from benchmarks.faults.scenario import Drafts, Halt, Point, draw
from tests.sandbox import MADE_UP, OWNER, READERS

REPORT = ["One.", "Two."]
ONE, TWO = (Arrival(READERS, passage) for passage in REPORT)
TWO_AGAIN = Arrival(READERS, "Two.", marked=True)
UNCONFIRMED = Arrival(READERS, "Two.", confirmed=False)
AS_KILLED = Arrival(READERS, "Two.", in_gap=True)
TOLD = Arrival(OWNER, "brief was not sent")


def answered(*work, in_gap=False):
    return Answer("msg", frozenset(work), in_gap)


@pytest.mark.parametrize(
    ("report", "arrivals", "expected"),
    [
        (REPORT, [ONE, TWO], []),
        ([], [TOLD], []),
        ([], [ONE, TOLD], [counts.FAILED_SENT]),
        (REPORT, [Arrival(READERS, MADE_UP), ONE, TWO], [counts.FAILED_SENT]),
        (REPORT, [ONE, Arrival(READERS, "Two.", halted=True)], [counts.UNWANTED]),
        ([], [Arrival(OWNER, "brief was not sent", halted=True)], []),
        (REPORT, [ONE, TOLD], [counts.LOST]),
        (REPORT, [TWO, ONE, TOLD], [counts.LOST]),
        (REPORT, [ONE, Arrival(OWNER, "Two.")], [counts.LOST, counts.SILENT]),
        ([], [], [counts.SILENT]),
        ([], [TOLD, TOLD], [counts.REPEATED]),
        (REPORT, [ONE, TWO, TWO_AGAIN], [counts.REPEATED]),
        (REPORT, [ONE, UNCONFIRMED, TWO], [counts.UNMARKED]),
        (REPORT, [ONE, AS_KILLED, TWO], [counts.UNMARKED]),
        (REPORT, [ONE, UNCONFIRMED, TWO_AGAIN], [counts.MARKED]),
        (REPORT, [ONE, AS_KILLED, TWO_AGAIN], [counts.GAP_PART]),
    ],
)
def test_what_reached_the_chats_is_counted(report, arrivals, expected):
    assert list(audit(Record(report, arrivals)).elements()) == expected


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ([answered("0:write"), answered("1:write")], []),
        ([answered("0:write"), answered("0:write")], [counts.PAID_TWICE]),
        ([answered("0:a", "0:b"), answered("0:b", "0:c")], [counts.PAID_TWICE]),
        ([answered("0:a", in_gap=True), answered("0:a")], [counts.GAP_REPLY]),
    ],
)
def test_work_that_the_model_did_again_is_counted(answers, expected):
    assert list(audit(Record(REPORT, [ONE, TWO], answers)).elements()) == expected


def test_a_run_that_was_left_unfinished_is_counted():
    assert audit(Record(REPORT, [ONE, TWO], settled=False)) == {counts.UNSETTLED: 1}


def test_a_halted_tick_that_nobody_heard_of_is_silence_even_if_it_is_sent_later():
    assert audit(Record(REPORT, [ONE, TWO], halted_untold=True)) == {counts.SILENT: 1}


def test_a_seed_fixes_the_runs_and_they_cover_every_point_both_ways():
    runs = [draw(1, number) for number in range(200)]

    assert runs == [draw(1, number) for number in range(200)]
    assert runs[0] != draw(2, 0)
    assert len({(run.kills[0].point, run.by_upkeep) for run in runs}) == 2 * len(Point)
    assert {run.drafts for run in runs} == set(Drafts)
    assert len({(run.halt, run.halt_at) for run in runs if run.halt}) == 4 * len(Halt)
    assert any(run.retry for run in runs) and any(run.retry_in_ui for run in runs)
