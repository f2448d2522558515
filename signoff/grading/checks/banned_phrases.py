"""Words that the readers do not want to see."""

import re
from typing import Literal

from pydantic import Field

from signoff.core.draft import Draft
from signoff.core.verdict import Finding
from signoff.grading import outline
from signoff.grading.criterion import Check
from signoff.grading.evidence import Evidence

# A mark after a digit means inches, and an apostrophe inside a word opens nothing.
_QUOTED = re.compile(
    r"""(?<!\w)"[^"]{1,1000}"|“[^“”]{1,1000}”|„[^„“”]{1,1000}[“”]|«[^«»]{1,1000}»"""
    r"""|(?<!\w)'(?=[^\W\d])(?:[^']|(?<=\w)'(?=\w)){1,300}'(?!\w)|https?://\S+"""
)
_FOLDS = str.maketrans("‘’‐‑", "''--", "\u00ad\u200b")
_MONTH_OF_MAY = re.compile(r"(?<=\w )May\b|May \d")
_UNSPACED = "\u2e80"


class BannedPhrases(Check):
    """None of these words or phrases appears as whole words, outside quotations."""

    check: Literal["banned_phrases"] = "banned_phrases"
    phrases: outline.Names = Field(min_length=1, description="Case is ignored.")
    allow: outline.Names = Field((), description="Longer phrases that are fine, as `could not`.")
    exempt: outline.Names = Field((), description="Sections that are left out.")

    def describe(self) -> str:
        return f"Outside quotation marks, never uses: {outline.listed(self.phrases)}."

    def run(self, draft: Draft, evidence: Evidence) -> Finding:
        longest_first = sorted((*self.allow, *self.phrases), key=len, reverse=True)
        banned = re.compile("|".join(map(_whole, longest_first)), re.I)
        allowed = re.compile("|".join(map(_whole, self.allow)), re.I)
        gaps = []
        for block in outline.outside(draft, self.exempt):
            if block.kind == "code" or (block.quoted and block.marks):
                continue
            prose = _QUOTED.sub("…", block.text.translate(_FOLDS))
            gaps += [
                f'Line {block.line}: "{found[0]}" is banned, in '
                f'"{prose[max(found.start() - 25, 0) : found.end() + 25].strip()}". '
                "Say it without that wording, or cut the sentence."
                for found in banned.finditer(prose)
                if not (allowed.fullmatch(found[0]) or _MONTH_OF_MAY.match(prose, found.start()))
            ]
        return self.conclude(gaps, "No banned phrase is used.")


def _whole(phrase: str) -> str:
    """Chinese and Japanese put no space between words, so there a match may stand anywhere."""
    words = r"\s+".join(map(re.escape, phrase.translate(_FOLDS).split()))
    opens, closes = (letter.isalnum() and letter < _UNSPACED for letter in (phrase[0], phrase[-1]))
    return (r"(?<!\w)" if opens else "") + words + (r"(?!\w)" if closes else "")
