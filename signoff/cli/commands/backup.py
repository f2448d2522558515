from pathlib import Path

import click

from signoff.cli.output import json_option, print_json, say
from signoff.core.errors import UserError
from signoff.ledger.backup import back_up
from signoff.workspace.folder import Workspace


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@json_option
def backup(file: Path, force: bool, as_json: bool) -> None:
    """Write one consistent copy of the ledger to FILE, as SQLite. Runs may go on meanwhile."""
    ledger, file = Workspace().ledger, file.expanduser()
    if ledger.is_sqlite and file.resolve() == Path(ledger.engine.url.database or "").resolve():
        raise UserError("is the ledger itself.", "Choose another name.", file=file)
    if file.exists() and not force:
        raise UserError("exists.", "Choose another name, or replace it with --force.", file=file)
    if not file.parent.is_dir():
        raise UserError("there is no such folder.", "Make it first.", file=file.parent)
    back_up(ledger, file)
    if as_json:
        print_json({"file": file.resolve(), "bytes": file.stat().st_size})
    else:
        say(f"Wrote {file}. It holds all that runs have read, so keep it private.")
