"""`${NAME}` in a deployment: filled in from the environment, and kept secret within a URL."""

import re
from collections.abc import Iterator, Mapping

from signoff.core.secrets import MIN_LENGTH, is_ordinary, protect_environment, protect_word

VARIABLE = re.compile(r"\$\{(\w+)\}")
_SCHEME = re.compile(r"https?://", re.I)
_BEFORE_HOST = re.compile(r"^(?:[^/?#]*://)?(?:[^/?#]*@)?")
_TO_END_OF_HOST = re.compile(r"^(?:[^/?#]*://)?[^/?#]*")
# A host, a segment of a path or a parameter.
_PART = re.compile(r"[^/?&#]+")
_LETTERS_AND_DIGITS = re.compile(r"(?=.*\d)(?=.*[^\W\d_]).{4,}")
# Shorter values, as in `page=1`, stand in too many other addresses and errors.
_DISTINCT_LENGTH = 3


def fill_in(template: str, values: Mapping[str, str]) -> str:
    """From now on, a URL that was filled in is shown and stored as it was typed."""
    text = _filled(template, values)
    protect_environment(values, used=True)
    if values and _SCHEME.match(text.strip()):
        _protect_url(template.strip(), values)
        _protect_url(template.strip(), _as_requested(template.strip(), values))
    return text


def _as_requested(template: str, values: Mapping[str, str]) -> dict[str, str]:
    """A client puts the host in lower case, and so do its errors and redirects."""
    in_host = VARIABLE.findall(_TO_END_OF_HOST.findall(template)[0])
    return {
        name: _TO_END_OF_HOST.sub(lambda host: host[0].lower(), value) if name in in_host else value
        for name, value in values.items()
    }


def _protect_url(template: str, values: Mapping[str, str]) -> None:
    url = _filled(template, values)
    scheme, place = url.partition("//")[0], _BEFORE_HOST.sub("", template)
    protect_word(url, f"{scheme}//{place}")
    for stretch in _stretches(place, values):
        protect_word(_BEFORE_HOST.sub("", _filled(stretch, values)), stretch)
    for name, value in values.items():
        value = _BEFORE_HOST.sub("", value) if _SCHEME.match(value) else value
        if _is_no_prose(value):
            protect_word(value, f"${{{name}}}")
        elif len(value) >= _DISTINCT_LENGTH:
            protect_word(value, f"${{{name}}}", errors_only=True)
        if _SCHEME.match(values[name]) and (host := re.split("[:/?#]", value)[0]):
            # Other sources may be on the same host, so a report may name it.
            protect_word(host, f"${{{name}}}", errors_only=True)
        # A whole URL in one variable may have its key anywhere after the host, and
        # a relative link on its page repeats all but the last segment.
        folder = value.partition("?")[0].rpartition("/")[0]
        if "/" in folder and _SCHEME.match(values[name]):
            protect_word(f"{folder}/", f"${{{name}}}/../")
        for part in re.split("[/?&#=]", value)[1:]:
            if len(part) >= MIN_LENGTH and _LETTERS_AND_DIGITS.match(part):
                protect_word(part, f"${{{name}}}")


def _stretches(place: str, values: Mapping[str, str]) -> Iterator[str]:
    """The parts of an address by which even a short value is known in a link, a log or a page."""
    yield place
    path_start = place.find("/")
    for part in _PART.finditer(place):
        if not (names := VARIABLE.findall(part[0])):
            continue
        # Without a dot or a slash, what a variable gives for a host may be a plain word.
        if not is_ordinary(_filled(place[: part.end()], values)):
            yield place[: part.end()]
        if all(len(values[name]) >= _DISTINCT_LENGTH for name in names):
            yield from [part[0]] * ("=" in part[0])
            yield from [place[path_start : part.end()]] * (0 <= path_start < part.start())


def _is_no_prose(value: str) -> bool:
    """It can be struck wherever it stands, as when a page repeats it."""
    if len(value) < MIN_LENGTH:
        return bool(_LETTERS_AND_DIGITS.match(value))
    return value.isdecimal() or not is_ordinary(value)


def _filled(template: str, values: Mapping[str, str]) -> str:
    return VARIABLE.sub(lambda found: values[found[1]], template)
