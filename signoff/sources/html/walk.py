"""One pass over a page's tree, which gives its lines and the elements that hold them."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from signoff.core.document import BlockKind
from signoff.sources.html import runs as r
from signoff.sources.html.classes import implied
from signoff.sources.html.hiding import Hiding, is_answer
from signoff.sources.html.icons import icon_text
from signoff.sources.html.layout import BLOCKS, TOP, Layout, layout_of
from signoff.sources.html.parts import Part
from signoff.sources.html.runs import Line, Run, joined
from signoff.sources.html.styles import Attributes, Styles
from signoff.sources.html.tables import rows_of

FRAMES = {"iframe", "frame", "object", "embed"}

# In a link or button, they are decoration.
_PICTURES = {"img", "svg", "picture"}
_START_TAG = re.compile(r'\A(?:[^">]|"[^"]*")*+>')
_NEVER_SHOWN = {
    *("head", "title", "script", "style", "noembed", "noframes", "canvas", "audio", "video"),
    *("textarea", "datalist", "desc", "metadata", "defs", "annotation", "link", "meta", "input"),
    *("path", "source", "symbol", "-comment", "-doctype", ""),
}


@dataclass
class Walked:
    lines: list[Line] = field(default_factory=list)
    # Each after those that it holds.
    parts: list[Part] = field(default_factory=list)
    cards: list[Part] = field(default_factory=list)
    # Frames and empty elements that a script may fill, each with the line that follows it.
    holes: list[tuple[int, LexborNode]] = field(default_factory=list)
    # Links, each with the line in which it starts, or the first row of its table.
    links: list[tuple[int, LexborNode]] = field(default_factory=list)

    def __del__(self) -> None:
        """Parts point both ways, and the collector would be slow to find that they are done."""
        for part in self.parts:
            part.children = []


class _Scope(NamedTuple):
    """The page, or a frame or shadow root in it, which has style sheets of its own."""

    styles: Styles
    hiding: Hiding


# What the children of an element take from it.
_Inside = tuple[Layout, Part, _Scope]


def walk(tree: LexborHTMLParser, roots: list[LexborNode], *, rendered: bool = False) -> Walked:
    scope = _Scope(Styles(tree, rendered=rendered), Hiding(tree))
    walker = _Walker()
    for root in roots:
        walker.run(root, (TOP, Part("", {}, None, 0), scope))
    return walker.found


class _Walker:
    def __init__(self) -> None:
        self.found = Walked()
        self._runs: list[Run] = []
        self._seam = 0
        self._level = 0
        self._tables = 0
        # For each open element: its children still to visit, and the part or seam that ends it.
        self._open: list[tuple[Iterator[LexborNode], _Inside, Part | int]] = []

    def run(self, root: LexborNode, top: _Inside) -> None:
        stack = self._open = [(iter([root]), top, 0)]
        while stack:
            children, inside, ending = innermost = stack[-1]
            for node in children:
                if node.is_text_node:
                    if self._runs or not node.is_empty_text_node:
                        self._text(node.text_content or "", inside[0])
                elif (tag := node.tag or "") not in _NEVER_SHOWN:
                    self._element(node, tag, inside)
                    if stack[-1] is not innermost:
                        break
            else:
                stack.pop()
                self._close(ending)
        self._break()

    def _text(self, text: str, layout: Layout, look: int = 0) -> None:
        if layout.look & r.PRE and "\n" in text:
            for index, piece in enumerate(text.split("\n")):
                if index:
                    self._break()
                self._text(piece, layout)
        elif text:
            self._runs.append(Run(text, layout.look | look, self._seam, layout.size))
            self._seam, self._level = 0, layout.level or self._level

    def _break(self) -> None:
        if not self._runs:
            return
        while len(self._runs) > 1 and self._runs[-1].text.isspace():
            self._runs.pop()
        line, look = joined(self._runs), self._runs[0].look
        if line.text:
            kind: BlockKind = "code" if look & r.PRE else "item" if look & r.ITEM else "text"
            line.kind, line.level = "heading" if self._level else kind, self._level
            line.priced = r.has_price(line.text)
            self.found.lines.append(line)
        self._runs, self._level = [], 0

    def _close(self, part: Part | int) -> None:
        if isinstance(part, int):
            self._seam |= part
            return
        if self._runs:
            self._break()
        lines, parts = self.found.lines, self.found.parts
        part.end = len(lines)
        if part.tag == "table" and (rows := rows_of(part, lines, self._tables)):
            lines[part.start :] = rows
            while parts and parts[-1].start >= part.start:
                parts.pop()
            part.end, part.children = len(lines), []
            links = self.found.links
            first = bisect_left(links, part.start, key=lambda link: link[0])
            links[first:] = [(part.start, node) for _, node in links[first:]]
            self._tables += 1
        if part.end > part.start:
            parts.append(part)

    def _element(self, node: LexborNode, tag: str, inside: _Inside) -> None:
        outer, part, scope = inside
        if tag == "br":
            self._break()
            return
        if tag in _PICTURES and outer.look & (r.LINK | r.CONTROL) and not outer.look & r.CELL:
            self._seam |= r.BOXED
            return
        attributes = node.attributes
        if tag == "template" and "shadowrootmode" in attributes:
            self._embedded(f"<body>{_content(node)}", inside)
        elif tag == "template" and "x-if" in attributes and not scope.styles.rendered:
            shut = outer.looking(outer.look | r.COLLAPSED, block=True)
            self._embedded(f"<body>{_content(node)}", (shut, part, scope))
        if tag == "template" or (tag == "noscript" and scope.styles.rendered):
            return
        if not (layout := _laid_out(node, tag, attributes, inside)):
            return
        if tag == "a":
            self.found.links.append((len(self.found.lines), node))
        elif tag in FRAMES:
            if html := attributes.get("srcdoc"):
                self._embedded(html, inside)
            else:
                self.found.holes.append((len(self.found.lines), node))
            return
        ending: Part | int
        if layout.block:
            if self._runs:
                self._break()
            ending = Part(layout.tag, attributes, part, len(self.found.lines), outer.look)
            part.children.append(ending)
            part = ending
        else:
            unknown = not scope.styles.complete and (attributes or tag == "span")
            seam = layout.seam | (r.UNKNOWN if unknown else 0)
            self._seam |= seam | r.OPENED
            ending = seam | r.CLOSED
        first = node.first_child
        if (
            first is not None
            and first.next is None
            and first.is_text_node
            and not first.is_empty_text_node
        ):
            # Most elements hold one text, and need no turn on the stack.
            self._text(first.text_content or "", layout)
            self._close(ending)
            return
        drawn = tag == "svg" and not node.css_first("text, foreignObject")
        if drawn or first is None or (first.next is None and first.is_empty_text_node):
            self._empty(node, tag, attributes, layout)
        children = iter(()) if drawn or first is None else node.iter(include_text=True)
        self._open.append((children, (layout, part, scope), ending))

    def _empty(self, node: LexborNode, tag: str, attributes: Attributes, layout: Layout) -> None:
        if label := icon_text(node, tag, attributes, layout.look):
            self._text(label, layout, r.ICON)
        elif is_answer(attributes) or (
            not layout.look & ~r.CELL and ("-" in tag or ("id" in attributes and layout.block))
        ):
            self.found.holes.append((len(self.found.lines), node))

    def _embedded(self, html: str, inside: _Inside) -> None:
        outer, part, scope = inside
        tree = LexborHTMLParser(html)
        own = _Scope(Styles(tree, rendered=scope.styles.rendered), Hiding(tree))
        top = TOP.looking(outer.look, block=True)
        self._open.append((iter(tree.css("body")), (top, part, own), 0))


def _content(template: LexborNode) -> str:
    return _START_TAG.sub("", template.html or "")


def _laid_out(node: LexborNode, tag: str, attributes: Attributes, inside: _Inside) -> Layout | None:
    """None for an element that nobody gets to see."""
    outer, part, scope = inside
    if tag == "summary":  # It shows while its panel is shut.
        outer = outer.looking(part.look, block=outer.block)
    classes = attributes.get("class") or ""
    block = tag in BLOCKS
    rules = scope.styles.of(node, tag, classes, attributes, block)
    shut = "open" not in attributes if tag in ("details", "dialog") else "hidden" in attributes
    guessed = implied(classes, block, scope.styles.rendered) if classes else ""
    layout = layout_of(tag, attributes.get("role") or "", guessed, rules, shut, outer)
    if not layout.hidden:
        return layout
    if (look := scope.hiding.look_of(node, attributes, block=layout.tag in BLOCKS)) is None:
        return None
    return layout.looking(layout.look | look, block=layout.block or bool(look))
