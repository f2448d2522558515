"""Whether Anthropic and Telegram take our keys, and offer what the files name."""

import asyncio
from collections.abc import Iterator, Sequence

import anthropic
from telegram import Bot, error

from signoff.claude.platforms import Feature, platform_of
from signoff.claude.retries import explain
from signoff.claude.sign_in import connect, credential_name
from signoff.cli.bot.chats import UPDATES, chat_of, ids_of, title_of
from signoff.cli.doctor.answer import Answer, fail, ok, warn
from signoff.control.discovery import is_serving
from signoff.core.errors import UserError
from signoff.delivery import telegram_api
from signoff.delivery.outbox import Outbox
from signoff.delivery.telegram import TelegramChat
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan

_ORDER = ("keys", "models", "chats")
_TOKEN = "TELEGRAM_BOT_TOKEN"


def examine(workspace: Workspace, plans: Sequence[Plan]) -> list[Answer]:
    answers = [*_anthropic(workspace, plans), *asyncio.run(_telegram(workspace, plans))]
    for plan in plans:
        try:
            plan.check_ready(sending=True)
        except UserError as mistake:
            if not any(
                (new := fail("keys", plan.name, mistake)).detail == a.detail for a in answers
            ):
                answers.append(new)
    return sorted(answers, key=lambda answer: _ORDER.index(answer.check))


def credential(workspace: Workspace) -> str:
    return credential_name(workspace.settings) or "ANTHROPIC_API_KEY"


def _anthropic(workspace: Workspace, plans: Sequence[Plan]) -> Iterator[Answer]:
    key = credential(workspace)
    try:
        platform = platform_of(workspace.settings)
        sdk = connect(workspace.settings).with_options(timeout=10, max_retries=1)
    except UserError as mistake:
        yield fail("keys", key, mistake)
        return
    if Feature.MODEL_LIST in platform.lacks:
        yield ok("keys", key, f"Claude is on {platform.name}. Only --live can try it there.")
        return
    models = sorted({model for plan in plans for model in _models(plan)})
    for model in models:
        try:
            sdk.models.retrieve(model)
            yield ok("models", model, "Anthropic offers it.")
        except anthropic.NotFoundError:
            users = ", ".join(plan.name for plan in plans if model in _models(plan))
            yield fail("models", model, f"Anthropic does not offer it. Change it in {users}.")
        except anthropic.APIConnectionError as fault:
            yield fail("keys", key, f"Anthropic cannot be reached: {explain(fault)}.")
            return
        except (anthropic.AnthropicError, UnicodeError) as fault:
            refused = isinstance(fault, anthropic.AuthenticationError) and key.endswith("API_KEY")
            fix = " On a terminal, `signoff doctor --live` asks for another." * refused
            yield fail("keys", key, f"Anthropic did not accept it: {explain(fault)}.{fix}")
            return
    if models:
        yield ok("keys", key, "Anthropic accepts it.")


def _models(plan: Plan) -> set[str]:
    deployment = plan.deployment
    specs = (deployment.writer, deployment.grader, deployment.reader, *deployment.specialists)
    return {spec.model for spec in specs if spec}


async def _telegram(workspace: Workspace, plans: Sequence[Plan]) -> list[Answer]:
    chats: set[str] = set()
    for plan in plans:
        outbox = Outbox(workspace.ledger, workspace.settings, plan.name)
        channels = map(outbox.current, plan.deployment.deliver + plan.deployment.escalate)
        chats.update(chat.telegram for chat in channels if isinstance(chat, TelegramChat))
    if not chats and not workspace.settings.telegram_bot_token:
        return []
    try:
        async with telegram_api.connect(workspace.settings) as bot:
            me = await bot.get_me()
            answers = [ok("keys", _TOKEN, f"Telegram accepts it, as @{me.username}.")]
            answers += [await _reach(bot, chat) for chat in sorted(chats)]
            return [*answers, await _seen(bot, workspace)]
    except UserError as mistake:
        return [fail("keys", _TOKEN, mistake)]
    except error.InvalidToken:
        return [fail("keys", _TOKEN, "Telegram does not accept it. Copy it from @BotFather.")]
    except error.TelegramError as fault:
        return [fail("keys", _TOKEN, f"Telegram cannot be reached: {fault.message}")]


async def _reach(bot: Bot, chat: str) -> Answer:
    try:
        found = await bot.get_chat(chat)
    except error.ChatMigrated as moved:
        return warn("chats", chat, f"It is now {moved.new_chat_id}. Messages follow it there.")
    except (error.BadRequest, error.Forbidden) as refusal:
        advice = "Add the bot to the group, or send it a message first."
        return fail("chats", chat, f"The bot cannot reach it: {refusal.message}. {advice}")
    except error.TelegramError as fault:
        return warn("chats", chat, f"Telegram did not say: {fault.message}")
    return ok("chats", chat, f"The bot can reach {found.effective_name}.")


async def _seen(bot: Bot, workspace: Workspace) -> Answer:
    seen: dict[str, str] = {}
    try:
        # Asking would cut off a bot that is polling. With no offset, it uses up no update.
        for update in (
            ()
            if is_serving(workspace)
            else await bot.get_updates(timeout=0, allowed_updates=UPDATES)
        ):
            if update.effective_chat:
                seen[ids_of(chat_of(update))] = title_of(update)
    except error.TelegramError as fault:
        return warn("chats", "seen", f"Telegram did not list the bot's messages: {fault.message}")
    listed = "; ".join(f"{chat} ({name})" for chat, name in seen.items())
    return ok("chats", "seen", listed or "None lately. `signoff connect` finds a chat's id.")
