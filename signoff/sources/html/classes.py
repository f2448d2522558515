"""What a class does, going by its name.

Style sheets from elsewhere are not read, but Tailwind's, Bootstrap's and shops' classes do the
same on every site. The page's own rules and a browser's computed styles overrule these guesses.
"""

import re
from functools import lru_cache

# Not CSS's `none`: the text is kept, as the class may be one that a script takes off.
PUT_AWAY = "put-away"
# Between the words of a name such as `cookieBar`.
CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")

_OFF_SCREEN = "sr-only|visually-?hidden|screen-?reader|offscreen"
_ROOM = "margin-inline:4px"
_MEANINGS = {
    "text-decoration:line-through": (
        r"(?!no-)(?:[\w-]*[-_])?(?:(?:line|strike)-?(?:through|out)(?:[-_][\w-]*)?|strike|struck)"
        r"|(?!(?:has|no|with|show)-)(?:\w+(?:__|-))?"
        r"(?:(?:old|was|strike|compare-at)[-_]?price|price(?:[-_]*(?:old|was)|--compare))"
    ),
    _ROOM: (
        r"(?:d-)?(?:block|flex|grid)|[mp][lrxse]-(?!0$)[\d.]+|badge"
        rf"|[\w-]*(?:{_OFF_SCREEN})[\w-]*"
    ),
    "vertical-align:top": r"align-(?:text-)?top",
    "vertical-align:super": r"align-super|footnote(?:-?ref\w*)?|noteref",
    f"visibility:{PUT_AWAY}": r"(?:is-)?hidden|d-none",
}
_MEANING = re.compile("|".join(f"({names})" for names in _MEANINGS.values()))
_DECLARATIONS = tuple(_MEANINGS)
# Far quicker, and most elements fail them. A block needs no room, and is never raised.
_OF_BLOCKS = re.compile("hidden|-none|through|strik|struck|price")
_OF_SPANS = re.compile(
    rf"{_OF_BLOCKS.pattern}|{_OFF_SCREEN}|block|flex|grid|badge|align-|note|[mp][lrxse]-\d"
)
# These apply on a desktop screen, where `hover:` and `max-md:` do not.
_WIDE = re.compile(r"^(?:sm|md|lg|xl):|(?<=^d-)(?:sm|md|lg|xl)-")
_SHOWN_WHEN_WIDE = re.compile(
    r"(?:^|\s)(?:(?:sm|md|lg|xl):|d-(?:sm|md|lg|xl)-)(?:block|flex|grid|inline|table|contents)"
)


@lru_cache(maxsize=8192)
def implied(classes: str, block: bool, rendered: bool) -> str:
    """The declarations that these classes stand for."""
    if rendered:  # Its styles say all, but that a text for screen readers stands apart.
        return _ROOM if re.search(_OFF_SCREEN, classes, re.I) else ""
    if not (_OF_BLOCKS if block else _OF_SPANS).search(classes := classes.lower()):
        return ""
    found = set(map(_meaning, classes.split())) - {""}
    if found and _SHOWN_WHEN_WIDE.search(classes):
        found.discard(f"visibility:{PUT_AWAY}")
    return ";".join(sorted(found))


@lru_cache(maxsize=8192)
def _meaning(name: str) -> str:
    found = _MEANING.fullmatch(_WIDE.sub("", name))
    return _DECLARATIONS[found.lastindex - 1] if found and found.lastindex else ""
