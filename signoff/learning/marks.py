"""A reader's Useful or Wrong. The bot and `signoff mark` both come here."""

from signoff.control.alert import alert
from signoff.core.draft.inline import visible
from signoff.core.errors import UserError
from signoff.core.outcome import Mode, Status
from signoff.core.secrets import redact
from signoff.core.text import digest, plural
from signoff.delivery.message import Action, Button, Press
from signoff.learning.about import closest
from signoff.learning.offers import quoted
from signoff.ledger import feedback, lessons
from signoff.ledger.lessons import Lesson, Origin, State
from signoff.ledger.record import RunRecord
from signoff.workspace.folder import Workspace

MAX_REASON = 5000
# Anyone who got a report may give a reason, and must not be able to flood its owner.
MAX_REASONS_TOLD = 10
_GONE = "The reason was changed, taken back or overruled."


def mark(run: RunRecord, user: str, useful: bool, note: str = "") -> None:
    """Save the mark, and with a reason for Wrong, an occasion for a lesson."""
    row, note = run.row, redact(visible(note)).strip()
    if row.mode is Mode.EVAL:
        raise UserError(f"Run {row.id} is a trial of an eval.", "Change what its case expects.")
    if row.mode is Mode.LIVE and row.status in (Status.ESCALATED, Status.HELD):
        fix = f'Its owner can have it mended with `signoff retry {row.id} --note "..."`.'
        raise UserError("That report has not been sent to its readers.", fix)
    if not row.chosen_draft:
        raise UserError(f"Run {row.id} has no report to mark.", "`signoff runs` lists the others.")
    if len(note) > MAX_REASON:
        raise UserError(f"The reason is over {MAX_REASON:,} characters.", "Shorten it.")
    feedback.mark(run.database, row.id, user, useful, note)
    if note and not useful:
        lesson = Lesson(
            deployment=row.deployment,
            run_id=row.id,
            draft_number=row.chosen_draft,
            origin=Origin.REASON,
            key=digest(note),
            feedback=note,
        )
        run.database.add_once(lesson)
    _follow_marks(run)


def overrule(run: RunRecord, by: str) -> str:
    """The caller has made sure that `by` is an owner."""
    if not (count := feedback.overrule(run.database, run.id, by)):
        return f"Run {run.id} has no Wrong to overrule."
    _follow_marks(run)
    return f"{by} overruled {plural(count, 'Wrong mark')}. Run {run.id} counts as it did before."


def _follow_marks(run: RunRecord) -> None:
    """Only a reason that stands waits for a lesson."""
    standing = {each.note for each in feedback.wrong_marks(run.database, run.id)}
    for lesson in _from_reasons(run):
        if lesson.feedback not in standing and lesson.state is State.WAITING:
            lessons.change(run.database, lesson, state=State.DROPPED, why=_GONE)
        elif lesson.feedback in standing and lesson.why == _GONE:
            lessons.change(run.database, lesson, state=State.WAITING, why="", not_before=None)


def tell_owner(workspace: Workspace, run: RunRecord, user: str, by: str) -> None:
    """Once for a run's first bare mark, and once for each reason."""
    row, report, marks = run.row, run.best(), feedback.wrong_marks(run.database, run.id)
    if not report or not (own := next((each for each in marks if each.user == user), None)):
        return
    headline = f"{by} marked {row.deployment} of {row.as_of} wrong (run {row.id})."
    counted = "It no longer counts as a success."
    if not own.note:
        if not any(each.note for each in marks):
            lines = (headline, f"{counted} No reason has been given yet.")
            _tell(workspace, run, f"{row.id}:wrong", *lines)
        return
    if (given := len(_from_reasons(run))) > MAX_REASONS_TOLD:
        return
    said = closest(own.note, report)
    about = ["The closest sentence is this one.", *said.in_words()] if said else []
    _tell(
        workspace,
        run,
        f"{row.id}:wrong:{digest(own.note)}",
        headline,
        f"Their reason: “{own.note}”",
        *(about or ["Its words point to no one sentence."]),
        f"{counted} To test for this mistake from now on: signoff cases add {row.id}",
        f"For any further reasons: signoff show {row.id}" if given == MAX_REASONS_TOLD else "",
    )


def tell_of_reading(workspace: Workspace, lesson: Lesson, sentence: str | None) -> None:
    """What a model made of a reason: that it teaches nothing, or means another sentence."""
    run = RunRecord(workspace.ledger, lesson.run_id)
    told = [each.id for each in _from_reasons(run)[:MAX_REASONS_TOLD]]
    if lesson.id not in told or lesson.why == _GONE or not (report := run.best()):
        return
    lines = [f"It proposes no lesson. {lesson.why}"] if lesson.state is State.DROPPED else []
    said = closest(sentence, report) if sentence else None
    if said and said != closest(lesson.feedback, report):
        lines += ["It takes the reason to be about this sentence.", *said.in_words()]
    if lines:
        lead = f"A model has read the reason given on run {run.id}: {quoted(lesson)}"
        _tell(workspace, run, f"lesson:{lesson.id}:about", lead, *lines)


def _tell(workspace: Workspace, run: RunRecord, key: str, *paragraphs: str) -> None:
    way_out = f"If the report was right: signoff mark {run.id} useful --overrule"
    button = Button("The report was right", Press(Action.OVERRULE, run.id))
    alert(workspace, run.row.deployment, key, *paragraphs, way_out, buttons=(button,))


def _from_reasons(run: RunRecord) -> list[Lesson]:
    return lessons.listed(run.database, Lesson.run_id == run.id, Lesson.origin == Origin.REASON)
