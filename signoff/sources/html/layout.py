"""How an element sets its text, from its tag, its classes and its style."""

from dataclasses import dataclass
from functools import lru_cache

from signoff.sources.html import runs as r
from signoff.sources.html.classes import PUT_AWAY
from signoff.sources.html.styles import FONT_SIZE, Style, cascaded, pixels

_LEVELS = {f"h{level}": level for level in range(1, 7)}
BLOCKS = {
    *("address", "article", "aside", "blockquote", "body", "br", "caption", "center", "dd", "dl"),
    *("details", "dialog", "div", "dt", "fieldset", "figcaption", "figure", "footer", "form", "hr"),
    *("header", "hgroup", "legend", "li", "main", "menu", "nav", "ol", "option", "p", "pre", "ul"),
    *("section", "summary", "table", "text", "tbody", "thead", "tfoot", "tr", "td", "th", *_LEVELS),
}
_LOOKS = {
    **dict.fromkeys(("del", "s", "strike"), r.STRUCK),
    **dict.fromkeys(("td", "th"), r.CELL),
    **dict.fromkeys(("button", "select", "label"), r.CONTROL),
    "sup": r.RAISED,
    "a": r.LINK,
    "code": r.CODE,
    "pre": r.CODE | r.PRE,
    "li": r.ITEM,
}
_ROLES = {
    "table": "table",
    "grid": "table",
    "row": "tr",
    "cell": "td",
    "gridcell": "td",
    "columnheader": "th",
    "rowheader": "th",
}
_STACKED = {"block", "flex", "grid", "list-item", "table", "table-row", "flow-root"}
_SIDE_BY_SIDE = {"flex", "inline-flex", "grid", "inline-grid"}
# They may move or shrink a text in ways that only a browser can work out.
_UNWORKED = {"font", "transform", "translate"}


@dataclass(frozen=True, slots=True, eq=False)
class Layout:
    """Equal ones are one object, since it is part of a key that every element looks up."""

    # What it is, going by its role if it has one.
    tag: str = ""
    block: bool = True
    # By its style, or by an attribute that no style overrules.
    hidden: bool = False
    look: int = 0
    size: float = FONT_SIZE
    # Of the heading that it is, or is in.
    level: int = 0
    # What it puts on either side of itself, and between its children.
    seam: int = 0
    between: int = 0

    def looking(self, look: int, *, block: bool) -> "Layout":
        rest = (self.size, self.level, self.seam, self.between)
        return _layout(self.tag, block, self.hidden, look, *rest)


_layout = lru_cache(maxsize=8192)(Layout)
TOP = Layout()


@lru_cache(maxsize=8192)
def layout_of(
    tag: str, role: str, guessed: str, rules: tuple[str, ...], shut: bool, outer: Layout
) -> Layout:
    """`rules` are its declarations, and `guessed` those that its classes' names imply.

    It is `shut` if `hidden`, or a panel that is not `open`.
    """
    style = cascaded((guessed, *rules))
    tag, display = _ROLES.get(role, tag), style.get("display")
    if tag in BLOCKS:
        block = not (display == "inline" and tag in ("div", "p"))
    else:  # A price is often a row of spans, which a browser computes to be blocks.
        block = display in _STACKED and not outer.between and tag not in ("sup", "svg", "img")
    hidden = display == "none" or style.get("visibility") in ("hidden", "collapse")
    size = pixels(style.get("font-size", "smaller" * (tag == "small")), outer.size) or outer.size
    look = _LOOKS.get(tag, 0) | (r.COLLAPSED if shut and tag == "details" else 0)
    if decoration := style.get("text-decoration"):
        look = look | r.STRUCK if "line-through" in decoration else look & ~r.STRUCK
    if style.get("visibility") == PUT_AWAY and not display and tag != "body":
        look |= r.COLLAPSED if block else r.UNSEEN
    gap = pixels(style.get("column-gap") or style.get("gap") or "")
    return _layout(
        tag,
        block,
        hidden=hidden or (shut and not display and tag != "details"),
        look=look | outer.look | (0 if block else _height(style, smaller=size < outer.size)),
        size=size,
        level=_LEVELS.get(tag, outer.level),
        seam=0 if block else outer.between | _seam(tag, style),
        between=(r.SPACED if gap else r.BOXED) if display in _SIDE_BY_SIDE else 0,
    )


def _height(style: Style, *, smaller: bool) -> int:
    align = style.get("vertical-align", "")
    up = style.get("top", "").startswith("-") or (pixels(style.get("bottom", "")) or 0) > 0
    moved = up and style.get("position") == "relative"
    if moved or align in ("super", "top", "text-top") or (pixels(align) or 0) > 0:
        return r.RAISED if smaller or align == "super" else r.LIFTED
    return 0


def _seam(tag: str, style: Style) -> int:
    room = [value for name, value in style.items() if name.startswith(("margin", "padding"))]
    sides = [side for value in room for side in value.split()[1::2] or [value]]
    if tag == "button" or any((pixels(s) or 0) >= 2 for s in sides):
        return r.SPACED
    boxed = (
        style.get("display", "").startswith("inline-")
        or style.get("opacity") == "0"
        or style.get("font-size") in ("0", "0px")
        or style.get("position") in ("absolute", "fixed")
        or style.get("float") in ("left", "right")
    )
    computed = "(" in style.get("font-size", "") + style.get("vertical-align", "")
    return r.BOXED if boxed else r.UNKNOWN if computed or _UNWORKED & style.keys() else 0
