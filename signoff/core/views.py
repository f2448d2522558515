"""A document as a model is shown it. What is copied from this view still matches as a quote."""

import re
from collections.abc import Iterable

from signoff.core.document import DITTO, Block, Document, Span

GAP = "[…]"
STRUCK = "~~"
UNSURE = " [unclear]"
COLLAPSED = "[collapsed] "

_MEANINGS = {
    STRUCK: f"Text between {STRUCK} is struck out, so it no longer holds.",
    UNSURE: f"Digits marked{UNSURE} may read otherwise on screen: state no figure from them.",
    COLLAPSED: f"A line marked {COLLAPSED}shows only once a tab or panel is opened.",
    DITTO: f"In a table, {DITTO} continues the cell to its left.",
}
_MARKS = re.compile(
    "|".join([r"\[p\d+\] ", *(re.escape(mark.strip()) for mark in (STRUCK, UNSURE, COLLAPSED))])
)


def shown(block: Block) -> str:
    """Its text on one line, marked where the words alone would mislead."""
    text = block.text
    if block.struck or block.unsure:
        marks = [(at, STRUCK) for span in _merged(block.struck) for at in span]
        marks += [(end, UNSURE) for _, end in _merged(block.unsure)]
        for at, mark in sorted(marks, reverse=True):
            text = text[:at] + mark + text[at:]
    # Prose reads the same once it is opened, but a figure may be for another choice.
    return COLLAPSED + text if block.collapsed and any(map(str.isdigit, block.text)) else text


def for_model(document: Document, *, furniture: bool = False) -> str:
    return "\n".join(shown(block) for block in document.blocks if furniture or not block.furniture)


def excerpt(document: Document, positions: Iterable[int]) -> str:
    """The blocks at these positions, each with what says what it is about."""
    chosen = sorted({near for at in positions for near in (at, *document.labels_of(at))})
    lines = []
    for index, at in enumerate(chosen):
        lines += [GAP] if index and at > chosen[index - 1] + 1 else []
        lines.append(shown(document.blocks[at]))
    return "\n".join(lines)


def with_id(number: int, text: str) -> str:
    return f"[p{number}] {text}" if number else text


def legend(text: str) -> str:
    """What the marks in this text mean. Nothing if it has none."""
    return " ".join(meaning for mark, meaning in _MEANINGS.items() if mark in text)


def unmarked(text: str) -> str:
    return _MARKS.sub("", text)


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1] + 1:
            start, earlier_end = merged.pop()
            end = max(end, earlier_end)
        merged.append((start, end))
    return merged
