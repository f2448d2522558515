"""Showing an owner a lesson, and what their answer does. The bot and the commands come here."""

import re

from filelock import FileLock

from signoff.core.errors import UserError
from signoff.core.markup import literal
from signoff.delivery.message import Action, Button, Message, Press
from signoff.ledger import lessons
from signoff.ledger.lessons import Lesson, Origin, State
from signoff.workspace import lessons_file
from signoff.workspace.folder import Workspace
from signoff.workspace.lessons_file import Lessons
from signoff.workspace.plan import Plan

_QUOTED = 300


def offer(workspace: Workspace, lesson: Lesson) -> Message:
    """The text stands whole in a code block, where no character means anything else."""
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", lesson.text)))
    kind = "A new instruction for the writer"
    if lesson.criterion_id:
        kind = f"A new criterion, {lesson.criterion_id}, which every report must then pass"
    file = literal(workspace.lessons_file(lesson.deployment).as_posix())
    title = f"A lesson for {lesson.deployment}"
    blocks = [
        f"# {literal(title)}\n{literal(occasion(lesson))}",
        literal(lesson.why),
        f"**{literal(kind)}:**\n{fence}\n{lesson.text}\n{fence}",
        "\n".join(f"- {literal(line)}" for line in lesson.trial),
        f"A model proposed it, and nothing has changed yet. `signoff accept {lesson.id}` adds "
        f"exactly that text to {file}, and `signoff decline {lesson.id}` drops it.",
    ]
    answers = (Action.ACCEPT, Action.DECLINE)
    return Message(
        "\n\n".join(filter(None, blocks)),
        buttons=tuple(Button(do.title(), Press(do, lesson.run_id, lesson.id)) for do in answers),
        subject=title,
    )


def occasion(lesson: Lesson) -> str:
    if lesson.origin is Origin.GAP:
        return f"From a gap that recurs: {lesson.feedback.splitlines()[0]}"
    if lesson.origin is Origin.EDIT:
        return f"From the edit of run {lesson.run_id}."
    what = "a reader's reason" if lesson.origin is Origin.REASON else "a retry note"
    return f"From {what} on run {lesson.run_id}: {quoted(lesson)}"


def quoted(lesson: Lesson) -> str:
    words = " ".join(lesson.feedback.split())
    return f"“{words[:_QUOTED]}{'…' if words[_QUOTED:] else ''}”"


def answer(workspace: Workspace, lesson_id: str, action: Action, by: str) -> str:
    """Act once, however many race. The caller has made sure that `by` is an owner."""
    with FileLock(workspace.state / "lessons.lock"):
        lesson = lessons.find(workspace.ledger, lesson_id)
        accepted = action is Action.ACCEPT
        if lesson.state is not State.OFFERED:
            decided = f", by {lesson.decided_by}" if lesson.decided_by else ""
            raise UserError(
                f"There is nothing to decide. Lesson {lesson.id} is {lesson.state}{decided}."
            )
        file = workspace.lessons_file(lesson.deployment)
        # The file comes first, so that a lesson that cannot be written is still on offer.
        if accepted:
            plan = Plan.load(workspace, lesson.deployment, sending=False)
            if lesson.text not in plan.lessons.texts:
                plan.taught(Lessons.of(lesson))  # It refuses a criterion whose id is taken by now.
                lessons_file.add(workspace, lesson)
        state = State.ACCEPTED if accepted else State.DECLINED
        lessons.change(workspace.ledger, lesson, state=state, decided_by=by)
    if accepted:
        return f"{by} accepted the {lesson.kind}. It is in {file}, and the next run follows it."
    return f"{by} declined the {lesson.kind}. It will not be proposed again."
