"""A sub-writer that hands in notes."""

from signoff.writing import prompts
from signoff.writing.conversation import Conversation
from signoff.writing.edits import closing_text
from signoff.writing.writer import Desk


def take_notes(desk: Desk, name: str) -> str:
    talk = Conversation(desk, f"consult-{name}", Conversation.setup(desk, prompts.SPECIALIST), [])
    talk.say(prompts.opening(desk.assignment))
    return talk.converse(closing_text, nudge=prompts.NO_NOTES)
