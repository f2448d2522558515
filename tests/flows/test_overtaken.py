"""A process that has been replaced, and a report that a later one has overtaken."""

from signoff.flows import produce
from signoff.ledger import outbox
from tests.sandbox import MADE_UP, READERS, force, signoff

NOTES = "\n\n".join(["Buyers compare the plans with care before they sign. " * 60] * 3)


def take_over(sandbox):
    [run] = sandbox.ledger.runs()
    force(sandbox.ledger.find(run.id), lease="elsewhere:1:heir")


def take_over_after(step, sandbox):
    def step_and_lose_the_run(*arguments):
        result = step(*arguments)
        take_over(sandbox)
        return result

    return step_and_lose_the_run


def test_a_process_replaced_after_its_last_verdict_saves_and_sends_nothing(
    sandbox, telegram, monkeypatch
):
    sandbox.deployment(max_iterations=1)
    sandbox.claude.writer.replies = [sandbox.draft(MADE_UP)]
    loop = take_over_after(produce.revise_until_done, sandbox)
    monkeypatch.setattr(produce, "revise_until_done", loop)

    assert produce.produce("brief", return_state=True).name == "TakenOver"
    assert telegram.sent == list(sandbox.root.glob("out/**/*.txt")) == []


def test_a_process_replaced_as_it_begins_to_deliver_queues_nothing(sandbox, telegram, monkeypatch):
    why_held = take_over_after(produce.sending.why_held, sandbox)
    monkeypatch.setattr(produce.sending, "why_held", why_held)

    assert produce.produce("brief", return_state=True).name == "TakenOver"
    assert telegram.sent == outbox.waiting(sandbox.ledger) == []


def test_a_process_replaced_between_two_parts_leaves_the_rest_to_its_heir(
    sandbox, telegram, monkeypatch
):
    sandbox.deployment(verify=False)
    sandbox.claude.writer.replies = [
        sandbox.draft().replace("## Sources", f"{NOTES}\n\n## Sources")
    ]
    monkeypatch.setattr(telegram, "handle", take_over_after(telegram.handle, sandbox))

    assert produce.produce("brief", return_state=True).name == "TakenOver"
    assert len(telegram.sent_to(READERS)) == 1
    assert outbox.waiting(sandbox.ledger)


def test_a_report_that_is_approved_late_does_not_become_the_latest(sandbox):
    sandbox.deployment(approval="required")
    earlier = sandbox.run()
    sandbox.deployment()
    sandbox.claude.writer.replies = [sandbox.draft().replace("Acme brief", "Later brief")]
    sandbox.run()

    signoff("approve", earlier.id)

    assert earlier.row.status == "delivered"
    assert "Later brief" in (sandbox.root / "out/brief/latest.md").read_text()
