"""What the Prefect UI shows of a run. The UI renders Markdown, so model text is made inert."""

import logging
import re
import textwrap

from prefect.artifacts import create_markdown_artifact

from signoff.core.markup import literal
from signoff.core.secrets import describe, redact
from signoff.core.verdict import Verdict
from signoff.ledger.record import RunRecord

log = logging.getLogger("signoff.run")

# What fits a code block in a window 1,280 pixels wide. The UI does not wrap one.
_COLUMNS = 64
_STARTS_A_LINK = re.compile(r":(?=//)|www(?=\.)|@", re.I)
_LONG_WORD = re.compile(r"[^\s\u200b]{24}")


def publish(run: RunRecord) -> None:
    """The best draft and its verdict. The ledger has both, so a failure here stops nothing."""
    if not (attempt := run.best()):
        return
    key = re.sub("[^a-z0-9]+", "-", run.row.deployment.lower()).strip("-") or "report"
    about = f"Run {run.id}, draft {attempt.number}. {literal(attempt.verdict.summary)}"
    try:
        create_markdown_artifact(code_block(attempt.text), f"{key}-draft", about)
        create_markdown_artifact(verdict_table(attempt.verdict), f"{key}-verdict", about)
    except Exception as error:
        log.warning("Prefect did not take the run's artifacts: %s", describe(error))


def code_block(text: str) -> str:
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    lines = (
        textwrap.fill(line, _COLUMNS, break_on_hyphens=False) for line in redact(text).split("\n")
    )
    return "\n".join([f"{fence}text", *lines, fence])


def verdict_table(verdict: Verdict) -> str:
    """A row to a gap, with what passed last. In Markdown, since a table artifact never wraps."""
    rows = ["| Criterion | Result | Why |", "|-|-|-|"]
    for finding in sorted(verdict.findings, key=lambda finding: finding.status == "pass"):
        result = f"{finding.status}, {finding.score}/5" if finding.score else finding.status
        rows += (f"| {inert(finding.id)} | {result} | {inert(gap)} |" for gap in finding.to_mend)
    return "\n".join(rows)


def inert(text: str) -> str:
    """Markdown with no tag or link. A space of no width ends an address, and wraps a long word."""
    unlinked = _STARTS_A_LINK.sub("\\g<0>\u200b", redact(text))
    return literal(_LONG_WORD.sub("\\g<0>\u200b", unlinked))
