"""Bytes into text, and text made safe to store."""

import hashlib
import json
import logging
import re
from pathlib import Path

from signoff.core.errors import UserError

MAX_TEXT_FILE_BYTES = 5_000_000
_NOT_ASCII = re.compile(rb"[\x80-\xff]")
_SAMPLE_BYTES = 20_000
# A few letters cannot tell one Latin code page from another: £5 would be read as Ł5.
_LEANING_WEST = b"uk"
# It would warn of lost characters in an empty file. With Latin-1 last, none is ever lost.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)

# PostgreSQL refuses NUL, no encoder takes a lone surrogate, and terminals obey escapes.
_UNSTORABLE = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f\ud800-\udfff]")


def clean(text: str) -> str:
    return _UNSTORABLE.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def decode(data: bytes, encoding: str | None = None) -> str:
    """A file as an editor or spreadsheet saved it. A byte-order mark overrules `encoding`."""
    from bs4.dammit import UnicodeDammit
    from chardetng_py import detect

    # Firefox's detector is slow, and needs only the lines from the first letter that is not ASCII.
    first = None if data.isascii() else _NOT_ASCII.search(data)
    start = data.rfind(b"\n", 0, first.start()) + 1 if first else len(data)
    sample = data[start : start + _SAMPLE_BYTES]
    legacy = detect(sample[: sample.rfind(b"\n") + 1 or None], tld=_LEANING_WEST)
    tried = filter(None, (encoding, "utf-8", legacy, "latin-1"))
    return UnicodeDammit(data, user_encodings=list(tried)).unicode_markup or ""


def read_text(path: Path, shown_as: Path | str | None = None) -> str:
    """A file that the user wrote: a deployment, rubric, runbook or draft."""
    name = shown_as or path
    try:
        with path.open("rb") as file:
            data = file.read(MAX_TEXT_FILE_BYTES + 1)
    except OSError as error:
        raise UserError(
            f"cannot be read: {error.strerror}.", "Check the path.", file=name
        ) from None
    if len(data) > MAX_TEXT_FILE_BYTES:
        limit = MAX_TEXT_FILE_BYTES // 1_000_000
        raise UserError(f"is over the limit of {limit} MB.", "Is it the right file?", file=name)
    return clean(decode(data))


def digest(value: object) -> str:
    """A short, stable name for any JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


def estimate_tokens(text: str) -> int:
    """About four bytes a token, which also holds for scripts that use several bytes a letter."""
    return len(text.encode(errors="replace")) // 4


def shortened(text: str, length: int) -> str:
    """Cut between words, since half a number is another number."""
    if len(text) <= length:
        return text
    start = text[:length]
    return f"{start.rpartition(' ')[0] or start.rstrip('0123456789')}…"


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def dollars(usd: float) -> str:
    """Less than a cent is still money, so it is never shown as $0.00."""
    return f"${usd:.4f}" if 0 < usd < 0.01 else f"${usd:,.2f}"
