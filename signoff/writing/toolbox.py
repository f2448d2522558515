"""The writer's tools. Every call is recorded, and a failure is an answer, not a crash."""

import logging
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache, partial
from threading import Lock
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from signoff.core.document import Document
from signoff.core.errors import Stop, Waiting
from signoff.core.outcome import Mode
from signoff.core.secrets import describe, redact
from signoff.core.snapshot import Snapshot, ToolUse
from signoff.core.text import clean, digest
from signoff.ledger.record import LeaseLost, RunRecord
from signoff.ledger.tables import ToolCall
from signoff.sources.library import Library
from signoff.sources.passages import with_ids

Model = TypeVar("Model", bound=BaseModel)

MAX_RESULT_CHARACTERS = 60_000
OUT_OF_CALLS = "No tool calls are left. Finish with what you have."
NOT_RUN = "Not run: this tool changes things, and this run is only a trial. Do without it."

log = logging.getLogger(__name__)


class ToolError(Exception):
    """Shown to the writer as it is, so that it can try another way."""


@dataclass(frozen=True)
class ToolResult:
    """A result with more to it than text."""

    document: Document
    facts: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    input_schema: dict[str, Any]
    run: Callable[[dict[str, Any]], str | ToolResult]
    # Its results are evidence, cited as `tool:ID`. Tools that show a source are not: the source is.
    citable: bool = True
    built_in: bool = True
    # Its user or its server says so. Only a live run may run it.
    changes_things: bool = False
    # False where the guardrails have been consulted before it was offered.
    gated: bool = True
    # The most calls in one step, if it has a limit of its own.
    most_calls: int | None = None


# Passes a call, or raises `ToolError` to deny it or `Waiting` to ask. Takes key, name and input.
Gate = Callable[[str, str, dict[str, Any]], None]


class Toolbox:
    def __init__(
        self, tools: Iterable[Tool], library: Library, run: RunRecord, gate: Gate | None = None
    ) -> None:
        self.tools = {tool.name: tool for tool in tools}
        self._library = library
        self._run = run
        self._gate = gate
        self._calls: dict[tuple[str, str], int] = {}
        self._counting = Lock()
        self._live = run.row.mode is Mode.LIVE
        if not self._live:
            _announce([tool for tool in self.tools.values() if not tool.built_in], run.row.eval_id)

    @property
    def definitions(self) -> list[dict[str, Any]]:
        return [
            {"name": tool.name, "description": tool.description, "input_schema": tool.input_schema}
            for tool in self.tools.values()
        ]

    def call(self, step: str, key: str, name: str, tool_input: dict[str, Any]) -> ToolUse:
        """Run a tool, once for each key."""
        if earlier := _recorded(self._run, key):
            return earlier
        started = time.monotonic()
        try:
            output, failed = self._output(step, key, name, tool_input), False
        except (Stop, Waiting, LeaseLost):
            raise
        except ToolError as error:
            output, failed = str(error), True
        except (Exception, SystemExit) as error:
            output, failed = f"The tool failed: {describe(error)}", True
        use = ToolUse(name=name, input=tool_input, output=redact(clean(output)), failed=failed)
        record_call(self._run, step, key, use, time.monotonic() - started)
        return use

    def _count(self, step: str, name: str) -> int:
        """This call and those before it, which may still be running or be from before a crash."""
        with self._counting:
            if (step, name) not in self._calls:
                done = self._run.rows(ToolCall, ToolCall.step == step, ToolCall.name == name)
                self._calls[step, name] = len(done)
            self._calls[step, name] += 1
            return self._calls[step, name]

    def _output(self, step: str, key: str, name: str, tool_input: dict[str, Any]) -> str:
        if not (tool := self.tools.get(name)):
            raise ToolError(f"No tool is called {name}. There are: {', '.join(self.tools)}.")
        if tool.changes_things and not self._live:
            raise ToolError(NOT_RUN)
        if self._gate and tool.gated:
            self._gate(key, name, tool_input)
        if tool.most_calls and self._count(step, name) > tool.most_calls:
            raise ToolError(f"No calls of {name} are left. Finish with what you have.")
        result = tool.run(tool_input)
        output = result if isinstance(result, str) else result.document.text
        if len(output) > MAX_RESULT_CHARACTERS:
            raise ToolError(
                f"The result has {len(output):,} characters, over the limit of "
                f"{MAX_RESULT_CHARACTERS:,}. Ask for less."
            )
        if not tool.citable:
            return output
        if isinstance(result, str):
            result = ToolResult(Document.from_text(result))
        address = f"tool:{digest(key)[:6]}"
        kept = self._library.add(
            Snapshot(
                address=address,
                kind="tool",
                title=name,
                document=result.document,
                private=True,
                facts={"input": tool_input, **result.facts},
            )
        )
        return f"{with_ids(kept)}\n\n(Cite this result as {address})"


def record_call(run: RunRecord, step: str, key: str, use: ToolUse, seconds: float = 0) -> None:
    """Keep a call, whether we ran it or Anthropic did."""
    if not _recorded(run, key):
        log.info("Tool %s%s", use.name, " failed" if use.failed else "")
        run.add(ToolCall(run_id=run.id, step=step, key=key, seconds=seconds, **dict(use)))


def _recorded(run: RunRecord, key: str) -> ToolUse | None:
    rows = run.rows(ToolCall, ToolCall.key == key)
    return ToolUse.model_validate(rows[0], from_attributes=True) if rows else None


def _announce(tools: list[Tool], eval_id: str | None) -> None:
    """Before a dry run or an eval calls a model, say which of the user's tools will really run."""
    warn = partial(_warn_once, eval_id) if eval_id else logging.getLogger("signoff.run").warning
    if names := ", ".join(tool.name for tool in tools if not tool.changes_things):
        warn(
            f"These tools run for real, even in a dry run or an eval: {names}. "
            "Set `changes_things` on any that must not."
        )
    if names := ", ".join(tool.name for tool in tools if tool.changes_things):
        warn(f"These tools change things, and will not be run: {names}.")


@cache
def _warn_once(eval_id: str, warning: str) -> None:
    """Not for each trial, and in the eval's own log, since a trial's is hidden."""
    logging.getLogger("signoff.eval").warning(warning)


def schema_of(**properties: dict[str, str]) -> dict[str, Any]:
    """A tool's input. The first property is required."""
    return {"type": "object", "properties": properties, "required": list(properties)[:1]}


def parse_input(model: type[Model], tool_input: object) -> Model:
    try:
        return model.model_validate(tool_input)
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise ToolError(f"The input is not valid. {'; '.join(problems)}.") from None
