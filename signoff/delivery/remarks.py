"""What a reader should know about the sources behind a draft."""

from signoff.core.errors import public_reason
from signoff.core.secrets import without_password
from signoff.delivery.change_lines import change_lines
from signoff.ledger.record import RunRecord
from signoff.ledger.work import SpecialistNotes
from signoff.sources.library import Library


def remarks(run: RunRecord, draft: str | None, *, for_readers: bool = False) -> list[str]:
    """Sentences of plain text. Readers learn what is missing, and the owner also why."""
    gathered = run.gathered()
    lines = [
        _because(f"Could not read {address}", public_reason(why) if for_readers else why)
        for address, why in (gathered.failed.items() if gathered else ())
    ]
    partly = gathered.partly_read if gathered else {}
    if partly and not for_readers:
        whys = {source.address: source.why_not_read for source in run.snapshots()}
        partly = {address: whys.get(address) or what for address, what in partly.items()}
    lines += [f"Only partly read {address}. Not read: {what}." for address, what in partly.items()]
    lines += also_changed(run, draft) if draft else []
    for notes in run.all(SpecialistNotes, SpecialistNotes.failure != ""):
        why = "" if for_readers else notes.failure
        lines.append(_because(f"The specialist {notes.name} failed", why))
    return list(map(without_password, lines))


def also_changed(run: RunRecord, draft: str) -> list[str]:
    if not (gathered := run.gathered()):
        return []
    if not gathered.changes:
        # A run from ledger format 0001 knows only which sources changed.
        return [f"Also changed: {address}" for address in gathered.changed]
    return change_lines(gathered.changes, draft, Library(None, run.snapshots()))


def _because(what: str, why: str) -> str:
    return f"{what}: {why.rstrip('.')}." if why else f"{what}."
