"""The one layer of retries around Anthropic's API. The SDK's own is turned off."""

import logging
import random
import time
from collections.abc import Callable
from typing import TypeVar

import anthropic
import httpx2

from signoff.core.clock import Deadline
from signoff.core.errors import Outage
from signoff.core.secrets import redact

T = TypeVar("T")

MAX_TRIES = 5
FIRST_WAIT_SECONDS = 0.5
# The longest that one request may spend waiting between its tries.
MAX_WAIT_SECONDS = 180

_PASSING_FAULTS = ("overloaded_error", "api_error", "rate_limit_error", "timeout_error", None)

log = logging.getLogger(__name__)


class BrokenStream(Exception):
    """The stream closed, or made no sense, before the reply was whole."""


# Once a stream is open, the SDK lets some of its HTTP library's errors through unwrapped.
FAULTS = (anthropic.APIError, httpx2.RequestError, BrokenStream)


def with_retries(request: Callable[[], T], deadline: Deadline, *, patient: bool = True) -> T:
    """Make a request until it works. Raise `Outage` when asking again cannot help."""
    waited, tries = 0.0, 0
    while True:
        deadline.check()
        try:
            return request()
        except FAULTS as fault:
            deadline.check()
            tries += 1
            cause = explain(fault)
            backoff = FIRST_WAIT_SECONDS * 2 ** (tries - 1) * random.uniform(1, 1.25)
            wait = _retry_after(fault) or backoff
            if not _may_pass(fault):
                raise Outage(f"Anthropic refused the request: {cause}") from None
            if tries == MAX_TRIES:
                raise Outage(f"Anthropic failed {tries} times running: {cause}") from None
            if wait > min(deadline.left, MAX_WAIT_SECONDS - waited):
                raise Outage(f"Anthropic asked for a wait of {wait:.0f} s: {cause}") from None
        log.warning("Anthropic: %s. Trying again in %.1f s.", cause, wait)
        time.sleep(wait)
        waited += wait


def explain(fault: Exception) -> str:
    if isinstance(fault, anthropic.APIStatusError):
        status = "mid-stream" if fault.status_code == 200 else f"HTTP {fault.status_code}"
        return redact(f"{fault.api_message or fault.message} ({status})")[:500]
    # The SDK's "Connection error" leaves out whether it was the name, the port or the certificate.
    causes = (str(error).rstrip(".") for error in (fault, fault.__cause__) if error)
    return redact(": ".join(filter(None, causes)) or type(fault).__name__)


def _may_pass(fault: Exception) -> bool:
    if not isinstance(fault, anthropic.APIStatusError):
        return True
    # A spend limit comes as a 429, like a rate limit, but waiting does not lift it.
    if "spend_limit" in (fault.error_code or ""):
        return False
    if fault.status_code == 200:
        return fault.type in _PASSING_FAULTS
    return fault.status_code in (408, 409, 429) or fault.status_code >= 500


def _retry_after(fault: Exception) -> float | None:
    if not isinstance(fault, anthropic.APIStatusError):
        return None
    try:
        return max(0, float(fault.response.headers.get("retry-after", "")))
    except ValueError:
        return None
