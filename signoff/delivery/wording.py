"""The words of every message about a run, made from the ledger alone."""

from dataclasses import replace

from signoff.core.loop import Attempt
from signoff.core.markup import literal
from signoff.core.outcome import Mode, Result, Status
from signoff.core.text import digest, dollars, plural
from signoff.core.verdict import Finding, Verdict
from signoff.delivery.message import Action, Attachment, Button, Message, Press
from signoff.delivery.remarks import remarks
from signoff.editions.edition import Edition, stamp
from signoff.ledger import later_tries, questions
from signoff.ledger.agent_sessions import Leavings
from signoff.ledger.record import RunRecord
from signoff.ledger.review import where_it_stands
from signoff.ledger.rounds import current, editors, ungraded_draft
from signoff.ledger.tables import Run

AWAITS_APPROVAL = "It passed its rubric, and is held for approval."

_GAPS_SHOWN = 3
_NOT_GRADED = "It could not be graded against its latest rubric and sources."
_NAMES_SHOWN = 20
_HOW_TO_EDIT = "To fix it yourself, edit the attached .md file and send it as a reply."
_TOLD_ONCE = "You will not be told again, even if every try fails: it then waits for your Retry."
# For each way of ending without a pass: what happened, and what usually mends it.
_SHARPEN = (
    "Tell the writer what it lacks, add sources, or reword the rubric. A retry uses your edits."
)
_ENDINGS = {
    Result.MAX_ITERATIONS_REACHED: ("No draft passed within the limit of drafts.", _SHARPEN),
    Result.STALLED: ("The writer stalled: its revisions stopped getting closer.", _SHARPEN),
    Result.BUDGET_REACHED: (
        "The budget was reached before a draft passed.",
        "A retry gets a new budget.run_usd; budget.month_usd has to be raised in the file.",
    ),
    Result.TIMED_OUT: (
        "The run timed out before a draft passed.",
        "A retry gets new time. If this recurs, raise budget.run_minutes.",
    ),
    Result.INTERRUPTED: ("The run was interrupted before a draft passed.", ""),
    Result.FAILED: ("The run failed.", "Fix the cause, or wait for it to pass, and retry."),
}


def report(run: RunRecord) -> Message:
    """For the readers."""
    row, attempt = run.row, _draft(run)
    edition = _edition(run, attempt, for_readers=True)
    marks = (("👍 Useful", Action.USEFUL), ("👎 Wrong", Action.WRONG))
    return Message(
        attempt.text,
        preface=_overruled(run, attempt.verdict),
        buttons=tuple(Button(label, Press(action, row.id)) for label, action in marks),
        subject=edition.title or f"{row.deployment}, {edition.dateline}",
        for_readers=True,
        report=edition,
    )


def _edition(run: RunRecord, attempt: Attempt, *, for_readers: bool) -> Edition:
    notes = remarks(run, attempt.text, for_readers=for_readers)
    day, period, gathered = run.row.as_of, run.period, run.gathered()
    edition = Edition.of(attempt.text, run.snapshots(), notes, gathered.failed if gathered else ())
    edition = edition.titled_with(period) if period else edition
    when = period.label if period else f"{day.day} {day:%B %Y}"
    dateline = "" if when in edition.title else when
    checked = "" if ungraded_draft(run) else stamp(attempt.verdict)
    return replace(edition, dateline=dateline, stamp=checked)


def has_passed(run: RunRecord) -> bool:
    """A pass lapses once a Retry has taken up another rubric or other sources."""
    attempt = run.best()
    return bool(attempt and attempt.verdict.result == "satisfied") and not ungraded_draft(run)


def _overruled(run: RunRecord, verdict: Verdict) -> str:
    """Markdown that tells readers that the draft did not pass. Empty if it did."""
    if has_passed(run):
        return ""
    row = run.row
    if not row.decided_by or row.status is Status.REJECTED:
        return "**This report did not pass its rubric.**"
    unmet = f"It missed {len(_unmet(verdict))} of {plural(len(verdict.findings), 'check')}."
    text = "this report did not pass its rubric. Its owner chose to send it anyway."
    return f"**Overruled:** {text} {_NOT_GRADED if ungraded_draft(run) else unmet}"


def held(run: RunRecord, reason: str) -> Message:
    """For the owner: the report as readers would get it."""
    row, attempt = run.row, _draft(run)
    why = "" if reason == AWAITS_APPROVAL else f"{literal(reason)} "
    choices = (
        f"`signoff approve {row.id}` sends it, `signoff reject {row.id}` drops it, "
        f"`signoff edit {row.id}` lets you fix it, and "
        f'`signoff retry {row.id} --note "..."` asks the writer to.'
    )
    return Message(
        attempt.text,
        as_file(row, attempt),
        preface=f"# {literal(row.deployment)} passed and is held for your approval\n{why}{choices}",
        footer=literal(_last_line(row, attempt.verdict)),
        buttons=_buttons(row, str(row.round), approve="Approve", reject="Reject"),
        subject=f"{row.deployment} is held for approval",
        report=_edition(run, attempt, for_readers=False),
        reply_hint=f"For changes, reply with a note. {_HOW_TO_EDIT}",
    )


def escalation(run: RunRecord) -> Message:
    """For the owner: why nothing was sent, what is missing, and what to do."""
    row, attempt = run.row, run.best()
    title = f"{row.deployment} was not sent"
    if later_tries.next_at(row):
        title += ", and will be tried again"
    blocks = [f"# {literal(title)}\n{literal(why_it_ended(run))}"]
    if attempt:
        passed = " It passed in an earlier round." if attempt.verdict.result == "satisfied" else ""
        which = "The edit, draft" if attempt.number in editors(run) else "The best draft, number"
        blocks.append(f"{which} {attempt.number}, is attached.{passed}")
        blocks.append("\n".join(map(_shortfall, _unmet(attempt.verdict))))
    blocks += map(literal, remarks(run, attempt.text if attempt else None))
    blocks += [
        _next_step(row, attempt, edited=bool(current(run).edited_draft)),
        literal(_last_line(row, attempt.verdict if attempt else None)),
    ]
    hint = "Reply to this message to retry with a note."
    labels = {"approve": "Send anyway"} if attempt else {}
    return Message(
        "\n\n".join(filter(None, blocks)),
        as_file(row, attempt),
        buttons=_buttons(row, str(row.round), **labels, retry="Retry", reject="Reject"),
        subject=title,
        reply_hint=f"{hint} {_HOW_TO_EDIT}" if attempt else hint,
    )


def as_file(row: Run, attempt: Attempt | None) -> tuple[Attachment, ...]:
    """A draft to attach, if there is one."""
    if not attempt:
        return ()
    return (Attachment(f"{row.deployment}-draft-{attempt.number}.md", attempt.text),)


def question(run: RunRecord) -> Message:
    row = run.row
    title = f"{row.deployment} is waiting for your answer"
    choices = f"`signoff approve {row.id}` allows it and `signoff reject {row.id}` denies it."
    return Message(
        f"# {literal(title)}\n{literal(questions.pending(run))}\n\n{choices}",
        buttons=_buttons(row, question_turn(run), approve="Allow", reject="Deny"),
        subject=title,
    )


def question_turn(run: RunRecord) -> str:
    """A name for the open question that fits in a button."""
    asked = questions.open_question(run)
    return f"q{digest(asked and asked.key)}"


def quiet(run: RunRecord) -> Message:
    name = run.row.deployment
    text = f"{name}: no source has changed since the last report."
    # An unchanged table may be one that has stopped loading.
    for table in (snapshot for snapshot in run.snapshots() if snapshot.watched):
        if broken := table.facts.get("broken_rules"):
            text += f" {table.title} still breaks {plural(len(broken), 'rule')}."
            text += "".join(f" {rule['text']}" for rule in broken if "stale" in rule["text"])
    return Message(literal(text), subject=f"{name}: no change", for_readers=True)


def undelivered(row: Run, problems: list[str]) -> Message:
    title = f"{row.deployment} is ready, but has not reached all its readers"
    causes = "\n".join(f"- {literal(problem)}" for problem in problems)
    fix = (
        "It waits in the outbox, and `signoff serve` keeps trying. If a chat is wrong, correct it "
        f"in the deployment's file. `signoff resume {row.id}` sends it now, with no model call."
    )
    return Message(f"# {literal(title)}\n{causes}\n\n{fix}", subject=title)


def leavings(row: Run, left: Leavings, attached: tuple[Attachment, ...]) -> Message:
    """For the owner: what a hosted agent made beside its report."""
    title = f"{row.deployment}: the agent left {plural(len(left.saved + left.too_large), 'file')}"
    blocks = [f"Nothing in them was graded, and readers do not get them. Run {row.id}."]
    if left.saved:
        blocks.append(f"Saved in {left.folder}: {_some_of(left.saved)}.")
    if left.too_large:
        blocks.append(
            f"Past the limit, and so left in the session, which is kept in Anthropic's Console: "
            f"{_some_of(left.too_large)}."
        )
    text = "\n\n".join(map(literal, blocks))
    return Message(f"# {literal(title)}\n{text}", attached, subject=title)


def _some_of(names: list[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more


def spending(name: str, spent: float, cap: float) -> Message:
    text = (
        f"{name} has used {dollars(spent)} of its ${cap:g} budget for this month, which is past "
        "80%. At the limit, runs escalate instead of writing. To go on, raise budget.month_usd."
    )
    return Message(literal(text), subject=f"{name} has used 80% of its monthly budget")


def printed(run: RunRecord) -> str:
    """What the run has to say, for a terminal or a file. Drafts stay as Markdown."""
    row, attempt = run.row, run.best()
    if questions.pending(run):
        return _plain(question(run).markdown)
    if row.status is Status.REJECTED:
        return "\n\n".join(filter(None, [where_it_stands(row), attempt.text if attempt else ""]))
    if row.status is Status.ESCALATED:
        return in_full(escalation(run))
    if attempt and (row.result is Result.SATISFIED or row.decided_by):
        message = held(run, row.reason) if row.status is Status.HELD else report(run)
        return in_full(replace(message, footer=literal(_last_line(row, attempt.verdict))))
    return _plain(literal(row.reason))


def in_full(message: Message) -> str:
    """With the text of any draft that is attached."""
    body = (
        [message.markdown, *message.report.notes] if message.report else [_plain(message.markdown)]
    )
    files = () if message.report else message.attachments
    drafts = (f"--- {f.name} ---\n\n{f.content!s}" for f in files if f.name.endswith(".md"))
    return "\n\n".join(
        filter(None, [_plain(message.preface), *body, _plain(message.footer), *drafts])
    )


def why_it_ended(run: RunRecord) -> str:
    """In plain words, with the reason that the run saved if that says more."""
    row, attempts = run.row, run.attempts()
    last = attempts[-1].verdict if attempts and row.result is Result.FAILED else None
    why = _ENDINGS[row.result if row.result in _ENDINGS else Result.FAILED][0]
    if (this := current(run)).edited_draft and row.result is Result.MAX_ITERATIONS_REACHED:
        why = f"The edit by {this.opened_by} did not pass."
    if last and last.result == "failed" and attempts[-1].round == row.round:
        if last.contradiction:
            why = f"The judge found that the task and the rubric conflict: {last.contradiction}"
        else:
            ungraded = ", ".join(finding.id for finding in last.marked("ungraded"))
            why = f"The draft could not be graded on {ungraded}, and ungraded never passes."
    return why if row.reason in why else f"{why} {row.reason}"


def _next_step(row: Run, attempt: Attempt | None, *, edited: bool) -> str:
    if row.mode is not Mode.LIVE:
        return f"**Next:** fix the cause, then `signoff run {row.deployment} --dry-run` again."
    advice = _ENDINGS[row.result if row.result in _ENDINGS else Result.FAILED][1]
    if edited and row.result is Result.MAX_ITERATIONS_REACHED:
        advice = "Edit it again, or retry to hand it to the writer."
    if attempt and attempt.verdict.contradiction:
        advice = "Fix the task or the rubric, and retry."
    if coming := later_tries.in_words(row):
        advice = f"{coming} {_TOLD_ONCE}"
    lines = [
        f"**Next:** {literal(advice)}",
        f"- `signoff edit {row.id}` lets you fix it by hand, and grades that" if attempt else "",
        f'- `signoff retry {row.id} --note "..."` starts another round',
        f"- `signoff approve {row.id}` sends it, and tells readers that it did not pass"
        if attempt
        else "",
        f"- `signoff reject {row.id}` drops it",
    ]
    return "\n".join(filter(None, lines))


def _unmet(verdict: Verdict) -> list[Finding]:
    return verdict.shortfalls + verdict.marked("ungraded")


def _shortfall(finding: Finding) -> str:
    state = "not graded" if finding.status == "ungraded" else "failed"
    if finding.score:
        state = f"scored {finding.score}/5"
    gaps = [gap for gap in finding.gaps if gap != finding.reason]
    if len(gaps) > _GAPS_SHOWN + 1:
        gaps[_GAPS_SHOWN:] = [f"and {len(gaps) - _GAPS_SHOWN} more"]
    lines = [f"- **{literal(finding.id)}** {state}: {literal(finding.reason)}"]
    return "\n".join(lines + [f"    - {literal(gap)}" for gap in gaps])


def _last_line(row: Run, verdict: Verdict | None) -> str:
    parts = [verdict.summary] if verdict else []
    parts.append(f"{plural(row.iterations, 'draft')}, {dollars(row.cost_usd)}.")
    for label, mark in (("Missed", "fail"), ("Not graded", "ungraded")):
        findings = (f for f in verdict.findings if f.status == mark) if verdict else ()
        if weighted := [finding.id for finding in findings if not finding.blocking]:
            parts.append(f"{label}: {', '.join(weighted)}.")
    return " ".join([*parts, f"Run {row.id}."])


def _buttons(row: Run, turn: str, **labels: str) -> tuple[Button, ...]:
    return tuple(Button(label, Press(Action(do), row.id, turn)) for do, label in labels.items())


def _draft(run: RunRecord) -> Attempt:
    attempt = run.best()
    assert attempt, "only a run with a draft has a report"
    return attempt


def _plain(markdown: str) -> str:
    return Message(markdown).render().plain
