"""A sub-writer that hands in notes."""

from signoff.writing import prompts
from signoff.writing.conversation import Conversation
from signoff.writing.edits import closing_text
from signoff.writing.writer import WriterContext


def take_notes(context: WriterContext, name: str) -> str:
    talk = Conversation(
        context, f"consult-{name}", Conversation.setup(context, prompts.SPECIALIST), []
    )
    talk.say(prompts.opening(context.assignment))
    return talk.converse(closing_text, nudge=prompts.NO_NOTES)
