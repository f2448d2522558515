"""Addresses: when two are the same, and which ones a text holds."""

import os
import re
from collections.abc import Iterator
from datetime import date
from itertools import accumulate
from urllib.parse import unquote

from w3lib.url import canonicalize_url

from signoff.core.secrets import MASK, holds_credential, redact

_URL = re.compile(r"https?://\S+", re.I)
_URL_IN_TEXT = re.compile(r"""https?://[^\s<>"`\\]+""", re.I)
_USER_INFO = re.compile(r"^(\w+://)[^/?#]*@")
_SCHEME = re.compile(r"^https?://(www\.)?")
_NOT_A_NAME = re.compile(r"[\W_]+")
_CLOSING = ".,;:!?)]'*”’"
# What ends a Markdown link, a cell of a table, and a field of a CSV file.
_ENDS = ")|,"
_AS_OF = re.compile(r" \(as of \d{4}-\d\d-\d\d\)$")


def is_url(address: str) -> bool:
    return bool(_URL.fullmatch(address))


def citable(url: str) -> str:
    """A URL as a report may print it: without a name and password, or any other secret."""
    return redact(_USER_INFO.sub(r"\1", url))


def signs_in(url: str) -> bool:
    return bool(_USER_INFO.match(url)) or holds_credential(url)


def is_spelling_of(url: str, stored: str) -> bool:
    """Whether `citable(url)` was `stored` at a time when other parts of it were held secret."""
    pattern = "(.+)".join(map(re.escape, stored.split(MASK)))
    found = re.fullmatch(pattern, _USER_INFO.sub(r"\1", url))
    given = unquote("\n".join(os.environ.values()))
    return found is not None and all(unquote(struck) in given for struck in found.groups())


def as_of(address: str, day: date) -> str:
    """The address of an earlier copy."""
    return f"{address} (as of {day})"


def without_as_of(address: str) -> str:
    """The address of what an earlier copy is a copy of. Any other stays as it is."""
    return _AS_OF.sub("", address)


def is_earlier_copy(address: str) -> bool:
    return bool(_AS_OF.search(address))


def key(address: str) -> str:
    """Equal for spellings of one address, such as with and without a fragment."""
    # A link that holds a variable's value is shown, and so cited, with the variable's name.
    address = redact(address)
    current = without_as_of(address)
    try:
        return canonicalize_url(current) + address[len(current) :] if is_url(current) else address
    except ValueError:
        return address


def urls_in(text: str) -> Iterator[str]:
    """Prose does not say where a URL ends, so each comes with and without what may follow it."""
    # Markdown sets `[label](url)` links side by side with no space between.
    for url in _URL_IN_TEXT.findall(text.replace("](", " ")):
        yield from {url, url.rstrip(".,;:!?"), url.rstrip(_CLOSING)}
        yield from (url.partition(end)[0] for end in _ENDS if end in url)
        if "(" in url:
            yield _balanced(url).rstrip(_CLOSING.replace(")", ""))


def _balanced(url: str) -> str:
    """Up to the first closing bracket that it did not open itself."""
    depths = accumulate((char == "(") - (char == ")") for char in url)
    return url[: next((at for at, depth in enumerate(depths) if depth < 0), len(url))]


def urls_found(result: str, given: str, given_earlier: str) -> Iterator[str]:
    """The URLs that a tool came upon, as opposed to those that the writer had it repeat or build.

    `given` is the input of this call, and `given_earlier` that of the calls before it.
    """
    given = unquote(given).casefold()
    typed = f"{unquote(given_earlier).casefold()} {given}"
    # Search words may name a site. With a slash among them, they may be the parts of an address.
    parts = _NOT_A_NAME.sub("", given) if "/" in given else ""
    for url in urls_in(result):
        rest = _SCHEME.sub("", unquote(url).casefold())
        repeated = re.split(f"[{_ENDS}#]", rest)[0].rstrip(f"{_CLOSING}/") in typed
        host = _NOT_A_NAME.sub("", re.split("[/?#:]", rest)[0])
        if not repeated and host not in parts:
            yield url
