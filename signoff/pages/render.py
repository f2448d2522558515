"""Templates into self-contained pages."""

import base64
import hashlib
import re
from datetime import datetime
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from signoff.core.clock import now
from signoff.core.draft.inline import visible
from signoff.core.secrets import redact
from signoff.core.text import plural
from signoff.editions.direction import is_right_to_left
from signoff.editions.sources import is_web

_TONES = {
    "good": ("pass", "satisfied", "delivered", "backed"),
    "bad": (
        "fail",
        "failed",
        "escalated",
        "undelivered",
        "needs_revision",
        "interrupted",
        "unbacked",
    ),
    "warn": ("ungraded", "held", "waiting", "running"),
}


def render(template: str, **values: Any) -> str:
    # A source or a tool could otherwise reorder the words around its own.
    return redact(visible(_environment().get_template(template).render(built=now(), **values)))


def usd(amount: float | None) -> str:
    if amount is None:
        return "–"
    return f"${amount:,.3f}" if 0 < amount < 1 else f"${amount:,.2f}"


@cache
def _environment() -> Environment:
    loader = PackageLoader("signoff.pages")
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    tones = {word: tone for tone, words in _TONES.items() for word in words}
    environment.tests["web"] = is_web
    environment.filters.update(
        usd=usd,
        plural=plural,
        when=_when,
        direction=_direction,
        quoting=_quoting,
        tone=lambda word: tones.get(word, ""),
        words=lambda name: str(name).replace("_", " "),
        percent=lambda share: "–" if share is None else f"{share:.0%}",
        number=lambda value: "–" if value is None else f"{round(value, 2):,.12g}",
    )
    # The policy lets this one script run, by its hash, and nothing else.
    script = loader.get_source(environment, "filter.js")[0]
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    environment.globals.update(filter_script=script, filter_script_hash=script_hash)
    return environment


def _direction(text: str) -> str:
    return "rtl" if is_right_to_left(text) else "ltr"


def _quoting(sentence: str) -> Markup:
    """One of our own sentences, in which quoted words keep their own direction."""
    return Markup().join(
        Markup('<bdi dir="rtl">{}</bdi>').format(piece) if is_right_to_left(piece) else piece
        for piece in re.split('(["“”])', sentence)
    )


def _when(moment: datetime) -> str:
    return f"{moment.day} {moment:%b %Y, %H:%M} UTC"
