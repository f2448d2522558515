import json
import logging
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from signoff.core.clock import now
from signoff.core.errors import UserError
from signoff.core.settings import Settings
from signoff.delivery import channel, sender
from signoff.delivery.apprise_url import AppriseUrl
from signoff.delivery.channel import REPEAT_NOTICE
from signoff.delivery.message import Attachment, Message
from signoff.delivery.outbox import Outbox
from signoff.delivery.telegram import TelegramChat
from signoff.ledger.outbox import OutboxPart, change, waiting
from signoff.ledger.store import Ledger
from signoff.testing.server import Response, StandIn
from signoff.testing.telegram import TOKEN, Fault, flood, migrated, refusal

A, B = TelegramChat(telegram="-1"), TelegramChat(telegram="2")
HELLO = Message("Hello")
# Three parts, each as long as a part can be.
LONG = Message("\n\n".join(f"**{letter * (4095 - len(REPEAT_NOTICE))}**" for letter in "abc"))
DOWN = Fault(refusal(502, "Bad Gateway"))
NOT_FOUND = refusal(400, "Bad Request: chat not found")


@pytest.fixture
def ledger(ledger_url):
    yield (opened := Ledger(ledger_url))
    opened.engine.dispose()


@pytest.fixture
def outbox(ledger, telegram, tmp_path, monkeypatch):
    """Makes an outbox, as each new process would."""
    monkeypatch.setattr(sender, "RETRY_WAITS", (0.01, 0.01))
    return lambda: Outbox(ledger, Settings.load(tmp_path), "brief")


def arrivals(telegram, chat="-1"):
    """Each part's last letter, after a `?` if it is marked as a possible repeat."""
    sent = telegram.sent_to(chat)
    return " ".join("?" * m.text.startswith(REPEAT_NOTICE) + m.text[-1] for m in sent)


def test_a_message_is_sent_once_with_previews_off(outbox, telegram, ledger):
    assert outbox().post("k", LONG, [A, A]) == outbox().post("k", LONG, [A]) == []

    assert arrivals(telegram) == "a b c"
    assert not any(message.previews for message in telegram.sent)
    assert waiting(ledger) == []


def test_a_refused_part_is_sent_later_and_confirmed_ones_are_not(outbox, telegram):
    telegram.faults = [None, Fault(refusal(403, "Forbidden: bot was kicked"))]

    assert outbox().post("k", LONG, [A]) == ["telegram:-1: Forbidden: bot was kicked"]
    assert arrivals(telegram) == "a"
    assert outbox().flush([A]) == []
    assert arrivals(telegram) == "a b c"


@pytest.mark.parametrize(
    "fault",
    [Fault(arrives=True), Fault(DOWN.answer, arrives=True), Fault(arrives=True, hang_seconds=60)],
    ids=["dropped", "502", "hang"],
)
def test_a_part_of_unknown_fate_is_sent_again_as_a_possible_repeat(
    outbox, telegram, fault, monkeypatch
):
    monkeypatch.setattr(channel, "SEND_SECONDS", 1.0)
    telegram.faults = [None, fault]

    assert outbox().post("k", LONG, [A]) == []

    assert arrivals(telegram) == "a b ?b c"
    assert telegram.sent[2].entities[0]["offset"] == len(REPEAT_NOTICE)


def test_a_repeated_file_says_so_in_its_caption(outbox, telegram):
    telegram.faults = [None, Fault()]

    outbox().post("k", Message("Hi", (Attachment("proof.html", "<p>é</p>"),)), [A])

    file = telegram.sent[-1]
    assert (file.filename, file.document.decode()) == ("proof.html", "<p>é</p>")
    assert file.caption == REPEAT_NOTICE.strip()


def test_a_part_that_never_left_is_no_repeat(outbox, telegram, monkeypatch):
    with type(telegram)() as closed:
        monkeypatch.setenv("TELEGRAM_API_URL", closed.url)
    assert outbox().post("k", HELLO, [A]) == ["telegram:-1: Telegram cannot be reached"]

    monkeypatch.setenv("TELEGRAM_API_URL", telegram.url)
    outbox().flush([A])

    assert telegram.text_to("-1") == "Hello"


def test_after_an_outage_the_alert_about_it_is_tried_only_once(outbox, telegram):
    telegram.outage, same = DOWN, outbox()

    assert same.post("report", LONG, [A]) and same.post("alert", HELLO, [B])

    assert [form["chat_id"] for _, form in telegram.calls] == ["-1", "-1", "-1", "2"]


def test_a_flood_wait_is_honoured_unless_it_is_too_long(outbox, telegram):
    telegram.faults = [None, flood(1), None, flood(3600)]

    assert outbox().post("k", LONG, [A]) == ["telegram:-1: too many messages; asked to wait 3600 s"]
    assert arrivals(telegram) == "a b"


def test_a_migrated_group_is_followed_and_remembered(outbox, telegram):
    telegram.refusing["-1"] = migrated("-100")

    outbox().post("first", LONG, [A])
    outbox().post("second", HELLO, [A])
    outbox().post("first", LONG, [TelegramChat(telegram="-100")])

    assert arrivals(telegram, "-100") == "a b c o"
    assert [form["chat_id"] for _, form in telegram.calls].count("-1") == 1


def test_every_part_goes_to_its_topic_and_general_needs_none(outbox, telegram):
    topics = [TelegramChat(telegram="-1", topic=topic) for topic in (7, 1)]

    assert outbox().post("k", Message("Hi", (Attachment("a.md", "A"),)), topics) == []

    assert sorted(message.topic or 0 for message in telegram.sent) == [0, 0, 7, 7]


def test_a_bad_chat_blocks_no_other_and_its_correction_takes_effect(outbox, telegram, ledger):
    telegram.refusing["-1"] = NOT_FOUND

    assert outbox().post("k", LONG, [A, B]) == ["telegram:-1: Chat not found"]
    assert outbox().post("k", LONG, [TelegramChat(telegram="-3"), B]) == []

    assert arrivals(telegram, "2") == arrivals(telegram, "-3") == "a b c"
    assert waiting(ledger) == []


def test_the_owners_messages_follow_a_corrected_chat_and_never_reach_readers(outbox, telegram):
    telegram.refusing["9"] = NOT_FOUND
    outbox().post("alert", HELLO, [TelegramChat(telegram="9")])

    assert outbox().flush([A, B], owners=[B]) == []

    assert [(message.chat, message.text) for message in telegram.sent] == [("2", "Hello")]


def test_formatting_that_telegram_refuses_does_not_cost_the_words(outbox, telegram):
    telegram.faults = [Fault(refusal(400, "Bad Request: ENTITIES_TOO_LONG"))]

    assert outbox().post("k", Message("**Hello**"), [A]) == []
    assert telegram.text_to("-1") == "Hello"


def test_racing_senders_send_each_part_once_and_in_order(outbox, telegram):
    with ThreadPoolExecutor(6) as pool:
        problems = list(
            pool.map(lambda box: box.post("k", LONG, [A]), [outbox() for _ in range(6)])
        )

    assert problems == [[]] * 6
    assert arrivals(telegram) == "a b c"


SENDER = """
import sys
from signoff.core.settings import Settings
from signoff.delivery.outbox import Outbox
from signoff.delivery.telegram import TelegramChat
from signoff.ledger.store import Ledger
Outbox(Ledger(sys.argv[1]), Settings(), "brief").flush([TelegramChat(telegram="-1")])
"""


def test_a_live_sender_is_waited_for_and_a_killed_one_is_not(
    outbox, telegram, ledger_url, monkeypatch
):
    monkeypatch.setattr(sender, "WAIT_SECONDS", 0.2)
    telegram.faults = [Fault(NOT_FOUND), None, Fault(arrives=True, hang_seconds=60)]
    outbox().post("k", LONG, [A])
    with subprocess.Popen([sys.executable, "-c", SENDER, ledger_url]) as sending:
        try:
            telegram.wait_for(lambda: len(telegram.sent) == 2, 90)
            assert outbox().flush([A]) == ["telegram:-1: another process is sending it"]
        finally:
            sending.kill()

    assert outbox().flush([A]) == []
    assert arrivals(telegram) == "a b ?b c"


def test_the_claim_of_a_silent_machine_runs_out(outbox, telegram, ledger):
    telegram.faults = [Fault(NOT_FOUND)]
    outbox().post("k", HELLO, [A])
    claim = {"sender": "elsewhere:1", "tried_at": now() - timedelta(minutes=2)}
    change(ledger, OutboxPart.key == "k", state="sending", **claim)

    assert outbox().flush([A]) == []
    assert arrivals(telegram) == "?o"


def test_no_token_reaches_a_log_a_problem_or_the_ledger(outbox, telegram, ledger, caplog):
    caplog.set_level("DEBUG")
    telegram.outage = Fault(Response(f"<h1>No route to /bot{TOKEN}/x</h1>".encode(), 503))

    problems = outbox().post("k", HELLO, [A])
    os.environ["TELEGRAM_BOT_TOKEN"] = wrong = "42:a-token-that-is-wrong"
    problems += outbox().flush([A])

    assert problems[1] == "telegram:-1: Telegram does not accept TELEGRAM_BOT_TOKEN"
    everything = f"{problems} {caplog.text} {waiting(ledger)}"
    assert "[redacted]" in everything and TOKEN not in everything and wrong not in everything


class Hook(StandIn):
    status = 200

    def __init__(self):
        super().__init__()
        self.posts = []

    def handle(self, request):
        self.posts.append(json.loads(request.body))
        return Response(status=self.status)


@pytest.fixture
def apprise_as_imported():
    """pytest would itself listen to the logger if an earlier test had left it cut off."""
    logging.getLogger("apprise").propagate = True


@pytest.mark.usefixtures("apprise_as_imported")
def test_apprise_gets_plain_text_and_files_and_its_url_stays_secret(outbox, ledger, caplog):
    caplog.set_level("DEBUG")
    text = "**Vec<String>** & [more](https://a.example/x) for @everyone"
    message = Message(text, (Attachment("draft.md", "# Draft"),), subject="brief")
    with Hook() as hook:
        service = AppriseUrl(apprise=f"json://{hook.host}/s3cret-path")
        hook.status = 403
        problems = outbox().post("k", message, [service])
        rows = waiting(ledger)
        hook.status = 200
        assert outbox().flush([service]) == []

    assert problems == [f"{service.name}: the service refused it with HTTP 403"]
    assert "s3cret" not in f"{problems} {rows} {service!r} {caplog.text}"
    [_, post] = hook.posts
    assert post["message"] == "Vec<String> & more (https://a.example/x) for @\u200beveryone"
    assert (post["title"], post["attachments"][0]["filename"]) == ("brief", "draft.md")


def test_a_service_without_files_gets_the_draft_as_text_within_its_limit():
    slack = AppriseUrl(apprise="slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ")

    sent = slack.split(Message("Hi", (Attachment("draft.md", "word " * 20_000),)))

    assert len(sent) > 1 and not sent[-1]["files"]
    assert sum(part["text"].count("word") for part in sent) == 20_000


def test_a_url_that_apprise_cannot_use_is_refused_without_being_shown():
    with pytest.raises(UserError, match="Apprise cannot use") as refused:
        AppriseUrl(apprise="nosuch://hunter2hunter2").check(Settings())

    assert "hunter2" not in str(refused.value)
