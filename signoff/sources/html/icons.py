"""What an icon says."""

import re
from itertools import islice

from selectolax.lexbor import LexborNode

from signoff.sources.html.classes import CAMEL
from signoff.sources.html.runs import CELL, CONTROL, ITEM, LINK
from signoff.sources.html.styles import Attributes, pixels

# A longer label describes a picture.
_MOST_WORDS, _MOST_WORDS_IN_CELL = 4, 10
_LARGEST = 48
_NAMED = re.compile(
    r"(?<![a-z])(?:(check(?:mark)?|tick|yes)|cross|times|xmark|close|minus|dash"
    r"|x(?=$|[ .]|-(?:mark|lg|c))|no(?=$|[ .]))(?![a-z])"
)


def icon_text(node: LexborNode, tag: str, attributes: Attributes, look: int) -> str:
    """Its label, or else the tick or cross that it is named for. Nothing for decoration."""
    if look & (LINK | CONTROL) and not look & CELL:
        return ""
    listed = look & (CELL | ITEM)
    if tag == "img" and not listed and (pixels(attributes.get("width") or "") or 99) > _LARGEST:
        return ""
    label = attributes.get("aria-label") or attributes.get("alt") or attributes.get("title")
    if not label and tag == "svg" and (title := node.css_first("title")):
        label = title.text()
    if not label and listed:
        label = _label_around(node)
    most = _MOST_WORDS_IN_CELL if look & CELL and tag != "img" else _MOST_WORDS
    if label and 0 < len(label.split()) <= most and len(label) <= 10 * most:
        return label
    if not listed or look & (LINK | CONTROL):
        return ""
    use = node.css_first("use") if tag == "svg" else None
    names = [attributes.get("class"), *map(attributes.get, ("data-icon", "data-testid", "name"))]
    names += [(attributes.get("src") or "")[:300].rpartition("/")[2]]
    names += use.attributes.values() if use else ()
    found = _NAMED.search(CAMEL.sub("-", " ".join(filter(None, names))).lower())
    return "" if not found else "✓" if found[1] else "✗"


def _label_around(icon: LexborNode) -> str | None:
    """That of a cell or wrapper which holds nothing else."""
    outer = icon.parent
    if outer is None or not (label := outer.attrs.get("aria-label") or outer.attrs.get("title")):
        return None
    alone = len(list(islice(outer.iter(include_text=True, skip_empty=True), 2))) == 1
    return label if alone else None
