"""The user's own Python functions as tools."""

import asyncio
import inspect
import os
import re
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import ExitStack
from pathlib import Path
from threading import Thread
from typing import Annotated, Any, Self, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, create_model, model_validator
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import to_json

from signoff.core.errors import UserError
from signoff.core.secrets import protect_environment
from signoff.core.spec import mistake
from signoff.core.text import read_text
from signoff.core.user_code import load_function
from signoff.writing.toolbox import Tool, ToolError, parse_input
from signoff.writing.tools.spec import TOOL_NAME, ToolSpec


class PythonTool(ToolSpec):
    """A function in the workspace. Its signature and docstring tell the writer how to call it."""

    python: str = Field(description="The file and the function, as `path.py:name`.")
    name: str | None = Field(
        None, pattern=TOOL_NAME, description="What the writer calls it. Default: its own name."
    )
    changes_things: bool = Field(
        False, description="It writes, sends or pays, so a dry run or an eval must not run it."
    )

    @model_validator(mode="after")
    def _can_be_offered(self, info: ValidationInfo) -> Self:
        if info.context:
            try:
                self._tool(info.context["root"])
            except UserError as error:
                raise mistake(" ".join(str(error).splitlines()), at=("python",)) from None
        return self

    def open(self, root: Path, cleanup: ExitStack) -> list[Tool]:
        code = read_text(root / self.python.rpartition(":")[0].strip())
        protect_environment({k: v for k, v in os.environ.items() if k in code}, used=True)
        return [self._tool(root)]

    def _tool(self, root: Path) -> Tool:
        from docstring_parser import parse

        function = load_function(self.python, root)
        name = self.name or self.python.rpartition(":")[2].strip()
        if not re.fullmatch(TOOL_NAME, name):
            raise UserError(f'"{name}" cannot name a tool.', "Give it a `name` in ASCII.")
        doc = parse(inspect.getdoc(function) or "")
        try:
            model = _input_model(function, {p.arg_name: p.description for p in doc.params})
            schema = model.model_json_schema(schema_generator=_Untitled)
        except (TypeError, NameError, ValueError, RuntimeError):
            raise UserError(
                f"the parameters of {self.python} cannot be given as JSON.",
                "Use named parameters of types such as str, int, date, list or a pydantic model.",
            ) from None
        del schema["title"]

        def run(tool_input: dict[str, Any]) -> str:
            given = parse_input(model, tool_input)
            aliases = {field.alias or key: key for key, field in model.model_fields.items()}
            arguments = {alias: getattr(given, aliases[alias]) for alias in tool_input}
            return _as_text(_call(function, arguments, self.timeout_seconds))

        return Tool(
            name,
            (doc.description or name).strip(),
            schema,
            run,
            built_in=False,
            changes_things=self.changes_things,
        )


class _Untitled(GenerateJsonSchema):
    """Titles only repeat the names, and would be paid for in every request."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _input_model(function: Callable[..., Any], notes: dict[str, str | None]) -> type[BaseModel]:
    hints = get_type_hints(function, include_extras=True)
    fields: dict[str, Any] = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.POSITIONAL_ONLY:
            raise TypeError
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            described: dict[str, Any] = {"description": notes[name]} if notes.get(name) else {}
            # Aliased, since a parameter may be called `json` or `schema`, as a model's methods are.
            kind = Annotated[hints.get(name, Any), Field(alias=name, **described)]  # type: ignore[valid-type]
            default = ... if parameter.default is parameter.empty else parameter.default
            fields[f"given_{name}"] = (kind, default)
    return create_model("Input", __config__=ConfigDict(extra="forbid"), **fields)


def _call(function: Callable[..., Any], arguments: dict[str, Any], seconds: float) -> object:
    outcome: Future[object] = Future()

    def work() -> None:
        try:
            result = function(**arguments)
            if inspect.iscoroutine(result):
                result = asyncio.run(asyncio.wait_for(result, seconds + 1))
            outcome.set_result(result)
        except BaseException as error:
            outcome.set_exception(error)

    # A daemon, so that a function which never returns cannot keep the process alive.
    Thread(target=work, daemon=True).start()
    if not wait([outcome], seconds).done:
        raise ToolError(f"The tool gave no answer in {seconds:g} seconds. It may still finish.")
    return outcome.result()


def _as_text(result: object) -> str:
    if isinstance(result, str):
        return result
    # A data frame's own text leaves rows out.
    if to_csv := getattr(result, "to_csv", None):
        return str(to_csv(sep="|"))
    return to_json(result, indent=1, fallback=_plain).decode()


def _plain(value: Any) -> object:
    return value.tolist() if hasattr(value, "tolist") else str(value)
