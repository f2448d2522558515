"""Copies on disk, under `out/NAME/`."""

import logging
from contextlib import suppress
from pathlib import Path
from secrets import token_hex

from signoff.core.markup import literal
from signoff.delivery import wording
from signoff.delivery.message import Attachment, Message
from signoff.delivery.remarks import also_changed
from signoff.ledger.agent_sessions import Leavings
from signoff.ledger.record import RunRecord
from signoff.ledger.tables import Run

MAX_ATTACHED, MAX_ATTACHED_BYTES = 10, 10_000_000

log = logging.getLogger("signoff.run")


def save_report(root: Path, run: RunRecord, report: Message, *, latest: bool) -> list[str]:
    """The draft as it was graded, under a notice if it was overruled. Returns what went wrong.

    The changes that it omits follow, since this file may be all that readers get.
    """
    row, omitted = run.row, map(literal, also_changed(run, report.markdown))
    text = "\n\n".join(filter(None, [report.preface, report.markdown, *omitted]))
    names = [f"{row.as_of}-{row.id}.md", *["latest.md"] * latest]
    problems = (_save(root, Path("out", row.deployment, name), text) for name in names)
    return list(filter(None, problems))


def save_unsent(root: Path, row: Run, kind: str, message: Message) -> None:
    """In a folder of its own and as `.txt`, so that nobody and no script takes it for a report."""
    name = f"{row.as_of}-{row.id}-{kind}-{row.round}.txt"
    _save(root, Path("out", row.deployment, "not-sent", name), wording.in_full(message))


def to_attach(root: Path, left: Leavings) -> tuple[Attachment, ...]:
    """As many of a session's files as a chat or a mail takes well. The rest are only named."""
    files: list[Attachment] = []
    room = MAX_ATTACHED_BYTES
    for path in (root / left.folder / name for name in left.saved):
        with suppress(OSError):
            if len(files) < MAX_ATTACHED and 0 < (size := path.stat().st_size) <= room:
                files.append(Attachment(path.name, path.read_bytes()))
                room -= size
    return tuple(files)


def _save(root: Path, path: Path, text: str) -> str | None:
    partial = (root / path).with_name(f".{token_hex(4)}.tmp")
    try:
        partial.parent.mkdir(parents=True, exist_ok=True)
        partial.write_text(text + "\n", encoding="utf-8")
        partial.replace(root / path)
    except OSError as error:
        # The ledger has the text, and a full disk is no reason to keep it from its readers.
        log.warning("%s", problem := f"Could not save {path}: {error.strerror}.")
        with suppress(OSError):
            partial.unlink()
        return problem
    log.info("Saved %s.", path)
    return None
