"""What the Prefect UI shows of a run. The UI renders Markdown, so model text goes in as code."""

import logging
import re

from prefect.artifacts import create_markdown_artifact, create_table_artifact

from signoff.core.markup import literal
from signoff.core.secrets import describe, redact
from signoff.ledger.record import RunRecord

log = logging.getLogger("signoff.run")


def publish(run: RunRecord) -> None:
    """The best draft and its verdict. The ledger has both, so a failure here stops nothing."""
    if not (attempt := run.best()):
        return
    key = re.sub("[^a-z0-9]+", "-", run.row.deployment.lower()).strip("-") or "report"
    about = f"Run {run.id}, draft {attempt.number}. {literal(attempt.verdict.summary)}"
    rows = [
        {
            "criterion": inert(finding.id),
            "status": finding.status,
            "score": finding.score,
            "reason": inert(" ".join(finding.to_mend)),
        }
        for finding in attempt.verdict.findings
    ]
    try:
        create_markdown_artifact(code_block(attempt.text), f"{key}-draft", about)
        create_table_artifact(rows, f"{key}-verdict", about)
    except Exception as error:
        log.warning("Prefect did not take the run's artifacts: %s", describe(error))


def code_block(text: str) -> str:
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}text\n{redact(text)}\n{fence}"


def inert(text: str) -> str:
    """Reads the same whether a cell is shown as text or as Markdown, and holds no tag or link."""
    return redact(text).replace("<", "‹").replace("](", "] (").replace("]:", "] :")
