"""A rubric as a file."""

from dataclasses import dataclass
from pathlib import Path

from signoff.core.text import read_text
from signoff.grading.rubric import NO_RUBRIC, Rubric
from signoff.workspace import markdown_rubric, yaml_file

MARKDOWN_SUFFIXES = (".md", ".markdown", ".txt")


@dataclass(frozen=True)
class RubricFile:
    path: str
    text: str
    rubric: Rubric

    @classmethod
    def read(cls, path: Path | str | None, root: Path) -> "RubricFile":
        """A deployment that names no rubric has an empty one, with an empty path."""
        return cls.parse(str(path or ""), read_text(root / path, path) if path else "", root)

    @classmethod
    def parse(cls, path: str, text: str, root: Path) -> "RubricFile":
        if not path:
            return cls(path, text, NO_RUBRIC)
        if path.lower().endswith(MARKDOWN_SUFFIXES):
            return cls(path, text, markdown_rubric.parse(text, path))
        return cls(path, text, yaml_file.parse(Rubric, text, path, root))
