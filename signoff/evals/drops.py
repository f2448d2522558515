"""Whether recent runs have fallen under a deployment's floors."""

from statistics import fmean

from sqlmodel import col, select

from signoff.core.outcome import Mode
from signoff.core.text import plural
from signoff.evals.counting import GRADED, SUCCEEDED
from signoff.evals.spec import AlertBelow
from signoff.ledger.database import Database
from signoff.ledger.tables import Run


def drops(ledger: Database, deployment: str, floors: AlertBelow) -> dict[str, str | None]:
    """From each measure to a sentence on its drop, or to None if it is above its floor."""
    query = (
        select(SUCCEEDED, Run.score, Run.max_score)
        .where(Run.deployment == deployment, Run.mode == Mode.LIVE, GRADED)
        .order_by(col(Run.started_at).desc())
    )
    with ledger.read() as session:
        recent = session.exec(query.limit(floors.runs)).all()
    if len(recent) < floors.runs:
        return {}
    over = f"over the last {plural(floors.runs, 'graded run')}"
    found: dict[str, str | None] = {"hit_rate": None, "score": None}
    hit_rate = fmean(succeeded for succeeded, _, _ in recent)
    if floors.hit_rate and hit_rate < floors.hit_rate:
        found["hit_rate"] = f"The hit rate is {hit_rate:.0%} {over}, below {floors.hit_rate:.0%}."
    scores = [score or 0 for _, score, most in recent if most]
    if floors.score and scores and (mean := fmean(scores)) < floors.score:
        found["score"] = f"The mean score is {mean:.1f} {over}, below {floors.score:g}."
    return found
