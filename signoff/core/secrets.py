"""Secrets are learned as they are read, and struck from all text on its way out."""

import json
import logging
import re
import sys
import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from threading import Lock
from typing import Any
from urllib.parse import quote, unquote

MASK = "[redacted]"
# Striking a shorter value wherever it stands would mangle ordinary words.
MIN_LENGTH = 8
# Anything shorter is a setting, such as `on` or `1`, and could keep nobody out.
_SHORTEST = 4
_SECRET_NAME = re.compile(
    r"(APIKEY|TOKEN|SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIALS?|AUTH_STRING|_PWD|(^|_)(KEY|PASS|PAT))"
    r"(_?\d+)?$|BEARER_TOKEN_",
    re.I,
)
_URL_PASSWORD = re.compile(r"(://[^/\s:@]{0,200}:)([^/\s]{1,500})@")
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
# What a report could well say: one word that can be spoken, a number or a date.
_ORDINARY = re.compile(
    r"(?!.*(?i:secret|token|[^aeiouy]{5}))(?:[A-Z]?[a-z]{1,13}|[A-Z]{1,13})|[\d.,-]{1,10}"
)
# Everyone knows these, so they guard nothing even where they are used.
_FACTORY_PASSWORDS = ("postgres", "password")
# What comes before a value that is given as a password.
_AS_PASSWORD = (
    r"""(?i:pass\w{0,6}|pwd|secret|token|[_-]key|authorization|cookie)\d?["']? ?[=:] ?["']?"""
    r"|(?i:bearer) |://[^/\s:@]{0,200}:"
)
_WORD_START, _WORD_END = r"(?<![^\W_])", r"(?![^\W_])"


@dataclass(frozen=True)
class _Secret:
    text: str
    mask: str
    # Where it is struck. The group is what comes before it, and stays.
    pattern: re.Pattern[str]
    errors_only: bool


_known: tuple[_Secret, ...] = ()
_learning = Lock()


def protect(secret: str) -> None:
    """Strike a value that Signoff uses as a credential, from now on."""
    secret = secret.strip()
    if secret in _FACTORY_PASSWORDS:
        _learn(secret, MASK, _AS_PASSWORD, _WORD_END)
    elif len(secret) >= MIN_LENGTH:
        _learn(secret, MASK)
    elif len(secret) >= _SHORTEST:
        _protect_as_word(secret)


def _protect_as_word(secret: str) -> None:
    """What a report could say is struck only from errors and where it is given as a password."""
    _learn(secret, MASK, _AS_PASSWORD, _WORD_END)
    could_be_said = is_ordinary(secret) or secret.lower().removesuffix("s") in ("secret", "token")
    protect_word(secret, MASK, errors_only=could_be_said)


def protect_word(text: str, mask: str, *, errors_only: bool = False) -> None:
    """Strike text of any length, but not where it is part of a longer word."""
    _learn(text, mask, _WORD_START, _WORD_END if text[-1:].isalnum() else "", errors_only)


def protect_environment(environment: Mapping[str, str], *, used: bool = False) -> None:
    """Protect the values that are named as secrets, and the passwords in URLs.

    One that is not `used` may be another program's. If it is also an ordinary word, it is struck
    only from errors and where it is given as a password, so that reports stay whole.
    """
    for name, value in environment.items():
        found = [value.strip()] if _SECRET_NAME.search(name) else []
        if password := _URL_PASSWORD.search(value):
            found += (password[2], unquote(password[2]))
        for secret in found:
            if not used and len(secret) < MIN_LENGTH:
                continue
            if used or not is_ordinary(secret) or secret in _FACTORY_PASSWORDS:
                protect(secret)
            else:
                _protect_as_word(secret)


def is_ordinary(value: str) -> bool:
    return bool(_ORDINARY.fullmatch(value))


def _learn(
    secret: str, mask: str, before: str = "", after: str = "", errors_only: bool = False
) -> None:
    """Also as it is spelled in URLs and JSON."""
    global _known
    in_json = (json.dumps(secret, ensure_ascii=plain)[1:-1] for plain in (True, False))
    in_urls = (quote(secret, safe, errors="replace") for safe in ("", "%/:?#[]@!$&'()*+,;="))
    spellings = dict.fromkeys(filter(None, (secret, *in_urls, *in_json)))
    new = (
        _Secret(text, mask, re.compile(f"({before}){re.escape(text)}{after}"), errors_only)
        for text in spellings
    )
    with _learning:
        # The longest first, so that a part's mask cannot leave the rest of a secret in view.
        known = dict.fromkeys((*_known, *new))
        _known = tuple(sorted(known, key=lambda s: (-len(s.text), s.mask == MASK)))


def redact(text: str) -> str:
    return _strike(text, is_error=False)


def redact_error(text: str) -> str:
    """An error is no report, so words that only may be secrets are struck from it too."""
    return _strike(text, is_error=True)


def _strike(text: str, is_error: bool) -> str:
    for secret in _known:
        if secret.text in text and (is_error or not secret.errors_only):
            text = secret.pattern.sub(r"\g<1>" + secret.mask.replace("\\", r"\\"), text)
    return text


def holds_credential(text: str) -> bool:
    """A key or a password, as opposed to a part of an address that came from a variable."""
    return any(s.mask == MASK and not s.errors_only and s.pattern.search(text) for s in _known)


def redacted_json(value: object, **options: Any) -> str:
    """Only strings are struck: a password of digits must not break a number that holds it."""
    text = json.dumps(value, **options)
    if not any(secret.text in text for secret in _known):
        return text
    return _JSON_STRING.sub(lambda found: json.dumps(redact(json.loads(found[0])), **options), text)


def without_password(url: str) -> str:
    """A URL fit to show, even where its password is too short to be struck by value."""
    return redact(_URL_PASSWORD.sub(rf"\1{MASK}@", url))


def describe(error: BaseException) -> str:
    """An unexpected error in one line that is safe to store and send."""
    return redact_error(f"{type(error).__name__}: {error}")


def redact_logs() -> None:
    """Cover every logger, and the traceback of a crash: libraries show URLs that hold tokens."""
    logging.setLogRecordFactory(_RedactedRecord)
    sys.excepthook = _print_crash


def _print_crash(kind: object, error: BaseException, trace: object) -> None:
    sys.stderr.write(redact_error("".join(traceback.format_exception(error))))


class _RedactedRecord(logging.LogRecord):
    def getMessage(self) -> str:
        if self.exc_info and not self.exc_text:
            self.exc_text = redact_error(logging.Formatter().formatException(self.exc_info))
        return redact(super().getMessage())
