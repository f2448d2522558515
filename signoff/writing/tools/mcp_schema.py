"""An MCP tool's input schema in the form that Anthropic takes.

MCP allows any JSON Schema. Anthropic refuses the whole request over one tool that has `anyOf`,
`oneOf` or `allOf` at its top, or an unusual name for a property.
"""

import json
import re
from dataclasses import replace
from typing import Any

from signoff.core.text import digest
from signoff.writing.toolbox import Tool

Schema = dict[str, Any]

_AT_THE_TOP = ("$ref", "allOf", "anyOf", "oneOf")
_REFUSED_IN_NAMES = r"[^a-zA-Z0-9_.-]"
_LONGEST_NAME = 64


def acceptable(tool: Tool) -> Tool:
    """What the schema can no longer say goes into the description. The server still enforces it."""
    schema, description = tool.input_schema, tool.description
    properties, required = _fields(schema, schema, set())
    if rules := {key: schema[key] for key in _AT_THE_TOP if key in schema}:
        description += f"\n\nThe input must also meet: {json.dumps(rules, ensure_ascii=False)}"
    ours = {name: _plain_name(name) for name in [*properties, *required]}
    theirs = {plain: name for name, plain in ours.items()}
    flat = {key: value for key, value in schema.items() if key not in rules} | {"type": "object"}
    if properties:
        flat["properties"] = {ours[name]: _any_of(shapes) for name, shapes in properties.items()}
    if required:
        flat["required"] = [ours[name] for name in required]
    return replace(
        tool,
        description=description,
        input_schema=flat,
        run=lambda given: tool.run({theirs.get(key, key): value for key, value in given.items()}),
    )


def _fields(node: Any, root: Schema, followed: set[str]) -> tuple[dict[str, list[Any]], list[str]]:
    """Every shape that each property may have, and those that are required in every case."""
    if not isinstance(node, dict):
        return {}, []
    parts = list(node.get("allOf", ()))
    if (pointer := node.get("$ref")) and pointer not in followed:
        parts.append(_resolve(pointer, root))
        followed = followed | {pointer}
    properties = {name: [shape] for name, shape in node.get("properties", {}).items()}
    required = list(node.get("required", ()))
    own = set(properties)
    for choices in filter(None, [*([p] for p in parts), node.get("anyOf"), node.get("oneOf")]):
        found = [_fields(choice, root, followed) for choice in choices]
        required += [name for name in found[0][1] if all(name in needs for _, needs in found)]
        for name, shapes in (field for fields, _ in found for field in fields.items()):
            if name not in own:
                known = properties.setdefault(name, [])
                known += [shape for shape in shapes if shape not in known]
    return properties, list(dict.fromkeys(required))


def _resolve(pointer: str, root: Schema) -> Any:
    node: Any = root if pointer.startswith("#/") else None
    for key in pointer.split("/")[1:]:
        node = node.get(key) if isinstance(node, dict) else None
    return node


def _any_of(shapes: list[Any]) -> Any:
    return shapes[0] if len(shapes) == 1 else {"anyOf": shapes}


def _plain_name(name: str) -> str:
    plain = re.sub(_REFUSED_IN_NAMES, "_", name)
    if plain == name and 0 < len(name) <= _LONGEST_NAME:
        return name
    # The hash keeps `$top` apart from `@top`.
    return f"{plain[: _LONGEST_NAME - 5]}_{digest(name)[:4]}"
