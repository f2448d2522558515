"""One pass over a page's tree, which gives its lines and the elements that hold them."""

import re
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

from signoff.core.document import BlockKind
from signoff.sources.html import runs as r
from signoff.sources.html.hiding import Hiding, is_hidden
from signoff.sources.html.icons import icon_text
from signoff.sources.html.parts import Part
from signoff.sources.html.runs import Line, Run, joined
from signoff.sources.html.styles import FONT_SIZE, Attributes, Style, Styles, pixels
from signoff.sources.html.tables import rows_of

_NEVER_SHOWN = {
    *("head", "title", "script", "style", "noembed", "noframes", "canvas", "audio", "video"),
    *("textarea", "datalist", "desc", "metadata", "defs", "annotation", "link", "meta", "input"),
    *("path", "source", "symbol"),
}
_LEVELS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *("address", "article", "aside", "blockquote", "body", "br", "caption", "center", "dd", "dl"),
    *("details", "dialog", "div", "dt", "fieldset", "figcaption", "figure", "footer", "form", "hr"),
    *("header", "hgroup", "legend", "li", "main", "menu", "nav", "ol", "option", "p", "pre", "ul"),
    *("section", "summary", "table", "text", "tbody", "thead", "tfoot", "tr", "td", "th", *_LEVELS),
}
_FRAMES = {"iframe", "frame", "object", "embed"}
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
# Style sheets from elsewhere are not read, but a class of such a name does only one thing.
_STRIKING = re.compile(r"(?<![:\w])(?:line-?through|strike-?(?:through|out)?|struck)(?!\w)", re.I)
_OFF_SCREEN = re.compile(r"sr-only|visually-?hidden|screen-?reader|offscreen", re.I)


@dataclass
class Walked:
    lines: list[Line] = field(default_factory=list)
    # Each after those that it holds.
    parts: list[Part] = field(default_factory=list)
    cards: list[Part] = field(default_factory=list)
    # Frames and empty elements that a script may fill, each with the line that follows it.
    holes: list[tuple[int, LexborNode]] = field(default_factory=list)


@dataclass(slots=True)
class _Inside:
    """What the children of an element take from it."""

    part: Part
    styles: Styles
    hiding: Hiding
    look: int = 0
    size: float = FONT_SIZE
    level: int = 0
    # What it puts between its children, if it sets them side by side.
    between: int = 0


def walk(tree: LexborHTMLParser, roots: list[LexborNode], *, rendered: bool = False) -> Walked:
    top = _Inside(Part("", {}, None, 0), Styles(tree, rendered=rendered), Hiding(tree))
    walker = _Walker()
    for root in roots:
        walker.run(root, top)
    return walker.found


class _Walker:
    def __init__(self) -> None:
        self.found = Walked()
        self._runs: list[Run] = []
        self._seam = 0
        self._level = 0
        self._tables = 0
        # A node to visit, a part to end, or the seam that an inline element leaves behind it.
        self._todo: list[tuple[LexborNode | Part | int, _Inside]] = []

    def run(self, root: LexborNode, top: _Inside) -> None:
        todo = self._todo = [(root, top)]
        while todo:
            item, inside = todo.pop()
            if isinstance(item, int):
                self._seam |= item
            elif isinstance(item, Part):
                self._end(item)
            elif item.is_text_node:
                self._text(item.text_content or "", inside)
            elif item.is_element_node and (tag := item.tag or "") not in _NEVER_SHOWN:
                self._element(item, tag, inside)
        self._break()

    def _text(self, text: str, inside: _Inside, look: int = 0) -> None:
        for index, piece in enumerate(text.split("\n") if inside.look & r.PRE else (text,)):
            if index:
                self._break()
            if self._runs or (piece and not piece.isspace()):
                self._runs.append(Run(piece, inside.look | look, self._seam, inside.size))
                self._seam, self._level = 0, inside.level

    def _break(self) -> None:
        if not self._runs:
            return
        line, look = joined(self._runs), self._runs[0].look
        self._runs = []
        if line.text:
            kind: BlockKind = "code" if look & r.PRE else "item" if look & r.ITEM else "text"
            line.kind, line.level = "heading" if self._level else kind, self._level
            self.found.lines.append(line)

    def _end(self, part: Part) -> None:
        self._break()
        lines, parts = self.found.lines, self.found.parts
        part.end = len(lines)
        if part.tag == "table" and (rows := rows_of(part, lines, self._tables)):
            lines[part.start :] = rows
            while parts and parts[-1].start >= part.start:
                parts.pop()
            part.end, part.children = len(lines), []
            self._tables += 1
        if part.end > part.start:
            parts.append(part)

    def _element(self, node: LexborNode, tag: str, outer: _Inside) -> None:
        attributes, styles = node.attributes, outer.styles
        if tag == "template" and "shadowrootmode" in attributes:
            return self._embedded((node.html or "").partition(">")[2], outer)
        if tag == "template" or (tag == "noscript" and styles.rendered):
            return None
        style = styles.of(node, tag, attributes)
        tag = _ROLES.get(attributes.get("role") or "", tag)
        block = _is_block(tag, style.get("display"), outer)
        look = _look(tag, attributes, style, outer, block=block)
        if is_hidden(tag, attributes, style):
            if (hidden := outer.hiding.look_of(node, attributes, block=tag in _BLOCKS)) is None:
                return None
            look, block = look | hidden, block or bool(hidden)
        if tag in _FRAMES:
            if inner := attributes.get("srcdoc"):
                return self._embedded(inner, outer)
            return self.found.holes.append((len(self.found.lines), node))
        inside = _Inside(outer.part, styles, outer.hiding, look, outer.size, outer.level)
        if style or tag == "small":
            size = style.get("font-size", "smaller" if tag == "small" else "")
            inside.size = pixels(size, outer.size) or outer.size
            if style.get("display") in _SIDE_BY_SIDE:
                gap = pixels(style.get("column-gap") or style.get("gap") or "")
                inside.between = r.SPACED if gap else r.BOXED
        if block:
            self._break()
            inside.level = _LEVELS.get(tag, outer.level)
            inside.part = Part(tag, attributes, outer.part, len(self.found.lines), outer.look)
            outer.part.children.append(inside.part)
            self._todo.append((inside.part, inside))
        else:
            seam = _seam(tag, attributes, style, outer)
            self._seam |= seam | r.OPENED
            self._todo.append((seam | r.CLOSED, inside))
        children = list(node.iter(include_text=True))
        if not children or tag == "svg" or (len(children) == 1 and children[0].is_empty_text_node):
            if attributes or children:
                self._empty(node, tag, attributes, inside)
            elif "-" in tag:
                self.found.holes.append((len(self.found.lines), node))
        self._todo += [(child, inside) for child in reversed(children)]
        return None

    def _empty(self, node: LexborNode, tag: str, attributes: Attributes, inside: _Inside) -> None:
        if label := icon_text(node, tag, attributes, inside.look):
            self._text(label, inside, r.ICON)
        elif not inside.look & ~r.CELL and ("-" in tag or "id" in attributes):
            self.found.holes.append((len(self.found.lines), node))

    def _embedded(self, html: str, outer: _Inside) -> None:
        """A frame or shadow root whose markup is here. It has style sheets of its own."""
        tree = LexborHTMLParser(html)
        styles = Styles(tree, rendered=outer.styles.rendered)
        if tree.body:
            self._todo.append((tree.body, _Inside(outer.part, styles, Hiding(tree), outer.look)))


def _is_block(tag: str, display: str | None, outer: _Inside) -> bool:
    if tag in _BLOCKS:
        return not (display == "inline" and tag in ("div", "p"))
    # A price is often a row of spans, which a browser computes to be blocks.
    return display in _STACKED and not outer.between and tag not in ("sup", "svg", "img")


def _look(tag: str, attributes: Attributes, style: Style, outer: _Inside, *, block: bool) -> int:
    look = _LOOKS.get(tag, 0)
    if tag == "summary":
        return outer.look & ~r.COLLAPSED | outer.part.look
    if tag == "details" and "open" not in attributes:
        look |= r.COLLAPSED
    if decoration := style.get("text-decoration"):
        look = look | r.STRUCK if "line-through" in decoration else look & ~r.STRUCK
    elif not outer.styles.rendered and _STRIKING.search(attributes.get("class") or ""):
        look |= r.STRUCK
    if style and not block:
        align = style.get("vertical-align", "")
        lifted = style.get("position") == "relative" and style.get("top", "").startswith("-")
        if align == "super":
            look |= r.RAISED
        elif lifted or align in ("top", "text-top") or (pixels(align) or 0) > 0:
            smaller = (pixels(style.get("font-size", ""), outer.size) or outer.size) < outer.size
            look |= r.RAISED if smaller else r.LIFTED
    return look | outer.look


def _seam(tag: str, attributes: Attributes, style: Style, outer: _Inside) -> int:
    seam = outer.between
    if not outer.styles.complete and (attributes or tag == "span"):
        seam |= r.UNKNOWN
    if tag == "button" or _OFF_SCREEN.search(attributes.get("class") or ""):
        seam |= r.SPACED
    if not style:
        return seam
    if style.get("display", "").startswith("inline-") or style.get("opacity") == "0":
        seam |= r.BOXED
    if style.get("position") in ("absolute", "fixed") or style.get("float") in ("left", "right"):
        seam |= r.BOXED
    for name, value in style.items():
        if name.startswith(("margin", "padding")):
            sides = value.split()[1::2] or [value]
            if any((pixels(side, outer.size) or 0) >= 2 for side in sides):
                seam |= r.SPACED
    return seam
