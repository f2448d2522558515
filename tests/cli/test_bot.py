"""The real python-telegram-bot application, polling the stand-in."""

import asyncio
import os
from contextlib import contextmanager
from threading import Thread

import pytest
from sqlmodel import select

from signoff.cli.bot import poll
from signoff.core.errors import Waiting
from signoff.core.outcome import Status
from signoff.delivery import wording
from signoff.learning import learner
from signoff.ledger import questions
from signoff.ledger.feedback import Feedback
from signoff.ledger.tables import Run
from signoff.tasks.context import RunContext
from signoff.testing.replies import edits, prompt_of
from signoff.testing.server import HangUp
from signoff.testing.telegram import ANONYMOUS_ADMIN
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan
from tests.sandbox import MADE_UP, OWNER, QUOTE, READERS, force, is_paused, signoff, signoff_json

STRANGER = "666"


@contextmanager
def polling():
    loop, stop = asyncio.new_event_loop(), asyncio.Event()
    thread = Thread(target=loop.run_until_complete, args=(poll(Workspace(), stop),))
    thread.start()
    try:
        yield
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join()
        loop.close()


class Phone:
    """Each act returns the bot's answer. Flows are noted in `launched`, not started."""

    def __init__(self, telegram):
        self.telegram, self.launched = telegram, []

    def tap(self, message, label, user=OWNER):
        tap = self.telegram.tap(user, message, label)
        self.settle()
        return self.telegram.answers[tap]

    def say(self, text, user=OWNER, **where):
        before = len(self.telegram.sent)
        self.telegram.say(user, text, **where)
        self.settle()
        return "\n".join(sent.text for sent in self.telegram.sent[before:] if sent.chat != "1")

    def settle(self):
        """Updates are handled in order, so once a later one is answered this one is done."""
        answered = len(self.telegram.sent_to("1"))
        self.telegram.say("1", "/start")
        self.telegram.wait_for(lambda: len(self.telegram.sent_to("1")) > answered)


@pytest.fixture
def idle_phone(sandbox, telegram, monkeypatch):
    phone = Phone(telegram)
    for module in ("review", "commands"):
        launch = f"signoff.cli.bot.{module}.launch"
        monkeypatch.setattr(launch, lambda workspace, *run: phone.launched.append(run))
    return phone


@pytest.fixture
def phone(idle_phone):
    with polling():
        yield idle_phone


@pytest.fixture
def escalated(sandbox, claude):
    sandbox.deployment(max_iterations=1)
    claude.writer.replies = [sandbox.draft(MADE_UP), edits((MADE_UP, QUOTE))]
    return sandbox.run()


def test_send_anyway_tapped_twice_while_the_bot_was_down_sends_once(sandbox, telegram, escalated):
    alert = telegram.sent_to(OWNER)[0]
    assert list(alert.buttons) == ["Send anyway", "Retry", "Reject"]
    first, second = (telegram.tap(OWNER, alert, "Send anyway") for _ in range(2))

    with polling():
        telegram.wait_for(
            lambda: escalated.row.status == "delivered" and not escalated.row.lease, 120
        )

    [report] = telegram.sent_to(READERS)
    assert report.text.startswith("Overruled") and "4242" not in report.text.partition("\n")[0]
    assert "overruled" in telegram.answers[first]
    assert "nothing to decide" in telegram.answers[second]
    assert alert.buttons == {}


def test_a_stranger_can_neither_decide_nor_command(telegram, escalated, phone):
    alert = telegram.sent_to(OWNER)[0]
    commands = ["/run brief", "/status", "/last brief", "/scorecard", "/pause brief", "/unpause x"]

    answers = [phone.tap(alert, label, STRANGER) for label in alert.buttons]
    answers.append(phone.say("Try again", STRANGER, reply_to=alert))
    answers += [phone.say(command, STRANGER, chat=OWNER) for command in commands]

    assert set(answers) == {"Only an owner can do that. Your Telegram user id is 666."}
    assert (escalated.row.status, phone.launched) == ("escalated", [])
    assert "rejected" in phone.tap(alert, "Reject")
    assert (escalated.row.status, phone.launched) == ("rejected", [])


def test_an_owner_edits_by_pasting_the_report_or_sending_a_file(
    sandbox, claude, telegram, escalated, phone
):
    alert, mended = telegram.sent_to(OWNER)[0], sandbox.draft(claim="Acme’s Team plan costs $49")
    file = ("brief.md", mended.replace("\n", "\r\n").encode("utf-16"))

    assert "Only an owner" in phone.say("", STRANGER, reply_to=alert, file=file)
    assert "not a Markdown file" in phone.say("", reply_to=alert, file=("brief.docx", b"PK"))
    assert "must be a reply" in phone.say("", file=file)
    assert "getFile" not in dict(telegram.calls)
    assert "edited brief" in phone.say(sandbox.draft("The Team plan is cheap"), reply_to=alert)
    assert signoff_json("resume", escalated.id)["status"] == "escalated"
    [again] = [message for message in telegram.sent_to(OWNER) if message.buttons]
    assert "out of date" in phone.say("", reply_to=alert, file=file)
    assert "edited brief" in phone.say("", reply_to=again, file=file)

    shown = signoff_json("resume", escalated.id), signoff_json("show", escalated.id)
    assert shown[0]["status"] == "delivered" and len(claude.writer.requests) == 1
    last = shown[1]["drafts"][-1]
    assert (last["text"], last["edited_by"]) == (mended, "User 4242 (telegram:4242)")


def test_a_reply_to_the_draft_is_the_note_of_a_new_round(claude, telegram, escalated, phone):
    draft = next(message for message in telegram.sent_to(OWNER) if message.document)

    assert "did nothing" in phone.say("/statsu", reply_to=draft)
    assert "must be a reply" in phone.say("Quote the pricing page.")
    assert "round 2" in phone.say("Quote the pricing page.", reply_to=draft)
    assert "out of date" in phone.say("And again.", reply_to=draft)

    assert phone.launched == [("brief", escalated.id)]
    assert signoff_json("resume", escalated.id)["status"] == "delivered"
    assert "Quote the pricing page." in prompt_of(claude.writer.requests[-1])


def test_a_button_of_an_earlier_round_does_nothing(sandbox, claude, telegram, phone):
    sandbox.deployment(max_iterations=1, escalate=[{"telegram": OWNER}, {"telegram": "77"}])
    claude.writer.replies = [sandbox.draft(MADE_UP)]
    run = sandbox.run()
    assert "round 2" in phone.tap(telegram.sent_to(OWNER)[0], "Retry")
    assert signoff_json("resume", run.id)["status"] == "escalated"

    assert "out of date" in phone.tap(telegram.sent_to("77")[0], "Send anyway", "77")
    assert run.row.status == "escalated"


@pytest.mark.parametrize("readers", ["77", READERS, "@news"])
def test_wrong_asks_for_a_reason_wherever_the_report_was_read(sandbox, telegram, phone, readers):
    sandbox.deployment(deliver=[{"telegram": readers}])
    run = sandbox.run()
    [report] = telegram.sent_to(readers)
    start = f"/start wrong-{run.id}"
    assert "Tap Wrong" in phone.say(start, "77")

    phone.tap(report, "👎 Wrong", "77")
    assert "No reason has been given" in telegram.text_to(OWNER)
    if readers == "@news":
        link = dict(telegram.calls)["answerCallbackQuery"]["url"]
        assert link == f"https://t.me/signoff_test_bot?start=wrong-{run.id}"
        assert telegram.sent_to(readers) == [report]
        phone.say(start, "77")
    question = telegram.sent_to(READERS if readers == READERS else "77")[-1]
    assert "what was wrong" in question.text
    phone.say("It is $39, not $49", "77", reply_to=question if readers == READERS else None)

    told = telegram.sent_to(OWNER)[-1].text
    assert "It is $39, not $49" in told and "Acme's Team plan costs $49" in told and QUOTE in told
    assert "That did nothing" in phone.say("Hello", "77")


def test_an_owner_overrules_a_wrong_and_only_a_new_reason_brings_it_back(sandbox, telegram, phone):
    def succeeded():
        return signoff_json("export")[0]["success"]

    run = sandbox.run()
    [report] = telegram.sent_to(READERS)
    phone.tap(report, "👎 Wrong", "77")
    [told] = telegram.sent_to(OWNER)

    assert "Only an owner" in phone.tap(told, "The report was right", "77") and not succeeded()
    assert "overruled 1 Wrong mark" in phone.tap(told, "The report was right") and succeeded()
    for label in ("👎 Wrong", "👍 Useful", "👎 Wrong"):
        phone.tap(report, label, "77")
    assert succeeded() and "Grader's misses: 1" not in phone.say("/scorecard")
    phone.say("It is $39", "77", reply_to=report)
    assert "It is $39" in telegram.sent_to(OWNER)[-1].text and not succeeded()
    assert "--overrule" in signoff("mark", run.id, "useful").stderr and not succeeded()
    signoff("mark", run.id, "useful", "--overrule")
    assert succeeded() and [each["state"] for each in signoff_json("lessons")] == ["dropped"]


def test_a_lesson_is_offered_unasked_and_only_an_owner_can_accept_it(
    sandbox, claude, telegram, phone, monkeypatch
):
    run, file = sandbox.run(), sandbox.root / "deployments/brief.lessons.yaml"
    [report] = telegram.sent_to(READERS)
    claude.judge.replies = ['{"why": "It was stale.", "instruction": "Date each price."}']
    monkeypatch.setattr(learner, "LOOK_SECONDS", 0.05)
    phone.tap(report, "👎 Wrong", "77")

    with learner.in_the_background(Workspace()):
        phone.say("That price is old", "77", reply_to=report)
        [offer] = telegram.wait_for(lambda: [m for m in telegram.sent if "Accept" in m.buttons])

    assert run.id in offer.text and list(offer.buttons) == ["Accept", "Decline"]
    assert "Only an owner" in phone.tap(offer, "Accept", "77") and not file.exists()
    assert "That did nothing" in phone.say("Hmm", reply_to=offer) and phone.launched == []
    assert "accepted" in phone.tap(offer, "Accept")
    assert file.read_text().endswith("instructions:\n  - Date each price.\n") and not offer.buttons


def test_a_held_report_is_approved_and_then_marked_by_its_readers(sandbox, telegram, phone):
    sandbox.deployment(approval="required")
    run = sandbox.run()
    held = telegram.sent_to(OWNER)[0]
    assert (run.row.status, list(held.buttons)) == ("held", ["Approve", "Reject"])
    assert "not delivered a report" in phone.say("/last")

    phone.tap(held, "Approve")
    signoff("resume", run.id)

    [report] = telegram.sent_to(READERS)
    assert "Overruled" not in report.text
    for user, label in [("8", "👍 Useful"), ("9", "👍 Useful"), ("9", "👎 Wrong")]:
        assert "Thank you" in phone.tap(report, label, user)
    with sandbox.ledger.read() as session:
        marks = {mark.user: mark.useful for mark in session.exec(select(Feedback))}
    assert marks == {"telegram:8": True, "telegram:9": False}
    assert phone.say("I agree", reply_to=report) == ""
    assert report.text in phone.say("/last brief")
    assert "Last run: delivered" in phone.say("/status")

    card = phone.say("/scorecard")

    assert "Hit rate: 0% (0 of 1)" in card and f"Grader's misses: 1 ({run.id})" in card
    assert telegram.sent_to(OWNER)[-1].photo.startswith(b"\x89PNG")


def test_a_button_answers_its_own_question_and_no_later_one(sandbox, telegram, phone):
    run = sandbox.ledger.start(Run(deployment="brief"))
    context = RunContext.for_run(Plan.load(Workspace(), "brief"), run)

    def ask(key):
        with pytest.raises(Waiting):
            questions.ask(run, key, "May it fetch a.example?")
        force(run, status=Status.WAITING)
        context.outbox.post(key, wording.question(run), context.deployment.escalate, run.id)
        return telegram.sent_to(OWNER)[-1]

    first = ask("one")
    buttons = dict(first.buttons)
    assert "allowed" in phone.tap(first, "Allow")
    second, first.buttons = ask("two"), buttons

    assert "out of date" in phone.tap(first, "Allow")
    assert "denied" in phone.tap(second, "Deny")
    assert [questions.ask(run, key, "") for key in ("one", "two")] == [True, False]
    assert phone.launched == [("brief", run.id)] * 2


def test_commands_reach_only_their_owners_deployments(sandbox, phone):
    sandbox.deployment(schedule={"cron": "0 7 * * MON", "timezone": "Asia/Tokyo"})
    sandbox.deployment("theirs", owners=[77])
    sandbox.deployment("broken", max_iterations=0)

    assert "paused" in phone.say("/pause brief") and is_paused(Workspace(), "brief")
    assert "07:00 JST" in phone.say("/unpause@signoff_test_bot brief")
    assert 'Did you mean "brief"?' in phone.say("/run breif")
    assert "You have no deployment" in phone.say("/run theirs")
    assert "deployments/broken.yaml" in phone.say("/run broken")
    assert "theirs" not in phone.say("/status")
    assert "Started brief" in phone.say("/run brief")
    assert "Started theirs" in phone.say("/run@signoff_test_bot", "77", chat=READERS)
    assert phone.launched == [("brief",), ("theirs",)]


def test_no_command_shows_an_evals_trial(sandbox, phone):
    trial = Run(deployment="brief", mode="eval", status="escalated", reason="MARK-HELD-BACK")
    sandbox.ledger.start(trial)

    said = "".join(phone.say(command) for command in ("/status", "/last", "/scorecard"))

    assert "has not run yet" in said and "1 eval trial" in said
    assert trial.id not in said and "MARK-" not in said


def test_the_bot_waits_for_telegram_to_come_up(idle_phone, telegram, monkeypatch):
    monkeypatch.setattr("signoff.cli.bot.polling.RECONNECT_SECONDS", 0.01)
    handle, dropped = telegram.handle, []

    def flaky(request):
        if len(dropped) < 3:
            dropped.append(request)
            raise HangUp
        return handle(request)

    monkeypatch.setattr(telegram, "handle", flaky)
    with polling():
        assert "your user id is 666" in idle_phone.say("/start", STRANGER)


def test_a_rejected_token_is_reported_without_being_shown(sandbox):
    os.environ["TELEGRAM_BOT_TOKEN"] = "42:a-token-that-is-wrong"

    result = signoff("bot")

    assert result.exit_code == 2
    assert "does not accept TELEGRAM_BOT_TOKEN" in result.stderr and "42:" not in result.output


def test_the_id_of_a_topic_or_a_private_channel_can_be_learned(phone, telegram):
    channel = "-1005550001"
    assert phone.say("/start", chat=READERS, topic=42) == ""
    assert f"{READERS}, topic 42" in phone.say("/start@signoff_test_bot", chat=READERS, topic=42)
    assert telegram.sent_to(READERS)[-1].topic == 42

    telegram.add_bot(OWNER, channel, channel=True)
    phone.settle()
    assert f"is {channel}." in telegram.text_to(OWNER) and not telegram.sent_to(channel)
    telegram.post(channel, "/start")
    phone.settle()
    assert telegram.text_to(channel) == f"This chat's id is {channel}."


def test_the_id_that_all_anonymous_admins_share_is_never_offered_and_owns_nothing(sandbox, phone):
    sandbox.deployment(owners=[int(ANONYMOUS_ADMIN)])

    for command in ("/start", "/run", "/pause"):
        answer = phone.say(f"{command}@signoff_test_bot", ANONYMOUS_ADMIN, chat=READERS)
        assert "anonymously" in answer and ANONYMOUS_ADMIN not in answer
    assert not phone.launched and not is_paused(Workspace(), "brief")
