import asyncio
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import click
from telegram import Update

from signoff.cli.bot.chats import chat_of, ids_of, title_of
from signoff.cli.output import json_option, print_json, say, working
from signoff.cli.start import scaffold, wiring
from signoff.cli.start.asking import ask_secret, has_terminal, offer_key
from signoff.cli.start.editing import set_variable
from signoff.cli.start.pairing import BadToken, Pairing, bot_name
from signoff.control.alert import send_now
from signoff.control.discovery import is_serving
from signoff.core.errors import UserError
from signoff.core.text import read_text
from signoff.delivery.channel import NotSent
from signoff.delivery.telegram import TelegramChat
from signoff.workspace.folder import Workspace, default_root
from signoff.workspace.saving import save

_TOKEN = "TELEGRAM_BOT_TOKEN"


@click.command()
@click.argument("name", required=False)
@click.option("--owner", "new_owner", is_flag=True, help="Replace the owner's chat.")
@click.option(
    "--wait",
    type=click.IntRange(1, 86_400),
    default=600,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for a message.",
)
@json_option
def connect(name: str | None, new_owner: bool, wait: int, as_json: bool) -> None:
    """Find a Telegram chat, send it a test message, and write its id into the deployment NAME.

    The first private chat becomes the owner's, which hears of failures and may command the bot.
    Any other chat, group, topic or channel gets the reports. A chat proves that it is yours by
    sending a code, which only this terminal shows.
    """
    if not name:
        scaffold.prepare(default_root())
    setup = _Setup(workspace := Workspace(), wait, as_json)
    setup.files = _chosen_files(workspace, name, setup.asks)
    scaffold.prepare(workspace.root)
    setup.owner = None if new_owner else wiring.known(wiring.OWNER)
    bot = setup.sign_in()
    # A deployment that lacked only its owner needs no message.
    is_done = setup.owner and setup.edit(wiring.with_owner)
    while not is_done or setup.wants_another():
        setup.add_chat(bot)
        is_done = True
    if as_json:
        chats = [chat.model_dump() for chat in setup.readers]
        owner = setup.owner and setup.owner.telegram
        print_json({"bot": bot, "owner": owner, "readers": chats, "changed": sorted(setup.changed)})
        return
    offer_key(workspace.root, workspace.settings)
    say(f"\nNext: {setup.next_step()}")


def _chosen_files(workspace: Workspace, name: str | None, asks: bool) -> list[Path]:
    files = workspace.deployment_files()
    if not name and len(files) > 1 and asks:
        newest = max(files, key=lambda name: (workspace.root / files[name]).stat().st_mtime)
        name = click.prompt("For which deployment", newest, type=click.Choice(list(files)))
    if name:
        return [workspace.deployment_file(name)]
    return [
        file
        for file in files.values()
        if len(files) == 1 or wiring.AWAITS_OWNER in read_text(workspace.root / file, file)
    ]


class _Setup:
    """Each chat is saved as soon as it is found, so that Ctrl-C loses none."""

    def __init__(self, workspace: Workspace, wait: int, as_json: bool) -> None:
        self.workspace, self.wait = workspace, wait
        self.asks = has_terminal() and not as_json
        self.say = partial(say, aside=as_json)
        self.files: list[Path] = []
        self.owner: TelegramChat | None = None
        self.readers: list[TelegramChat] = []
        self.changed: set[Path] = set()

    def sign_in(self) -> str:
        workspace = self.workspace
        if workspace.settings.telegram_bot_token or not self.asks:
            try:
                with working("Asking Telegram"):
                    return bot_name(workspace.settings)
            except BadToken:
                if not self.asks:
                    raise
                say(f"Telegram does not accept {_TOKEN}. If you have exported it, unset it.")
        say("In Telegram, send /newbot to @BotFather. It answers with your bot's token.")
        question = "Paste the token (it stays hidden)"
        workspace.settings = ask_secret(workspace.root, _TOKEN, question, bot_name, optional=False)
        return bot_name(workspace.settings)

    def wants_another(self) -> bool:
        if self.owner:
            return self.asks and click.confirm("\nSend the reports to another chat as well?")
        question = "\nA schedule needs someone to tell of failures. Connect your own chat now?"
        return self.asks and click.confirm(question, default=True)

    def add_chat(self, bot: str) -> None:
        update = self._wait_for_one(bot)
        chat, title, root = chat_of(update), title_of(update), self.workspace.root
        is_owner = not self.owner and chat.user_id is not None
        if not is_owner and len(self.files) != 1 and self.workspace.deployment_files():
            cause = f"There are several deployments, and {title} may not be meant to get them all."
            raise UserError(cause, "Name one: signoff connect NAME")
        role = "You will hear of failures here." if is_owner else "Reports will arrive here."
        try:
            send_now(self.workspace.settings, chat, f"Signoff is connected. {role}")
        except NotSent as problem:
            fix = "Let the bot post there, and run `signoff connect` again."
            raise UserError(f"The test message did not reach {title}: {problem}.", fix) from None
        self.say(f"Sent a test message to {title} ({ids_of(chat)}).", "green")
        if is_owner:
            self.owner = chat
            set_variable(root, wiring.OWNER, chat.telegram)
            self.say(f"Saved in .env as {wiring.OWNER}.", "dim")
            self.edit(partial(wiring.with_owner, beside_others=True))
            return
        self.readers.append(chat)
        self.edit(partial(wiring.with_readers, chat=chat, title=title))
        if not self.files:
            set_variable(root, wiring.READERS, chat.name.removeprefix("telegram:"))
            self.say(f"Saved in .env as {wiring.READERS}, for `signoff new`.", "dim")

    def edit(self, change: Callable[[str, Path], str]) -> bool:
        edited = False
        for file in self.files:
            text = read_text(self.workspace.root / file, file)
            if (new := change(text, file)) != text:
                save(self.workspace.root, file, new)
                started = wiring.AWAITS_OWNER in text and wiring.AWAITS_OWNER not in new
                self.say(f"Added it to {file}{', whose schedule is now on' * started}.", "dim")
                self.changed.add(file)
                edited = True
        return edited

    def next_step(self) -> str:
        if not self.owner:
            return "`signoff connect` again, from your own chat, which will hear of failures."
        if self.files:
            name = self.files[0].stem
            return f"`signoff run {name}` sends a report now, and `signoff serve` keeps schedules."
        if self.workspace.deployment_files():
            return "`signoff connect NAME` adds your chat to a deployment."
        return '`signoff new NAME "TASK"` makes a report.'

    def _wait_for_one(self, bot: str) -> Update:
        if is_serving(self.workspace):
            cause = "`signoff serve` is running, and takes the bot's messages."
            raise UserError(cause, "Stop it, connect, and start it again.")
        remark = partial(say, style="yellow", aside=True)
        pairing = Pairing(self.owner.user_id if self.owner else None, remark)
        code = pairing.code
        private = f"open https://t.me/{bot}?start={code} and press Start, or send @{bot} {code}"
        ways = [
            f"  A group or a topic: add @{bot}, then send there: /start@{bot} {code}",
            f"  A channel: make @{bot} an administrator, then post: {code}",
        ]
        if self.owner:
            ways = ["Where should the reports go?", *ways, f"  A person: they {private}"]
        else:
            ways = [f"To be the owner, {private}", "", "Or connect the readers first.", *ways]
        with ExitStack() as waiting:

            def ready() -> None:
                self.say("\n" + "\n".join(ways))
                waiting.enter_context(working("Waiting for the message"))

            return asyncio.run(pairing.wait(self.workspace.settings, self.wait, ready))
