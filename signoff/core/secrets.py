"""Secrets are learned as they are read, and struck from all text on its way out."""

import json
import logging
import re
import sys
import traceback
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, unquote

MASK = "[redacted]"
# Striking a shorter value would mangle ordinary words, and it guards nothing.
_MIN_LENGTH = 8
_SECRET_NAME = re.compile(
    r"(APIKEY|TOKEN|SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIALS?|AUTH_STRING|_PWD|(^|_)(KEY|PASS|PAT))"
    r"(_?\d+)?$",
    re.I,
)
_URL_PASSWORD = re.compile(r"(://[^/\s:@]{0,200}:)([^/\s]{1,500})@")
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')

_known: tuple[str, ...] = ()


def protect(secret: str) -> None:
    """Strike this value, also as it is spelled in URLs and JSON, from now on."""
    global _known
    if len(secret := secret.strip()) >= _MIN_LENGTH:
        in_json = (json.dumps(secret, ensure_ascii=plain)[1:-1] for plain in (True, False))
        spellings = {secret, quote(secret, safe=""), *in_json}
        _known = tuple(sorted({*_known, *spellings}, key=len, reverse=True))


def protect_environment(environment: Mapping[str, str]) -> None:
    for name, value in environment.items():
        if _SECRET_NAME.search(name):
            protect(value)
        if password := _URL_PASSWORD.search(value):
            protect(password[2])
            protect(unquote(password[2]))


def redact(text: str) -> str:
    for secret in _known:
        text = text.replace(secret, MASK)
    return text


def redacted_json(value: object, **options: Any) -> str:
    """Only strings are struck: a password of digits must not break a number that holds it."""
    text = json.dumps(value, **options)
    if redact(text) == text:
        return text
    return _JSON_STRING.sub(lambda found: json.dumps(redact(json.loads(found[0])), **options), text)


def without_password(url: str) -> str:
    """A URL fit to show, even where its password is too short to be struck by value."""
    return redact(_URL_PASSWORD.sub(rf"\1{MASK}@", url))


def describe(error: BaseException) -> str:
    """An unexpected error in one line that is safe to store and send."""
    return redact(f"{type(error).__name__}: {error}")


def redact_logs() -> None:
    """Cover every logger, and the traceback of a crash: libraries show URLs that hold tokens."""
    logging.setLogRecordFactory(_RedactedRecord)
    sys.excepthook = _print_crash


def _print_crash(kind: object, error: BaseException, trace: object) -> None:
    sys.stderr.write(redact("".join(traceback.format_exception(error))))


class _RedactedRecord(logging.LogRecord):
    def getMessage(self) -> str:
        if self.exc_info and not self.exc_text:
            self.exc_text = redact(logging.Formatter().formatException(self.exc_info))
        return redact(super().getMessage())
