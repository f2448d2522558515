"""Questions that a guardrail puts to the owner. The run holds no process while it waits."""

from signoff.core.errors import Waiting
from signoff.ledger.record import RunRecord


def allowed(run: RunRecord, key: str) -> bool | None:
    """The owner's answer, or None if there is none yet."""
    given = run.notes.get(f"answer:{key}")
    return given["allow"] if given else None


def ask(run: RunRecord, key: str, question: str) -> bool:
    """The owner's answer. Raises `Waiting` until there is one."""
    if (allow := allowed(run, key)) is not None:
        return allow
    # Calls made side by side may each ask. The first is put; the others ask again on resuming.
    if not pending(run):
        run.notes.set("question", {"key": key, "text": question})
    raise Waiting(pending(run) or question)


def pending(run: RunRecord) -> str | None:
    question = run.notes.get("question")
    return question["text"] if question and allowed(run, question["key"]) is None else None


def pending_key(run: RunRecord) -> str | None:
    """Tells the open question from earlier ones, which may have the same words."""
    return run.notes.get("question")["key"] if pending(run) else None


def answer(run: RunRecord, allow: bool, by: str) -> bool:
    """Answer the open question. True for only one caller, however many race."""
    key = pending_key(run)
    return bool(key) and run.notes.claim(f"answer:{key}", {"allow": allow, "by": by})
