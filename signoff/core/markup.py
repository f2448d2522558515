"""Keeping outside text as text inside prompts and Markdown."""

import re

from signoff.core.text import digest

_MARKDOWN_SYNTAX = re.compile(r"([\\`*_\[\]<>|~#&$])")


def fenced(name: str, text: str, **attributes: object) -> str:
    """Wrap data for a prompt, unaltered so that it can be quoted.

    The tag ends in a hash of the text, so the text cannot hold its own closing tag, and equal
    text gives an equal prompt for the cache.
    """
    tag = f"{name}-{digest(text)[:8]}"
    shown = "".join(f' {key}="{_attribute(value)}"' for key, value in attributes.items() if value)
    return f"<{tag}{shown}>\n{text}\n</{tag}>"


def literal(text: object) -> str:
    """One line of Markdown that renders as exactly this text."""
    return _MARKDOWN_SYNTAX.sub(r"\\\1", " ".join(str(text).split()))


def _attribute(value: object) -> str:
    # Ampersands stay, because the writer copies addresses from here.
    return " ".join(str(value).split()).replace('"', "'").replace("<", "‹").replace(">", "›")
