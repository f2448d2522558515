"""Each draft is one outcome. The platform's grader goes first, and ours has the last word."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain

from signoff.claude.retries import with_retries
from signoff.core.clock import Deadline, now
from signoff.core.errors import Stop, Waiting
from signoff.core.outcome import Mode, Result
from signoff.core.text import MAX_TEXT_FILE_BYTES, decode, digest
from signoff.ledger.agent_sessions import AgentSession
from signoff.writing import prompts
from signoff.writing.edits import from_first_heading
from signoff.writing.managed import bookkeeping, outcome, platform, sessions, webhook
from signoff.writing.managed.history import Event, History
from signoff.writing.spec import WriterSpec
from signoff.writing.toolbox import OUT_OF_CALLS, ToolError
from signoff.writing.writer import Revision, WriterContext

MAX_INLINE_RUBRIC = 262_144
# Output files are listed some seconds after the session goes idle.
LATE_FILE_SECONDS = 20
# A session may say that it is idle before it starts on an outcome, or on its evaluation.
FALSE_IDLE_SECONDS = 10
# The least budget that a session can have.
_CENT = 0.01


class ManagedWriter:
    def __init__(self, context: WriterContext, spec: WriterSpec) -> None:
        self._context = context
        self._spec = spec
        self._platform = platform.Platform(
            context.claude, context.run.database, context.claude.deadline
        )
        self._history = History()
        # The step whose outcome was accepted. It may show in the history only later.
        self._defined = ""
        self._step = self._session = self._label = ""
        self._row: AgentSession

    def write(self, number: int, revision: Revision | None) -> str:
        self._step = f"write-{number}"
        try:
            self._see_through(sessions.current_session(self._context, self._spec), revision)
        except Stop as stop:
            if self._history.outcomes:
                with suppress(Stop):
                    stop.unfinished_draft = self._new_report(LATE_FILE_SECONDS / 4)
            raise
        if not (draft := self._new_report(LATE_FILE_SECONDS) or self._report()):
            wanted = f"{outcome.OUTPUT_PATH}, or none with a heading"
            raise Stop(Result.FAILED, f"The agent left no report in {wanted}.")
        self._row.output_step, self._row.output_digest = self._step, digest(draft)
        self._context.run.add(self._row)
        return draft

    def close(self) -> None:
        sessions.clean_up(self._context)

    def _see_through(self, row: AgentSession, revision: Revision | None) -> None:
        """Return when this draft's outcome has finished, and raise `Stop` if it ends otherwise."""
        self._row, self._label = row, row.label
        with self._metered():
            self._session = sessions.open_session(self._context, self._spec, self._platform, row)
            self._wait_for_end(revision)
            doubted: Event = {}
            while self._history.idle_without_verdict and self._history.rest != doubted:
                doubted = self._history.rest
                time.sleep(min(FALSE_IDLE_SECONDS, self._context.claude.deadline.left))
                self._wait_for_end(revision)
        if failure := self._history.failure():
            self._check_budget()
            raise failure

    @contextmanager
    def _metered(self) -> Iterator[None]:
        """Hold all that is left of the budget, then settle at the platform's own figure."""
        ticket, after_hours = self._reserve(), sessions.after_hours
        try:
            yield
        except Stop:
            with suppress(Stop):
                if self._session:
                    after_hours(self._context).halt(self._session)
            raise
        finally:
            usage = {}
            with suppress(Stop):
                if self._session:
                    usage = self._history.usage | after_hours(self._context).usage(self._session)
            self._context.account.settle(
                ticket, bookkeeping.remainder(self._context, self._label, usage)
            )

    def _reserve(self) -> int:
        account = self._context.account
        while True:
            usd = max(account.left_usd, _CENT)
            try:
                return account.reserve(f"{self._label}:", self._step, self._spec.model, usd)
            except Stop as stop:
                # Runs that share a cap, as an eval's trials do, spend while this one waits.
                if stop.result is not Result.BUDGET_REACHED or usd == _CENT:
                    raise

    def _check_budget(self) -> None:
        """The session's own budget knows nothing of our gradings. Reserving names the cap."""
        if self._context.account.left_usd < _CENT:
            self._reserve()

    def _wait_for_end(self, revision: Revision | None) -> None:
        """However often the stream drops."""
        while not with_retries(lambda: self._follow(revision), self._context.claude.deadline):
            time.sleep(platform.PAUSE_SECONDS)

    def _follow(self, revision: Revision | None) -> bool:
        history, row = self._history, self._row
        with self._platform.watch(self._session) as (past, coming):
            for event in past:
                self._take(event)
            # Saved before sending, so that after a crash we know whether it arrived.
            if self._step not in row.outcomes_before:
                row.outcomes_before = row.outcomes_before | {self._step: history.outcomes}
                self._context.run.add(row)
            earlier_outcomes = row.outcomes_before[self._step]
            if history.outcomes == earlier_outcomes and self._defined != self._step:
                self._send(self._outcome(revision))
                self._defined = self._step
            for event in chain([{}], coming):
                self._take(event)
                if history.outcomes > earlier_outcomes:
                    if history.ended:
                        return True
                    while use := history.awaited:
                        self._send(answer := self._answer(use))
                        history.answered(answer)
                self._check_limits()
        return False

    def _take(self, event: Event) -> None:
        if event and self._history.add(event):
            bookkeeping.record(self._context, self._label, self._step, event, self._history)

    def _send(self, event: Event) -> None:
        self._row.working_since = now()
        self._context.run.add(self._row)
        self._platform.send(self._session, event)

    def _check_limits(self) -> None:
        context = self._context
        context.claude.deadline.check()
        self._check_budget()
        if context.run.row.mode is Mode.LIVE and webhook.is_listening(context.run.database):
            # A run that comes and goes has a new process each time, so the ledger keeps its clock.
            worked = now() - (self._row.working_since or now())
            if worked.total_seconds() > context.claude.deadline.seconds:
                raise Stop(Result.TIMED_OUT, "The agent session ran past the time limit.")
            # With its verdict given, the agent is about to stop, and a new process costs more.
            if not self._history.has_verdict:
                raise Waiting("The agent is working. A webhook will resume the run.")

    def _outcome(self, revision: Revision | None) -> Event:
        assignment, fresh = self._context.assignment, not self._history.outcomes
        more = [outcome.READ_BRIEFING] if fresh else []
        if revision:
            gaps = prompts.feedback(revision, show_draft=fresh)
            more.append(f"An independent check found gaps. Mend them in the same file.\n\n{gaps}")
        event = outcome.define_outcome(
            assignment.request, assignment.rubric, self._spec.outcome_iterations, *more
        )
        if len(rubric := event["rubric"]["content"]) > MAX_INLINE_RUBRIC:
            event["rubric"] = {"type": "file", "file_id": self._platform.rubric_file(rubric)}
        return event

    def _answer(self, use: Event) -> Event:
        if not self._history.needs_permission(use):
            text, failed = OUT_OF_CALLS, True
            if use["id"] in self._history.tool_calls[: self._spec.max_tool_calls]:
                done = self._context.toolbox.call(self._step, use["id"], use["name"], use["input"])
                text, failed = done.output or "(empty)", done.failed
            return {
                "type": "user.custom_tool_result",
                "custom_tool_use_id": use["id"],
                "content": [{"type": "text", "text": text}],
                "is_error": failed,
            }
        confirmation = {"type": "user.tool_confirmation", "tool_use_id": use["id"]}
        try:
            self._context.guard.check_call(use["id"], use["name"], use["input"])
        except ToolError as denial:
            return confirmation | {"result": "deny", "deny_message": str(denial)}
        return confirmation | {"result": "allow"}

    def _new_report(self, seconds: float) -> str | None:
        """The report, once it differs from the last draft's."""
        stale = self._row.output_digest if self._row.output_step != self._step else None
        waiting = Deadline(seconds)
        while not (draft := self._report()) or digest(draft) == stale:
            if not waiting.left:
                return None
            time.sleep(platform.PAUSE_SECONDS)
        return draft

    def _report(self) -> str | None:
        limit = MAX_TEXT_FILE_BYTES
        data = sessions.after_hours(self._context).report(self._session, limit)
        if data and len(data) > limit:
            raise Stop(Result.FAILED, "The agent's report is over the limit of 5 MB.")
        return from_first_heading(decode(data)) if data else None
