"""Useful and Wrong, and asking a reader what was wrong. Anyone who got a report may mark it."""

import asyncio
from datetime import timedelta

import telegram
from sqlmodel import col
from telegram import CallbackQuery, ForceReply, MessageEntity, ReplyParameters, User
from telegram.error import TelegramError

from signoff.cli.bot.people import Person
from signoff.core.clock import now
from signoff.delivery.message import Action, Press
from signoff.delivery.telegram import receipt
from signoff.learning import marks
from signoff.ledger import feedback
from signoff.ledger.feedback import Feedback
from signoff.ledger.outbox import with_receipt
from signoff.ledger.record import RunRecord
from signoff.workspace.folder import Workspace

# Before a run's id, in the /start that a link to the bot sends.
LINK = "wrong-"
# For so long, a private message is taken for the answer though it is no reply.
_ANSWER_TIME = timedelta(hours=1)


def mark(workspace: Workspace, person: Person, press: Press) -> str:
    marks.mark(workspace.ledger.find(press.run_id), person.key, press.action is Action.USEFUL)
    return f"Thank you. You marked this report {press.action}."


async def ask_why(workspace: Workspace, query: CallbackQuery, run_id: str) -> str | None:
    """Ask under the report. Where that cannot be, returns the link that opens a private chat."""
    under, link = query.message, f"{query.get_bot().link}?start={LINK}{run_id}"
    if not isinstance(under, telegram.Message) or under.chat.type == "channel":
        return link
    own = await asyncio.to_thread(_wrong_mark, workspace, query.from_user, run_id)
    # One question each is enough for a group, however often someone taps.
    if own and own.asked_in and under.chat.type != "private":
        return link
    try:
        await ask(workspace, under, query.from_user, run_id, link)
    except TelegramError:
        return link
    return None


async def ask(
    workspace: Workspace, under: telegram.Message, user: User, run_id: str, link: str = ""
) -> bool:
    """False unless this user has marked that run wrong, so that a link gives nothing away."""
    if not await asyncio.to_thread(_wrong_mark, workspace, user, run_id):
        return False
    row = await asyncio.to_thread(lambda: RunRecord(workspace.ledger, run_id).row)
    text = (
        f"{user.first_name}, what was wrong in the report of {row.as_of}? Reply to this message, "
        "and name the words or figure if you can. Its owner will be told."
    )
    in_group = under.chat.type != "private"
    # The mention opens the reply box for this member alone. Not every member may write in a group.
    name = MessageEntity(MessageEntity.TEXT_MENTION, 0, len(user.first_name), user=user)
    asked = await under.get_bot().send_message(
        under.chat_id,
        f"{text} Or answer in private: {link}" if in_group else text,
        entities=MessageEntity.adjust_message_entities_to_utf_16(text, [name]),
        reply_markup=ForceReply(selective=in_group),
        reply_parameters=ReplyParameters(under.id, allow_sending_without_reply=True),
        message_thread_id=under.message_thread_id if under.is_topic_message else None,
        disable_web_page_preview=True,
        disable_notification=in_group,
    )
    where = (run_id, Person.of(user).key, receipt(asked.chat_id, asked.id))
    await asyncio.to_thread(feedback.record_asking, workspace.ledger, *where)
    return True


def run_answered_by(workspace: Workspace, message: telegram.Message) -> str | None:
    """The run for which this message is a reason, if it is one."""
    ledger, user = workspace.ledger, message.from_user
    if not user or not message.text:
        return None
    if to := message.reply_to_message:
        sent_as = receipt(to.chat_id, to.id)
        # Whoever answers: an administrator taps as themselves, and may write as the group.
        found = feedback.marks(ledger, Feedback.asked_in == sent_as)
        part = None if found else with_receipt(ledger, sent_as)
        if part and part.for_readers and part.run_id:
            found = feedback.marks(ledger, *_wrong_by(user), Feedback.run_id == part.run_id)
    else:
        here = col(Feedback.asked_in).startswith(f"{message.chat_id}:")
        unanswered = (Feedback.note == "", col(Feedback.at) > now() - _ANSWER_TIME)
        found = feedback.marks(ledger, *_wrong_by(user), here, *unanswered)
    return found[-1].run_id if found else None


def give_reason(workspace: Workspace, message: telegram.Message, run_id: str) -> str:
    """A second message adds to the first. Words that were picked out of the report come with it."""
    assert message.from_user and message.text
    own = _wrong_mark(workspace, message.from_user, run_id)
    earlier = own.note if own else ""
    reason = f"“{message.quote.text}”: {message.text}" if message.quote else message.text
    note = earlier if reason in earlier else f"{earlier}\n{reason}"
    marks.mark(RunRecord(workspace.ledger, run_id), Person.of(message.from_user).key, False, note)
    return "Thank you. Your reason is saved for the report's owner."


async def tell_owner(workspace: Workspace, user: User, run_id: str) -> None:
    person, run = Person.of(user), RunRecord(workspace.ledger, run_id)
    await asyncio.to_thread(marks.tell_owner, workspace, run, person.key, str(person))


def _wrong_mark(workspace: Workspace, user: User, run_id: str) -> Feedback | None:
    found = feedback.marks(workspace.ledger, *_wrong_by(user), Feedback.run_id == run_id)
    return found[0] if found else None


def _wrong_by(user: User) -> tuple[object, ...]:
    """Overruled or not, since they may yet give a reason."""
    return Feedback.user == Person.of(user).key, ~col(Feedback.useful)
