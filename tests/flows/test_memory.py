import json
import os
import re
import subprocess
import sys
from itertools import count

import pytest

from signoff.core.outcome import Mode, Status
from signoff.core.snapshot import Snapshot
from signoff.ledger.memory import Memory
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run
from signoff.testing.replies import prompt_of
from signoff.testing.server import Response
from tests.sandbox import CITATIONS, MADE_UP, OWNER, READERS, force, signoff, signoff_json

VISITS = count(1041)


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr("signoff.sources.fetcher.FIRST_WAIT_SECONDS", 0.001)
    monkeypatch.setattr("signoff.sources.gather.SECONDS_APART", 0)


def publish(site, price, seats=10):
    def answer(request):
        visit = next(VISITS)
        footer = f"Generated at 2026-01-05T07:00:{visit % 60:02}Z. {visit} views."
        lines = [f"The Team plan costs ${price} per seat.", f"It comes with {seats} seats.", footer]
        html = "<title>Acme pricing</title>" + "".join(f"<p>{line}</p>" for line in lines)
        return Response(html.encode(), headers={"Content-Type": "text/html"})

    site.route("/pricing", answer)


def report_the_changes(request):
    """A writer that knows only what its prompt marks as changed."""
    marked = re.findall(r"^(\[p\d+\]) \[(new|was)\] (.*)", prompt_of(request), re.M)
    return "\n".join(["# Changes\n", *(f"- {mark}: {text} {at}" for at, mark, text in marked)])


def test_over_the_weeks_each_change_reaches_the_readers_exactly_once(
    sandbox, site, claude, telegram
):
    sandbox.rubric(CITATIONS)
    sandbox.deployment(when_unchanged="skip")

    def week(writer=report_the_changes, *options):
        claude.writer.replies, calls = [writer], len(claude.writer.requests)
        status = sandbox.run("brief", *options).row.status
        return status, len(claude.writer.requests) > calls

    publish(site, 49)
    assert week(sandbox.draft()) == ("delivered", True)
    publish(site, 59)
    week(report_the_changes, "--dry-run")
    assert week() == ("delivered", True)
    publish(site, 59)
    assert week() == ("skipped", False)
    site.route("/pricing", Response(status=503))
    assert week() == ("escalated", False)
    publish(site, 59, seats=5)
    assert week(sandbox.draft(MADE_UP)) == ("escalated", True)
    assert week() == ("delivered", True)
    assert week() == ("skipped", False)

    told = telegram.text_to(READERS)
    for news in (
        "new: The Team plan costs $59",
        "was: The Team plan costs $49",
        "new: It comes with 5",
    ):
        assert told.count(news) == 1
    assert told.count("new: ") == 2


def test_a_source_that_keeps_failing_alerts_the_owner_once(sandbox, site, telegram):
    sandbox.rubric(CITATIONS)
    sandbox.deployment(
        sources=[{"url": sandbox.pricing}, {"url": f"{site.url}/gone"}], when_unchanged="skip"
    )

    alerts = []
    for _ in range(4):
        assert sandbox.run().row.status == "delivered"
        alerts.append(len(telegram.sent_to(OWNER)))

    assert alerts == [0, 0, 1, 1]
    assert "/gone: HTTP 404" in telegram.text_to(OWNER)


def test_a_dead_link_in_a_feed_is_no_failed_source(sandbox, site):
    feed = {"version": "https://jsonfeed.org/version/1", "items": [{"id": 1, "url": "/gone"}]}
    url = site.file("/feed", json.dumps(feed), "application/json")
    sandbox.deployment(sources=[{"url": sandbox.pricing}, {"url": url}])

    gathered = sandbox.run().gathered()

    assert gathered.failed == {}
    assert f'address="{site.url}/gone" state="unavailable"' in gathered.text


def test_sources_shows_what_changed_and_broke_and_moves_no_baseline(sandbox, site, claude):
    sandbox.write("notes.md", "We charge $39.")
    listed = [{"url": sandbox.pricing}, {"file": "notes.md"}, {"url": f"{site.url}/gone"}]
    sandbox.deployment(sources=listed)
    sandbox.run()
    sandbox.write("notes.md", "We charge $45.")
    calls = len(claude.replies)
    del os.environ["ANTHROPIC_API_KEY"]

    shown = signoff("sources", "brief")
    page, notes, gone = signoff_json("sources", "brief")

    assert shown.exit_code == 1
    assert re.search(r"\[was\] We charge \$39.\n\[p\d\] \[new\] We charge \$45.", shown.stdout)
    assert (page["source"], page["ok"], page["state"]) == (sandbox.pricing, True, "unchanged")
    assert notes["changes"] == [{"old": "We charge $39."}, {"new": "We charge $45."}]
    assert (gone["ok"], gone["problem"]) == (False, "HTTP 404")
    assert len(claude.replies) == calls


def test_sources_starts_without_prefect_or_the_model_client():
    code = (
        "import sys, signoff.cli.commands.sources; print({'prefect', 'anthropic'} & {*sys.modules})"
    )

    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_baseline_follows_deliveries_alone_and_never_goes_back(tmp_path):
    ledger = Ledger(f"sqlite:///{tmp_path}/ledger.db")

    def run(text, status=Status.DELIVERED, mode=Mode.LIVE, problem=None):
        record = ledger.start(Run(deployment="brief", status=status, mode=mode))
        record.add_snapshot(Snapshot(address="a", text=text, problem=problem, watched=True))
        return record

    def baseline():
        return Memory(ledger, "brief").baselines(["a"])["a"].snapshot.text

    run("first")
    held = run("second", Status.HELD)
    run("dry", mode=Mode.DRY)
    run("eval", mode=Mode.EVAL)
    run("", problem="HTTP 503")
    assert baseline() == "first"
    run("third")
    assert baseline() == "third"
    force(held, status=Status.DELIVERED)
    assert baseline() == "third"


def test_failures_count_once_for_each_run_and_start_again_after_a_success(tmp_path):
    memory = Memory(Ledger(f"sqlite:///{tmp_path}/ledger.db"), "brief")
    runs = zip("112345667", [True, True, True, False, True, True, True, True, True], strict=True)

    due = [bool(memory.count_failures(run_id, {"a": failed})) for run_id, failed in runs]

    assert due.index(True) == 6


def test_a_retry_after_an_outage_reads_the_sources_again(sandbox, site):
    site.route("/pricing", Response(status=503))
    run = sandbox.run()
    publish(site, 49)

    assert signoff_json("retry", run.id)["status"] == "delivered"


def test_a_partly_read_page_is_not_skipped_and_the_message_says_so(sandbox, site, telegram):
    sandbox.rubric(CITATIONS)
    framed = site.page("/rates", "<h1>Rates</h1><p>As of today:</p><iframe src=/table></iframe>")
    sources = [{"url": sandbox.pricing}, {"url": framed, "render": "never"}]
    sandbox.deployment(sources=sources, when_unchanged="skip")

    assert [sandbox.run().row.status for _ in range(2)] == ["delivered"] * 2
    assert f"Only partly read {framed}" in telegram.text_to(READERS)
