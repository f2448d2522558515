"""The words for how a loop ended and what became of its run."""

from enum import StrEnum


class Result(StrEnum):
    """How the loop ended."""

    SATISFIED = "satisfied"
    MAX_ITERATIONS_REACHED = "max_iterations_reached"
    STALLED = "stalled"
    BUDGET_REACHED = "budget_reached"
    TIMED_OUT = "timed_out"
    FAILED = "failed"
    INTERRUPTED = "interrupted"


class Status(StrEnum):
    """What became of the run."""

    RUNNING = "running"
    WAITING = "waiting"
    DELIVERED = "delivered"
    HELD = "held"
    UNDELIVERED = "undelivered"
    ESCALATED = "escalated"
    REJECTED = "rejected"
    SKIPPED = "skipped"
    INTERRUPTED = "interrupted"

    @property
    def ok(self) -> bool:
        return self in (Status.DELIVERED, Status.HELD, Status.WAITING, Status.SKIPPED)


class Mode(StrEnum):
    """Only a live run sends anything or changes what later runs remember."""

    LIVE = "live"
    DRY = "dry"
    EVAL = "eval"
