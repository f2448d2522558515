"""What a source says, with the structure that a person sees in it."""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import product
from typing import Literal, Self

from pydantic import BaseModel

BlockKind = Literal["text", "heading", "item", "row", "code"]
# Where some of a block's text starts and ends.
Span = tuple[int, int]

CELL_GAP = " | "
# In a row's text, it stands where the cell to the left goes on.
DITTO = "〃"


class Cell(BaseModel, frozen=True):
    """One place in a table's grid. A cell that spans several places stands in each."""

    span: Span
    column: int
    # The labels that it stands beside and under, outermost first.
    row_headers: tuple[str, ...] = ()
    column_headers: tuple[str, ...] = ()
    # It labels other cells.
    is_header: bool = False
    # What its headers, caption or lead-in declare: "€m" is the unit "€" at a scale of a million.
    unit: str = ""
    scale: int = 1


class Block(BaseModel, frozen=True):
    """One line of the plain text: a paragraph, heading, list item or table row."""

    text: str
    kind: BlockKind = "text"
    # The headings that it stands under, outermost first.
    headings: tuple[str, ...] = ()
    # The name of the price card or feed entry that holds it.
    card: str = ""
    # A menu, footer, cookie notice or the like: quotable, but left out of prompts.
    furniture: bool = False
    # It only looks like furniture, and stands amid the content. A change to it counts.
    doubtful: bool = False
    # It shows only once a panel is opened.
    collapsed: bool = False
    # Text that is crossed out, such as an old price.
    struck: tuple[Span, ...] = ()
    # Digits that only a browser could say how to read. They prove no figure.
    unsure: tuple[Span, ...] = ()
    # Not among the words that a person would copy: an icon's label, or a cell that goes on from
    # the row above. A quote may leave it out.
    added: tuple[Span, ...] = ()
    # In a PDF, from 1.
    page: int | None = None
    # For a row: which of the document's tables it is in, and its cells.
    table: int | None = None
    cells: tuple[Cell, ...] = ()

    def text_of(self, span: Span) -> str:
        return self.text[span[0] : span[1]]


class Document(BaseModel, frozen=True):
    blocks: tuple[Block, ...] = ()

    @classmethod
    def from_text(cls, text: str) -> Self:
        """For text that has no structure but its lines."""
        return cls(blocks=tuple(Block(text=line) for line in text.split("\n")) if text else ())

    @classmethod
    def joined(cls, documents: Iterable["Document"]) -> Self:
        """One after the other, with their tables numbered on."""
        blocks: list[Block] = []
        taken = 0
        for document in documents:
            blocks += (
                b if b.table is None else b.model_copy(update={"table": b.table + taken})
                for b in document.blocks
            )
            taken += max((b.table + 1 for b in document.blocks if b.table is not None), default=0)
        return cls(blocks=tuple(blocks))

    def __reduce__(self) -> tuple[object, ...]:
        """Thousands of blocks cross between processes faster as JSON than one by one."""
        return type(self).model_validate_json, (self.model_dump_json(exclude_defaults=True),)

    @cached_property
    def text(self) -> str:
        """The plain view, one block to a line. Quotes are matched against it."""
        return "\n".join(block.text for block in self.blocks)

    @cached_property
    def as_copied(self) -> tuple[str, ...]:
        """`text`, and then without what a person who copies from it may leave out.

        Soft hyphens stand in for what is left out, so an offset holds for all of them.
        """
        texts = [self.text]
        for struck, collapsed in product((False, True), repeat=2):
            texts.append("\n".join(_copied(block, struck, collapsed) for block in self.blocks))
        return tuple(dict.fromkeys(texts))

    def labels_of(self, position: int) -> list[int]:
        """Where the blocks are that say what this one is about: heading, card name, headers."""
        return self._labels[position]

    @cached_property
    def _labels(self) -> list[list[int]]:
        last: dict[str, int] = {}
        headers: list[int] = []
        section: list[int] = []
        labels = []
        for at, block in enumerate(self.blocks):
            last[block.text] = at
            names = (*block.headings[-1:], block.card)
            own = [last[name] for name in names if name and last.get(name, at) < at]
            if block.table is not None:
                if not at or self.blocks[at - 1].table != block.table:
                    # The line above a table is where its scale is often given.
                    scaled = any(c.scale > 1 for b in self.blocks[at : at + 9] for c in b.cells)
                    headers, section = [at - 1] if at and scaled else [], []
                if not all(cell.is_header for cell in block.cells):
                    own += headers + section
                elif not headers or headers[-1] == at - 1:
                    headers = [*headers[-5:], at]
                else:
                    section = [at]
            labels.append(own)
        return labels

    def pages_of(self, span: Span) -> list[int]:
        """The pages of a PDF on which this part of the plain text stands."""
        pages, at = set(), 0
        for block in self.blocks:
            if block.page and at < span[1] and span[0] < at + len(block.text):
                pages.add(block.page)
            at += len(block.text) + 1
        return sorted(pages)

    def rewritten(self, rewrite: Callable[[str], str]) -> Self:
        """With each piece of text passed through `rewrite`, and each span kept on its words."""
        if rewrite(self.text) == self.text:
            return self
        return type(self)(blocks=tuple(_rewritten(block, rewrite) for block in self.blocks))


def _copied(block: Block, without_struck: bool, without_collapsed: bool) -> str:
    text = block.text
    if block.collapsed and without_collapsed:
        return "\u00ad" * len(text)
    for start, end in block.added + (block.struck if without_struck else ()):
        text = text[:start] + "\u00ad" * (end - start) + text[end:]
    return text


def _rewritten(block: Block, rewrite: Callable[[str], str]) -> Block:
    def moved(span: Span) -> Span:
        return len(rewrite(block.text[: span[0]])), len(rewrite(block.text[: span[1]]))

    def each(labels: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(rewrite, labels))

    def cell(old: Cell) -> Cell:
        labels = {"row_headers": each(old.row_headers), "column_headers": each(old.column_headers)}
        return old.model_copy(update={"span": moved(old.span), **labels})

    changes = {
        "text": rewrite(block.text),
        "headings": each(block.headings),
        "card": rewrite(block.card),
        "struck": tuple(map(moved, block.struck)),
        "unsure": tuple(map(moved, block.unsure)),
        "added": tuple(map(moved, block.added)),
        "cells": tuple(map(cell, block.cells)),
    }
    return block.model_copy(update=changes)
