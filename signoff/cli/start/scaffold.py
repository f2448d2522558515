"""What every workspace has besides its deployments."""

import shutil
from pathlib import Path

from signoff.cli import sample_shop
from signoff.workspace.saving import SCHEMAS

# A frozen case holds the text of private sources.
_IGNORED = (".env", ".signoff/", "out/", sample_shop.FILE.as_posix(), "deployments/*.cases/")


def examples() -> Path:
    """The wheel carries a copy of the repository's own workspace."""
    package = Path(__file__).parents[1]
    return package / "examples" if (package / "examples").is_dir() else package.parents[1]


def prepare(root: Path) -> None:
    (root / "deployments").mkdir(parents=True, exist_ok=True)
    _keep_out_of_git(root / ".gitignore")
    (root / SCHEMAS.parent).mkdir(mode=0o700, exist_ok=True)
    (root / SCHEMAS).mkdir(exist_ok=True)
    for schema in (examples() / "docs/schemas").glob("*.json"):
        shutil.copyfile(schema, root / SCHEMAS / schema.name)


def _keep_out_of_git(file: Path) -> None:
    present = file.read_bytes() if file.exists() else b""
    missing = [name.encode() for name in _IGNORED if name.encode() not in present.split()]
    if missing:
        gap = b"\n" if present and not present.endswith(b"\n") else b""
        file.write_bytes(present + gap + b"\n".join(missing) + b"\n")
