"""Typed tables in place of `note`, rounds, leases, and the chosen draft.

It uses none of Signoff's own code, so that it does the same in every later release.
"""

from collections import defaultdict
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_JSON = sa.JSON(none_as_null=True)
_INSTANT = sa.DateTime(timezone=True)
# From each key to its value, for one run, deployment or service.
Notes = dict[str, Any]


def upgrade() -> None:
    _create_tables()
    _add_columns()
    data = _Data()
    _choose_drafts(data)
    _link_flow_runs(data)
    _move_notes(data)
    op.drop_table("note")
    op.drop_column("run", "guidance")


def _create_tables() -> None:
    def key(name: str, kind: Any = sa.String) -> sa.Column[Any]:
        return sa.Column(name, kind, primary_key=True)

    def needed(name: str, kind: Any) -> sa.Column[Any]:
        return sa.Column(name, kind, nullable=False)

    def of_run(table: str, *columns: sa.Column[Any]) -> None:
        run_id = sa.Column("run_id", sa.String, sa.ForeignKey("run.id"), primary_key=True)
        op.create_table(table, run_id, *columns)

    of_run("gathering", needed("content", _JSON))
    of_run("reached_host", key("host"))
    of_run("judge_answer", key("key"), needed("draft", sa.Integer), needed("answer", _JSON))
    of_run("specialist_notes", key("name"), needed("notes", sa.Text), needed("failure", sa.Text))
    of_run(
        "conversation",
        key("after_draft", sa.Integer),
        needed("setup", _JSON),
        needed("messages", _JSON),
    )
    of_run(
        "question",
        key("key"),
        needed("text", sa.Text),
        sa.Column("allowed", sa.Boolean),
        sa.Column("answered_by", sa.Text),
    )
    of_run(
        "round",
        key("number", sa.Integer),
        needed("at", _INSTANT),
        sa.Column("opened_by", sa.Text),
        needed("note", sa.Text),
        sa.Column("setup", _JSON),
        needed("took_up", _JSON),
        sa.Column("carried_draft", sa.Integer),
        needed("grade_first", sa.Boolean),
        needed("must_write", sa.Boolean),
        sa.Column("edited_draft", sa.Integer),
    )
    op.create_table(
        "deployment_state",
        key("deployment"),
        sa.Column("paused", sa.Boolean),
        *(sa.Column(name, sa.String) for name in ("turn", "served_id", "schedule_id")),
        needed("deployment_shown_paused", sa.Boolean),
        needed("schedule_shown_paused", sa.Boolean),
        *(sa.Column(name, sa.String) for name in ("expected_cron", "expected_timezone")),
        *(sa.Column(name, _INSTANT) for name in ("expected_since", "noticed_at")),
        *(sa.Column(name, _INSTANT) for name in ("made_up_at", "flushed_at")),
    )
    run_id = sa.Column("run_id", sa.String, sa.ForeignKey("run.id"), nullable=False)
    op.create_table("flow_run", key("id"), run_id)
    op.create_table("quality_drop", key("deployment"), key("measure"), needed("run_id", sa.String))
    op.create_table(
        "source_streaks",
        key("deployment"),
        key("source"),
        needed("run_id", sa.String),
        *(needed(name, _JSON) for name in ("before", "after")),
    )
    op.create_table(
        "source_change",
        key("id", sa.Integer),
        *(needed(name, sa.String) for name in ("deployment", "key", "kind")),
        sa.Column("run_id", sa.String, sa.ForeignKey("run.id"), nullable=False),
        *(needed(name, sa.Text) for name in ("source", "subject", "was", "now")),
        *(needed(name, sa.Date) for name in ("since", "seen_on")),
        *(needed(name, sa.Boolean) for name in ("price", "private")),
        sa.Index("ix_source_change_deployment_seen_on", "deployment", "seen_on"),
    )
    op.create_table(
        "lesson",
        key("id"),
        needed("deployment", sa.String),
        sa.Column("run_id", sa.String, sa.ForeignKey("run.id"), nullable=False),
        *(needed(name, sa.Integer) for name in ("draft_number", "tries")),
        *(needed(name, sa.String(32)) for name in ("origin", "state")),
        *(needed(name, sa.Text) for name in ("key", "feedback", "text", "why")),
        *(sa.Column(name, sa.Text) for name in ("criterion_id", "decided_by")),
        needed("trial", _JSON),
        sa.Column("not_before", _INSTANT),
        needed("at", _INSTANT),
        sa.UniqueConstraint("run_id", "key", name="one_lesson_per_occasion"),
    )
    op.create_table("handled_event", key("key"))
    op.create_table("moved_channel", key("old"), needed("new", sa.String))
    op.create_table("platform_resource", key("key"), needed("platform_id", sa.String))
    op.create_table("webhook_receiver", key("id", sa.Integer), needed("listening_until", _INSTANT))


def _add_columns() -> None:
    def add(table: str, name: str, kind: Any, default: Any = None) -> None:
        column = sa.Column(name, kind, nullable=default is None, server_default=default)
        op.add_column(table, column)

    op.alter_column("run", "owner", new_column_name="lease")
    add("run", "chosen_draft", sa.Integer)
    add("run", "follows", sa.String)
    add("run", "period", _JSON)
    add("run", "routing", sa.Text, "")
    add("run", "relaunched_at", _INSTANT)
    add("run", "down", sa.String)
    add("run", "later_tries", sa.Integer, "0")
    for flag in ("paused", "owner_told", "resume_with_serve", "remembered", "pruned"):
        add("run", flag, sa.Boolean, sa.false())
    add("snapshot", "withdrawn", sa.Boolean, sa.false())
    add("feedback", "note", sa.Text, "")
    add("feedback", "asked_in", sa.String)
    add("feedback", "overruled_by", sa.Text)
    add("eval", "version", sa.Text)
    add("draft", "written", sa.Text, "")
    add("verdict", "round", sa.Integer, "1")
    add("verdict", "sentences", _JSON, "[]")
    add("agent_session", "outcomes_before", _JSON, "{}")
    add("agent_session", "working_since", _INSTANT)
    add("agent_session", "output_step", sa.String)
    add("agent_session", "output_digest", sa.String)
    add("agent_session", "leavings", _JSON)


class _Data:
    """The tables as they now stand in the database."""

    def __init__(self) -> None:
        self.connection = op.get_bind()
        self._tables = sa.MetaData()

    def table(self, name: str) -> sa.Table:
        return sa.Table(name, self._tables, autoload_with=self.connection)

    def rows(self, name: str, *columns: str, **equal: Any) -> list[Any]:
        table = self.table(name)
        query = sa.select(*(table.c[column] for column in columns)).filter_by(**equal)
        return list(self.connection.execute(query.order_by(*table.primary_key)))

    def insert(self, name: str, /, **values: Any) -> None:
        self.connection.execute(self.table(name).insert(), values)

    def update(self, name: str, where: dict[str, Any], /, **values: Any) -> None:
        self.connection.execute(self.table(name).update().filter_by(**where).values(**values))


def _choose_drafts(data: _Data) -> None:
    """Format 0001 ranked a run's drafts on each read. This is that ranking, made once."""
    findings = defaultdict(list)
    for finding in data.rows("finding", "verdict_id", "status", "weight", "score", "gaps"):
        findings[finding.verdict_id].append(finding)
    rounds = {
        (d.run_id, d.number): d.round for d in data.rows("draft", "run_id", "number", "round")
    }
    ranks: defaultdict[str, dict[int, tuple[float, ...]]] = defaultdict(dict)
    ungraded = set()
    columns = ("id", "run_id", "draft_number", "result", "score", "pass_score")
    for verdict in data.rows("verdict", *columns, regrade=False):
        its_round = rounds[verdict.run_id, verdict.draft_number]
        ranks[verdict.run_id][verdict.draft_number] = _rank(
            verdict, findings[verdict.id], its_round
        )
        if verdict.result == "failed":
            ungraded.add((verdict.run_id, verdict.draft_number))
        if its_round > 1:
            data.update("verdict", {"id": verdict.id}, round=its_round)
    for run_id, ranked in ranks.items():
        data.update("run", {"id": run_id}, chosen_draft=max(ranked, key=ranked.__getitem__))
    # A report's key in the outbox now names its draft.
    for run_id, key in set(data.rows("outbox", "run_id", "key", for_readers=True)):
        if key == f"{run_id}:report" and (ranked := ranks[run_id]):
            chosen = max(ranked, key=ranked.__getitem__)
            data.update("outbox", {"run_id": run_id, "key": key}, key=f"{key}:{chosen}")
    written_in = {(run_id, its_round) for (run_id, _), its_round in rounds.items()}
    for run in data.rows("run", "id", "round", "guidance", "started_at"):
        earlier = {n: rank for n, rank in ranks[run.id].items() if rounds[run.id, n] < run.round}
        carried = max(earlier, key=earlier.__getitem__, default=None)
        grade_first = (run.id, carried) in ungraded and (run.id, run.round) not in written_in
        _record_round(data, run, carried, grade_first)


def _rank(verdict: Any, findings: list[Any], its_round: int) -> tuple[float, ...]:
    def gaps(of: list[Any]) -> int:
        return sum(len(finding.gaps) or 1 for finding in of)

    blockers = [f for f in findings if f.weight is None and f.status != "pass"]
    short = [f for f in findings if f.status == "fail"]
    if verdict.score < verdict.pass_score:
        short += [f for f in findings if f.status == "pass" and f.score and f.score < 5]
    passed_in = its_round if verdict.result == "satisfied" else 0
    totals = (-len(blockers), -gaps(blockers), verdict.score, -gaps(short))
    return (passed_in, *totals, verdict.draft_number)


def _record_round(data: _Data, run: Any, carried: int | None, grade_first: bool) -> None:
    """Its setup is not known, so it is empty. The round goes on with what it began with."""
    data.insert(
        "round",
        run_id=run.id,
        number=run.round,
        at=run.started_at,
        note=run.guidance,
        setup={},
        took_up=[],
        carried_draft=carried,
        grade_first=grade_first,
        must_write=bool(carried and (run.guidance or not grade_first)),
    )


def _link_flow_runs(data: _Data) -> None:
    for flow_run_id, run_id in dict(data.rows("run", "flow_run_id", "id")).items():
        if flow_run_id:
            data.insert("flow_run", id=flow_run_id, run_id=run_id)


def _move_notes(data: _Data) -> None:
    note, runs = data.table("note"), {run.id for run in data.rows("run", "id")}
    # A scope at a time, since conversations are large.
    for scope in list(data.connection.scalars(sa.select(note.c.scope).distinct())):
        notes = dict(data.rows("note", "key", "value", scope=scope))
        if scope in runs:
            _move_run_notes(data, scope, notes)
        elif scope.startswith("deployment:"):
            _move_deployment_notes(data, scope.removeprefix("deployment:"), notes)
        elif scope == "serve":
            for run_id in notes.get("stopped") or ():
                data.update("run", {"id": run_id}, resume_with_serve=True)
        elif scope == "moved-channels":
            for old, new in notes.items():
                data.insert("moved_channel", old=old, new=new)
        elif scope == "managed":
            # A receiver says again within seconds that it is listening.
            notes.pop("webhook-listening-until", None)
            for key, platform_id in notes.items():
                data.insert("platform_resource", key=key, platform_id=platform_id)


def _move_run_notes(data: _Data, run_id: str, notes: Notes) -> None:
    def insert(table: str, /, **values: Any) -> None:
        data.insert(table, run_id=run_id, **values)

    data.update(
        "run",
        {"id": run_id},
        routing=notes.get("routing") or "",
        relaunched_at=_instant(notes.get("last:relaunch")),
        owner_told=bool(notes.get("told-interrupted")),
        remembered=bool(notes.get("remembered")),
        pruned=bool(notes.get("pruned")),
    )
    if gathered := notes.get("gathered"):
        left_by_prune: Notes = {"for_specialists": {}} if notes.get("pruned") else {}
        insert("gathering", content=gathered | left_by_prune)
    for number, messages in _under("writer:after-draft-", notes).items():
        setup = notes["writer:setup"]
        insert("conversation", after_draft=int(number), setup=setup, messages=messages)
    specialists = _under("specialist:", notes)
    for remark in notes.get("remarks") or ():
        name, _, failure = remark.removeprefix("The specialist ").partition(" failed: ")
        specialists.setdefault(name, {"notes": "", "failed": failure})
    for name, result in specialists.items():
        insert("specialist_notes", name=name, notes=result["notes"], failure=result["failed"])
    for key, kept in _under("judged:", notes).items():
        insert("judge_answer", key=f"judged:{key}", draft=kept["draft"], answer=kept["answer"])
    for host in _under("reached:", notes):
        insert("reached_host", host=host)
    for event in _under("webhook:", notes):
        data.insert("handled_event", key=f"webhook:{event}")
    question, answers = notes.get("question"), _under("answer:", notes)
    texts = {question["key"]: question["text"]} if question else {}
    for key in texts.keys() | answers.keys():
        given = answers.get(key, {})
        answer = {"allowed": given.get("allow"), "answered_by": given.get("by")}
        insert("question", key=key, text=texts.get(key, ""), **answer)
    for session_id in {key.partition(":")[0] for key in _under("managed:", notes)}:
        _move_session_notes(data, session_id, _under(f"managed:{session_id}:", notes))


def _move_session_notes(data: _Data, session_id: str, notes: Notes) -> None:
    output, since = notes.pop("output", None) or {}, notes.pop("working-since", None)
    data.update(
        "agent_session",
        {"session_id": session_id},
        outcomes_before=notes,
        working_since=datetime.fromtimestamp(since, UTC) if since else None,
        output_step=output.get("by"),
        output_digest=output.get("digest"),
    )


def _move_deployment_notes(data: _Data, name: str, notes: Notes) -> None:
    switches, expected = notes.get("switches") or {}, notes.get("expected") or {}
    cron, timezone = expected.get("rule", (None, None))
    data.insert(
        "deployment_state",
        deployment=name,
        paused=notes.get("paused"),
        turn=(notes.get("turn") or {}).get("owner"),
        served_id=notes.get("served"),
        schedule_id=switches.get("id"),
        deployment_shown_paused=bool(switches.get("deployment")),
        schedule_shown_paused=bool(switches.get("schedule")),
        expected_cron=cron,
        expected_timezone=timezone,
        expected_since=_instant(expected.get("since")),
        noticed_at=_instant(notes.get("noticed")),
        made_up_at=_instant(notes.get("made-up")),
        flushed_at=_instant(notes.get("last:flush")),
    )
    for measure, run_id in _under("alert-below:", notes).items():
        data.insert("quality_drop", deployment=name, measure=measure, run_id=run_id)
    for message in _under("command:", notes):
        data.insert("handled_event", key=f"command:{message}")


def _under(prefix: str, notes: Notes) -> Notes:
    return {key.removeprefix(prefix): v for key, v in notes.items() if key.startswith(prefix)}


def _instant(saved: str | None) -> datetime | None:
    return datetime.fromisoformat(saved).astimezone(UTC) if saved else None
