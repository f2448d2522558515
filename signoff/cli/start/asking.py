"""Questions for a person at a terminal, and the keys that they paste."""

import re
import sys
from collections.abc import Callable
from pathlib import Path

import click

from signoff.claude.sign_in import connect, credential_name
from signoff.claude.spec import DEFAULT_WRITER
from signoff.cli.output import say, working
from signoff.cli.start.editing import set_variable
from signoff.core.errors import UserError
from signoff.core.secrets import protect
from signoff.core.settings import Settings

_KEY = "ANTHROPIC_API_KEY"


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def ask_secret(
    root: Path, name: str, question: str, check: Callable[[Settings], object], *, optional: bool
) -> Settings:
    """Ask, with no echo, until `check` raises no `UserError`. Only then is it saved in .env."""
    default = "" if optional else None
    while value := click.prompt(question, default, hide_input=True, show_default=False).strip():
        # It may have been copied with its name or its quotes.
        protect(value := value.removeprefix(f"{name}=").strip("\"'"))
        try:
            if not re.fullmatch(r"[\w:.+/=-]+", value, re.ASCII):
                raise UserError("That holds a space or another stray character.", "Copy it again.")
            with working("Checking it"):
                check(Settings(**{name.lower(): value}))  # type: ignore[arg-type]
        except UserError as refusal:
            say(refusal, "yellow")
            continue
        set_variable(root, name, value)
        say(f"Saved in .env as {name}.", "dim")
        break
    return Settings.load(root)


def offer_key(root: Path, settings: Settings) -> Settings:
    """The settings, with a new Anthropic key if there was none that works and one is at hand."""
    if not has_terminal():
        return settings
    if not (name := credential_name(settings)):
        say("\nReports are written with an Anthropic key, from https://platform.claude.com.")
    elif name == _KEY and (refusal := _refusal(settings)):
        say(f"\nAnthropic does not accept {_KEY}: {refusal}.", "yellow")
        say("If you have exported it, unset it. If `signoff serve` is running, restart it after.")
    else:
        return settings
    question = (
        f"Paste {'another' if name else 'it'} (it stays hidden), or press Enter to do that later"
    )
    return ask_secret(root, _KEY, question, _check_key, optional=True)


def _check_key(settings: Settings) -> None:
    if refusal := _refusal(settings):
        raise UserError(f"Anthropic does not accept it: {refusal}.")


def _refusal(settings: Settings) -> str:
    import anthropic

    from signoff.claude.retries import explain

    try:
        with working("Checking the key"):
            sdk = connect(settings).with_options(timeout=10, max_retries=1)
            sdk.models.retrieve(DEFAULT_WRITER)
    except (anthropic.AuthenticationError, UserError) as refusal:
        return explain(refusal)
    except anthropic.APIError as fault:
        # That says nothing against the key, and asking for it again would not help.
        say(f"The key could not be checked: {explain(fault)}.", "yellow", aside=True)
    return ""
