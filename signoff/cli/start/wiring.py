"""Chats into a deployment's file, whichever of `new` and `connect` comes first."""

import os
import re
from pathlib import Path

from signoff.cli.start.editing import with_item
from signoff.core.errors import UserError
from signoff.delivery.telegram import TelegramChat
from signoff.workspace import yaml_file

OWNER = "OWNER_CHAT"
# `CHAT` or `CHAT/TOPIC`: readers who were connected when no deployment was there to name them.
READERS = "READERS_CHAT"
# A schedule may not start with nobody to tell of a failure. This marks one that waits.
AWAITS_OWNER = ", active: false}  # `signoff connect` starts it."


def known(name: str) -> TelegramChat | None:
    if not (value := os.environ.get(name, "").strip()):
        return None
    if not (parts := re.fullmatch(r"(-?\d+|@\w+)(?:/([1-9]\d*))?", value, re.ASCII)):
        raise UserError(f"{name} is not a Telegram chat's id.", "Remove it from .env.")
    return TelegramChat(telegram=parts[1], topic=int(parts[2]) if parts[2] else None)


def with_owner(text: str, file: Path, *, beside_others: bool = False) -> str:
    """The owner hears of failures, and gets the reports too if nobody else does."""
    tree, owner, item = _keys(text, file), known(OWNER), f'{{telegram: "${{{OWNER}}}"}}'
    assert owner
    if not tree.get("deliver"):
        text = with_item(text, file, "deliver", item)
    if not tree.get("escalate") or (beside_others and not _lists(tree["escalate"], owner)):
        text = with_item(text, file, "escalate", item)
    return text.replace(AWAITS_OWNER, "}")


def with_readers(text: str, file: Path, chat: TelegramChat, title: str = "") -> str:
    if _lists(_keys(text, file).get("deliver") or [], chat):
        return text
    topic = f", topic: {chat.thread}" if chat.thread else ""
    return with_item(text, file, "deliver", f'{{telegram: "{chat.telegram}"{topic}}}', title)


def _keys(text: str, file: Path) -> dict[str, list[object]]:
    tree = yaml_file.load(text, file)
    if not isinstance(tree, dict) or not all(
        isinstance(tree.get(key) or [], list) for key in ("deliver", "escalate")
    ):
        raise UserError("is not a sound deployment.", "`signoff doctor` says why.", file=file)
    return tree


def _lists(entries: list[object], chat: TelegramChat) -> bool:
    return (chat.telegram, chat.thread) in [
        (os.path.expandvars(str(entry.get("telegram"))), entry.get("topic"))
        for entry in entries
        if isinstance(entry, dict)
    ]
