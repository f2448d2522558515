"""One agent session for each round of a run: opening it once, and leaving nothing behind."""

import logging
from datetime import timedelta
from typing import Any

from sqlmodel import col, select

from signoff.core.clock import Deadline, now
from signoff.core.errors import Outage, Stop
from signoff.core.outcome import Mode, Status
from signoff.ledger.agent_sessions import AgentSession
from signoff.ledger.record import RunRecord
from signoff.ledger.tables import Run
from signoff.writing import prompts
from signoff.writing.managed import leavings, setup
from signoff.writing.managed.outcome import BRIEFING_MOUNT
from signoff.writing.managed.platform import Platform
from signoff.writing.spec import WriterSpec
from signoff.writing.writer import WriterContext

AFTER_HOURS_SECONDS = 60
# How long a session is kept for an interrupted run that nobody resumes.
KEPT_FOR_RESUME = timedelta(days=7)

log = logging.getLogger(__name__)


def after_hours(context: WriterContext) -> Platform:
    """What has been paid for is collected, and cleared away, even when the run's time is up."""
    return Platform(context.claude, context.run.database, Deadline(AFTER_HOURS_SECONDS))


def current_session(context: WriterContext, spec: WriterSpec) -> AgentSession:
    """This round's entry in the ledger, which may have no session yet."""
    run, this_round = context.run, context.run.row.round
    rows = run.rows(AgentSession, AgentSession.round == this_round, ~col(AgentSession.closed))
    new = AgentSession(run_id=run.id, round=this_round, keep=spec.keep_session)
    return rows[0] if rows else run.add(new)


def open_session(
    context: WriterContext, spec: WriterSpec, platform: Platform, row: AgentSession
) -> str:
    """Each step is saved before the next, so after a crash this finds the same session."""
    if row.session_id:
        return row.session_id
    tried_before, cents = bool(row.upload_id), int(round(context.account.left_usd * 100, 4))
    row.upload_id = row.upload_id or platform.upload(
        "briefing.md", prompts.opening(context.assignment)
    )
    context.run.add(row)
    wanted = {
        "agents": setup.agent(spec, context.guard.rules, context.toolbox.definitions),
        "environments": setup.environment(spec, context.guard.rules),
    }
    for _ in range(2):
        row.session_id = platform.start_session(
            row.label,
            maybe_started=tried_before,
            agent=_agent(context, spec, platform, wanted["agents"]),
            environment_id=spec.environment_id
            or platform.reuse("environments", wanted["environments"]),
            budget={"type": "limit", "max_list_cost": {"amount": str(cents), "currency": "USD"}},
            resources=[{"type": "file", "file_id": row.upload_id, "mount_path": BRIEFING_MOUNT}],
        )
        if row.session_id:
            context.run.add(row)
            return row.session_id
        # Someone removed what we made earlier, so make it again.
        for kind, settings in wanted.items():
            platform.forget(kind, settings)
    raise Outage("Anthropic has no such agent or environment. Check the ids under `writer`.")


def _agent(
    context: WriterContext, spec: WriterSpec, platform: Platform, wanted: dict[str, Any]
) -> Any:
    if not spec.agent_id:
        return platform.reuse("agents", wanted)
    # The user's agent keeps its own tools, unless the deployment has something to say about them.
    if spec.tools or spec.sandbox_tools or spec.web_search or context.guard.rules.model_fields_set:
        return {"type": "agent_with_overrides", "id": spec.agent_id, "tools": wanted["tools"]}
    return spec.agent_id


def clean_up(context: WriterContext) -> None:
    """Remove this run's session and any that an earlier run could not, once its files are saved."""
    platform, status = after_hours(context), col(Run.status)
    never_resumed = (col(Run.mode) == Mode.EVAL) | (col(Run.ended_at) < now() - KEPT_FOR_RESUME)
    over = (
        (col(Run.id) == context.run.id)
        | (col(Run.round) > AgentSession.round)
        | status.not_in([Status.RUNNING, Status.WAITING, Status.INTERRUPTED])
        | ((status == Status.INTERRUPTED) & never_resumed)
    )
    query = select(AgentSession).join(Run).where(~col(AgentSession.closed), over)
    with context.run.database.read() as reading:
        rows = list(reading.exec(query.order_by(col(AgentSession.id).desc())))
    for row in rows:
        try:
            _remove(context, platform, row)
        except (Stop, OSError) as fault:
            log.warning("Agent session %s is left for the next run: %s", row.session_id, fault)
        else:
            row.closed = True
            context.run.add(row)


def _remove(context: WriterContext, platform: Platform, row: AgentSession) -> None:
    if row.upload_id and not row.session_id:
        row.session_id = platform.find_session(row.label)
    if row.session_id and platform.exists(row.session_id):
        platform.halt(row.session_id)
        its_run = RunRecord(context.run.database, row.run_id)
        if left := leavings.save(platform, row, its_run, context.root):
            log.info("The agent left more files, which are not graded: see %s.", left.folder)
            row.leavings, row.keep = left.model_dump(), row.keep or bool(left.too_large)
            context.run.add(row)
            # Saving them may have used up its time.
            platform = after_hours(context)
        if not row.keep:
            platform.delete("sessions", row.session_id)
    if row.upload_id and not row.keep:
        platform.delete("files", row.upload_id)
