"""Nodes as the plain text that is graded, and where their marks and line breaks fall in it."""

from collections.abc import Iterable
from typing import get_args

from signoff.core.draft import tree
from signoff.core.draft.parts import LineBreak, PlacedMark

BETWEEN_CELLS = " | "


def plain_text(nodes: Iterable[tree.Node]) -> str:
    """On one line, without marks or the addresses behind links."""
    return Words().add(nodes).text


class Words:
    def __init__(self) -> None:
        self.marks: list[PlacedMark] = []
        self.breaks: list[LineBreak] = []
        self._pieces: list[str] = []
        self._length = 0
        self._cell_start = 0
        self._column: int | None = None
        self._space = self._after_mark = False

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def add_cell(self, column: int, spans: Iterable[tree.Span]) -> str:
        """Returns the text of that cell."""
        self._put(BETWEEN_CELLS if column else "")
        self._column, self._cell_start, first = column, self._length, len(self._pieces)
        return "".join(self.add(spans)._pieces[first:])

    def add(self, nodes: Iterable[tree.Node]) -> "Words":
        for node in nodes:
            if not isinstance(node, _SPANS):
                self._space, self._after_mark = True, False
            match node:
                case tree.Text() | tree.Code():
                    self._write(node.text)
                case tree.CodeBlock():
                    self._write(f"{node.language} {node.text}")
                case tree.Break():
                    self._space = True
                    self.breaks.append(LineBreak(self._length, node.line))
                case tree.Mark():
                    self._place(node.numbers)
                    self._after_mark = True
                case tree.Hyperlink():
                    self.add(node.children)._place(node.numbers)
                case _:
                    self.add(getattr(node, "children", ()))
        return self

    def _place(self, numbers: Iterable[int]) -> None:
        self.marks += (PlacedMark(n, self._length, self._column) for n in numbers)

    def _write(self, text: str) -> None:
        if not (words := " ".join(text.split())):
            self._space |= bool(text)
            return
        space = self._space or text[0].isspace()
        if self._after_mark and not text[0].isspace():
            # "$49 [1]." loses its space with the mark, and "4[1]9" does not become 49.
            parts_digits = words[0].isdigit() and "".join(self._pieces[-1:])[-1:].isdigit()
            space = parts_digits or (space and words[0] not in _CLOSING)
        self._put(" " * (space and self._length > self._cell_start) + words)
        self._space, self._after_mark = text[-1].isspace(), False

    def _put(self, text: str) -> None:
        self._pieces.append(text)
        self._length += len(text)


_SPANS = get_args(tree.Span)
_CLOSING = ".,;:!?)]”’\"'。，、；）"
