"""A page's lines into blocks, each under its headings."""

from collections.abc import Mapping

from signoff.core.document import Document
from signoff.sources.html.runs import Line
from signoff.sources.html.walk import Walked

# A heading in one of these says nothing of what follows it.
_CLOSED = {"article", "aside", "details", "dialog", "footer", "nav", "section"}
_LONGEST_HEADING = 200


def outlined(page: Walked) -> Document:
    opened_at: dict[int, int] = {}
    for part in (*(part for part in page.parts if part.tag in _CLOSED), *page.cards):
        opened_at[part.end] = min(part.start, opened_at.get(part.end, part.start))
    # The position and line of each heading in force.
    above: list[tuple[int, Line]] = []
    headings: tuple[str, ...] = ()
    blocks = []
    for at, line in enumerate(page.lines):
        heads = line.level and not line.furniture
        if heads or at in opened_at:
            since = opened_at.get(at, at)
            above = [(n, h) for n, h in above if n < since or h.level == 1]
            above = [(n, h) for n, h in above if not heads or h.level < line.level]
            headings = tuple(heading.text[:_LONGEST_HEADING] for _, heading in above)
        if line.text:
            blocks.append(_block(line, () if line.furniture and not line.doubtful else headings))
        if heads and line.text:
            above.append((at, line))
            headings += (line.text[:_LONGEST_HEADING],)
    return Document.model_validate({"blocks": blocks})


def _block(line: Line, headings: tuple[str, ...]) -> Mapping[str, object]:
    """A block's fields. A page has hundreds, and they are made faster all at once."""
    own = {"text": line.text, "kind": line.kind, "headings": headings, "furniture": line.furniture}
    marked = line.struck or line.unsure or line.added or line.collapsed or line.doubtful
    if not (marked or line.cells or line.card):
        return own
    return {
        **own,
        "card": line.card,
        "doubtful": line.doubtful,
        "collapsed": line.collapsed,
        "struck": line.struck,
        "unsure": sorted(set(line.unsure)),
        "added": line.added,
        "table": line.table,
        "cells": line.cells,
    }
