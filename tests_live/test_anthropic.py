"""Each shape of request that Signoff sends to Anthropic."""

import time
from functools import partial

import pytest

import signoff
from signoff.claude.client import Claude
from signoff.claude.spec import DEFAULT_WRITER, ModelSpec
from signoff.core.clock import Deadline
from signoff.core.meter import Tally
from signoff.core.settings import Settings
from tests_live.brief import FACTS, GROWTH, SALES, Brief

pytestmark = pytest.mark.usefixtures("anthropic")


@pytest.fixture(scope="module")
def delivered(anthropic, tmp_path_factory):
    brief = Brief(tmp_path_factory.mktemp("delivered"))
    return brief, brief.signoff("run", "live")


def test_the_writer_writes_a_report_that_passes(delivered):
    brief, ended = delivered

    assert ended["result"] == "satisfied" and 0 < ended["cost_usd"] <= 0.5
    assert "$59" in brief.latest


def test_managed_agents_write_a_report_that_passes_and_another_file(tmp_path):
    also = "Also write the price alone to /mnt/session/outputs/price.txt."
    writer = {"backend": "managed", "outcome_iterations": 1, "instructions": also}
    brief = Brief(tmp_path, writer=writer)

    assert brief.signoff("run", "live")["result"] == "satisfied"
    [kept] = tmp_path.glob("out/live/ungraded/*/price.txt")
    assert "$59" in brief.latest and "59" in kept.read_text()


def test_the_reader_picks_and_searches(tmp_path):
    checks = Brief(tmp_path, writer={"web_search": 1}).signoff("doctor", "--live")["checks"]

    said = {check["check"]: check["detail"] for check in checks}
    assert "picked the right passage" in said["reader"] and "searched, and found" in said["search"]


def test_a_writer_with_no_reader_is_offered_search(tmp_path):
    # Unless it is allowed by name, a writer that has read a private file is not offered it.
    keys = {"writer": {"web_search": 1}, "guardrails": {"allow": ["tool:web_search"]}}

    assert Brief(tmp_path, reader=False, **keys).signoff("doctor", "--live")["ok"]


def test_the_judge_gives_a_working_that_code_recomputes():
    verdict = signoff.grade(GROWTH, sources={"sales": SALES})

    [rate] = [
        fact for sentence in verdict.sentences for fact in sentence.facts if "171" in fact.text
    ]
    assert verdict.result == "satisfied" and "125" in rate.working


def test_the_judge_fails_a_sentence_that_only_it_can():
    verdict = signoff.grade("It is built for schools.", sources={"facts": FACTS})

    assert [sentence.standing for sentence in verdict.sentences] == ["unbacked"]


def test_a_rubric_is_proposed_from_a_task(tmp_path):
    task = "Each week, say what Tallyho charges and who it sells to."

    assert Brief(tmp_path).signoff("new", "proposed", task)["criteria"]


def test_a_lesson_is_proposed_from_a_readers_reason(delivered):
    brief, ended = delivered
    reason = "Every report must also say what the price comes to for a year."

    [lesson] = brief.signoff("mark", ended["run_id"], "wrong", "--note", reason)["lessons"]

    assert lesson["state"] == "offered"


def test_a_message_batch_is_answered(delivered):
    """A batch usually takes minutes, and may take hours. `-k "not batch"` leaves it out."""
    brief, ended = delivered

    assert (
        brief.signoff("regrade", ended["run_id"], "--batch", seconds=None)["result"] == "satisfied"
    )


def test_a_prompt_is_refreshed_and_found_behind_a_long_reply(monkeypatch):
    monkeypatch.setattr("signoff.claude.cache.REFRESH_SECONDS", 10)
    monkeypatch.setattr("signoff.claude.cache.MOST_REFRESHES", 1)
    claude = Claude(Settings(), tally := Tally(), Deadline(120))
    ask = partial(claude.ask, ModelSpec(model=DEFAULT_WRITER), cache_control={"type": "ephemeral"})
    turns = [{"role": "user", "content": f"{time.time()} {FACTS * 300}Say only: OK"}]

    ask("first", messages=turns, keep_warm=True)
    time.sleep(15)
    claude.let_cool()
    long_reply = {"role": "assistant", "content": [{"type": "text", "text": "OK."}] * 31}
    ask("second", messages=[*turns, long_reply, {"role": "user", "content": "Again."}])

    assert [charge.error for charge in tally.charges] == [None] * 3
    assert sum(charge.cache_read_tokens > 4000 for charge in tally.charges) == 2
