"""What the command and the bot both say under a deployment's scorecard."""

from signoff.core.text import dollars, plural
from signoff.evals.card import DeploymentCard

MAX_FAILING_SHOWN = 5


def remarks_on(card: DeploymentCard) -> list[str]:
    totals = card.totals
    limit = "" if card.month_usd is None else f" of {dollars(card.month_usd)}"
    apart = {"eval trial": card.evals, "dry run": card.dry_runs}
    failing = card.failing[:MAX_FAILING_SHOWN]
    remarks = {
        "This month": f"{dollars(card.month_spent_usd)}{limit}",
        "Problem": " ".join((card.problem or "").splitlines()),
        "Nothing graded": card.why_ungraded,
        "Counted apart": ", ".join(
            f"{plural(a.runs, noun)} ({dollars(a.spend_usd)})"
            for noun, a in apart.items()
            if a.runs
        ),
        **{f"Tags of {kind}": ", ".join(tags) for kind, tags in card.tags.items()},
        "Outages": totals.outages,
        "Overruled": totals.overruled,
        "Edited by hand": totals.edited,
        "Marked useful": totals.useful,
        "Grader's misses": totals.misses and f"{totals.misses} ({', '.join(card.missed_runs)})",
        "Fails most": ", ".join(f"{r.id} ({r.failed} of {r.runs})" for r in failing),
        "Never fails": ", ".join(card.never_failing),
    }
    lines = [f"{label}: {remark}" for label, remark in remarks.items() if remark]
    return lines + [f"Change the {advice.change}: {advice.why}" for advice in card.advice]
