"""One run's page, for its owner or for its readers."""

from collections.abc import Container
from typing import Any

from signoff.core.draft import Draft
from signoff.core.loop import Attempt, best
from signoff.core.outcome import Result
from signoff.editions.edition import namer
from signoff.ledger import rounds
from signoff.ledger.record import RunRecord
from signoff.ledger.review import next_step, round_summary, step_costs, where_it_stands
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
    return render("readers.html", **_report(run, run.best(), for_readers=True))


def full_page(run: RunRecord, *, overview: bool = False) -> str:
    """`overview` says that the overview is written beside it, to link to."""
    row, as_run, editors = run.row, run.attempts(), rounds.editors(run)
    # A regrade supersedes the run's own verdict, here as in every list and score.
    attempts = run.attempts(regraded=True)
    latest = {stored.draft_number: stored for stored, _ in run.verdicts()}
    regrades = {number: stored for number, stored in latest.items() if stored.regrade}
    chosen = next((attempt for attempt in attempts if attempt.number == row.chosen_draft), None)
    unmet = chosen.verdict.shortfalls + chosen.verdict.marked("ungraded") if chosen else []
    criteria = {f.id: f for attempt in attempts for f in attempt.verdict.findings}
    bases = [(_base(as_run[:at], editors), as_run[at]) for at in range(1, len(as_run))]
    return render(
        "run.html",
        **_report(run, chosen, for_readers=False),
        reason=where_it_stands(row),
        causes=unmet if chosen and chosen.verdict.result != "satisfied" else [],
        editors=editors,
        overview=overview,
        retries=[(round_summary(r), r.note) for r in rounds.all_of(run) if r.number > 1],
        attempts=attempts,
        grid=[
            (criterion, [{f.id: f for f in a.verdict.findings}.get(name) for a in attempts])
            for name, criterion in criteria.items()
        ],
        changes=[(old, new, changed_passages(old.text, new.text)) for old, new in bases],
        regrades=regrades,
        regraded=regrades.get(row.chosen_draft or 0),
        steps=transcript(run),
        costs=step_costs(run),
        next_step=next_step(run),
        gathered=run.gathered(),
    )


def _base(earlier: list[Attempt], editors: Container[int]) -> Attempt:
    """What is revised is the best draft since the last edit, which is not always the one before."""
    since = max((at for at, attempt in enumerate(earlier) if attempt.number in editors), default=0)
    return best(earlier[since:])


def _report(run: RunRecord, attempt: Attempt | None, *, for_readers: bool) -> dict[str, Any]:
    row = run.row
    text = attempt.text if attempt else ""
    sentences = attempt.verdict.sentences if attempt else ()
    draft, snapshots, gathered = Draft.parse(text), run.snapshots(), run.gathered()
    changes = gathered.changes if gathered else ()
    cited = (citation.address for citation in draft.citations)
    named = namer(cited, Library(None, snapshots)) if for_readers else str
    shown = [readers_view(s, draft, named) if for_readers else s for s in sentences]
    graded = attempt.verdict.citations if attempt else ()
    proofs = panels(text, snapshots, graded, for_readers=for_readers, pruned=row.pruned)
    return {
        "run": row,
        "best": attempt,
        "report": report_html(text, proofs, shown, named),
        "changed": changed_sources(changes, snapshots, for_readers=for_readers),
        "passed": row.result is Result.SATISFIED,
    }
