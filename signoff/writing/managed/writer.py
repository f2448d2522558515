"""Each draft is one outcome. The platform's grader goes first, and ours has the last word."""

import time
from contextlib import suppress
from itertools import chain

from signoff.claude.retries import with_retries
from signoff.core.clock import Deadline, now
from signoff.core.errors import Stop, Waiting
from signoff.core.outcome import Mode, Result
from signoff.core.text import MAX_TEXT_FILE_BYTES, decode, digest
from signoff.writing import prompts
from signoff.writing.edits import from_first_heading
from signoff.writing.managed import bookkeeping, outcome, platform, sessions, webhook
from signoff.writing.managed.history import Event, History
from signoff.writing.spec import WriterSpec
from signoff.writing.toolbox import OUT_OF_CALLS, ToolError
from signoff.writing.writer import Desk, Revision

MAX_INLINE_RUBRIC = 262_144
# Output files are listed some seconds after the session goes idle.
LATE_FILE_SECONDS = 20


class ManagedWriter:
    def __init__(self, desk: Desk, spec: WriterSpec) -> None:
        self._desk = desk
        self._spec = spec
        self._platform = platform.Platform(desk.claude, desk.run.database, desk.claude.deadline)
        self._history = History()
        # The step whose outcome was accepted. It may show in the history only later.
        self._defined = ""
        self._step = self._session = ""

    def write(self, number: int, revision: Revision | None) -> str:
        desk = self._desk
        self._step = f"write-{number}"
        self._session = str(sessions.open_session(desk, self._spec, self._platform).session_id)
        if not (left := desk.account.left_usd):
            raise Stop(Result.BUDGET_REACHED, "No budget is left for another outcome.")
        ticket = desk.account.reserve(self._session, self._step, self._spec.model, left)
        try:
            self._see_through(revision)
        finally:
            usage = {}
            with suppress(Stop):
                usage = self._after_hours().session(self._session).get("usage", {})
            desk.account.settle(ticket, bookkeeping.remainder(desk, usage))
        if failure := self._history.failure():
            failure.unfinished_draft = self._output(patience=0)
            raise failure
        if not (draft := self._output(LATE_FILE_SECONDS)):
            raise Stop(Result.FAILED, f"The agent left no report in {outcome.OUTPUT_PATH}.")
        desk.run.notes.set(self._note("output"), {"by": self._step, "digest": digest(draft)})
        return draft

    def close(self) -> None:
        sessions.clean_up(self._desk)

    def _see_through(self, revision: Revision | None) -> None:
        """Follow the session until this draft's outcome ends, however often the stream drops."""
        while not with_retries(lambda: self._follow(revision), self._desk.claude.deadline):
            time.sleep(platform.PAUSE_SECONDS)

    def _follow(self, revision: Revision | None) -> bool:
        history, notes = self._history, self._desk.run.notes
        with self._platform.watch(self._session) as (past, coming):
            for event in past:
                self._take(event)
            # Saved before sending, so that after a crash we know whether it arrived.
            notes.claim(self._note(self._step), history.outcomes)
            earlier_outcomes = notes.get(self._note(self._step))
            if history.outcomes == earlier_outcomes and self._defined != self._step:
                self._send(self._outcome(revision))
                self._defined = self._step
            for event in chain([{}], coming):
                self._take(event)
                if history.outcomes > earlier_outcomes:
                    if history.ended:
                        return True
                    for use in history.awaiting:
                        self._send(self._answer(use))
                        history.answered.add(use["id"])
                self._check_limits()
        return False

    def _take(self, event: Event) -> None:
        if event and self._history.add(event):
            bookkeeping.record(self._desk, self._step, event, self._history)

    def _send(self, event: Event) -> None:
        self._desk.run.notes.set(self._note("working-since"), now().timestamp())
        self._platform.send(self._session, event)

    def _check_limits(self) -> None:
        desk = self._desk
        desk.claude.deadline.check()
        if desk.run.row.mode is Mode.LIVE and webhook.is_listening(desk.run.database):
            # A run that comes and goes has a new process each time, so the ledger keeps its clock.
            since = desk.run.notes.get(self._note("working-since"))
            if now().timestamp() - since > desk.claude.deadline.seconds:
                raise Stop(Result.TIMED_OUT, "The agent session ran past the time limit.")
            raise Waiting("The agent is working. A webhook will resume the run.")

    def _outcome(self, revision: Revision | None) -> Event:
        assignment, fresh = self._desk.assignment, not self._history.outcomes
        more = [outcome.READ_BRIEFING] if fresh else []
        if revision:
            gaps = prompts.feedback(revision, show_draft=fresh)
            more.append(f"An independent check found gaps. Mend them in the same file.\n\n{gaps}")
        task = f"{assignment.task}\n\nToday is {assignment.today}."
        event = outcome.define_outcome(
            task, assignment.rubric, self._spec.outcome_iterations, *more
        )
        if len(rubric := event["rubric"]["content"]) > MAX_INLINE_RUBRIC:
            event["rubric"] = {"type": "file", "file_id": self._platform.rubric_file(rubric)}
        return event

    def _answer(self, use: Event) -> Event:
        if use["type"] == "agent.custom_tool_use":
            text, failed = OUT_OF_CALLS, True
            if self._history.tool_calls <= self._spec.max_tool_calls:
                done = self._desk.toolbox.call(self._step, use["id"], use["name"], use["input"])
                text, failed = done.output or "(empty)", done.failed
            return {
                "type": "user.custom_tool_result",
                "custom_tool_use_id": use["id"],
                "content": [{"type": "text", "text": text}],
                "is_error": failed,
            }
        confirmation = {"type": "user.tool_confirmation", "tool_use_id": use["id"]}
        try:
            self._desk.guard.check_call(use["id"], use["name"], use["input"])
        except ToolError as denial:
            return confirmation | {"result": "deny", "deny_message": str(denial)}
        return confirmation | {"result": "allow"}

    def _output(self, patience: float) -> str | None:
        """The report, once it differs from the last draft's. In the end, whatever is there."""
        before = self._desk.run.notes.get(self._note("output")) or {}
        stale = before.get("digest") if before.get("by") != self._step else None
        waiting = Deadline(patience)
        while True:
            data = self._after_hours().output(
                self._session, outcome.OUTPUT_NAME, MAX_TEXT_FILE_BYTES
            )
            if data and len(data) > MAX_TEXT_FILE_BYTES:
                raise Stop(Result.FAILED, "The agent's report is over the limit of 5 MB.")
            draft = from_first_heading(decode(data)) if data else None
            if draft and digest(draft) != stale:
                return draft
            if not waiting.left:
                return draft if patience else None
            time.sleep(platform.PAUSE_SECONDS)

    def _after_hours(self) -> platform.Platform:
        """What has been paid for is collected even when the run's own time is up."""
        return platform.Platform(self._desk.claude, self._desk.run.database, Deadline(60))

    def _note(self, name: str) -> str:
        return f"managed:{self._session}:{name}"
