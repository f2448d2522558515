"""The smallest parts of a draft that get a standing."""

from dataclasses import dataclass

from signoff.core.draft.parts import Claim


@dataclass(frozen=True)
class Sentence:
    """A sentence, a heading or a table cell."""

    # As a reader sees it, without Markdown syntax or marks.
    text: str
    line: int
    # The block that holds it, with that block's headings and marks.
    claim: Claim
    # For a table cell, its place in `claim.cells` and `claim.columns`.
    column: int | None = None
