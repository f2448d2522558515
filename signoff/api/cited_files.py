"""The files that a draft cites, where no deployment has gathered them."""

from pathlib import Path

from signoff.api.given import outside_a_run
from signoff.core.draft import Draft
from signoff.core.snapshot import Snapshot
from signoff.grading.evidence import Evidence
from signoff.sources.download import Unreadable
from signoff.sources.files import FileSource


def with_cited_files(text: str, evidence: Evidence) -> Evidence:
    """A draft may be a stranger's, so it reaches no file outside the folder and no hidden one."""
    if "file:" not in text:
        return evidence
    for address in dict.fromkeys(link.url for link in Draft.parse(text).links):
        if address.startswith("file:") and not evidence.library.get(address):
            try:
                snapshot = _read(address.removeprefix("file:"), evidence)
            except Unreadable as problem:
                snapshot = Snapshot(address=address, problem=str(problem))
            evidence = evidence.beside(snapshot.model_copy(update={"address": address}))
    return evidence


def _read(name: str, evidence: Evidence) -> Snapshot:
    _confine(name, evidence.root.resolve())
    with outside_a_run(evidence) as around:
        return FileSource(file=name).read(around)[0]


def _confine(name: str, root: Path) -> None:
    try:
        path = (root / name).resolve()
        if not path.is_relative_to(root):
            raise Unreadable("the file is outside the workspace or current folder")
        if path.suffix == ".env" or any(p.startswith(".") for p in path.relative_to(root).parts):
            raise Unreadable("hidden files, such as .env and .signoff, are never read")
        if not path.is_file():
            raise Unreadable("there is no such file")
    except (OSError, RuntimeError) as error:
        raise Unreadable(f"the path cannot be followed ({error})") from None
