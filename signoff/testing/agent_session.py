"""One scripted agent session of the Managed Agents stand-in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import inf
from queue import SimpleQueue
from secrets import token_hex
from typing import Any

from anthropic.types.beta.sessions import BetaManagedAgentsSessionEvent

from signoff.core.clock import now
from signoff.testing.sdk_types import conforming

Json = dict[str, Any]

USAGE = {
    "input_tokens": 2000,
    "output_tokens": 500,
    "cache_creation_input_tokens": 0,
    "cache_read_input_tokens": 0,
}
CENTS_PER_OUTCOME = 7


@dataclass
class Work:
    """What the agent does for one outcome."""

    report: str | None
    # The platform grader's results, in order.
    results: Sequence[str] = ("satisfied",)
    idle: str = "end_turn"
    # Names and inputs.
    tools: Sequence[tuple[str, Json]] = ()
    # What a built-in tool answers.
    tool_output: str = "done"
    # File listings that go by before the report shows.
    late: int = 0
    # With its report written, it stays running until `AgentSession.go_on` or an interrupt.
    slow: bool = False
    # It says that it is idle before it starts, and starts on `AgentSession.go_on`.
    false_idle: bool = False
    # The platform's ruling on custom tool calls. With one, no idle event comes for them.
    ruling: str | None = None
    # The report replaces the last one under the same file id.
    in_place: bool = False
    # Further files in the outputs folder: names and contents.
    files: Sequence[tuple[str, bytes]] = ()
    # They are not listed until `AgentSession.list_all`.
    files_late: bool = False
    # The type of an error that the platform reports before the session goes idle.
    error: str | None = None


@dataclass
class AgentSession:
    id: str
    request: Json
    tools: list[Json]
    status: str = "idle"
    cents: int = 0
    events: list[Json] = field(default_factory=list)
    listeners: list[SimpleQueue[Json | None]] = field(default_factory=list)
    # Each file, with the listings still to go by before it shows.
    outputs: list[Json] = field(default_factory=list)
    _working: Iterator[None] = field(default_factory=lambda: iter(()))
    _awaited: str | None = None

    def sent(self, kind: str) -> list[Json]:
        return [event for event in self.events if event["type"] == kind]

    def emit(self, kind: str, /, **fields: Any) -> Json:
        event = {"id": f"sevt_{token_hex(8)}", "processed_at": now().isoformat(), **fields}
        self.events.append(conforming(BetaManagedAgentsSessionEvent, event | {"type": kind}))
        for listener in self.listeners:
            listener.put(self.events[-1])
        return self.events[-1]

    def receive(self, event: Json, work: Iterator[Work]) -> Json:
        """Raises `ValueError` for what the platform would refuse."""
        kind = event["type"]
        if kind == "user.define_outcome":
            if self.status != "idle" or self._awaited:
                raise ValueError("an outcome is already in progress")
            echo = self.emit(kind, **event, outcome_id=f"outc_{token_hex(8)}")
            self._working = self._work_on(echo["outcome_id"], next(work))
        elif kind == "user.interrupt":
            echo, self._working = self.emit(kind), iter(())
            self._rest("end_turn")
        elif self._awaited == (event.get("custom_tool_use_id") or event.get("tool_use_id")):
            echo, self._awaited = self.emit(kind, **event), None
        else:
            raise ValueError("no tool call awaits this answer")
        self.go_on()
        return echo

    def go_on(self) -> None:
        next(self._working, None)

    def list_all(self) -> None:
        for output in self.outputs:
            output["late"] = 0

    def drop_streams(self) -> None:
        while self.listeners:
            self.listeners.pop().put(None)

    def _work_on(self, outcome_id: str, work: Work) -> Iterator[None]:
        if work.false_idle:
            self._rest("end_turn")
            yield
        self._run()
        for name, tool_input in work.tools:
            yield from self._use(name, tool_input, work)
        self.emit("span.model_request_end", model_request_start_id="sevt_0", model_usage=USAGE)
        self.outputs += [
            _output(name, data, inf if work.files_late else 0) for name, data in work.files
        ]
        if work.report:
            report = _output("report.md", work.report.encode(), work.late)
            if work.in_place:
                report = self.outputs.pop() | {"data": report["data"], "late": work.late}
            self.outputs.append(report)
        if work.slow:
            yield
        for iteration, result in enumerate(work.results):
            about = {"outcome_id": outcome_id, "iteration": iteration}
            start = self.emit("span.outcome_evaluation_start", **about)
            self.emit(
                "span.outcome_evaluation_end",
                **about,
                outcome_evaluation_start_id=start["id"],
                result=result,
                explanation=f"Scripted as {result}.",
                usage=USAGE,
            )
        if work.error:
            fault = {"type": work.error, "message": "Scripted to fail."}
            self.emit("session.error", error=fault | {"retry_status": {"type": "exhausted"}})
        self.cents += CENTS_PER_OUTCOME
        self._rest(work.idle)

    def _use(self, name: str, tool_input: Json, work: Work) -> Iterator[None]:
        custom = any(tool.get("name") == name for tool in self.tools)
        configs = {c["name"]: c for tool in self.tools for c in tool.get("configs", ())}
        if not custom and name not in configs:
            raise ValueError(f"the script uses {name}, which the agent does not have")
        kind = "agent.custom_tool_use" if custom else "agent.tool_use"
        ruling = work.ruling if custom else None
        use = self.emit(kind, name=name, input=tool_input, evaluated_permission=ruling)
        if ruling:
            for _ in range(("deny", "allow", "ask").index(ruling)):
                self._awaited = use["id"]
                yield
            return
        if custom or configs[name]["permission_policy"]["type"] == "always_ask":
            self._awaited = use["id"]
            self._rest("requires_action", event_ids=[use["id"]])
            yield
            denied = self.events[-1].get("result") == "deny"
            self._run()
            if custom or denied:
                return
        content = [{"type": "text", "text": work.tool_output}]
        self.emit("agent.tool_result", tool_use_id=use["id"], content=content)

    def _run(self) -> None:
        self.status = "running"
        self.emit("session.status_running")

    def _rest(self, reason: str, **details: Any) -> None:
        if reason == "terminated":
            self.status = "terminated"
            self.emit("session.status_terminated")
        else:
            self.status = "idle"
            self.emit("session.status_idle", stop_reason={"type": reason, **details})


def _output(name: str, data: bytes, late: float) -> Json:
    made = {"id": f"file_{token_hex(8)}", "created_at": now().isoformat()}
    return made | {"filename": name, "data": data, "late": late}
