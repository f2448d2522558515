"""The workspace: where things are, its settings and its ledger."""

import atexit
import logging
import os
import shutil
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryFile

from sqlalchemy import URL

from signoff.core.errors import UserError, suggest
from signoff.core.settings import Settings
from signoff.core.text import read_text
from signoff.ledger import renaming
from signoff.ledger.database import ledger_url
from signoff.ledger.store import Ledger
from signoff.workspace.renames import copy_of, renamed

log = logging.getLogger("signoff.workspace")

MIN_FREE_BYTES = 10_000_000
# The files that belong to a deployment, by what follows its name.
_BESIDE = (".cases", ".lessons")


def default_root() -> Path:
    return Path(os.environ.get("SIGNOFF_WORKSPACE") or ".").expanduser()


class Workspace:
    def __init__(self, root: Path | None = None) -> None:
        self.root = (root or default_root()).resolve()
        if not self.is_there:
            raise UserError(
                f"{self.root} is not a workspace: it has no deployments/ folder.",
                "Run `signoff init`, change folder, or set SIGNOFF_WORKSPACE.",
            )
        self.settings = Settings.load(self.root)

    @property
    def is_there(self) -> bool:
        return (self.root / "deployments").is_dir()

    def check_storage(self) -> None:
        """Raise `UserError` if a run could not save its work here."""
        if not self.is_there:
            fix = "Start `signoff serve` again where it is now. A tick that was missed then runs."
            raise UserError(f"The workspace at {self.root} has been moved or removed.", fix)
        try:
            TemporaryFile(dir=self.state).close()
            free = shutil.disk_usage(self.state).free
        except OSError as error:
            cause = f"cannot be written: {error.strerror}."
            raise UserError(cause, "Runs are saved there.", file=self.root / ".signoff") from None
        if free < MIN_FREE_BYTES:
            fix = "Free some space. `signoff prune` makes the ledger smaller."
            raise UserError(f"The disk that holds {self.root} is full.", fix)

    @cached_property
    def state(self) -> Path:
        """A folder that only its owner can enter, since it holds everything that was read."""
        folder = self.root / ".signoff"
        folder.mkdir(mode=0o700, exist_ok=True)
        # One that was restored or mounted may be open to others, and may not be ours to change.
        with suppress(OSError):
            folder.chmod(0o700)
        return folder

    @cached_property
    def ledger(self) -> Ledger:
        if url := self.settings.signoff_database_url:
            ledger = _open(ledger_url(url.get_secret_value(), self.root))
        else:
            ledger = _open(URL.create("sqlite", database=str(self.state / "ledger.db")))
        self._follow_renames(ledger)
        return ledger

    def follow_renames(self) -> None:
        """For a process that lives on. Opening the ledger does this too."""
        self._follow_renames(self.ledger)

    def _follow_renames(self, ledger: Ledger) -> None:
        files = {name: self.root / file for name, file in self.deployment_files().items()}
        for old, new in renamed(files, self.state, lambda: renaming.known_names(ledger)).items():
            renaming.rename(ledger, old, new)
            # Another process may have seen the same.
            with suppress(FileNotFoundError):
                copy_of(self.state, old).replace(copy_of(self.state, new))
            for kind in _BESIDE:
                if not (file := self.root / self._beside(new, kind)).exists():
                    with suppress(FileNotFoundError):
                        (self.root / self._beside(old, kind)).rename(file)
            log.info("%s was renamed to %s, and keeps its history and its pause switch.", old, new)

    def keep_copy(self, name: str) -> None:
        """Of a file that loaded: to reach its owner if it breaks, and to know it if renamed."""
        copy, text = copy_of(self.state, name), read_text(self.root / self.deployment_file(name))
        if not copy.exists() or read_text(copy) != text:
            copy.parent.mkdir(exist_ok=True)
            copy.write_text(text, encoding="utf-8")

    def deployment_files(self) -> dict[str, Path]:
        """From each deployment's name to its file, as a path from the workspace's folder."""
        return {
            path.stem: path.relative_to(self.root)
            for path in sorted((self.root / "deployments").iterdir())
            if path.suffix in (".yaml", ".yml")
            and not path.stem.endswith(_BESIDE)
            and not path.name.startswith(".")
        }

    def lessons_file(self, name: str) -> Path:
        return self._beside(name, ".lessons")

    def cases_file(self, name: str) -> Path:
        return self._beside(name, ".cases")

    def _beside(self, name: str, kind: str) -> Path:
        spellings = [Path("deployments", f"{name}{kind}{end}") for end in (".yaml", ".yml")]
        there = [path for path in spellings if (self.root / path).exists()]
        if len(there) > 1:
            raise UserError(f"{there[0].name} has the same name.", "Merge them.", file=there[1])
        return (there or spellings)[0]

    def deployment_file(self, name: str) -> Path:
        files = self.deployment_files()
        if name not in files:
            fix = suggest(name, files) or "`signoff init` writes examples."
            raise UserError(f'No deployment is called "{name}".', fix, file="deployments/")
        file = files[name]
        if file.suffix == ".yml" and (self.root / file.with_suffix(".yaml")).exists():
            raise UserError(f"{name}.yaml has the same name.", "Rename or remove one.", file=file)
        return file


@cache
def _open(url: URL) -> Ledger:
    """One pool of connections for each process, however many runs it makes."""
    ledger = Ledger(url)
    atexit.register(ledger.close)
    return ledger
