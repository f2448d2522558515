"""The writer that runs on the Messages API."""

from signoff.claude.reply import Block
from signoff.writing import prompts
from signoff.writing.conversation import Conversation, searches_in
from signoff.writing.edits import EDIT_DRAFT, apply_edits, draft_in
from signoff.writing.toolbox import ToolError
from signoff.writing.writer import Revision, WriterContext


class MessagesWriter:
    def __init__(self, context: WriterContext) -> None:
        self._context = context

    def write(self, number: int, revision: Revision | None) -> str:
        notes = self._context.run.notes
        # There is none for a first draft, nor after `prune` or a change of backend.
        history = notes.get(f"writer:after-draft-{number - 1}") or []
        # The API's `max_uses` holds for one request only.
        may_search = searches_in(history) <= self._context.spec.web_search
        if not history or not may_search:
            # Tools cannot change under a model's thinking, so taking search away starts afresh.
            setup = Conversation.setup(
                self._context, prompts.SYSTEM, [EDIT_DRAFT], may_search=may_search
            )
            notes.set("writer:setup", setup)
            history = []
        talk = Conversation(self._context, f"write-{number}", notes.get("writer:setup"), history)
        if not history:
            talk.say(prompts.opening(self._context.assignment))
        if revision:
            talk.say(prompts.feedback(revision, show_draft=not history))
        edited = revision and revision.base.text

        def edit(tool_input: Block) -> str:
            nonlocal edited
            if not edited:
                raise ToolError("There is no report to edit yet. Reply with the whole report.")
            edited = apply_edits(edited, tool_input)
            return edited

        draft = talk.converse(draft_in, {"edit_draft": edit})
        notes.set(f"writer:after-draft-{number}", talk.messages)
        notes.drop(f"writer:after-draft-{number - 2}")
        return draft

    def close(self) -> None:
        """Nothing is held elsewhere."""
