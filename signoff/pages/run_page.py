"""One run's page, for its owner or for its readers."""

from typing import Any

from signoff.core.draft import Draft
from signoff.core.loop import best
from signoff.core.outcome import Result
from signoff.editions.edition import namer
from signoff.ledger import rounds
from signoff.ledger.record import RunRecord
from signoff.ledger.review import next_step, round_summary, step_costs
from signoff.pages.changes import changed_passages
from signoff.pages.proof import panels
from signoff.pages.render import render
from signoff.pages.report_html import report_html
from signoff.pages.sentences import readers_view
from signoff.pages.source_changes import changed_sources
from signoff.pages.transcript import transcript
from signoff.sources.library import Library


def readers_page(run: RunRecord) -> str:
    """The report and its proof. Of a private source it shows the quotes and nothing more."""
    return render("readers.html", **_report(run, for_readers=True))


def full_page(run: RunRecord, *, overview: bool = False) -> str:
    """`overview` says that the overview is written beside it, to link to."""
    attempts = run.attempts()
    criteria = {f.id: f for attempt in attempts for f in attempt.verdict.findings}
    # The writer revises the best draft so far, which is not always the one before.
    bases = [(best(attempts[:at]), attempts[at]) for at in range(1, len(attempts))]
    return render(
        "run.html",
        **_report(run, for_readers=False),
        overview=overview,
        retries=[(round_summary(r), r.note) for r in rounds.all_of(run) if r.number > 1],
        attempts=attempts,
        grid=[
            (criterion, [{f.id: f for f in a.verdict.findings}.get(name) for a in attempts])
            for name, criterion in criteria.items()
        ],
        changes=[(old, new, changed_passages(old.text, new.text)) for old, new in bases],
        regrades=[(stored, verdict) for stored, verdict in run.verdicts() if stored.regrade],
        steps=transcript(run),
        costs=step_costs(run),
        next_step=next_step(run),
        gathered=run.gathered(),
    )


def _report(run: RunRecord, *, for_readers: bool) -> dict[str, Any]:
    row, attempt = run.row, run.best()
    text = attempt.text if attempt else ""
    sentences = attempt.verdict.sentences if attempt else ()
    draft, snapshots, gathered = Draft.parse(text), run.snapshots(), run.gathered()
    changes = gathered.changes if gathered else ()
    cited = (citation.address for citation in draft.citations)
    named = namer(cited, Library(None, snapshots)) if for_readers else str
    shown = [readers_view(s, draft, named) if for_readers else s for s in sentences]
    return {
        "run": row,
        "best": attempt,
        "report": report_html(text, panels(text, snapshots, for_readers=for_readers), shown, named),
        "changed": changed_sources(changes, snapshots, for_readers=for_readers),
        "passed": row.result is Result.SATISFIED,
    }
