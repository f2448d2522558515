"""One agent session for each round of a run: opening it once, and leaving nothing behind."""

import logging
from typing import Any

from sqlmodel import col, select

from signoff.core.clock import Deadline
from signoff.core.errors import Outage, Stop
from signoff.core.outcome import Result
from signoff.ledger.agent_sessions import AgentSession
from signoff.ledger.tables import Run
from signoff.writing import prompts
from signoff.writing.managed import setup
from signoff.writing.managed.outcome import BRIEFING_PATH
from signoff.writing.managed.platform import Platform
from signoff.writing.spec import WriterSpec
from signoff.writing.writer import Desk

CLEANUP_SECONDS = 60

log = logging.getLogger(__name__)


def current_session(desk: Desk) -> AgentSession | None:
    rows = desk.run.rows(AgentSession, AgentSession.round == desk.run.row.round)
    return rows[0] if rows else None


def open_session(desk: Desk, spec: WriterSpec, platform: Platform) -> AgentSession:
    """Each step is saved before the next, so after a crash this finds the same session."""
    earlier = current_session(desk)
    row = earlier or AgentSession(run_id=desk.run.id, round=desk.run.row.round)
    if row.session_id:
        return row
    if (cents := int(desk.account.left_usd * 100)) < 1:
        raise Stop(Result.BUDGET_REACHED, "No budget is left for an agent session.")
    row.keep = spec.keep_session
    row.upload_id = row.upload_id or platform.upload(
        "briefing.md", prompts.opening(desk.assignment)
    )
    desk.run.add(row)
    wanted = {
        "agents": setup.agent(spec, desk.guard.rules, desk.toolbox.definitions),
        "environments": setup.environment(spec, desk.guard.rules),
    }
    for _ in range(2):
        row.session_id = platform.start_session(
            f"{row.run_id}:{row.round}",
            maybe_started=bool(earlier),
            agent=_agent(desk, spec, platform, wanted["agents"]),
            environment_id=spec.environment_id
            or platform.reuse("environments", wanted["environments"]),
            budget={"type": "limit", "max_list_cost": {"amount": str(cents), "currency": "USD"}},
            resources=[{"type": "file", "file_id": row.upload_id, "mount_path": BRIEFING_PATH}],
        )
        if row.session_id:
            return desk.run.add(row)
        # Someone removed what we made earlier, so make it again.
        for kind, settings in wanted.items():
            platform.forget(kind, settings)
    raise Outage("Anthropic has no such agent or environment. Check the ids under `writer`.")


def _agent(desk: Desk, spec: WriterSpec, platform: Platform, wanted: dict[str, Any]) -> Any:
    if not spec.agent_id:
        return platform.reuse("agents", wanted)
    # The user's agent keeps its own tools, unless the deployment has something to say about them.
    if spec.tools or spec.sandbox_tools or spec.web_search or desk.guard.rules.model_fields_set:
        return {"type": "agent_with_overrides", "id": spec.agent_id, "tools": wanted["tools"]}
    return spec.agent_id


def clean_up(desk: Desk) -> None:
    """Remove this run's session, and any that an earlier run could not."""
    platform = Platform(desk.claude, desk.run.database, Deadline(CLEANUP_SECONDS))
    over = (
        (col(Run.id) == desk.run.id)
        | col(Run.result).not_in([Result.INTERRUPTED])
        | (col(Run.round) > AgentSession.round)
    )
    query = select(AgentSession).join(Run).where(~col(AgentSession.closed), over)
    with desk.run.database.read() as reading:
        rows = list(reading.exec(query.order_by(col(AgentSession.id).desc())))
    for row in rows:
        try:
            _remove(platform, row)
        except Stop as fault:
            log.warning("Agent session %s is left for the next run: %s", row.session_id, fault)
        else:
            row.closed = True
            desk.run.add(row)


def _remove(platform: Platform, row: AgentSession) -> None:
    if row.session_id and platform.exists(row.session_id):
        platform.halt(row.session_id)
        if not row.keep:
            platform.delete("sessions", row.session_id)
    if row.upload_id and not row.keep:
        platform.delete("files", row.upload_id)
