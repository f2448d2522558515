"""Whether the held-back cases are still a fair test."""

from collections.abc import Mapping

from sqlmodel import col, select

from signoff.core.text import plural
from signoff.ledger.database import Database
from signoff.ledger.evals import Eval, Trial

ENOUGH = 3


def held_back_warnings(ledger: Database, deployment: str, hashes: Mapping[str, str]) -> list[str]:
    """`hashes` goes from each held-back case's id to the hash of its inputs."""
    # A case that once ran in the open has given its feedback just the same.
    seen = col(Trial.looked_at).is_not(None) | ~col(Trial.held_back)
    query = (
        select(Trial.case_id, Trial.case_hash)
        .join(Eval)
        .where(Eval.deployment == deployment, col(Trial.case_id).in_(hashes), seen)
    )
    with ledger.read() as session:
        known = set(session.exec(query.distinct()))
    spent = [name for name, version in hashes.items() if (name, version) in known]
    warnings = [
        f'The case "{name}" has been looked into, so it is no longer held back. '
        "Make it an open case, and write a new one."
        for name in spent
    ]
    if (left := len(hashes) - len(spent)) < ENOUGH:
        warnings.append(
            f"{plural(left, 'case')} held back, which is fewer than three: too few to show that "
            "the deployment works beyond the cases it was tuned on."
        )
    return warnings
