"""Secrets are learned as they are read, and struck from all text on its way out."""

import json
import logging
import re
from collections.abc import Mapping
from urllib.parse import quote

MASK = "[redacted]"
# Striking a shorter value would mangle ordinary words, and it guards nothing.
_MIN_LENGTH = 8
_SECRET_NAME = re.compile(
    r"(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASS|AUTH_STRING|CREDENTIALS?)$", re.I
)
_URL_PASSWORD = re.compile(r"(://[^/\s:@]{0,200}:)([^/\s@]{1,500})@")

_known: tuple[str, ...] = ()


def protect(secret: str) -> None:
    """Strike this value, also as it is spelled in URLs and JSON, from now on."""
    global _known
    if len(secret := secret.strip()) >= _MIN_LENGTH:
        spellings = {secret, quote(secret, safe=""), json.dumps(secret)[1:-1]}
        _known = tuple(sorted({*_known, *spellings}, key=len, reverse=True))


def protect_environment(environment: Mapping[str, str]) -> None:
    for name, value in environment.items():
        if _SECRET_NAME.search(name):
            protect(value)
        elif password := _URL_PASSWORD.search(value):
            protect(password[2])


def redact(text: str) -> str:
    for secret in _known:
        text = text.replace(secret, MASK)
    return text


def without_password(url: str) -> str:
    """A URL fit to show, even where its password is too short to be struck by value."""
    return redact(_URL_PASSWORD.sub(rf"\1{MASK}@", url))


def describe(error: BaseException) -> str:
    """An unexpected error in one line that is safe to store and send."""
    return redact(f"{type(error).__name__}: {error}")


def redact_logs() -> None:
    """Cover every logger at once: libraries log URLs that hold tokens."""
    logging.setLogRecordFactory(_RedactedRecord)


class _RedactedRecord(logging.LogRecord):
    def getMessage(self) -> str:
        if self.exc_info and not self.exc_text:
            self.exc_text = redact(logging.Formatter().formatException(self.exc_info))
        return redact(super().getMessage())
