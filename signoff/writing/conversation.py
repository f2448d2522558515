"""A conversation with a model that may use tools.

It only ever grows, so the prompt cache holds and thinking blocks stay valid. Replies and tool
results are saved as they come, so after a crash the same steps replay without being paid for again.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from signoff.claude.reply import Block, Reply, awaits_search, search_failed, search_results
from signoff.core.errors import Stop
from signoff.core.outcome import Result
from signoff.core.text import digest
from signoff.writing import prompts
from signoff.writing.guardrails import RESEARCH
from signoff.writing.research import note_searches, search_tool
from signoff.writing.toolbox import OUT_OF_CALLS, ToolError
from signoff.writing.writer import WriterContext

# Replies in one turn that were empty, cut off, or whose closing tool call did not apply.
MAX_MISSES = 3
MAX_PAUSES = 10
_READ_ONLY = ("fetch", RESEARCH)
_CACHED = {"type": "ephemeral"}

Turn = dict[str, Any]


class Conversation:
    def __init__(
        self,
        context: WriterContext,
        step: str,
        setup: Block,
        history: Sequence[Turn],
        *,
        keep_warm: bool = False,
    ) -> None:
        self._keep_warm = keep_warm
        self._context = context
        self._step = step
        self._setup = setup
        self.messages = list(history)

    @staticmethod
    def setup(
        context: WriterContext,
        system: str,
        closing_tools: Sequence[Block] = (),
        *,
        may_search: bool = True,
    ) -> Block:
        """The system prompt and tools, which must not change once a model has thought."""
        tools = [*closing_tools, *context.toolbox.definitions]
        if may_search and context.spec.web_search and context.guard.may_search():
            tools.append(search_tool(context.spec.web_search, context.guard.rules.blocked_domains))
        return {"system": system, "tools": tools}

    def say(self, text: str) -> None:
        if self._only_results_may_follow():
            self._add_to_result(text)
            return
        block: Block = {"type": "text", "text": text}
        if not self.messages:
            # Its own breakpoint, so that the sources stay cached whatever is dropped after them.
            block["cache_control"] = _CACHED
        unsent_results = self.messages and self.messages[-1]["role"] == "user"
        results = self.messages.pop()["content"] if unsent_results else []
        self.messages.append({"role": "user", "content": [*results, block]})

    def converse(
        self,
        read_answer: Callable[[list[Block]], str | None],
        closers: dict[str, Callable[[Block], str]] | None = None,
        nudge: str = prompts.NO_DRAFT,
    ) -> str:
        """Go on until a reply holds an answer, or a closing tool's call gives one."""
        misses = pauses = calls = 0
        paused: list[Block] = []
        while misses < MAX_MISSES and pauses <= MAX_PAUSES:
            if not paused:
                start = len(self.messages)
            reply = self._ask()
            self._learn_from_searches(reply.content)
            if reply.stop_reason not in ("end_turn", "stop_sequence", "tool_use", "pause_turn"):
                # A paused reply goes too, since its last search would be left with no result.
                del self.messages[start:]
                misses, paused = misses + 1, []
                self._discard(reply)
                continue
            if said := _fit_to_send(reply):
                self.messages.append({"role": "assistant", "content": said})
            if reply.stop_reason == "pause_turn":
                pauses += 1
                paused += reply.content
                continue
            content, paused = paused + reply.content, []
            if uses := reply.blocks("tool_use"):
                calls += len(uses)
                answer, missed = self._answer(uses, closers or {}, calls)
            elif not (answer := read_answer(content)):
                missed = True
                self._nudge(nudge)
            if answer:
                return answer
            misses += missed
        reason = f"The writer gave nothing usable in {misses + pauses} replies."
        if reply.stop_reason == "max_tokens":
            reason += (
                f" The last was cut off: raise its max_tokens, now {self._context.spec.max_tokens}."
            )
        raise Stop(Result.FAILED, reason)

    def _ask(self) -> Reply:
        reply = self._context.claude.ask(
            self._context.spec,
            self._step,
            keep_warm=self._keep_warm,
            **self._setup,
            messages=self.messages,
            cache_control=_CACHED,
        )
        # The prompt is now cached with these, so the later requests offer the same.
        self._setup["tools"] = reply.tools or self._setup["tools"]
        return reply

    def _discard(self, reply: Reply) -> None:
        if reply.stop_reason == "refusal":
            why = (reply.message.get("stop_details") or {}).get("explanation") or ""
            raise Stop(Result.FAILED, f"The writer's model refused the task. {why}".strip())
        if reply.stop_reason == "model_context_window_exceeded":
            raise Stop(Result.FAILED, "The conversation outgrew the writer's context window.")
        self._nudge(prompts.CUT_OFF)

    def _only_results_may_follow(self) -> bool:
        """While a search waits for our tools, the API takes nothing from us but their results."""
        return awaits_search(self.messages) and _blocks(self.messages)[-1]["type"] == "tool_result"

    def _add_to_result(self, text: str) -> None:
        *others, last = self.messages.pop()["content"]
        last = last | {"content": f"{last['content']}\n\n{text}"}
        self.messages.append({"role": "user", "content": [*others, last]})

    def _nudge(self, text: str) -> None:
        if self._only_results_may_follow():
            self._add_to_result(text)
            return
        # A message of its own, because the one before it has been sent and must stay as it is.
        self.messages.append({"role": "user", "content": [{"type": "text", "text": text}]})

    def _answer(
        self, uses: list[Block], closers: dict[str, Callable[[Block], str]], calls: int
    ) -> tuple[str | None, bool]:
        """Reply to each tool call. Returns the answer if one closed the turn, and any miss."""
        answers: list[str] = []
        over = calls > self._context.spec.max_tool_calls

        def run(use: Block) -> tuple[str, bool]:
            try:
                if close := closers.get(use["name"]):
                    answers.append(close(use["input"]))
                    return "Done.", False
                if over:
                    raise ToolError(OUT_OF_CALLS)
            except ToolError as error:
                return str(error), True
            key = digest([self._step, len(self.messages), use])
            done = self._context.toolbox.call(self._step, key, use["name"], use["input"])
            return done.output or "(empty)", done.failed

        # Only reading is safe to do at once: a user's tools may depend on their order.
        with ThreadPoolExecutor(8 if all(use["name"] in _READ_ONLY for use in uses) else 1) as pool:
            outputs = list(pool.map(run, uses))
        results = [
            {"type": "tool_result", "tool_use_id": use["id"], "content": text, "is_error": failed}
            for use, (text, failed) in zip(uses, outputs, strict=True)
        ]
        self.messages.append({"role": "user", "content": results})
        closing = sum(use["name"] in closers for use in uses)
        if closing and len(answers) == closing:
            return answers[-1], False
        return None, over or bool(closing)

    def _learn_from_searches(self, content: list[Block]) -> None:
        context = self._context
        note_searches(context.run, context.library, self._step, content, _blocks(self.messages))


def searches_in(messages: Sequence[Turn]) -> int:
    """Those that were carried out."""
    return sum(not search_failed(result) for result in search_results(_blocks(messages)))


def _blocks(messages: Sequence[Turn]) -> list[Block]:
    return [block for message in messages for block in message["content"]]


def _fit_to_send(reply: Reply) -> list[Block]:
    """A model may give what the API refuses back: blank text, or a turn that ends in thinking."""
    kept: list[Block] = []
    for block in reply.content:
        if block["type"] != "text" or block["text"].strip():
            kept.append(block)
        elif kept and kept[-1]["type"] == "text":
            kept[-1] = kept[-1] | {"text": kept[-1]["text"] + block["text"]}
    while kept and "thinking" in kept[-1]["type"] and reply.stop_reason != "pause_turn":
        kept.pop()
    return kept
