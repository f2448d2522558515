import shutil
from pathlib import Path

import click

from signoff.cli import sample_shop
from signoff.cli.output import json_option, print_json, say
from signoff.cli.start import scaffold
from signoff.core.clock import now
from signoff.core.errors import UserError
from signoff.workspace.folder import default_root
from signoff.workspace.saving import with_schema

NEXT_STEPS = """\
  signoff doctor --live weekly-kpis  asks for your Anthropic key, and tries everything once
  signoff run weekly-kpis            writes one of the examples
  signoff new NAME "TASK"            makes a report of your own"""


@click.command()
@click.argument("folder", type=Path, required=False)
@json_option
def init(folder: Path | None, as_json: bool) -> None:
    """Make FOLDER (default: this one) a workspace, from the examples. No file is overwritten."""
    root = folder or default_root()
    examples = scaffold.examples()
    files = [*(path.relative_to(examples) for path in _files_in(examples)), sample_shop.FILE]
    new = [file for file in files if not (root / file).exists()]
    try:
        for file in new:
            (root / file).parent.mkdir(parents=True, exist_ok=True)
            if file == sample_shop.FILE:
                sample_shop.write_sample_shop(root / file, now().date())
            elif file.suffix == ".yaml" and len(file.parts) == 2:
                text = with_schema(file, (examples / file).read_text("utf-8"))
                (root / file).write_text(text, "utf-8")
            else:
                shutil.copyfile(examples / file, root / file)
        scaffold.prepare(root)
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


def _files_in(examples: Path) -> list[Path]:
    found = (path for name in ("deployments", "rubrics") for path in (examples / name).rglob("*"))
    wanted = (path for path in found if path.is_file() and "__pycache__" not in path.parts)
    return [*sorted(wanted), examples / ".env.example"]
