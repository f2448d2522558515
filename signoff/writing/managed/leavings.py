"""The files that a session leaves beside its report. Deleting the session would destroy them."""

import re
from collections.abc import Collection, Iterator
from itertools import count
from pathlib import Path, PurePath

from anthropic.types.beta import BetaFileMetadata

from signoff.core.secrets import redact
from signoff.core.text import MAX_TEXT_FILE_BYTES, clean, decode
from signoff.ledger.agent_sessions import AgentSession, Leavings
from signoff.ledger.record import RunRecord
from signoff.ledger.tables import StoredDraft
from signoff.writing.edits import from_first_heading
from signoff.writing.managed.outcome import is_the_report
from signoff.writing.managed.platform import Platform

# For one session.
MAX_FILES, MAX_BYTES = 1000, 1_000_000_000
# In characters, each of which may take four of the 255 bytes that a disk allows.
_STEM, _SUFFIX = 48, 10


def save(platform: Platform, session: AgentSession, run: RunRecord, root: Path) -> Leavings | None:
    """Asked again after a failure, it goes on where it stopped. Raises `Stop` or `OSError`."""
    row, room = run.row, MAX_BYTES
    folder = Path("out", row.deployment, "ungraded", f"{row.as_of}-{row.id}-{session.id}")
    left = Leavings(folder=folder.as_posix())
    platform.let_files_settle(session_id := str(session.session_id))
    for file in list(_beside_the_report(platform, session_id, run)):
        name = _free_name(file.filename, {name.casefold() for name in left.saved})
        if file.size_bytes > room or len(left.saved) == MAX_FILES:
            left.too_large.append(name)
            continue
        if not (path := root / folder / name).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            platform.download(file.id, partial := path.with_name(".partial"))
            partial.replace(path)
        room -= file.size_bytes
        left.saved.append(name)
    return left if left.saved or left.too_large else None


def _beside_the_report(
    platform: Platform, session: str, run: RunRecord
) -> Iterator[BetaFileMetadata]:
    """The report counts too if it never became a draft, but its earlier versions do not."""
    files = platform.outputs(session)
    yield from (file for file in files if not is_the_report(file.filename))
    if reports := [file for file in files if is_the_report(file.filename)]:
        text = from_first_heading(decode(platform.read(reports[-1].id, MAX_TEXT_FILE_BYTES)))
        if redact(clean(text or "")) not in {draft.text for draft in run.rows(StoredDraft)}:
            yield reports[-1]


def _free_name(given: str, taken: Collection[str]) -> str:
    """The agent chose the name, so it may not lead to another folder, hide, or replace a file."""
    path = PurePath(re.sub(r"[^\w.-]+", "_", given).strip("._-") or "file")
    stem, suffix = path.stem[:_STEM], path.suffix[:_SUFFIX]
    names = (f"{stem}{f'-{n}' if n > 1 else ''}{suffix}" for n in count(1))
    return next(name for name in names if name.casefold() not in taken)
