"""An element that stands on lines of its own."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from signoff.sources.html.styles import Attributes


@dataclass(slots=True, eq=False)
class Part:
    tag: str
    attributes: Attributes
    parent: "Part | None"
    # Its lines are `lines[start:end]`.
    start: int
    # The look of the text around it.
    look: int = 0
    end: int = 0
    children: list["Part"] = field(default_factory=list)

    @property
    def names(self) -> str:
        return f"{self.attributes.get('class') or ''} {self.attributes.get('id') or ''}"

    def find(self, *tags: str) -> Iterator["Part"]:
        """The outermost parts in it that have one of these tags, in order."""
        todo = self.children[::-1]
        while todo:
            part = todo.pop()
            if part.tag in tags:
                yield part
            else:
                todo += part.children[::-1]
