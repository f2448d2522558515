"""How commands speak: results on standard output, progress on standard error."""

import logging
from collections.abc import Iterable, Sequence

import click
from rich.console import Console
from rich.table import Table
from rich.text import Text

from signoff.core.secrets import redact, redacted_json
from signoff.core.text import clean
from signoff.core.verdict import Verdict

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON and nothing else.")

_COLOURS = {
    "green": ("pass", "satisfied", "delivered", "ok", "ship"),
    "red": ("fail", "failed", "escalated", "undelivered", "needs_revision", "interrupted"),
    "yellow": ("ungraded", "held", "waiting", "running"),
}
_STYLES = {word: colour for colour, words in _COLOURS.items() for word in words}


def print_json(value: object) -> None:
    click.echo(redacted_json(value, indent=2, default=str))


def say(text: object = "", style: str = "", *, aside: bool = False) -> None:
    """Text stays text: nothing in it is read as markup or as a terminal escape."""
    Console(stderr=aside).print(_text(text, style), soft_wrap=True)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=None, header_style="dim", pad_edge=False)
    for header in headers:
        table.add_column(_text(header), overflow="fold")
    for row in rows:
        cells = ("" if cell is None else str(cell) for cell in row)
        table.add_row(*(_text(cell, _STYLES.get(cell, "")) for cell in cells))
    console = Console()
    # Folding helps a person at a terminal, and breaks `grep` in a pipe.
    console.width = console.width if console.is_terminal else 10_000
    with console.capture() as captured:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))


def print_verdict(verdict: Verdict) -> None:
    print_table(
        ["criterion", "status", "score", "reason"],
        (
            (
                f"{f.id} (process)" if f.process else f.id,
                f.status,
                f"{f.score}/5 x {f.weight:g}" if f.score else None,
                "\n".join(f.to_mend),
            )
            for f in verdict.findings
        ),
    )
    if verdict.contradiction:
        say(f"The task and the rubric conflict: {verdict.contradiction}", "yellow")
    say(f"{verdict.summary} Result: {verdict.result}.", _STYLES[verdict.result])


def show_progress() -> None:
    logger = logging.getLogger("signoff")
    logger.setLevel(logging.INFO)
    logger.propagate = False
    if not any(isinstance(handler, _Progress) for handler in logger.handlers):
        logger.addHandler(_Progress())


class _Progress(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage(), "yellow" if record.levelno > logging.INFO else "dim", aside=True)


def _text(value: object, style: str = "") -> Text:
    return Text(redact(clean(str(value))), style)
