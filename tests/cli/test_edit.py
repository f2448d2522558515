"""An owner's edit in place of a held or escalated draft."""

import getpass
import os
import sys
from pathlib import Path

import pytest
from telegram import MessageEntity

from signoff.cli.bot.edits import as_typed, is_edit
from signoff.core.errors import UserError
from signoff.core.outcome import Result
from signoff.core.verdict import Finding, Verdict
from signoff.ledger import lifecycle
from signoff.ledger.tables import Run, StoredDraft
from signoff.testing.replies import edits, prompt_of
from tests.sandbox import MADE_UP, OWNER, PRICING, QUOTE, READERS, force, signoff, signoff_json

MENDED = "Acme's Team plan costs $49 per seat each month"


@pytest.fixture
def held(sandbox):
    """Filled in directly, for tests that never reach the flow."""
    run = sandbox.ledger.start(Run(deployment="brief"))
    run.add(StoredDraft(run_id=run.id, number=1, round=1, text=sandbox.draft()))
    verdict = Verdict(findings=[Finding(id="citations", status="pass", reason="")])
    run.add_verdict(1, verdict, sandbox.ledger.keep_rubric("rubrics/brief.yaml", ""))
    force(run, status="held", result="satisfied")
    return run


def editor_that(sandbox, code):
    script = sandbox.write(
        "editor.py", f"import sys, pathlib\nf = pathlib.Path(sys.argv[1])\n{code}"
    )
    os.environ["VISUAL"] = f"{sys.executable} {script}"


def test_an_edit_that_fails_is_escalated_and_the_next_is_sent_with_no_writer(
    sandbox, claude, telegram, site
):
    sandbox.deployment(approval="required")
    run = sandbox.run()
    sandbox.deployment()
    site.page("/pricing", "<p>All new prices.</p>")

    failed = signoff_json("edit", run.id, sandbox.write("a.md", sandbox.draft(MADE_UP, MENDED)))

    assert (failed["status"], run.best().number, telegram.sent_to(READERS)) == ("escalated", 2, [])
    for said in (f"The edit by {getpass.getuser()} did not pass", "The quote is not on"):
        assert said in telegram.text_to(OWNER)
    assert telegram.text_to(OWNER).count(f"signoff edit {run.id}") == 2
    assert sandbox.draft().encode() in [sent.document for sent in telegram.sent_to(OWNER)]

    own_find = site.page("/plans", PRICING, "Acme pricing")
    mend = f".replace({MADE_UP!r}, {QUOTE!r}).replace({sandbox.pricing!r}, {own_find!r})"
    editor_that(sandbox, f"f.write_text(f.read_text(){mend})")

    assert signoff_json("edit", run.id)["status"] == "delivered"
    assert MENDED in telegram.text_to(READERS) and "Overruled" not in telegram.text_to(READERS)
    assert len(claude.writer.requests) == 1
    said = f"Draft 3 was edited by {getpass.getuser()}"
    assert said in signoff("show", run.id).stdout
    assert said in Path(signoff_json("report", run.id)["page"]).read_text()


def test_an_edit_that_was_never_graded_leaves_nothing_to_approve_and_is_retried(
    sandbox, claude, telegram, held
):
    for text in (sandbox.draft(claim="Acme is cheap"), sandbox.draft(MADE_UP, MENDED)):
        assert lifecycle.edit(held, held.row, "Ann", text)
        force(held, status="escalated", result=Result.TIMED_OUT)
    claude.writer.replies = [edits((MADE_UP, QUOTE))]

    assert "its edit has not been graded" in signoff("approve", held.id).stderr
    assert signoff_json("retry", held.id)["status"] == "delivered"
    assert "owner has edited it" in prompt_of(claude.writer.requests[-1])
    assert held.best().number == 4 and MENDED in telegram.text_to(READERS)


def test_an_edit_that_is_refused_changes_nothing_and_is_not_lost(sandbox, held):
    as_saved = "\ufeff" + sandbox.draft().replace("\n", "\r\n") + "\r\n"
    refused = {"empty": " \n", "unchanged": as_saved, "over 200,000": "word " * 50_000}
    for why, text in refused.items():
        result = signoff("edit", held.id, sandbox.write("edit.md", text))
        assert result.exit_code == 2 and why in result.stderr
    assert "not a Markdown file" in signoff("edit", held.id, sandbox.write("a.rtf", "x")).stderr
    assert (held.row.status, held.row.round) == ("held", 1)

    editor_that(sandbox, "f.write_text('word ' * 50_000)")
    kept = Path(signoff("edit", held.id).stderr.split("is in ")[1].splitlines()[0].rstrip("."))
    assert kept.read_text().startswith("word")
    kept.unlink()

    force(held, status="delivered")
    assert "Only a held or escalated" in signoff("edit", held.id).stderr


def report(rivals):
    lines = (f"Rival {n} now charges ${n}9 a seat for its team plan [1]." for n in range(rivals))
    source = '[1] "costs $49 per seat" - Acme pricing - https://acme.example/pricing'
    return "\n\n".join(["# Weekly scan", *lines, f"## Sources\n{source}"])


SHORT, LONG = report(5), report(90)


@pytest.mark.parametrize(
    ("text", "draft", "taken_as"),
    [
        (SHORT.replace("now charges", "asks", 1), SHORT, "edit"),
        (SHORT.replace("Weekly scan", "Prices are up"), SHORT, "edit"),
        (report(0), SHORT, "edit"),
        (report(50).replace("$19", "$18"), report(50), "edit"),
        ("Make it shorter.", SHORT, "note"),
        ("# Notes\nLead with Acme.", SHORT, "note"),
        ("Rival 1 now charges $18 a seat for its team plan [1].", SHORT, "note"),
        ("Drop this: Rival 1 now charges $19 a seat for its team plan.", LONG, "note"),
        (f"Make this shorter:\n\n{SHORT}", SHORT, "neither"),
        (LONG[:3000], LONG, "neither"),
        (LONG[:4096], LONG, "neither"),
        (LONG[4096:], LONG, "neither"),
    ],
    ids=lambda value: value[:12],
)
def test_a_reply_is_an_edit_only_if_it_is_plainly_the_whole_report(text, draft, taken_as):
    if taken_as == "neither":
        with pytest.raises(UserError, match="nothing was done"):
            is_edit(text, draft)
    else:
        assert is_edit(text, draft) == (taken_as == "edit")


def test_markdown_that_the_app_turned_into_formatting_is_put_back():
    entities = [
        MessageEntity("bold", 3, 4),
        MessageEntity("text_link", 3, 4, url="https://a.example"),
        MessageEntity("code", 11, 3),
        MessageEntity("hashtag", 15, 2),
    ]

    assert as_typed("📈 Acme is $49 #1", entities) == "📈 **[Acme](https://a.example)** is `$49` #1"
    assert as_typed("# Brief", [MessageEntity("pre", 0, 7)]) == "# Brief"
