from typing import Any

import click
from sqlmodel import col

from signoff.cli.output import json_option, print_json, say
from signoff.cli.run_filter import known_deployment
from signoff.cli.whoami import whoami
from signoff.core.text import plural
from signoff.delivery.message import Action
from signoff.learning import learner, marks, offers
from signoff.learning.occasions import notice
from signoff.ledger.feedback import wrong_marks
from signoff.ledger.lessons import Lesson, State, find, listed
from signoff.workspace.folder import Workspace

_SETTLED_SHOWN = 10
lesson_argument = click.argument("lesson_id", metavar="LESSON")


@click.command()
@click.argument("run_id", metavar="RUN")
@click.argument("verdict", type=click.Choice(["wrong", "useful"], case_sensitive=False))
@click.option("--note", default="", help="The reason. Quote the words or figure that it is about.")
@click.option("--overrule", is_flag=True, help="With useful: set aside every reader's Wrong.")
@json_option
def mark(run_id: str, verdict: str, note: str, overrule: bool, as_json: bool) -> None:
    """Mark RUN's report, as a reader's button does.

    A wrong report stops counting as a success, and its owner is told. From the reason, a model
    proposes a lesson.
    """
    if overrule and verdict == "wrong":
        raise click.UsageError("--overrule says that the report was right. Mark it useful.")
    workspace, user = Workspace(), whoami()
    run, key = workspace.ledger.find(run_id), f"cli:{user}"
    marks.mark(run, key, verdict == "useful", note)
    say(f"You marked run {run.id} {verdict}.", aside=as_json)
    standing = wrong_marks(workspace.ledger, run.id)
    if overrule:
        say(marks.overrule(run, user), aside=as_json)
    elif verdict == "useful" and standing:
        still = f"It still has {plural(len(standing), 'Wrong mark')}, so it is no success."
        say(f"{still} If the report was right, add --overrule.", aside=True)
    elif verdict == "wrong" and all(each.user != key for each in standing):
        say("An owner has overruled your mark. A new reason makes it count again.", aside=True)
    marks.tell_owner(workspace, run, key, user)
    if verdict == "wrong" and not note.strip():
        say(f'What was wrong? Say so with: signoff mark {run.id} wrong --note "..."', aside=True)
    waiting = learner.due(workspace, Lesson.run_id == run.id, asked=True) if note.strip() else []
    learner.work_through(workspace, waiting)
    found = [find(workspace.ledger, lesson.id) for lesson in waiting]
    if as_json:
        print_json({"run_id": run.id, "mark": verdict, "lessons": list(map(_as_json, found))})
    else:
        _print(workspace, found)


@click.command()
@click.argument("name", required=False)
@click.option("--propose", is_flag=True, help="First ask a model about the feedback that waits.")
@json_option
def lessons(name: str | None, propose: bool, as_json: bool) -> None:
    """List the lessons that come from reasons, retry notes, edits and recurring gaps.

    `signoff serve` proposes them by itself, and sends each to its owner.
    """
    workspace = Workspace()
    only = [col(Lesson.deployment) == known_deployment(workspace, name)] if name else []
    notice(workspace.ledger)
    if propose:
        learner.work_through(workspace, learner.due(workspace, *only, asked=True))
    found = listed(workspace.ledger, *only)
    if as_json:
        print_json(list(map(_as_json, found)))
    elif found:
        unsettled = [each for each in found if each.state in (State.WAITING, State.OFFERED)]
        settled = [each for each in found if each not in unsettled]
        _print(workspace, settled[-_SETTLED_SHOWN:] + unsettled)
    else:
        say('There is nothing to learn from yet. Try: signoff mark RUN wrong --note "..."')


@click.command()
@lesson_argument
@json_option
def accept(lesson_id: str, as_json: bool) -> None:
    """Add LESSON to deployments/NAME.lessons.yaml, which every later run follows."""
    _answer(lesson_id, Action.ACCEPT, as_json)


@click.command()
@lesson_argument
@json_option
def decline(lesson_id: str, as_json: bool) -> None:
    """Drop LESSON. It is not proposed again."""
    _answer(lesson_id, Action.DECLINE, as_json)


def _answer(lesson_id: str, action: Action, as_json: bool) -> None:
    workspace = Workspace()
    say(offers.answer(workspace, lesson_id, action, whoami()), aside=as_json)
    if as_json:
        print_json(_as_json(find(workspace.ledger, lesson_id)))


def _print(workspace: Workspace, found: list[Lesson]) -> None:
    for lesson in found:
        if lesson.state is State.OFFERED:
            say(f"\n{offers.offer(workspace, lesson).render().plain}")
            continue
        say(f"\nLesson {lesson.id} of {lesson.deployment}: {lesson.state}", "bold")
        for line in filter(None, [offers.occasion(lesson), lesson.text or lesson.why]):
            say(f"  {line}")
    if any(lesson.state is State.WAITING for lesson in found):
        say("\n`signoff lessons --propose` takes up what waits, and so does `signoff serve`.")


def _as_json(lesson: Lesson) -> dict[str, Any]:
    fields = lesson.model_dump(mode="json", exclude={"key", "tries", "not_before"})
    return fields | {"kind": lesson.kind if lesson.text else None}
