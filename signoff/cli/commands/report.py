from collections.abc import Mapping
from pathlib import Path

import click

from signoff.cli.output import json_option, print_json, say
from signoff.core.errors import UserError
from signoff.delivery import wording
from signoff.ledger.evals import look_into
from signoff.ledger.record import RunRecord
from signoff.pages.files import files_for_readers
from signoff.pages.run_page import full_page, readers_page
from signoff.workspace.folder import Workspace


@click.command()
@click.argument("run_id", metavar="[RUN]", required=False)
@click.option("--out", type=Path, help="The folder to write to.  [default: out/pages]")
@click.option(
    "--readers", is_flag=True, help="Write only what readers may have: the proof, a PDF and CSVs."
)
@click.option(
    "--days",
    type=click.IntRange(1, 36_500),
    default=90,
    show_default=True,
    help="How far back the overview's figures go.",
)
@json_option
def report(run_id: str | None, out: Path | None, readers: bool, days: int, as_json: bool) -> None:
    """Write RUN's page, or with no RUN the overview and the latest runs' pages, as static HTML."""
    workspace = Workspace()
    if run_id:
        run = workspace.ledger.find(run_id)
        if warning := look_into(run):
            say(warning, "yellow", aside=True)
        name = f"{run.id}-readers.html" if readers else f"{run.id}.html"
        pages = {name: readers_page(run) if readers else full_page(run)}
    elif readers:
        raise click.UsageError("--readers needs a RUN.")
    else:
        pages = _site(workspace, days)
    folder = out or workspace.root / "out" / "pages"
    paths = save_pages(folder, pages)
    files = save_pages(folder, _files(run)) if readers else []
    if as_json:
        print_json({"page": paths[0], "pages": paths, "files": files})
    else:
        say(paths[0])
        for file in files:
            say(f"Also wrote {file}", aside=True)


def _files(run: RunRecord) -> dict[str, str | bytes]:
    """Named after the run, like its page, so that two runs of a day keep their own."""
    if not run.best():
        return {}
    edition = wording.report(run).edition()
    files = files_for_readers("csv", run, edition)
    try:
        files += files_for_readers("pdf", run, edition)
    except UserError as lack:
        say(f"No PDF was written: {lack}", "yellow", aside=True)
    return {f"{run.id}-{file.name}": file.content for file in files}


def save_pages(folder: Path, pages: Mapping[str, str | bytes]) -> list[Path]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in pages.items():
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    except OSError as error:
        cause = f"cannot be written: {error.strerror}."
        raise UserError(cause, "Choose another folder with --out.", file=folder) from None
    return [folder.resolve() / name for name in pages]


def _site(workspace: Workspace, days: int) -> dict[str, str]:
    # These bring in pandas and matplotlib, which one run's page does not need.
    from signoff.pages.overview import Overview
    from signoff.workspace.terms import collect_terms

    overview = Overview(workspace.ledger, collect_terms(workspace), days)
    runs = map(workspace.ledger.find, sorted(overview.linked))
    return {"index.html": overview.html()} | {
        f"{run.id}.html": full_page(run, overview=True) for run in runs
    }
