from signoff.testing.replies import edits
from tests.studio import MADE_UP, OWNER, QUOTE, READERS


def test_a_draft_that_passes_at_once_is_delivered(studio, telegram):
    run = studio.run().row

    assert (run.status, run.result, run.iterations) == ("delivered", "satisfied", 1)
    assert run.cost_usd > 0
    assert "Acme's Team plan costs $49 per seat" in telegram.text_to(READERS)
    assert telegram.sent_to(OWNER) == []


def test_an_edit_mends_a_made_up_quote(studio, claude, telegram):
    claude.writer.replies = [studio.draft(MADE_UP), edits((MADE_UP, QUOTE))]

    run = studio.run()

    assert (run.row.status, run.row.iterations) == ("delivered", 2)
    assert run.best().text == studio.draft()
    assert MADE_UP not in telegram.text_to(READERS)


def test_an_unchanged_draft_stalls(studio, claude, telegram):
    claude.writer.replies = [studio.draft(MADE_UP)]

    run = studio.run().row

    assert (run.status, run.result) == ("escalated", "stalled")
    assert telegram.sent_to(READERS) == []
    assert telegram.sent_to(OWNER)[-1].document.decode().strip() == studio.draft(MADE_UP)
