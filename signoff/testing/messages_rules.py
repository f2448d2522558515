"""What the real Messages API answers with a 400."""

import json
import re
from collections.abc import Iterator
from typing import Any

from signoff.testing.replies import Block

_KEYS = {
    *("model", "max_tokens", "messages", "system", "tools", "tool_choice", "stream", "metadata"),
    *("cache_control", "output_config", "stop_sequences", "thinking"),
}
_UNSUPPORTED_IN_SCHEMAS = {"minimum", "maximum", "minLength", "maxLength", "maxItems"}
_PROPERTY = "[a-zA-Z0-9_.-]{1,64}"


def objections(request: Block) -> Iterator[str]:
    for key in request.keys() - _KEYS:
        yield f"{key}: Extra inputs are not permitted"
    for key in {"model", "max_tokens", "messages"} - request.keys():
        yield f"{key}: Field required"
    forced = request.get("tool_choice", {}).get("type") in ("any", "tool")
    if forced and "haiku" not in request.get("model", ""):
        yield "tool_choice: forced tool use is not supported by this model"
    if request.get("thinking", {}).get("type") in ("enabled", "disabled"):
        yield "thinking: this type is not supported by this model"
    names = [tool["name"] for tool in request.get("tools", [])]
    if len(names) != len(set(names)):
        yield "tools: Tool names must be unique"
    yield from tool_schemas(request.get("tools", []))
    if json.dumps(request).count('"cache_control": {') > 4:
        yield "A maximum of 4 blocks with cache_control may be provided"
    shaped = request.get("output_config", {}).get("format")
    if request.get("max_tokens") == 0 and (request.get("stream") or shaped or forced):
        yield "max_tokens: 0 cannot be streamed, or used with a format or a forced tool"
    yield from _schema(request.get("output_config", {}).get("format", {}).get("schema"))
    yield from _turns(request["messages"])


def tool_schemas(tools: list[Block]) -> Iterator[str]:
    for index, schema in enumerate(tool.get("input_schema", {}) for tool in tools):
        place = f"tools.{index}.custom.input_schema"
        if schema and schema.get("type") != "object":
            yield f"{place}.type: Input should be 'object'"
        if schema.keys() & {"oneOf", "allOf", "anyOf"}:
            yield f"{place}: input_schema does not support oneOf, allOf, or anyOf at the top level"
        if not all(re.fullmatch(_PROPERTY, key) for key in schema.get("properties", ())):
            yield f"{place}.properties: Property keys should match pattern '^{_PROPERTY}$'"


def blocks(message: Block) -> list[Block]:
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content)


def _turns(messages: list[Block]) -> Iterator[str]:
    if not messages or messages[0]["role"] != "user":
        yield "messages: the first message must use the user role"
    awaited: list[str] = []
    searching: set[str] = set()
    for index, message in enumerate(messages):
        content = blocks(message)
        if not content or any(b["type"] == "text" and not b["text"].strip() for b in content):
            yield f"messages.{index}: content must be non-empty"
        answered = [b["tool_use_id"] for b in content if b["type"] == "tool_result"]
        leading = [b.get("tool_use_id") for b in content[: len(awaited)]]
        if sorted(answered) != sorted(awaited) or answered != leading:
            yield f"messages.{index}: each tool_use needs a tool_result immediately after it"
        if any("thinking" in b["type"] and "cache_control" in b for b in content):
            yield f"messages.{index}: a thinking block cannot have cache_control"
        searching |= {b["id"] for b in content if b["type"] == "server_tool_use"}
        searching -= {b.get("tool_use_id") for b in content}
        if searching and message["role"] == "user" and len(answered) < len(content):
            yield f"messages.{index}: `web_search` tool use was found without its result"
        awaited = [b["id"] for b in content if b["type"] == "tool_use"]
    paused = any(b["type"] == "server_tool_use" for b in blocks(messages[-1]))
    if messages[-1]["role"] == "assistant" and not paused:
        yield "This model does not support assistant message prefill"


def _schema(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        if node.get("type") == "object" and node.get("additionalProperties") is not False:
            yield "output_config.format.schema: additionalProperties must be false"
        if node.keys() & _UNSUPPORTED_IN_SCHEMAS or node.get("minItems", 0) > 1:
            yield "output_config.format.schema: bounds are not supported"
        node = list(node.values())
    for child in node if isinstance(node, list) else ():
        yield from _schema(child)
