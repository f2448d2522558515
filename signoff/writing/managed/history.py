"""What an agent session's events add up to. Reading them again after a crash gives the same."""

from dataclasses import dataclass, field
from typing import Any

from signoff.core.errors import Outage, Stop
from signoff.core.outcome import Result

Event = dict[str, Any]

# Errors that time may mend, as it will not a `billing_error`.
_PASSING = ("model_overloaded_error", "model_rate_limited_error", "model_request_failed_error")
_FINISHED = ("satisfied", "max_iterations_reached")


@dataclass
class History:
    # By id, which is how a repeat is told from news.
    events: dict[str, Event] = field(default_factory=dict)
    outcomes: int = 0
    usage: dict[str, Any] = field(default_factory=dict)
    # The tool calls that we may act on, that we allowed, and that need nothing more.
    _due: dict[str, Event] = field(default_factory=dict)
    _allowed: set[str] = field(default_factory=set)
    _over: set[str] = field(default_factory=set)
    # The rest is about the latest outcome.
    tool_calls: list[str] = field(default_factory=list)
    evaluation: Event = field(default_factory=dict)
    # What told us that the agent stopped. Empty while it works.
    rest: Event = field(default_factory=dict)
    error: Event = field(default_factory=dict)

    def add(self, event: Event) -> bool:
        """False if it has been seen already."""
        if event["id"] in self.events:
            return False
        self.events[event["id"]] = event
        match event["type"]:
            case "user.define_outcome":
                self.outcomes += 1
                self.tool_calls, self.evaluation, self.rest, self.error = [], {}, {}, {}
            case "user.custom_tool_result" | "user.tool_confirmation":
                self.answered(event)
            case "user.interrupt" if self.evaluation.get("result") not in _FINISHED:
                self.evaluation = {"result": "interrupted"}
            case "agent.custom_tool_use":
                self.tool_calls.append(event["id"])
                # Once the platform has ruled on a call, an idle event for it may never come.
                if event.get("evaluated_permission") in ("allow", "ask"):
                    self._due[event["id"]] = event
            case "span.outcome_evaluation_end":
                self.evaluation = event
            case "session.usage":
                self.usage = event["usage"]
            case "session.status_idle":
                self.rest = event
                blocking = event["stop_reason"].get("event_ids") or ()
                self._due |= {i: self.events[i] for i in blocking if i in self.events}
            case "session.status_terminated" | "session.deleted" if not self.ended:
                self.rest = event
            case "session.status_running" | "session.status_rescheduled":
                self.rest = {}
            case "session.error":
                self.error = event["error"]
                if event["error"].get("retry_status", {}).get("type") == "terminal":
                    self.rest = event
        return True

    def answered(self, answer: Event) -> None:
        """Take in an answer to a tool call, whether or not its echo has come yet."""
        call = answer.get("custom_tool_use_id") or answer["tool_use_id"]
        is_ours = self.events.get(call, {}).get("type") == "agent.custom_tool_use"
        (self._allowed if is_ours and answer.get("result") == "allow" else self._over).add(call)

    @property
    def awaited(self) -> Event | None:
        """The first tool call that the agent needs an answer to."""
        return next((use for call, use in self._due.items() if call not in self._over), None)

    def needs_permission(self, use: Event) -> bool:
        if use["type"] != "agent.custom_tool_use":
            return True
        return use.get("evaluated_permission") == "ask" and use["id"] not in self._allowed

    @property
    def idle_reason(self) -> str | None:
        return self.rest.get("stop_reason", {}).get("type", "terminated") if self.rest else None

    @property
    def ended(self) -> bool:
        return self.idle_reason not in (None, "requires_action")

    @property
    def has_verdict(self) -> bool:
        return bool(self.evaluation.get("result", "needs_revision") != "needs_revision")

    @property
    def idle_without_verdict(self) -> bool:
        return self.idle_reason == "end_turn" and not self.has_verdict

    def failure(self) -> Stop | None:
        """Why the outcome that has ended gives no draft to grade. Idle alone is not success."""
        result, why = self.evaluation.get("result"), self.evaluation.get("explanation", "")
        if result == "failed":
            return Stop(Result.FAILED, f"The platform found the rubric unfit for the task. {why}")
        if result == "interrupted":
            return Stop(Result.INTERRUPTED, "The agent session was interrupted from outside.")
        match self.idle_reason:
            case "end_turn" if result in _FINISHED:
                return None
            case "end_turn":
                return Stop(Result.FAILED, "The agent went idle before it finished the outcome.")
            case "budget_reached":
                return Stop(Result.BUDGET_REACHED, "The agent session used up the run's budget.")
            case "refusal":
                return Stop(Result.FAILED, "The writer's model refused the task.")
        said = f"The agent session ended: {self.idle_reason}. {self.error.get('message', '')}"
        return Outage(said.strip(), down="service" if self.error.get("type") in _PASSING else None)
