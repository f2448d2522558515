"""What a reader should know about the sources behind a draft."""

from signoff.core.draft import Draft
from signoff.core.errors import public_reason
from signoff.core.secrets import without_password
from signoff.ledger.record import RunRecord
from signoff.ledger.work import SpecialistNotes
from signoff.sources.library import Library
from signoff.sources.memory import uncited


def remarks(run: RunRecord, draft: str | None, *, for_readers: bool = False) -> list[str]:
    """Sentences of plain text. Readers learn what is missing, and the owner also why."""
    gathered = run.gathered()
    lines = [
        _because(f"Could not read {address}", public_reason(why) if for_readers else why)
        for address, why in (gathered.failed.items() if gathered else ())
    ]
    lines += [
        f"Only partly read {address}. Not read: {what}."
        for address, what in (gathered.partly_read.items() if gathered else ())
    ]
    if gathered and draft and (missed := _uncited(run, gathered.changed, draft)):
        lines.append(f"Changed but not cited: {', '.join(missed)}")
    for notes in run.all(SpecialistNotes, SpecialistNotes.failure != ""):
        why = "" if for_readers else notes.failure
        lines.append(_because(f"The specialist {notes.name} failed", why))
    return list(map(without_password, lines))


def _because(what: str, why: str) -> str:
    return f"{what}: {why.rstrip('.')}." if why else f"{what}."


def _uncited(run: RunRecord, changed: tuple[str, ...], draft: str) -> list[str]:
    if not changed:
        return []
    cited = [citation.address for citation in Draft.parse(draft).citations]
    return uncited(changed, cited, Library(None, run.snapshots()))
