"""Markdown as nested blocks whose text is still as it was typed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode as Node

from signoff.core.draft.parts import ClaimKind
from signoff.core.draft.syntax import MARKDOWN
from signoff.core.draft.tree import Chart

_ENTRY_LABEL = re.compile(r"\[(?:\d+\]|\^)")
_LANGUAGE = re.compile(r"[\w+#-]{1,20}")
_CHART = re.compile(r"(?:^|\n)<!-- *chart: *(bar|line) *-->$", re.I)


@dataclass
class RawBlock:
    kind: ClaimKind | Literal["rule", "quote", "list", "list_item", "table"]
    line: int
    source: str = ""
    # How many lists it is inside.
    depth: int = 0
    quoted: bool = False
    children: list["RawBlock"] = field(default_factory=list)
    # A heading's level.
    level: int = 0
    # The number of the ordered-list item that it is, or opens.
    number: int | None = None
    # It is a later paragraph of the list item before it.
    continues: bool = False
    cells: list[str] = field(default_factory=list)
    # One for each of a row's columns.
    aligns: Sequence[str] = ()
    language: str = ""
    chart: Chart | None = None


def read_blocks(text: str, env: dict[str, Any]) -> list[RawBlock]:
    """`env` is filled with the draft's link definitions."""
    tokens: list[Token] = []
    MARKDOWN.block.parse(text, MARKDOWN, env, tokens)
    if env.get("references"):
        tokens = _without_used_definitions(tokens, env)
    return _blocks(Node(tokens).children, RawBlock("paragraph", 0))


def _without_used_definitions(tokens: list[Token], env: dict[str, Any]) -> list[Token]:
    texts = (token.content for token in tokens if token.type == "inline")
    spans = (span for text in texts for span in MARKDOWN.parseInline(text, env)[0].children or ())
    used = {span.meta["label"] for span in spans if "label" in span.meta}
    lines = {env["references"][label]["map"][0] for label in used}
    return [t for t in tokens if not (t.type == "definition" and t.map and t.map[0] in lines)]


def _blocks(nodes: Sequence[Node], within: RawBlock) -> list[RawBlock]:
    """`within` gives the depth, and says whether they are quoted."""
    blocks: list[RawBlock] = []
    for index, node in enumerate(nodes):
        kind: ClaimKind = "item" if within.depth else "paragraph"
        prose = RawBlock(kind, _line(node), depth=within.depth, quoted=within.quoted)
        prose.number = None if index else within.number
        prose.continues = bool(within.depth and index) and nodes[index - 1].type == "paragraph"
        for block in _read(node, prose):
            if block.kind == "table" and blocks:
                _take_chart(blocks, block)
            blocks.append(block)
    return blocks


def _read(node: Node, prose: RawBlock) -> Iterator[RawBlock]:
    """`prose` is an empty paragraph in the node's place."""
    other = replace(prose, number=None, continues=False)
    match node.type:
        case "paragraph":
            yield replace(prose, source=node.children[0].content)
        case "heading":
            source = node.children[0].content
            # A rule right under the last entry would otherwise turn the entries into a heading.
            if node.markup == "-" and ("\n" in source or _ENTRY_LABEL.match(source)):
                yield from (replace(prose, source=source), replace(other, kind="rule"))
            else:
                yield replace(other, kind="heading", source=source, level=int(node.tag[1]))
        case "fence" | "code_block":
            info, line = node.info.strip(), prose.line + (node.type == "fence")
            language = info if node.content.strip() and _LANGUAGE.fullmatch(info) else ""
            if info != language:
                yield replace(other, source=info)
            yield replace(other, kind="code", line=line, source=node.content, language=language)
        case "blockquote":
            inside = _blocks(node.children, replace(other, quoted=True))
            yield replace(other, kind="quote", children=inside)
        case "bullet_list" | "ordered_list":
            yield replace(other, kind="list", children=list(_items(node, other)))
        case "table":
            yield replace(other, kind="table", children=list(_rows(node, other)))
        case "hr":
            yield replace(other, kind="rule")
        case _:  # A definition that no link uses, or a line that is nested too deep.
            yield replace(other, source=node.content)


def _items(node: Node, place: RawBlock) -> Iterator[RawBlock]:
    number = None
    for child in node.children:
        if child.info:
            # "1. 1. 1." counts up, and "3. 2. 1." counts down.
            typed, first = int(child.info), int(node.children[0].info)
            number = typed if number is None or typed < first else max(typed, number + 1)
        item = replace(place, kind="list_item", depth=place.depth + 1, number=number)
        yield replace(item, line=_line(child), children=_blocks(child.children, item))


def _rows(table: Node, place: RawBlock) -> Iterator[RawBlock]:
    rows = [row for part in table.children for row in part.children]
    aligns = [str(cell.attrs.get("style", "")).partition(":")[2] for cell in rows[0].children]
    for row in rows:
        surplus = filter(None, row.meta["cells"][len(aligns) :])
        yield replace(
            place,
            kind="header" if row is rows[0] else "row",
            line=_line(row),
            source=row.content,
            cells=[*(cell.children[0].content for cell in row.children), *surplus],
            aligns=aligns,
        )


def _take_chart(before: list[RawBlock], table: RawBlock) -> None:
    last = before[-1]
    if last.kind in ("paragraph", "item") and (asked := _CHART.search(last.source)):
        table.chart = "bar" if asked[1].lower() == "bar" else "line"
        last.source = last.source[: asked.start()]
        if not last.source:
            before.pop()


def _line(node: Node) -> int:
    return node.map[0] + 1 if node.map else 0
