"""What a run's grader may see. A regrade needs it too, and no Prefect."""

from signoff.grading.evidence import Evidence
from signoff.grading.pointers import marks_of
from signoff.ledger.tables import StoredDraft
from signoff.tasks.context import RunContext


def evidence(context: RunContext, draft: StoredDraft) -> Evidence:
    row = context.run.row
    return Evidence(
        context.library.view(),
        task=row.task,
        as_of=row.as_of,
        period=context.run.period,
        earlier_reports=context.earlier_reports,
        root=context.workspace.root,
        tool_uses=context.run.tool_uses(),
        cost_usd=row.cost_usd / context.price_share,
        passages=marks_of(draft.text, draft.written, context.library.snapshots),
    )
