"""The text that a browser would show, with scripts off."""

import re

from selectolax.lexbor import LexborNode

_NEVER_SHOWN = {
    *("head", "title", "script", "style", "template", "iframe", "noembed", "noframes", "object"),
    *("canvas", "audio", "video", "textarea", "datalist", "desc", "metadata", "defs", "annotation"),
}
_BLOCKS = {
    *("address", "article", "aside", "blockquote", "br", "caption", "center", "dd", "details"),
    *("dialog", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "h1"),
    *("h2", "h3", "h4", "h5", "h6", "header", "hgroup", "hr", "legend", "li", "main", "menu"),
    *("nav", "ol", "option", "p", "pre", "section", "summary", "table", "text", "tr", "ul"),
}
_HIDING = re.compile(r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse))", re.I)
_STACKING = re.compile(r"display\s*:\s*(?:block|flex|grid)", re.I)
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_CELL = " | "


def visible_text(root: LexborNode) -> str:
    """One block to a line, and a table row on one line with bars between its cells."""
    pieces: list[str] = []
    # Nodes to visit and text to add. With each goes what a break is there, and if it is in <pre>.
    todo: list[tuple[LexborNode | str, str, bool]] = [(root, "\n", False)]
    while todo:
        node, gap, verbatim = todo.pop()
        if isinstance(node, str):
            pieces.append(node)
        elif node.is_text_node:
            pieces.append((node.text_content or "").replace("\n", gap if verbatim else " "))
        elif node.is_element_node and not _hidden(node):
            tag = node.tag
            if tag == "sup" and pieces and pieces[-1][-1:].isdigit():
                pieces.append(node.text().translate(_RAISED))  # $49⁹⁹ is not $4999.
                continue
            edge = gap if tag in _BLOCKS or _STACKING.search(_style(node)) else ""
            if tag in ("td", "th"):
                edge, gap = (" ", " ") if _holds_data(node) else ("\n", "\n")
                pieces.append(_CELL if edge == " " and _follows_cell(node) else "")
            if edge:
                pieces.append(edge)
                todo.append((edge, gap, verbatim))
            inside = [(c, gap, verbatim or tag == "pre") for c in node.iter(include_text=True)]
            todo += reversed(inside)
    lines = (" ".join(line.split()) for line in "".join(pieces).replace("\u00ad", "").split("\n"))
    return "\n".join(line for line in lines if line.strip("| \u200b\ufeff"))


def _style(node: LexborNode) -> str:
    return node.attrs.get("style") or ""


def _hidden(node: LexborNode) -> bool:
    if node.tag in _NEVER_SHOWN:
        return True
    if node.tag == "body":  # Hidden only until its fonts or experiments have loaded.
        return False
    attributes = node.attributes
    if "hidden" in attributes:
        # React streams a page's real content in hidden parts with such ids.
        streamed = (attributes.get("id") or "").startswith("S:")
        return not streamed and attributes["hidden"] != "until-found"
    closed = node.tag == "dialog" and "open" not in attributes
    return closed or bool(_HIDING.search(attributes.get("style") or ""))


def _holds_data(cell: LexborNode) -> bool:
    """A table that lays out a whole page keeps its blocks on their own lines."""
    return not cell.css_first("table") and len(cell.text(strip=True)) < 600


def _follows_cell(cell: LexborNode) -> bool:
    before = cell.prev
    while before is not None and before.tag not in ("td", "th"):
        before = before.prev
    return before is not None
