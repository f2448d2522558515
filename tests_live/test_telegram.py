"""Each shape of request that Signoff sends to Telegram. Stop `signoff serve` first."""

import asyncio

from telegram import User

from signoff.cli.bot import readers
from signoff.cli.bot.chats import UPDATES
from signoff.cli.bot.commands import MENU
from signoff.cli.bot.people import Person
from signoff.core.settings import Settings
from signoff.delivery import telegram_api
from signoff.delivery.message import Action, Attachment, Button, Message, Press
from signoff.delivery.telegram import TelegramChat
from signoff.editions.edition import Edition, blocks_of
from signoff.ledger import feedback
from signoff.ledger.tables import Run
from signoff.workspace.folder import Workspace
from tests_live.brief import Brief

REPORT = """\
# A test by Signoff

Prices are **per seat**, from [the list](https://example.com/pricing).

<!-- chart: bar -->
| Plan | Price |
|---|---|
| Team | $59 |
| Business | $99 |

| Plan | Who it is built for | What it includes, in its own words |
|---|---|---|
| Team | Finance teams of up to ten | Reports, exports and an audit log |

> That is all.
"""


def with_bot(work):
    async def connected():
        async with telegram_api.connect(Settings()) as bot:
            return await work(bot)

    return asyncio.run(connected())


def test_it_takes_text_photos_a_document_and_buttons_that_are_then_removed(owner):
    chat, button = TelegramChat(telegram=owner), Button("Useful", Press(Action.USEFUL, "test"))
    edition, file = Edition(body=blocks_of(REPORT)), Attachment("prices.csv", "Plan\nTeam\n")
    parts = chat.split(Message(REPORT, (file,), buttons=(button,), report=edition))

    async def send(bot):
        sent = [await telegram_api.send_part(bot, chat, part) for part in parts]
        [asking] = [message for message in sent if message.reply_markup]
        return sent, await asking.edit_reply_markup(None)

    sent, edited = with_bot(send)

    # A refused photo or entity is sent as plain text, so only the answer shows that it was taken.
    assert sum(bool(message.photo) for message in sent) == 2
    assert {"bold", "text_link"} <= {entity.type for entity in sent[0].entities}
    assert sent[-1].document.file_name == "prices.csv" and not edited.reply_markup


def test_it_takes_the_question_to_a_reader_who_tapped_wrong(owner, tmp_path):
    workspace, user = Workspace(Brief(tmp_path).folder), User(int(owner), "Reader", is_bot=False)
    run = workspace.ledger.start(Run(deployment="live"))
    feedback.mark(workspace.ledger, run.id, Person(user.id, user.full_name).key, False)

    async def ask(bot):
        report = await bot.send_message(owner, "A test by Signoff. The next one needs no reply.")
        return await readers.ask(workspace, report, user, run.id)

    assert with_bot(ask)


def test_it_takes_the_bots_menu_and_its_poll(owner):
    async def start(bot):
        await bot.get_updates(timeout=0, allowed_updates=UPDATES)
        return await bot.set_my_commands(list(MENU.items())), await bot.get_webhook_info()

    has_menu, polling = with_bot(start)

    assert has_menu and set(polling.allowed_updates) == set(UPDATES)


def test_a_run_delivers_the_report_and_its_proof(anthropic, owner, tmp_path):
    brief = Brief(tmp_path, deliver=[{"telegram": owner}], attach=["proof"])

    assert brief.signoff("run", "live")["status"] == "delivered"
