"""The options by which `runs` and `export` choose runs."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

import click
from sqlmodel import col

from signoff.core.errors import UserError
from signoff.core.outcome import Mode, Status
from signoff.ledger.tables import Run
from signoff.workspace.folder import Workspace

_DAY = click.DateTime(["%Y-%m-%d"])


def _one_of(flag: str, words: type[Mode | Status], help: str) -> Any:
    choice = click.Choice([str(word) for word in words], case_sensitive=False)
    return click.option(flag, type=choice, multiple=True, help=help)


_OPTIONS = (
    click.argument("name", required=False),
    click.option("--deployment", metavar="NAME", help="Only this deployment; the same as NAME."),
    _one_of("--status", Status, "Only this status. May be repeated."),
    _one_of("--mode", Mode, "Only this mode. May be repeated. Default: live and dry."),
    click.option("--eval", "eval_id", metavar="EVAL", help="Only the trials of this eval."),
    click.option("--category", metavar="NAME", help="Only runs routed to this category."),
    click.option("--min-score", type=float, help="Only this score or more, in points."),
    click.option("--max-score", type=float, help="Only this score or less, in points."),
    click.option("--since", type=_DAY, help="Only runs started on or after this day, in UTC."),
    click.option("--until", type=_DAY, help="Only runs started on or before this day, in UTC."),
)


def filter_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options whose values `conditions` takes."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def conditions(
    workspace: Workspace,
    *,
    name: str | None,
    deployment: str | None,
    status: tuple[str, ...],
    mode: tuple[str, ...],
    eval_id: str | None,
    category: str | None,
    min_score: float | None,
    max_score: float | None,
    since: datetime | None,
    until: datetime | None,
) -> list[Any]:
    if since and until and since > until:
        raise UserError("--since is later than --until.", "Swap them.")
    modes = mode or ([Mode.EVAL] if eval_id else [Mode.LIVE, Mode.DRY])
    wanted: list[Any] = [col(Run.mode).in_(modes)]
    for given in filter(None, (name, deployment)):
        wanted.append(Run.deployment == known_deployment(workspace, given))
    if status:
        wanted.append(col(Run.status).in_(status))
    if eval_id:
        wanted.append(Run.eval_id == eval_id)
    if category:
        wanted.append(Run.category == category)
    if min_score is not None:
        wanted.append(col(Run.score) >= min_score)
    if max_score is not None:
        wanted.append(col(Run.score) <= max_score)
    if since:
        wanted.append(Run.started_at >= since.replace(tzinfo=UTC))
    if until and until.year < datetime.max.year:  # noqa: DTZ901
        wanted.append(Run.started_at < until.replace(tzinfo=UTC) + timedelta(days=1))
    return wanted


def known_deployment(workspace: Workspace, name: str) -> str:
    """A misspelled name is a mistake, but the history of a deleted file is still there."""
    if not workspace.ledger.runs(Run.deployment == name, limit=1):
        workspace.deployment_file(name)
    return name
