"""What an icon says."""

import re

from selectolax.lexbor import LexborNode

from signoff.sources.html.runs import CELL, CONTROL, ITEM, LINK
from signoff.sources.html.styles import Attributes, pixels

# A longer label describes a picture.
_MOST_WORDS = 4
_LARGEST = 48
_NAMED = re.compile(
    r"(?<![a-z])(?:(check(?:mark)?|tick|yes)|cross|times|xmark|close|minus|x(?=$|[ .]|-(?:mark|c))"
    r"|no(?=$|[ .]))(?![a-z])"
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
    if label and 0 < len(label.split()) <= _MOST_WORDS and len(label) <= 40:
        return label
    if not listed or look & (LINK | CONTROL):
        return ""
    use = node.css_first("use") if tag == "svg" else None
    names = [attributes.get("class"), attributes.get("data-icon")]
    names += [(attributes.get("src") or "")[:300].rpartition("/")[2]]
    names += use.attributes.values() if use else ()
    found = _NAMED.search(" ".join(filter(None, names)).lower())
    return "" if not found else "✓" if found[1] else "✗"
