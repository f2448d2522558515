"""Writes the references and JSON Schemas from the code: `make reference`."""

import inspect
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, get_args

import click
from pydantic import BaseModel, TypeAdapter
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema

from signoff.cli.main import main
from signoff.core.settings import Settings
from signoff.core.spec import Spec
from signoff.delivery import kinds as channels
from signoff.delivery.channel import Channel
from signoff.evals.case import Cases
from signoff.grading.criterion import Criterion
from signoff.grading.judged import Judged
from signoff.grading.registry import known_checks
from signoff.grading.rubric import Rubric
from signoff.sources import kinds as sources
from signoff.sources.source import Source
from signoff.workspace.deployment import Deployment
from signoff.workspace.lessons_file import Lessons
from signoff.writing.tools import kinds as tools
from signoff.writing.tools.spec import ToolSpec

DOCS = Path(__file__).parent
NOTICE = "<!-- Generated from the code by `make reference`. -->"

# Where a file says one of several kinds, the code declares only their base class.
KINDS: dict[type[Spec], list[type[Spec]]] = {
    Source: list(sources.KINDS.values()),
    Channel: list(channels.KINDS.values()),
    ToolSpec: list(tools.KINDS.values()),
    Criterion: [Judged, *(check for _, check in sorted(known_checks().items()))],
}


def generated() -> dict[Path, str]:
    files = {
        "reference/commands.md": _page("Commands", _commands(main, "signoff")),
        "reference/deployment.md": _page("Deployment files", _deployment()),
        "reference/checks.md": _page("Rubrics and checks", _checks()),
        "schemas/deployment.json": _schema(Deployment),
        "schemas/rubric.json": _schema(Rubric),
        "schemas/cases.json": _schema(Cases),
        "schemas/lessons.json": _schema(Lessons),
    }
    return {DOCS / name: text for name, text in files.items()}


def _page(title: str, parts: Iterable[str]) -> str:
    return "\n\n".join([f"# {title}", NOTICE, *parts]) + "\n"


def _commands(group: click.Group, path: str) -> Iterator[str]:
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from _commands(command, f"{path} {name}")
        elif command:
            settings = main.context_settings | command.context_settings
            own = click.Context(command, info_name=f"{path} {name}", terminal_width=96, **settings)
            yield f"## {path} {name}\n\n```text\n{command.get_help(own)}\n```"


def _deployment() -> Iterator[str]:
    yield (
        "Editors complete and check the files that `signoff init` and `signoff new` write, by "
        "[these schemas](../schemas). Start any other file with "
        "`# yaml-language-server: $schema=../.signoff/schemas/deployment.json`."
    )
    yield from _sections(Deployment, set(KINDS[Criterion]))
    yield f"## Environment\n\n{inspect.getdoc(Settings)}\n\n{_table(Settings, upper=True)}"


def _checks() -> Iterator[str]:
    seen = set(KINDS[Criterion])
    yield from _sections(Rubric, seen)
    yield f"## Every criterion\n\n{_table(Criterion)}"
    common = ("check", *Criterion.model_fields)
    for kind in KINDS[Criterion]:
        title = "judge" if kind is Judged else f"check: {kind.model_fields['check'].default}"
        yield from _sections(kind, seen, f"`{title}`", common)


def _sections(
    spec: type[Spec], seen: set[type[Spec]], title: str = "", skip: Iterable[str] = ()
) -> Iterator[str]:
    """The spec, then each spec within it that has not been shown."""
    seen.add(spec)
    yield f"## {title or spec.__name__}\n\n{inspect.getdoc(spec)}\n\n{_table(spec, skip)}".strip()
    for field in spec.model_fields.values():
        for inner in _specs_in(field.annotation):
            if inner not in seen:
                yield from _sections(inner, seen)


def _specs_in(annotation: Any) -> Iterator[type[Spec]]:
    if isinstance(annotation, type) and issubclass(annotation, Spec):
        yield from KINDS.get(annotation, [annotation])
    for argument in get_args(annotation):
        yield from _specs_in(argument)


def _table(model: type[BaseModel], skip: Iterable[str] = (), upper: bool = False) -> str:
    rows = [
        f"| `{name.upper() if upper else field.alias or name}` | {_default(field)} "
        f"| {_meaning(field)} |"
        for name, field in model.model_fields.items()
        if name not in skip
    ]
    return "\n".join(["| Key | Default | Meaning |", "|---|---|---|", *rows]) if rows else ""


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    empty = field.default_factory or field.default in (None, (), "")
    return "" if empty else f"`{json.dumps(field.default, default=str)}`"


def _meaning(field: FieldInfo) -> str:
    if not field.description:
        raise ValueError(f"A field has no description: {field}")
    inner = [kind for kind in _specs_in(field.annotation) if not issubclass(kind, Criterion)]
    links = ", ".join(f"[{kind.__name__}](#{kind.__name__.lower()})" for kind in inner)
    choices = ", ".join(f"`{word}`" for word in _choices(field.annotation))
    parts = (field.description, choices and f"One of {choices}.", links and f"See {links}.")
    return " ".join(filter(None, parts)).replace("|", "\\|")


def _choices(annotation: Any) -> Iterator[str]:
    for argument in get_args(annotation):
        yield from [argument] if isinstance(argument, str) else _choices(argument)


class _Schema(GenerateJsonSchema):
    def str_schema(self, schema: Any) -> dict[str, Any]:
        """A chat id or a phrase may be typed as a bare number."""
        return super().str_schema(schema) | {"type": ["string", "number"]}

    def function_before_schema(self, schema: Any) -> dict[str, Any]:
        """A list, or an item with options, that is read by our own code has a short form."""
        full, inner = super().function_before_schema(schema), schema["schema"]
        if inner["type"] in ("model-fields", "function-before") or inner.get("cls") in KINDS:
            return full
        return {"anyOf": [full, {"type": ["string", "number"]}]}

    def model_schema(self, schema: Any) -> dict[str, Any]:
        if kinds := KINDS.get(schema["cls"]):
            return {"anyOf": [self.generate_inner(TypeAdapter(k).core_schema) for k in kinds]}
        return super().model_schema(schema)


def _schema(shape: Any) -> str:
    return json.dumps(TypeAdapter(shape).json_schema(schema_generator=_Schema), indent=2) + "\n"


if __name__ == "__main__":
    for path, text in generated().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
