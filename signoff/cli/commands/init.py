import shutil
from pathlib import Path

import click

from signoff.cli import sample_shop
from signoff.cli.output import json_option, print_json, say
from signoff.core.clock import now
from signoff.core.errors import UserError
from signoff.workspace.folder import default_root

NEXT_STEPS = """\
  1. Copy .env.example to .env, and put your Anthropic key in it.
  2. Name your competitor in deployments/competitor-brief.yaml.
  3. signoff run competitor-brief"""

_IGNORED = (".env", ".signoff/", "out/", sample_shop.FILE.as_posix())


@click.command()
@click.argument("folder", type=Path, required=False)
@json_option
def init(folder: Path | None, as_json: bool) -> None:
    """Make FOLDER (default: this one) a workspace, from the examples. No file is overwritten."""
    root = folder or default_root()
    examples = _examples()
    files = [*(path.relative_to(examples) for path in _files_in(examples)), sample_shop.FILE]
    new = [file for file in files if not (root / file).exists()]
    try:
        for file in new:
            (root / file).parent.mkdir(parents=True, exist_ok=True)
            if file == sample_shop.FILE:
                sample_shop.write_sample_shop(root / file, now().date())
            else:
                shutil.copyfile(examples / file, root / file)
        _keep_secrets_out_of_git(root / ".gitignore")
    except OSError as error:
        cause = f"cannot be written: {error.strerror}."
        raise UserError(cause, "Choose another folder.", file=error.filename) from None
    kept = [file for file in files if file not in new]
    if as_json:
        print_json({"workspace": root.resolve(), "written": new, "kept": kept})
        return
    for file in files:
        say(f"{'wrote' if file in new else 'kept '} {file}", "dim")
    say(f"\nThe workspace is {root.resolve()}. Next, in that folder:\n{NEXT_STEPS}")


def _examples() -> Path:
    """The wheel carries a copy of the repository's own workspace."""
    package = Path(__file__).parents[1]
    return package / "examples" if (package / "examples").is_dir() else package.parents[1]


def _files_in(examples: Path) -> list[Path]:
    found = (path for name in ("deployments", "rubrics") for path in (examples / name).rglob("*"))
    wanted = (path for path in found if path.is_file() and "__pycache__" not in path.parts)
    return [*sorted(wanted), examples / ".env.example"]


def _keep_secrets_out_of_git(file: Path) -> None:
    present = file.read_bytes() if file.exists() else b""
    missing = [name.encode() for name in _IGNORED if name.encode() not in present.split()]
    if missing:
        gap = b"\n" if present and not present.endswith(b"\n") else b""
        file.write_bytes(present + gap + b"\n".join(missing) + b"\n")
