"""The one layer of retries around Anthropic's API. The SDK's own is turned off."""

import logging
import random
import re
import time
from collections.abc import Callable
from typing import TypeVar

import anthropic
import httpx2

from signoff.core.clock import Deadline
from signoff.core.errors import Outage
from signoff.core.network import advice
from signoff.core.secrets import redact
from signoff.core.text import plural

T = TypeVar("T")

# The quick tries that every request gets, and the longest that it may spend waiting between them.
MAX_TRIES, MAX_WAIT_SECONDS = 5, 180
FIRST_WAIT_SECONDS = 0.5
# The wait doubles up to about a minute, so a patient request can go on for about an hour.
PATIENT_TRIES, _MOST_DOUBLINGS = 60, 7
# A stream that broke is paid for, so fewer of those are tried.
MOST_BROKEN = 8
# Patience ends with this share of the time left, for the rest of the work and its message.
_SPARE = 0.2

# Errors inside a stream that waiting does not mend. The last is Bedrock's.
_LASTING = (
    *("invalid_request_error", "authentication_error", "billing_error", "permission_error"),
    *("not_found_error", "request_too_large", "validationException"),
)
_NEW_KEY = ". To replace an Anthropic key, run `signoff doctor --live`."

log = logging.getLogger(__name__)


class BrokenStream(Exception):
    """The stream closed, or made no sense, before the reply was whole."""


# Once a stream is open, the SDK lets some of its HTTP library's errors through unwrapped.
FAULTS = (anthropic.AnthropicError, httpx2.RequestError, BrokenStream)


def with_retries(request: Callable[[], T], deadline: Deadline, *, patient: bool = True) -> T:
    """Make a request until it works. Raise `Outage` when asking again cannot help in time."""
    waited, tries, broken = 0.0, 0, 0
    while True:
        deadline.check()
        had_left = deadline.left
        try:
            return request()
        except FAULTS as fault:
            deadline.check()
            tries, broken = tries + 1, broken + isinstance(fault, BrokenStream)
            cause, asked = explain(fault), _retry_after(fault)
            if not may_pass(fault):
                fix = _NEW_KEY * isinstance(fault, anthropic.AuthenticationError)
                raise Outage(f"Anthropic refused the request: {cause}{fix}") from None
        backoff = FIRST_WAIT_SECONDS * 2 ** min(tries - 1, _MOST_DOUBLINGS)
        wait = asked or backoff * random.uniform(1, 1.25)
        room = min(deadline.left, MAX_WAIT_SECONDS - waited) if tries < MAX_TRIES else 0
        if waits_on := patient and tries < PATIENT_TRIES and broken < MOST_BROKEN:
            room = max(room, deadline.left - _SPARE * deadline.seconds)
        if wait > room:
            lasted = f" over {waited / 60:.0f} minutes" if waited >= 90 else ""
            what = f"failed {plural(tries, 'time')} running{lasted}"
            if asked and room > 0:
                what = f"asked for a wait of {wait:.0f} s"
            raise Outage(f"Anthropic {what}: {cause}", down="service")
        limit = f", and for up to {room / 60:.0f} minutes" if waits_on and room >= 90 else ""
        log.warning("Anthropic: %s. Trying again in %.1f s%s.", cause, wait, limit)
        _sleep(wait, deadline)
        deadline.check()
        deadline.lose(had_left)
        waited += wait


def _sleep(seconds: float, deadline: Deadline) -> None:
    """A run that is cancelled ends its deadline, and must not sleep on."""
    while seconds > 0 and deadline.left:
        time.sleep(min(seconds, 1))
        seconds -= 1


def explain(fault: Exception) -> str:
    if isinstance(fault, anthropic.APIStatusError):
        status = "mid-stream" if fault.status_code == 200 else f"HTTP {fault.status_code}"
        said = redact(f"{fault.api_message or fault.message} ({status})")[:500]
        return said + ". Set ANTHROPIC_WORKSPACE_ID" * ("anthropic-workspace-id" in said)
    # The SDK's "Connection error" leaves out whether it was the name, the port or the certificate.
    causes = (str(error).rstrip(".") for error in (fault, fault.__cause__) if error)
    said = redact(": ".join(filter(None, causes)) or type(fault).__name__)
    return said + advice(fault.__cause__ or fault)


def may_pass(fault: Exception) -> bool:
    if not isinstance(fault, anthropic.APIError) and isinstance(fault, anthropic.AnthropicError):
        # Credentials could not be read, or an identity could not be exchanged for them.
        return (getattr(fault, "status_code", None) or 0) >= 500
    if not isinstance(fault, anthropic.APIStatusError):
        return not re.search("CERTIFICATE_VERIFY_FAILED|407 Proxy", explain(fault))
    # A spend limit comes as a 429, like a rate limit, but waiting does not lift it.
    if "spend_limit" in (fault.error_code or ""):
        return False
    if fault.status_code == 200:
        return fault.type not in _LASTING
    return fault.status_code in (408, 409, 429) or fault.status_code >= 500


def _retry_after(fault: Exception) -> float | None:
    if not isinstance(fault, anthropic.APIStatusError):
        return None
    try:
        return max(0, float(fault.response.headers.get("retry-after", "")))
    except ValueError:
        return None
