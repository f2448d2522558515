"""A regular expression that the report must, or must not, match."""

from itertools import islice
from typing import Literal

from pydantic import Field, field_validator

from signoff.core.draft import Draft
from signoff.core.verdict import Finding
from signoff.grading import outline
from signoff.grading.evidence import Evidence

MAX_SECONDS = 2
_MOST_SHOWN = 20


class Pattern(outline.ItemCheck):
    """The report's Markdown matches a regular expression, or never does."""

    check: Literal["pattern"] = "pattern"
    pattern: str = Field(
        min_length=1,
        max_length=2_000,
        description="Python's syntax. `^` and `$` match at each line.",
    )
    forbid: bool = Field(False, description="Any match fails the draft.")
    ignore_case: bool = Field(False, description="Upper and lower case match alike.")
    message: str = Field("", description="What the pattern asks for, in words for the writer.")

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        import regex

        try:
            regex.compile(pattern)
        except (regex.error, RecursionError, OverflowError) as error:
            raise ValueError(
                f"this is not a regular expression ({error}). Correct it, in single quotes."
            ) from None
        return pattern

    def describe(self) -> str:
        rule = f"{'Nothing' if self.forbid else 'Some text'}{self.where} matches `{self.pattern}`."
        return f"{self.message} {rule}".strip()

    def run(self, draft: Draft, evidence: Evidence) -> Finding:
        import regex

        text, gaps = self._text(draft)
        flags = regex.MULTILINE | (regex.IGNORECASE if self.ignore_case else 0)
        try:
            matches = regex.finditer(self.pattern, text, flags, timeout=MAX_SECONDS)
            found = list(islice(matches, _MOST_SHOWN if self.forbid else 1))
        except TimeoutError:
            reason = f"The pattern ran for over {MAX_SECONDS} seconds. Simplify it in the rubric."
            return self.finding("ungraded", reason)
        if self.forbid:
            for match in found:
                line = text.count("\n", 0, match.start()) + 1
                mend = self.message or "Remove or reword it."
                gaps.append(f'Line {line}: "{match[0][:100]}" is not allowed. {mend}')
        elif not found:
            mend = self.message or "Add text that does."
            gaps.append(f"Nothing{self.where} matches `{self.pattern}`. {mend}")
        return self.conclude(gaps, self.describe())

    def _text(self, draft: Draft) -> tuple[str, list[str]]:
        """Lines outside the chosen sections are blanked, so that line numbers hold."""
        if not self.titles:
            return draft.text, []
        sections, gaps = outline.find_sections(draft, self.titles)
        lines, kept = draft.text.split("\n"), set[int]()
        for section in sections:
            ends = (
                s.line for s in draft.sections if s.line > section.line and s.level <= section.level
            )
            kept.update(range(section.line + 1, next(ends, len(lines) + 1)))
        return "\n".join(line if n in kept else "" for n, line in enumerate(lines, 1)), gaps
