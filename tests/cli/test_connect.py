import os
from pathlib import Path

import pytest

from signoff.cli.start.editing import set_variable, with_item
from signoff.cli.start.pairing import Pairing
from signoff.core.errors import UserError
from signoff.testing.telegram import ANONYMOUS_ADMIN, refusal
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan
from tests.sandbox import OWNER, READERS, signoff

CHANNEL = "-1005550001"
COMMAND = "/start@signoff_test_bot"


@pytest.fixture
def connect(tmp_path, monkeypatch, telegram):
    """Runs the command. `act` gets the code once it is on the screen."""
    monkeypatch.chdir(tmp_path)
    wait = Pairing.wait

    def run(act, *arguments):
        def watched(self, settings, seconds, ready):
            return wait(self, settings, seconds, lambda: (ready(), act(self.code)))

        monkeypatch.setattr(Pairing, "wait", watched)
        return signoff("connect", *arguments)

    return run


def new():
    assert signoff("new", "acme", "Write on Acme.", "--schedule", "weekly").exit_code == 0


def loaded():
    """As a new process would read it."""
    for name in ("OWNER_CHAT", "READERS_CHAT"):
        os.environ.pop(name, None)
    deployment = Plan.load(Workspace(), "acme").deployment
    names = ([chat.name for chat in chats] for chats in (deployment.deliver, deployment.escalate))
    return deployment.schedule.active, *names


@pytest.mark.parametrize("new_comes_first", [True, False])
def test_the_schedule_starts_whichever_comes_first(connect, telegram, new_comes_first):
    if new_comes_first:
        new()
    connect(lambda code: telegram.say(OWNER, f"/start {code}"))
    if not new_comes_first:
        new()

    assert loaded() == (True, [f"telegram:{OWNER}"], [f"telegram:{OWNER}"])
    assert "Signoff is connected" in telegram.text_to(OWNER)


def test_a_stranger_who_writes_first_gets_nothing(connect, telegram):
    new()
    telegram.say("666", "/start")

    def strangers(code):
        for guess in range(150):
            telegram.say("666", f"/start {guess}")
        telegram.add_bot("666", CHANNEL, channel=True)
        telegram.say(OWNER, code)

    assert connect(strangers).exit_code == 0
    assert loaded()[1:] == ([f"telegram:{OWNER}"],) * 2
    assert [sent.chat for sent in telegram.sent] == [OWNER]


def test_an_anonymous_admins_topic_gets_the_reports_and_owns_nothing(connect, telegram):
    connect(lambda code: telegram.say(ANONYMOUS_ADMIN, f"{COMMAND} {code}", READERS, topic=7))
    new()

    assert loaded() == (False, [f"telegram:{READERS}/7"], [])
    assert [(sent.chat, sent.topic) for sent in telegram.sent] == [(READERS, 7)]


@pytest.mark.parametrize("by_post", [True, False])
def test_a_private_channel_is_found_and_a_waiting_command_is_kept(connect, telegram, by_post):
    os.environ["OWNER_CHAT"] = OWNER
    new()
    # What an earlier poller asked for still holds.
    telegram._allowed = ["message"]
    telegram.say(OWNER, "/pause acme")

    if by_post:
        connect(lambda code: telegram.post(CHANNEL, code))
    else:
        connect(lambda code: telegram.add_bot(OWNER, CHANNEL, channel=True))

    assert Plan.load(Workspace(), "acme").deployment.deliver[0].telegram == CHANNEL
    assert telegram._updates[0]["message"]["text"] == "/pause acme"


def test_of_several_deployments_readers_get_only_the_one_that_is_named(connect, telegram):
    new()
    signoff("new", "salaries", "Report on pay.", "--schedule", "weekly")

    unnamed = connect(lambda code: telegram.post(CHANNEL, code))
    connect(lambda code: telegram.post(CHANNEL, code), "acme")

    assert "signoff connect NAME" in unnamed.stderr
    assert loaded()[1] == [f"telegram:{CHANNEL}"]
    assert not Plan.load(Workspace(), "salaries").deployment.deliver


def test_nothing_is_written_for_a_chat_that_is_silent_or_refuses_the_bot(connect, telegram):
    new()
    telegram.refusing[CHANNEL] = refusal(400, "Bad Request: need administrator rights")

    silent = connect(lambda code: None, "--wait", 1)
    refused = connect(lambda code: telegram.post(CHANNEL, code))

    assert silent.exit_code == 2 and "No message came" in silent.stderr
    assert refused.exit_code == 2 and "administrator rights" in refused.stderr
    assert loaded() == (False, [], [])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("task: |\n  Mine", "task: |\n  Mine\ndeliver:\n  - X\n"),
        ("deliver: [a]  # Ours\n", "deliver: [X, a]  # Ours\n"),
        ("deliver:\n# Ours\n-   a\nb:   1\n", "deliver:\n# Ours\n- X\n-   a\nb:   1\n"),
        ("deliver: []  # None\nb: 1\n", "deliver:  # None\n  - X\nb: 1\n"),
        ("deliver:\n#  - a\n", "deliver:\n  - X\n#  - a\n"),
    ],
)
def test_a_chat_is_added_and_every_other_line_kept(before, after):
    assert with_item(before, Path("a.yaml"), "deliver", "X").rstrip() == after.rstrip()


@pytest.mark.parametrize("text", ['{"task": "Mine"}', "deliver: &all\n  - a\nescalate: *all\n"])
def test_a_file_that_would_come_to_mean_something_else_is_left_alone(text):
    with pytest.raises(UserError, match="Add this under `deliver`: X"):
        with_item(text, Path("a.yaml"), "deliver", "X")


def test_env_keeps_its_other_lines_as_notepad_saved_them(tmp_path):
    file = tmp_path / ".env"
    file.write_bytes("# Café\r\nexport OWNER_CHAT= # mine\r\nB='x y'".encode("utf-16"))

    set_variable(tmp_path, "OWNER_CHAT", "42")
    set_variable(tmp_path, "C", "1")

    assert (
        file.read_bytes().decode() == "# Café\r\nexport OWNER_CHAT=42 # mine\r\nB='x y'\r\nC=1\r\n"
    )
