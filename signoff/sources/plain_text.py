"""Text files. Each line stays as it was written, and learns what it is."""

import re

from signoff.core.document import Block, BlockKind, Document, Span
from signoff.sources.grid import table_blocks

# Beyond this, cells would cost more memory than they are worth, and rows are plain lines.
MAX_CELLS = 100_000

_UNDERLINE = re.compile(r"([=~-])\1{2,}\s*")
_HASHES = re.compile(r"(#{1,6}) +(?=\S)")
_ITEM = re.compile(r"\s*(?:[-*•]|\d{1,3}[.)]) +\S")


def read_plain(text: str) -> Document:
    lines = text.split("\n")
    blocks = []
    # The level and text of each heading in force.
    outline: list[tuple[int, str]] = []
    for line, below in zip(lines, [*lines[1:], ""], strict=True):
        level, title = _heading(line, below)
        outline = [entry for entry in outline if not level or entry[0] < level]
        kind: BlockKind = "heading" if level else "item" if _ITEM.match(line) else "text"
        blocks.append(Block(text=line, kind=kind, headings=tuple(name for _, name in outline)))
        outline += [(level, title)] if level else []
    return Document(blocks=tuple(blocks))


def read_delimited(text: str) -> Document:
    """CSV or TSV. If its lines are not rows of one length, it is plain text."""
    lines = text.split("\n")
    separator = max(",;\t", key=lines[0].count)
    field = re.compile(rf'(?:^|(?<={separator}))(?:"((?:[^"]|"")*+)"|([^{separator}]*+))')
    if text.count(separator) > MAX_CELLS:
        return Document.from_text(text)
    spans: list[list[Span]] = [
        [found.span(found.lastindex or 0) for found in field.finditer(line)] for line in lines
    ]
    rows = [[line[a:b] for a, b in own] for line, own in zip(lines, spans, strict=True)]
    if len(set(map(len, rows))) > 1 or len(rows[0]) < 2:
        return read_plain(text)
    filled = iter(table_blocks(rows, 0))
    blocks = []
    for line, row, own in zip(lines, rows, spans, strict=True):
        cells = next(filled).cells if any(map(str.strip, row)) else ()
        placed = tuple(cell.model_copy(update={"span": own[cell.column]}) for cell in cells)
        blocks.append(Block(text=line, kind="row", table=0, cells=placed))
    return Document(blocks=tuple(blocks))


def _heading(line: str, below: str) -> tuple[int, str]:
    if hashes := _HASHES.match(line):
        return len(hashes[1]), line[hashes.end() :].strip()[:200]
    underline = _UNDERLINE.fullmatch(below)
    if underline and any(map(str.isalpha, line)) and len(line) < 200:
        return "=-~".index(underline[1]) + 1, line.strip()
    return 0, ""
