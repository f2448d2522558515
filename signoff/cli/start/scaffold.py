"""What every workspace has besides its deployments."""

import shutil
from pathlib import Path

from signoff.cli import sample_shop

# A frozen case holds the text of private sources.
_IGNORED = (".env", ".signoff/", "out/", sample_shop.FILE.as_posix(), "deployments/*.cases/")
# Not among the user's files, so that they can be replaced by those of a newer Signoff.
_SCHEMAS = Path(".signoff/schemas")


def examples() -> Path:
    """The wheel carries a copy of the repository's own workspace."""
    package = Path(__file__).parents[1]
    return package / "examples" if (package / "examples").is_dir() else package.parents[1]


def prepare(root: Path) -> None:
    (root / "deployments").mkdir(parents=True, exist_ok=True)
    _keep_out_of_git(root / ".gitignore")
    (root / _SCHEMAS.parent).mkdir(mode=0o700, exist_ok=True)
    (root / _SCHEMAS).mkdir(exist_ok=True)
    for schema in (examples() / "docs/schemas").glob("*.json"):
        shutil.copyfile(schema, root / _SCHEMAS / schema.name)


def with_schema(file: Path, text: str) -> str:
    """A first line from which editors complete and check a file in deployments/ or rubrics/."""
    kind = "cases" if file.stem.endswith(".cases") else file.parts[0].removesuffix("s")
    return f"# yaml-language-server: $schema=../{_SCHEMAS.as_posix()}/{kind}.json\n{text}"


def _keep_out_of_git(file: Path) -> None:
    present = file.read_bytes() if file.exists() else b""
    missing = [name.encode() for name in _IGNORED if name.encode() not in present.split()]
    if missing:
        gap = b"\n" if present and not present.endswith(b"\n") else b""
        file.write_bytes(present + gap + b"\n".join(missing) + b"\n")
