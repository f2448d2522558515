"""The `signoff` command. A command's module is imported only when it runs, to start fast."""

import errno
import gc
from importlib import import_module

import click

from signoff.core.system import refuse_windows

# Imports make many objects that all live on, and the usual 700 has them searched again and again.
# It is set on import, since the process of each run under `serve` imports this but calls nothing.
gc.set_threshold(50_000)

# Name: module in `commands/`, and summary. The module holds a command of the same name.
SECTIONS: dict[str, dict[str, tuple[str, str]]] = {
    "Start": {
        "demo": ("demo", "See a whole run, with no key or network."),
        "new": ("new", "Make a deployment from one sentence."),
        "connect": ("connect", "Find a Telegram chat, and write its id."),
        "init": ("init", "Make a workspace from the examples."),
        "doctor": ("doctor", "Try a deployment, or find out why a report did not come."),
    },
    "Run": {
        "run": ("run", "Produce a report now."),
        "resume": ("run", "Go on from a run's last saved step."),
        "sources": ("sources", "Show what the writer would get, and what changed."),
        "serve": ("serve", "Run the schedules, the Prefect UI and the bot."),
        "pause": ("schedule", "Stop a schedule."),
        "unpause": ("schedule", "Start a schedule."),
        "deploy": ("deploy", "Write prefect.yaml, for Prefect workers."),
        "bot": ("bot", "Answer Telegram, without the schedules."),
        "webhook": ("webhook", "Receive Managed Agents webhooks."),
    },
    "Review": {
        "runs": ("runs", "List runs."),
        "show": ("show", "Show one run's verdicts, costs and next move."),
        "approve": ("decide", "Send a held or escalated report, or allow a tool call."),
        "reject": ("decide", "Drop a held or escalated report, or deny a tool call."),
        "edit": ("decide", "Fix a held or escalated report by hand, and have it graded."),
        "retry": ("decide", "Start another round from the best draft."),
        "history": ("history", "List every recorded change in the sources."),
        "report": ("report", "Write HTML pages with the proof."),
    },
    "Learn": {
        "mark": ("lessons", "Mark a report wrong or useful, and say why."),
        "lessons": ("lessons", "List proposed instructions and criteria."),
        "accept": ("lessons", "Have every later run follow a lesson."),
        "decline": ("lessons", "Drop a lesson for good."),
    },
    "Measure": {
        "grade": ("grade", "Grade any Markdown file against a rubric."),
        "regrade": ("regrade", "Grade a stored draft with today's rubric."),
        "rubric": ("rubric", "Show, lint, draft, test or calibrate a rubric."),
        "eval": ("evaluate", "Measure how often a deployment passes."),
        "cases": ("cases", "Turn runs into eval cases."),
        "scorecard": ("scorecard", "Show hit rate, cost and value."),
        "guardrails": ("guardrails", "Suggest rules from what passing runs used."),
    },
    "Keep": {
        "export": ("export", "Write runs as JSONL or CSV."),
        "outcome": ("outcome", "Print a deployment as an Anthropic outcome."),
        "backup": ("backup", "Write one consistent copy of the ledger."),
        "prune": ("prune", "Drop old snapshots and transcripts."),
    },
}
COMMANDS = {name: module for group in SECTIONS.values() for name, (module, _) in group.items()}
_STORAGE_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES, errno.EPERM)


class Signoff(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        refuse_windows()
        module = import_module(f"signoff.cli.commands.{COMMANDS[cmd_name]}")
        commands = (value for value in vars(module).values() if isinstance(value, click.Command))
        return next(command for command in commands if command.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name, summary) for name, (_, summary) in commands.items()])

    def invoke(self, ctx: click.Context) -> object:
        from signoff.core.errors import UserError

        try:
            return super().invoke(ctx)
        except UserError as mistake:
            click.echo(str(mistake), err=True)
            ctx.exit(2)
        except OSError as error:
            if error.errno not in _STORAGE_FAULTS:
                raise
            fix = "Check that the disk has room, and that you may write there."
            click.echo(str(UserError(f"{error.strerror}.", fix, file=error.filename)), err=True)
            ctx.exit(2)


@click.group(cls=Signoff, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="signoff")
def main() -> None:
    """Scheduled AI reports that are sent only once they have passed their rubric."""
