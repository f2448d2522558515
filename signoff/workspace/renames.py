"""Telling a renamed deployment from a new one, so that its pause, history and outbox follow it."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from signoff.core.errors import UserError
from signoff.core.text import digest, read_text
from signoff.workspace import yaml_file

# Two files are one deployment if they agree in two of these three.
_TRAITS = (("task",), ("sources",), ("deliver", "escalate", "schedule"))


def copy_of(state: Path, name: str) -> Path:
    """Where a file's last sound version is kept. Not in the ledger, since it may hold a secret."""
    return state / "last-sound" / f"{digest(name)}.yaml"


def renamed(
    files: Mapping[str, Path], state: Path, known: Callable[[], set[str]]
) -> dict[str, str]:
    """From each name whose file is gone to the new file that is the same deployment."""
    copies = set((state / "last-sound").glob("*.yaml"))
    if not (left := copies - {copy_of(state, name) for name in files}):
        return {}
    names = known()
    gone = {name: _traits(copy_of(state, name)) for name in names if copy_of(state, name) in left}
    new = {
        name: _traits(file)
        for name, file in files.items()
        if gone and name not in names and copy_of(state, name) not in copies
    }
    likeness = [(len(gone[old] & new[name]), old, name) for old in gone for name in new]
    found: dict[str, str] = {}
    for shared, old, name in sorted(likeness, reverse=True):
        if shared >= 2 and old not in found and name not in found.values():
            found[old] = name
    return found


def _traits(file: Path) -> set[str]:
    with suppress(UserError, AttributeError):
        tree = yaml_file.load(read_text(file), file)
        return {digest([keys, [tree.get(key) for key in keys]]) for keys in _TRAITS}
    return set()
