"""A deployment's eval cases, and the frozen runs beside them."""

from dataclasses import dataclass, replace
from io import StringIO
from pathlib import Path
from textwrap import indent
from typing import Any

from filelock import FileLock
from pydantic import ValidationError
from ruamel.yaml import YAML

from signoff.core.errors import UserError
from signoff.core.secrets import redact
from signoff.core.text import decode, digest, read_text
from signoff.evals.case import Case, Cases
from signoff.evals.frozen import Frozen
from signoff.workspace import yaml_file
from signoff.workspace.plan import Plan
from signoff.workspace.saving import has_entries, save


@dataclass(frozen=True)
class ReadyCase:
    """A case with the plan that it runs by."""

    case: Case
    plan: Plan
    frozen: Frozen | None = None

    @property
    def hash(self) -> str:
        inputs = self.case.model_dump(mode="json", include={"task", "sources"})
        return digest([inputs, self.frozen and self.frozen.run_id])


class CasesFile:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._root = plan.workspace.root
        self.path = plan.workspace.cases_file(plan.name)

    def load(self) -> list[ReadyCase]:
        """With no file, the deployment itself is the one case."""
        text = self._text()
        cases = self._parse(text) or (Case(id="default"),)
        return [self._ready(case, index, text) for index, case in enumerate(cases)]

    def add(self, entry: dict[str, Any], frozen: Frozen) -> Path:
        """Append a case and leave the rest of the file as it is. Returns the frozen file's path."""
        path = self.path.with_suffix("") / f"{frozen.run_id}.json"
        with FileLock(self._plan.workspace.state / "cases.lock"):
            text = self._text()
            if any(case.id == entry["id"] for case in self._parse(text)):
                cause = f'there is a case called "{entry["id"]}" already.'
                raise UserError(cause, "Choose another name with --id.", file=self.path)
            text = _appended(text, entry | {"frozen": path.as_posix()})
            self._parse(text)
            save(self._root, path, redact(frozen.model_dump_json(indent=1)))
            save(self._root, self.path, text)
        return path

    def _text(self) -> str:
        file = self._root / self.path
        return read_text(file, self.path) if file.exists() else ""

    def _parse(self, text: str) -> tuple[Case, ...]:
        if not has_entries(text):
            return ()
        return yaml_file.parse(Cases, text, self.path, self._root, expand=["sources"])

    def _ready(self, case: Case, index: int, text: str) -> ReadyCase:
        own = {
            key: value for key in ("task", "sources") if (value := getattr(case, key)) is not None
        }
        # A case that only repeats the live task must not hide a version's own.
        if (live := self._plan.version_of) and case.task == live.deployment.task:
            del own["task"]
        # A trial always writes, even from sources that have not changed.
        deployment = self._plan.deployment.model_copy(update=own | {"when_unchanged": "write"})
        ready = ReadyCase(case, replace(self._plan, deployment=deployment))
        if not case.frozen:
            return ready
        try:
            frozen = Frozen.model_validate_json(decode((self._root / case.frozen).read_bytes()))
        except (OSError, ValidationError) as error:
            why = error.strerror if isinstance(error, OSError) else "it is not a frozen run"
            cause, fix = f"{case.frozen} cannot be read: {why}.", "`signoff cases add` writes one."
            raise yaml_file.error_at(text, self.path, [index, "frozen"], cause, fix) from None
        return replace(ready, frozen=frozen)


def _appended(text: str, entry: dict[str, Any]) -> str:
    yaml = YAML()
    yaml.preserve_quotes = True
    cases, out = yaml.load(text), StringIO()
    if cases is not None and (not cases or cases.fa.flow_style()):
        cases.append(entry)
        yaml.dump(cases, out)
        return out.getvalue()
    yaml.dump([entry], out)
    new = indent(out.getvalue(), " " * (cases.lc.col if cases else 0))
    return f"{text.rstrip()}\n\n{new}".lstrip("\n")
