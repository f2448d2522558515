"""What an agent session's events add up to. Reading them again after a crash gives the same."""

from dataclasses import dataclass, field
from typing import Any

from signoff.core.errors import Outage, Stop
from signoff.core.outcome import Result

Event = dict[str, Any]


@dataclass
class History:
    # By id, which is how a repeat is told from news.
    events: dict[str, Event] = field(default_factory=dict)
    outcomes: int = 0
    answered: set[str] = field(default_factory=set)
    # The rest is about the latest outcome.
    tool_calls: int = 0
    evaluation: Event = field(default_factory=dict)
    rest: Event | None = None
    error: str = ""

    def add(self, event: Event) -> bool:
        """False if it has been seen already."""
        if event["id"] in self.events:
            return False
        self.events[event["id"]] = event
        match event["type"]:
            case "user.define_outcome":
                self.outcomes += 1
                self.tool_calls, self.evaluation, self.rest, self.error = 0, {}, None, ""
            case "user.custom_tool_result" | "user.tool_confirmation":
                self.answered.add(event.get("custom_tool_use_id") or event["tool_use_id"])
            case "agent.custom_tool_use":
                self.tool_calls += 1
            case "span.outcome_evaluation_end":
                self.evaluation = event
            case "session.status_idle" | "session.status_terminated":
                self.rest = event
            case "session.status_running" | "session.status_rescheduled":
                self.rest = None
            case "session.error":
                self.error = event["error"].get("message", "")
                if event["error"].get("retry_status", {}).get("type") == "terminal":
                    self.rest = event
        return True

    @property
    def idle_reason(self) -> str | None:
        return (self.rest and self.rest.get("stop_reason", {}).get("type", "terminated")) or None

    @property
    def awaiting(self) -> list[Event]:
        """The tool calls that the agent is stopped on."""
        if not self.rest or self.idle_reason != "requires_action":
            return []
        open_ids = (i for i in self.rest["stop_reason"]["event_ids"] if i not in self.answered)
        return [self.events[event_id] for event_id in open_ids if event_id in self.events]

    @property
    def ended(self) -> bool:
        return self.idle_reason not in (None, "requires_action")

    def failure(self) -> Stop | None:
        """Why the outcome that has ended gives no draft to grade. Idle alone is not success."""
        result, why = self.evaluation.get("result"), self.evaluation.get("explanation", "")
        if result == "failed":
            return Stop(Result.FAILED, f"The platform found the rubric unfit for the task. {why}")
        if result == "interrupted":
            return Stop(Result.INTERRUPTED, "The agent session was interrupted from outside.")
        match self.idle_reason:
            case "end_turn" if result in ("satisfied", "max_iterations_reached"):
                return None
            case "end_turn":
                return Stop(Result.FAILED, "The agent went idle before it finished the outcome.")
            case "budget_reached":
                return Stop(Result.BUDGET_REACHED, "The agent session used up the run's budget.")
            case "refusal":
                return Stop(Result.FAILED, "The writer's model refused the task.")
        return Outage(f"The agent session ended: {self.idle_reason}. {self.error}".strip())
