"""Questions for a person at a terminal, and the keys that they paste."""

import re
import sys
from collections.abc import Callable
from pathlib import Path

import click

from signoff.claude.sign_in import connect, has_credentials
from signoff.claude.spec import DEFAULT_WRITER
from signoff.cli.output import say, working
from signoff.cli.start.editing import set_variable
from signoff.core.errors import UserError
from signoff.core.secrets import protect
from signoff.core.settings import Settings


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
    """The settings, with an Anthropic key if there was none and the user has one at hand."""
    if has_credentials(settings) or not has_terminal():
        return settings
    say("\nReports are written with an Anthropic key, from https://platform.claude.com.")
    question = "Paste it (it stays hidden), or press Enter to do that later"
    return ask_secret(root, "ANTHROPIC_API_KEY", question, _check_key, optional=True)


def _check_key(settings: Settings) -> None:
    import anthropic

    from signoff.claude.retries import explain

    try:
        connect(settings).with_options(timeout=10, max_retries=1).models.retrieve(DEFAULT_WRITER)
    except anthropic.AuthenticationError as refusal:
        raise UserError(f"Anthropic does not accept it: {explain(refusal)}.") from None
    except anthropic.APIError as fault:
        # That says nothing against the key, and asking for it again would not help.
        say(f"It could not be checked: {explain(fault)}.", "yellow", aside=True)
