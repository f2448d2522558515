"""A report on a table leaves out no broken rule."""

import re
from typing import Any, Literal

from signoff.core.draft import Draft
from signoff.core.verdict import Finding
from signoff.grading.criterion import Check
from signoff.grading.evidence import Evidence
from signoff.sources.tables.words import folded

_SMALL = "one two three four five six seven eight nine ten eleven twelve"
_IN_WORDS = dict(enumerate(_SMALL.split(), 1))
_STALE = re.compile(r"\b(stale\w*|outdated|out of date|too old|days? (old|ago|behind)|newest)\b")
_AT_FAULT = re.compile(
    r"\b(missing|gone|absent|removed|dropped|type|text|fail\w*|brok\w+|break\w*)\b"
)
# Signoff only reads a table, so nothing in it can have been repaired.
_DENIED = re.compile(
    r"(?:\b(?:not|no|nothing|none|never|nor|neither|far from)|n't) (?:\w+ ){0,2}?"
    r"(?:stale|outdated|out of date|too old|broken|fail\w*|missing|a problem)\b"
    r"|(?<!not )(?<!n't )(?<!never )\b(?:was|were|been|now|we|we have) (?:\w+ly )?"
    r"(?:repaired|fixed|corrected|resolved|cleaned|patched|backfilled|restored|mended"
    r"|fresh|up to date)\b"
)


class CoversFindings(Check):
    """Every rule that a table breaks is reported, with its column and its number of rows."""

    check: Literal["covers_findings"] = "covers_findings"

    def describe(self) -> str:
        return (
            "Reports every broken rule of each table: in one paragraph, list item or table row, "
            "name the column and give the number of rows that fail, or say what else is wrong."
        )

    def run(self, draft: Draft, evidence: Evidence) -> Finding:
        tables = [s for s in evidence.library.snapshots if s.kind == "table" and s.watched]
        if not tables:
            return self.finding("ungraded", "No table was read, so no rule could be tried.")
        blocks = [
            (folded(" ".join([*claim.headings[1:], claim.text])), _affirmed(claim.text))
            for claim in draft.claims
        ]
        broken = [(table, rule) for table in tables for rule in table.facts.get("broken_rules", ())]
        gaps = [
            f'The report leaves out this, from {table.address}: "{rule["text"]}" '
            f"Name the column and {'the count' if rule['rows'] else 'the fault'} in one block."
            for table, rule in broken
            if not any(_names(rule, place) and _states(rule, text) for place, text in blocks)
        ]
        return self.conclude(gaps, f"Every broken rule is reported: {len(broken)} in all.")


def _affirmed(text: str) -> str:
    """Without the clauses that deny a fault, which do not report it."""
    clauses = re.split(r"[.;!?]\s| (?:and|but|while) ", text)
    return " ".join(folded(clause) for clause in clauses if not _DENIED.search(clause.lower()))


def _names(rule: dict[str, Any], text: str) -> bool:
    return all(re.search(rf"(?<!\w){re.escape(folded(c))}s?(?!\w)", text) for c in rule["columns"])


def _states(rule: dict[str, Any], text: str) -> bool:
    if not (count := rule["rows"]):
        return bool((_STALE if "it is stale" in rule["text"] else _AT_FAULT).search(text))
    digits = f"{count:,}".replace(",", "[, ]?")
    in_words = _IN_WORDS.get(count, digits)
    # Not a part of a longer number, a date or a percentage.
    return bool(re.search(rf"(?<![\w$€£-])(?<!\d[.,])({digits}|{in_words})(?![\w%]|[.,-]\d)", text))
