"""How commands speak: results on standard output, progress on standard error."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import click
from rich.cells import cell_len
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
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
_LONGEST_WHOLE_WORD = 12
_STYLES = {word: colour for colour, words in _COLOURS.items() for word in words}
# Rich takes a second for a thousand rows. One long cell must not widen all that follow.
_MOST_ROWS_FOLDED, _WIDEST_PADDING = 500, 60
# The console of the spinner that is turning, which keeps it below what is said meanwhile.
_spinning: list[Console] = []


def print_json(value: object) -> None:
    click.echo(redacted_json(value, indent=2, default=str))


def say(text: object = "", style: str = "", *, aside: bool = False) -> None:
    """Text stays text: nothing in it is read as markup or as a terminal escape."""
    console = _spinning[0] if aside and _spinning else Console(stderr=aside)
    console.print(_text(text, style), soft_wrap=True)


@contextmanager
def working(doing: str) -> Iterator[None]:
    """A spinner and a clock on a terminal, gone when the step ends. Nothing in a pipe."""
    console = Console(stderr=True)
    if _spinning or not console.file.isatty():
        yield
        return
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, refresh_per_second=5) as progress:
        progress.add_task(_text(doing).plain, total=None)
        _spinning.append(console)
        try:
            yield
        finally:
            _spinning.clear()


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    if len(rows := list(rows)) > _MOST_ROWS_FOLDED:
        _print_columns([headers, *rows])
        return
    table = Table(box=None, header_style="dim", pad_edge=False)
    for at, header in enumerate(headers):
        # An id or a number that is cut in two cannot be copied or read.
        words = [
            word
            for row in (headers, *rows)
            for cell in row[at : at + 1]
            for word in _safe(cell or "").split()
        ]
        widest = min(max(map(len, words), default=0), _LONGEST_WHOLE_WORD)
        table.add_column(_text(header), overflow="fold", min_width=widest)
    for row in rows:
        cells = ("" if cell is None else str(cell) for cell in row)
        table.add_row(*(_text(cell, _STYLES.get(cell, "")) for cell in cells))
    console = Console()
    # Folding helps a person at a terminal, and breaks `grep` in a pipe.
    console.width = console.width if console.is_terminal else 10_000
    with console.capture() as captured:
        console.print(table, crop=False)
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))


def _print_columns(rows: Sequence[Sequence[object]]) -> None:
    """One line to a row, however long."""
    texts = [["" if c is None else " ".join(_safe(c).split()) for c in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*texts, strict=True)]
    padded = (map(_padded, row, widths) for row in texts)
    click.echo("\n".join("  ".join(row).rstrip() for row in padded))


def _padded(text: str, width: int) -> str:
    return text + " " * (min(width, _WIDEST_PADDING) - cell_len(text))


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
    return Text(_safe(value), style)


def _safe(value: object) -> str:
    return redact(clean(str(value)))
