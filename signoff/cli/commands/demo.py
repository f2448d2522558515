import os
import tempfile
from pathlib import Path

import click

from signoff.cli.commands.init import NEXT_STEPS
from signoff.cli.commands.report import save_pages
from signoff.cli.output import json_option, print_json, say, show_progress
from signoff.cli.summary import summarise
from signoff.delivery import wording
from signoff.editions.mail import mail_html
from signoff.pages.run_page import full_page
from signoff.serving.environment import use_prefect
from signoff.testing import demo as script
from signoff.testing.messages import MessagesApi
from signoff.testing.site import Site
from signoff.testing.telegram import TelegramApi
from signoff.workspace.folder import Workspace

_INTRODUCTION = """\
The flow, the SDKs, the checks and the ledger are real. Anthropic, Telegram and the web site are \
stand-ins on this machine, and the model's replies are scripted: the first draft has a made-up \
quote and a dead link. Prefect takes some seconds to start.
"""


@click.command()
@json_option
def demo(as_json: bool) -> None:
    """See a whole run, with no key, network or workspace. The model's replies are scripted."""
    say(_INTRODUCTION, aside=as_json)
    root = Path(tempfile.mkdtemp(prefix="signoff-demo-"))
    with Site() as site, MessagesApi() as claude, TelegramApi() as telegram:
        script.set_stage(root, site, claude)
        # The user's own keys and ledger stay out of it.
        os.environ.update(claude.environment | telegram.environment, SIGNOFF_DATABASE_URL="")
        workspace = Workspace(root)
        use_prefect(workspace)
        from signoff.flows.produce import produce

        show_progress()
        run = workspace.ledger.find(str(produce(script.NAME, return_state=True).result()))
    pages = {f"{run.id}.html": full_page(run)}
    pages["edition.html"] = mail_html(wording.report(run).edition())
    page, edition = save_pages(root, pages)
    if as_json:
        print_json(
            summarise(run.row)
            | {"scripted": True, "workspace": root, "page": page, "edition": edition}
        )
    else:
        say("\nTelegram got:\n", "bold")
        say(telegram.text_to(script.READERS))
        say("\nFor a real run, go to an empty folder and run `signoff init`. Then:", "bold")
        say(NEXT_STEPS)
        say("\nOpen this run's page, and tap a citation to see its proof:", "bold")
        say(page)
        say("\nOpen the report as readers would get it by mail, with its chart:", "bold")
        say(edition)
    click.get_current_context().exit(0 if run.row.status.ok else 1)
