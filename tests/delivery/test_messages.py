from unittest.mock import Mock

import pytest

from signoff.control.wrap_up import warn_of_spending
from signoff.core.outcome import Result
from signoff.core.snapshot import Gathered
from signoff.core.verdict import Finding, Verdict
from signoff.delivery import sender, wording
from signoff.delivery.apprise_url import AppriseUrl
from signoff.delivery.telegram import TelegramChat
from signoff.ledger.outbox import waiting
from signoff.ledger.rounds import save_gathering
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run, StoredDraft
from signoff.ledger.work import SpecialistNotes
from signoff.tasks.context import RunContext
from signoff.testing.telegram import Fault, refusal
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan
from tests.sandbox import MADE_UP, OWNER, READERS, signoff, signoff_json

NOT_FOUND = refusal(400, "Bad Request: chat not found")
PASSED = Finding(id="citations", status="pass", reason="Fine.")
FAILED = Finding(id="price", status="fail", reason="No <b>price</b>.", gaps=("Line 3: add one.",))
UNGRADED = Finding(id="tone", status="ungraded", reason="The judge is down.")


@pytest.fixture
def ended(tmp_path):
    """A run as its loop left it."""
    ledger = Ledger(f"sqlite:///{tmp_path}/ledger.db")

    def make(result, *findings, contradiction=None, **fields):
        run = ledger.start(Run(deployment="brief", result=result, cost_usd=0.125, **fields))
        if findings:
            run.add(StoredDraft(run_id=run.id, number=1, round=1, text="# Draft"))
            verdict = Verdict(findings=findings, contradiction=contradiction)
            run.add_verdict(1, verdict, ledger.keep_rubric("r.yaml", ""))
        return run

    return make


def saved(sandbox):
    folder = sandbox.root / "out/brief"
    return {str(f.relative_to(folder)): f.read_text() for f in folder.rglob("*") if f.is_file()}


def test_a_report_names_what_was_unread_or_changed_and_keeps_its_score_for_the_owner(ended):
    fresh = Finding(id="fresh", status="fail", reason="Old.", weight=2, score=1)
    run = ended(Result.SATISFIED, PASSED, fresh)
    failed = {"https://me:pw@a.example/x_y_": "HTTP 404"}
    save_gathering(
        run, snapshots=(), gathered=Gathered(failed=failed, changed=("https://b.example/",))
    )
    run.put(SpecialistNotes(run_id=run.id, name="*pricing*", failure="No notes."))

    assert list(filter(None, wording.report(run).render().text.splitlines())) == [
        "Draft",
        "Could not read https://me:[redacted]@a.example/x_y_: HTTP 404.",
        "Also changed: https://b.example/",
        "The specialist *pricing* failed.",
        "Checked by Signoff against a rubric.",
    ]
    owners = f"Criteria 1/2. Score 2/10, 0 to pass. 1 draft, $0.12. Missed: fresh. Run {run.id}."
    assert wording.held(run, "").render().text.endswith(owners)


def test_only_the_owner_gets_an_internal_errors_text(ended):
    run = ended(Result.SATISFIED, PASSED)
    failed = {"tool:sales": "the database said: no such table: salaries"}
    save_gathering(run, snapshots=(), gathered=Gathered(failed=failed))
    run.put(SpecialistNotes(run_id=run.id, name="pricing", failure="KeyError: 'crm_host'"))

    readers, owner = (m.render().text for m in (wording.report(run), wording.escalation(run)))

    assert "Could not read Sales (query).\nThe specialist pricing failed.\n" in readers
    assert [(w in readers, w in owner) for w in ("salaries", "crm_host")] == [(False, True)] * 2


@pytest.mark.parametrize(
    ("result", "words"),
    [
        (Result.MAX_ITERATIONS_REACHED, "limit of drafts"),
        (Result.STALLED, "stalled"),
        (Result.BUDGET_REACHED, "budget was reached"),
        (Result.TIMED_OUT, "timed out"),
        (Result.INTERRUPTED, "interrupted"),
        (Result.FAILED, "run failed"),
    ],
)
def test_an_escalation_says_why_what_failed_and_what_next(ended, result, words):
    run = ended(result, PASSED, FAILED, reason="The saved reason.")

    message = wording.escalation(run)

    text = message.render().text
    assert words in text and "The saved reason." in text
    assert "• price failed: No <b>price</b>.\n    • Line 3: add one." in text
    assert "citations" not in text
    assert f"signoff retry {run.id}" in text
    assert [file.content for file in message.attachments] == ["# Draft"]


def test_an_escalation_tells_an_outage_from_a_contradiction(ended):
    outage = ended(Result.FAILED, PASSED, UNGRADED)
    conflict = ended(Result.FAILED, FAILED, contradiction="It bans the prices that it asks for.")

    assert "could not be graded on tone" in wording.why_it_ended(outage)
    assert "tone not graded: The judge is down." in wording.escalation(outage).render().text
    assert "conflict: It bans the prices" in wording.why_it_ended(conflict)


def test_readers_are_told_of_an_overruling_but_not_the_criterias_ids(ended):
    run = ended(Result.STALLED, PASSED, FAILED, decided_by="Owner")

    text = wording.report(run).render().text

    assert text.startswith("Overruled:") and "missed 1 of 2 checks" in text and "price" not in text


def test_only_a_channel_whose_replies_are_read_asks_for_one(ended):
    run = ended(Result.STALLED, FAILED)
    channels = TelegramChat(telegram="1"), AppriseUrl(apprise="mailto://127.0.0.1?from=a@b.example")

    for message in (wording.escalation(run), wording.held(run, "")):
        assert ["reply" in str(c.split(message)).lower() for c in channels] == [True, False]


def test_with_no_draft_there_is_nothing_to_send_anyway(ended):
    message = wording.escalation(ended(Result.FAILED, reason="No source could be read."))

    assert [button.label for button in message.buttons] == ["Retry", "Reject"]
    assert not message.attachments and "approve" not in message.markdown


def test_with_no_channel_a_report_is_saved_and_printed(sandbox):
    sandbox.deployment(deliver=[], escalate=[])

    result = signoff("run", "brief")

    [run] = sandbox.ledger.runs()
    assert (run.status, run.reason) == ("delivered", "It passed its rubric.")
    assert sandbox.draft() in result.stdout
    assert saved(sandbox) == dict.fromkeys(
        ["latest.md", f"{run.as_of}-{run.id}.md"], sandbox.draft() + "\n"
    )


def test_the_command_gives_a_failures_reason_once(sandbox):
    sandbox.deployment(sources=[{"url": f"{sandbox.pricing}/gone"}])

    *_, ending, advice = signoff("run", "brief").stdout.splitlines()

    assert "No source could be read" in ending and "No source" not in advice
    assert advice.startswith("Next: ") and "signoff retry" in advice


def test_a_saved_escalation_cannot_be_taken_for_a_report(sandbox, claude):
    sandbox.deployment(escalate=[], max_iterations=1)
    claude.writer.replies = [sandbox.draft(MADE_UP)]

    result = signoff("run", "brief")

    [(name, text)] = saved(sandbox).items()
    assert name.startswith("not-sent/") and text.startswith("brief was not sent")
    assert sandbox.draft(MADE_UP) in text and text in result.stdout
    assert sandbox.telegram.sent == []


@pytest.mark.parametrize("quote", [{}, {"quote": MADE_UP}], ids=["passing", "failing"])
def test_a_dry_run_sends_and_saves_nothing_and_cannot_be_approved(sandbox, claude, quote):
    sandbox.deployment(max_iterations=1, approval="required")
    claude.writer.replies = [sandbox.draft(**quote)]

    run = sandbox.run("brief", "--dry-run")

    assert signoff("approve", run.id).exit_code == 2
    assert (sandbox.telegram.calls, saved(sandbox)) == ([], {})


def test_unreached_readers_are_reported_once_and_reached_after_a_correction(sandbox, telegram):
    sandbox.deployment(deliver=[{"telegram": "-404"}, {"telegram": READERS}])
    telegram.refusing["-404"] = NOT_FOUND

    run = sandbox.run()
    assert signoff_json("resume", run.id)["status"] == "undelivered"

    [alert] = telegram.sent_to(OWNER)
    assert "telegram:-404: Chat not found" in alert.text
    assert "latest.md" not in saved(sandbox)

    sandbox.deployment(deliver=[{"telegram": "-200"}, {"telegram": READERS}])
    assert signoff_json("resume", run.id)["status"] == "delivered"

    assert len(telegram.sent_to("-200")) == len(telegram.sent_to(READERS)) == 1
    assert "latest.md" in saved(sandbox) and waiting(sandbox.ledger) == []
    assert len(sandbox.claude.writer.requests) == 1


def test_an_alert_that_was_overtaken_by_the_delivery_is_not_sent(sandbox, telegram, monkeypatch):
    monkeypatch.setattr(sender, "RETRY_WAITS", ())
    telegram.outage = Fault(refusal(502, "Bad Gateway"))
    run = sandbox.run()
    telegram.outage = None

    assert signoff_json("resume", run.id)["status"] == "delivered"
    assert telegram.sent_to(OWNER) == waiting(sandbox.ledger) == []


def test_the_owner_is_warned_once_at_four_fifths_of_the_month(sandbox, telegram):
    run = sandbox.run()

    for share, warnings in [(0.79, 0), (0.81, 1), (0.81, 1)]:
        sandbox.deployment(budget={"month_usd": run.row.cost_usd / share})
        plan = Plan.load(Workspace(), "brief")
        warn_of_spending(plan, RunContext.for_run(plan, run).outbox)
        assert telegram.text_to(OWNER).count("80%") == warnings


def test_the_owner_gets_the_runs_page_and_readers_only_the_proof(sandbox, claude, telegram):
    writer = {"instructions": "Keep this from readers."}
    sandbox.deployment(max_iterations=1, attach_proof=True, writer=writer)
    claude.writer.replies = [sandbox.draft(MADE_UP)]
    run = sandbox.run()

    signoff("approve", run.id)

    files = [message.filename for message in telegram.sent_to(OWNER)]
    assert files == [None, "brief-draft-1.md", f"brief-{run.id}.html"]
    _, proof = telegram.sent_to(READERS)
    assert proof.filename == "brief-proof.html"
    assert b"Acme brief" in proof.document and b"Keep this" not in proof.document


def test_a_page_that_cannot_be_built_does_not_hold_up_the_report(sandbox, telegram, monkeypatch):
    monkeypatch.setattr("signoff.pages.run_page.readers_page", lambda run: 1 / 0)
    sandbox.deployment(attach_proof=True)

    assert sandbox.run().row.status == "delivered"
    assert [message.filename for message in telegram.sent_to(READERS)] == [None]


def test_files_go_with_a_report_and_the_command_writes_them_too(sandbox, claude, telegram):
    sandbox.write("finance/plans.md", "The Team plan is our best seller.")
    sources = [{"url": sandbox.pricing}, {"file": "finance/plans.md"}]
    sandbox.deployment(attach=["pdf", "csv", "proof"], attach_proof=True, sources=sources)
    table = "\n\n| Plan | Note |\n|-|-|\n| Team | Best seller [2] |\n\n## Sources"
    entry = '\n[2] "is our best seller" - finance/plans.md - file:finance/plans.md'
    claude.writer.replies = [sandbox.draft().replace("\n\n## Sources", table) + entry]

    run = sandbox.run()
    written = signoff_json("report", run.id, "--readers")

    report, pdf, csv, proof = telegram.sent_to(READERS)
    assert pdf.document.startswith(b"%PDF") and b'"Team","Best seller"' in csv.document
    assert "Plans (file)" in report.text and b"Plans (file)" in proof.document
    assert "finance/" not in report.text and b"finance/" not in proof.document
    assert [name[-3:] for name in written["files"]] == ["csv", "pdf"]


def test_the_owner_hears_of_a_file_that_could_not_be_made(sandbox, claude, telegram, monkeypatch):
    monkeypatch.setattr("signoff.pages.files.as_pdf", Mock(side_effect=OSError("no fonts")))
    sandbox.deployment(attach=["pdf"])
    claude.writer.replies = [sandbox.draft()]

    row = sandbox.run().row

    [report], [alert] = telegram.sent_to(READERS), telegram.sent_to(OWNER)
    assert row.status == "delivered" and "fonts" not in report.text
    assert "pdf could not be attached (OSError: no fonts)" in alert.text and "pdf" in row.reason


def test_the_owner_hears_once_that_a_channel_takes_no_files(sandbox, claude, telegram, monkeypatch):
    monkeypatch.setattr(AppriseUrl, "send", lambda *_: "accepted")
    webhook = {"apprise": "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ"}
    sandbox.deployment(attach=["proof"], deliver=[{"telegram": READERS}, webhook])
    claude.writer.replies = [sandbox.draft(), sandbox.draft()]

    rows = [sandbox.run().row for _ in range(2)]

    [alert], lack = telegram.sent_to(OWNER), f"attached for {AppriseUrl(**webhook).name}."
    assert lack in alert.text
    assert all(row.status == "delivered" and lack in row.reason for row in rows)


def test_the_owner_hears_of_a_report_that_could_not_be_saved(sandbox, telegram):
    (sandbox.root / "out/brief/latest.md").mkdir(parents=True)

    row = sandbox.run().row

    [_], [alert] = telegram.sent_to(READERS), telegram.sent_to(OWNER)
    assert row.status == "delivered" and "latest.md" in row.reason
    assert "Could not save out/brief/latest.md" in alert.text
    assert list(saved(sandbox)) == [f"{row.as_of}-{row.id}.md"]


def test_a_missing_pdf_extra_stops_a_run_before_any_money_is_spent(sandbox, claude, monkeypatch):
    monkeypatch.setattr("signoff.editions.pdf.find_spec", lambda name: None)
    sandbox.deployment(attach=["pdf"])

    result = signoff("run", "brief")

    assert result.exit_code == 2 and "signoff[pdf]" in result.stderr
    assert claude.writer.requests == []
