"""Right numbers under the wrong week are a wrong report."""

import re
from collections.abc import Iterator
from datetime import date
from typing import Literal

from signoff.core.draft import Draft
from signoff.core.period import Period
from signoff.core.verdict import Finding
from signoff.grading.criterion import Check
from signoff.grading.evidence import Evidence

_COMPARED = re.compile(
    r"\b(?:vs?|versus|against|compar\w+|than|since|after|ahead of|above|below|beats?|previous|prior"
    r"|preceding|before|next|gegenüber|(?:up|down|rose|fell|grew|rises|falls|grows|flat)\b[^,:;(]*"
    r"\b(?:on|from|over))\b(?:[^\w:;|]|\b(?:the|with|to|of|in|that|last|same|day|week|month"
    r"|quarter|period|year|dem|der)\b)*\Z",
    re.I,
)
_DECLARED = re.compile(
    r"\b(?:report (?:covers|is (?:on|for|about))|(?:this|current|reporting) (?:week|month|quarter"
    r"|period)|^period|^covers|^covering)(?: is| was)?(?: the)?(?: week| month| quarter)?\W*\Z",
    re.I,
)


class OnPeriod(Check):
    """The report is on the run's `period`, and names any other only to compare with it. This holds
    wherever a deployment has a period, even if no rubric lists it."""

    check: Literal["period"] = "period"

    def describe(self) -> str:
        return "The report is on the period that the task gives, and its title names no other."

    def run(self, draft: Draft, evidence: Evidence) -> Finding:
        if not (period := evidence.period):
            return self.finding("ungraded", "There is no period. Give the deployment a `period`.")
        gaps = [
            f'Line {line}: "{text}" is not the {period.length} that this report is on, which is '
            f"{period.label}. Name that {period.length}, and check that the figures are its own."
            for line, text in _others(draft, period, evidence.as_of)
        ]
        return self.conclude(gaps, f"It claims no other {period.length} than {period.label}.")


def _others(draft: Draft, period: Period, today: date) -> Iterator[tuple[int, str]]:
    """Where the report says that it is on another period."""
    from signoff.grading.facts.periods import namings

    named = [(one, n) for one in draft.sentences for n in namings(one.text, period)]
    title = next((claim for claim in draft.visible if claim.kind == "heading"), None)
    top = draft.visible[:2]
    own = [sentence.claim for sentence, naming in named if naming.is_(period)]
    for sentence, naming in named:
        before, text = sentence.text[: naming.start], sentence.text[naming.start : naming.end]
        if naming.is_(period) or _COMPARED.search(before):
            continue
        like = naming.is_as_long_as(period)
        if sentence.claim is title:
            is_dateline = (today, today) in naming.readings and (not like or title in own)
            wrong = not is_dateline and (like or not (title in own or naming.touches(period)))
        else:
            is_subtitle = (
                sentence.claim in top and len(sentence.text.split()) < len(text.split()) + 4
            )
            is_past = all(first < period.start for first, _ in naming.readings)
            is_only = not own and is_past and not sentence.claim.cells
            is_dateline = (today, today) in naming.readings
            wrong = (
                like
                and not is_dateline
                and bool(is_subtitle or is_only or _DECLARED.search(before))
            )
        if wrong:
            yield sentence.line, text
