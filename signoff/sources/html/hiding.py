"""What becomes of an element that is not on the screen when the page opens."""

import re
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser, LexborNode

from signoff.sources.html.runs import COLLAPSED, UNSEEN
from signoff.sources.html.styles import Attributes

_POINTERS = ("aria-controls", "data-target", "data-bs-target", "href")
_OPENER = "button, summary, [aria-expanded], [role=button], [onclick], input[type=checkbox]"
_PANEL = re.compile(r"accordion|collaps|answer|faq|tab-?(?:pane|content)", re.I)
_INLINE_HIDING = re.compile(r"display|visibility", re.I)
# A hidden text this short is another state of what is shown, such as the yearly price.
_SHORT = 60


class Hiding:
    def __init__(self, tree: LexborHTMLParser) -> None:
        self._tree = tree

    def look_of(self, node: LexborNode, attributes: Attributes, *, block: bool) -> int | None:
        """How to read it. None is not at all."""
        name = attributes.get("id") or ""
        # A body waits for its fonts, and React streams content in hidden parts with such ids.
        if node.tag in ("html", "body") or (name.startswith("S:") and "hidden" in attributes):
            return 0
        can_open = attributes.get("hidden") == "until-found" or is_answer(attributes)
        if can_open or name in self._opened:
            return COLLAPSED
        if not (text := node.text(strip=True)):
            return None
        if block and _is_panel(node, attributes, text):
            return COLLAPSED
        by_itself = "hidden" in attributes or _INLINE_HIDING.search(attributes.get("style") or "")
        if by_itself or node.tag == "dialog" or len(text) <= _SHORT:
            return None
        # A script may well show it, so it is kept, but only a browser can vouch for its figures.
        is_the_page = node.css_first("main, h1") or len(text) * 2 > self._length
        return 0 if is_the_page else COLLAPSED | UNSEEN

    @cached_property
    def _length(self) -> int:
        body = self._tree.body
        code = sum(len(node.text(strip=True)) for node in self._tree.css("body :is(script, style)"))
        return max(_SHORT * 20, len(body.text(strip=True)) - code if body else 0)

    @cached_property
    def _opened(self) -> set[str]:
        """The ids that a button or link on the page points to."""
        nodes = self._tree.css('[aria-controls], [data-target], [data-bs-target], [href^="#"]')
        pointers = {node.attrs.get(name) or "" for node in nodes for name in _POINTERS}
        return {name.lstrip("#") for pointer in pointers for name in pointer.split()} - {""}


def is_answer(attributes: Attributes) -> bool:
    """An accordion's closed panel. React's are empty until they are opened."""
    return "hidden" in attributes and attributes.get("role") == "region"


def _is_panel(node: LexborNode, attributes: Attributes, text: str) -> bool:
    if attributes.get("role") in ("tabpanel", "region"):
        return True
    if _PANEL.search(attributes.get("class") or ""):
        return True
    before = node.prev
    while before is not None and not before.is_element_node:
        before = before.prev
    if before is None or len(label := before.text(strip=True)) > 200:
        return False
    return label.endswith(("?", "？")) or (len(text) > _SHORT / 3 and before.css_matches(_OPENER))
