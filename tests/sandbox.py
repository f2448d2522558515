"""A small workspace for tests to change and run."""

import json
import socket
from io import StringIO

from click.testing import CliRunner
from ruamel.yaml import YAML
from sqlmodel import update

from signoff.cli.main import main
from signoff.control.schedules import paused
from signoff.ledger.tables import Run
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan

READERS = "-1001234567890"
OWNER = "4242"

PRICING = "<h1>Pricing</h1><p>The Team plan costs $49 per seat each month.</p>"
QUOTE = "The Team plan costs $49 per seat"
MADE_UP = "The Team plan is free for everyone"

CITATIONS = {"id": "citations", "check": "citations"}
PRICED = {"id": "priced", "judge": "Gives a price in dollars."}
# The writer searches by itself, though its source is on a private network.
OWN_SEARCH = {"reader": False, "guardrails": {"allow": ["tool:web_search", "tool:fetch"]}}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def signoff(*arguments):
    """Run the command in this process. The result has `exit_code`, `stdout` and `stderr`."""
    return CliRunner().invoke(main, [str(word) for word in arguments], catch_exceptions=False)


def signoff_json(*arguments):
    result = signoff(*arguments, "--json")
    assert result.stdout, result.stderr
    return json.loads(result.stdout)


def force(run, *conditions, **values):
    """Put a run in a state without going through its life cycle."""
    with run.database.write() as session:
        session.exec(update(Run).where(Run.id == run.id, *conditions).values(**values))


class Sandbox:
    def __init__(self, root, site, claude, telegram):
        self.root, self.site, self.claude, self.telegram = root, site, claude, telegram
        self.pricing = site.page("/pricing", PRICING, "Acme pricing")
        self.rubric(CITATIONS, PRICED)
        self.deployment()
        claude.writer.replies = [self.draft()]

    def write(self, path, content):
        """Save text as it is, and anything else as YAML."""
        if not isinstance(content, str):
            YAML().dump(content, text := StringIO())
            content = text.getvalue()
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content, encoding="utf-8")
        return file

    def rubric(self, *criteria, name="brief", **keys):
        self.write(f"rubrics/{name}.yaml", {"criteria": [dict(c) for c in criteria], **keys})

    def deployment(self, name="brief", **keys):
        defaults = {
            "task": "Write a brief on Acme's pricing.",
            "rubric": "rubrics/brief.yaml",
            "sources": [{"url": self.pricing}],
            "deliver": [{"telegram": READERS}],
            "escalate": [{"telegram": OWNER}],
        }
        self.write(f"deployments/{name}.yaml", defaults | keys)

    def draft(self, quote=QUOTE, claim="Acme's Team plan costs $49 per seat", url=None):
        entry = f'[1] "{quote}" - Acme pricing - {url or self.pricing}'
        return f"# Acme brief\n\n{claim} [1].\n\n## Sources\n{entry}"

    def run(self, name="brief", *options):
        """`signoff run`, returning the run's record in the ledger."""
        return self.ledger.find(signoff_json("run", name, *options)["run_id"])

    @property
    def ledger(self):
        return Workspace(self.root).ledger


def is_paused(workspace, name):
    return paused(Plan.load(workspace, name))
