"""The writer that runs on the Messages API."""

from sqlmodel import col, delete

from signoff.claude.reply import Block
from signoff.core.errors import Stop
from signoff.core.outcome import Result
from signoff.ledger.work import SavedConversation
from signoff.writing import prompts
from signoff.writing.conversation import Conversation, searches_in
from signoff.writing.edits import EDIT_DRAFT, apply_edits, closing_text, draft_in
from signoff.writing.toolbox import ToolError
from signoff.writing.writer import Revision, WriterContext

# Anything longer is a report that lacks its heading.
_LONGEST_REASON = 1200


class MessagesWriter:
    def __init__(self, context: WriterContext) -> None:
        self._context = context

    def write(self, number: int, revision: Revision | None) -> str:
        context, run = self._context, self._context.run
        # There is none for a first draft, nor after a change of backend or of its opening.
        saved = run.get(SavedConversation, after_draft=number - 1)
        history = saved.messages if saved else []
        # The API's `max_uses` holds for one request only.
        may_search = searches_in(history) <= context.spec.web_search
        if saved and may_search and not (revision and revision.renumbered):
            setup = saved.setup
        else:
            # Tools cannot change under a model's thinking, so taking search away starts afresh.
            # So does a new reading of the sources in which the ids have moved.
            system = prompts.system(context.assignment.cites_by_id)
            setup = Conversation.setup(context, system, [EDIT_DRAFT], may_search=may_search)
            history = []
        talk = Conversation(context, f"write-{number}", setup, history, keep_warm=True)
        if not history:
            talk.say(prompts.opening(self._context.assignment))
        if revision:
            talk.say(prompts.feedback(revision, show_draft=not history))
        edited = revision and revision.text

        def edit(tool_input: Block) -> str:
            nonlocal edited
            if not edited:
                raise ToolError("There is no report to edit yet. Reply with the whole report.")
            edited = apply_edits(edited, tool_input)
            return edited

        draft = talk.converse(_revision_in if revision else draft_in, {"edit_draft": edit})
        if revision and revision.last_chance:
            self.close()
        older = col(SavedConversation.after_draft) < number - 1
        with run.write() as session:
            session.exec(
                delete(SavedConversation).where(col(SavedConversation.run_id) == run.id, older)
            )
            session.merge(
                SavedConversation(
                    run_id=run.id, after_draft=number, setup=setup, messages=talk.messages
                )
            )
        return draft

    def close(self) -> None:
        self._context.claude.let_cool()


def _revision_in(content: list[Block]) -> str | None:
    """A short reply with no report and no edit is the writer's word that it cannot go on."""
    said = closing_text(content)
    if not (draft := draft_in(content)) and 0 < len(said) <= _LONGEST_REASON:
        raise Stop(Result.STALLED, f'The writer says: "{" ".join(said.split())}"')
    return draft
