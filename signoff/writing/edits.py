"""Getting a draft out of a reply: written whole, or as edits to an earlier one."""

import re
from collections.abc import Sequence

from pydantic import BaseModel, Field

from signoff.claude.reply import Block
from signoff.writing.toolbox import ToolError, parse_input

EDIT_DRAFT = {
    "name": "edit_draft",
    "description": "Revise the report, and end your turn. Each `old` must occur exactly once in "
    "it, so include just enough text to be unique. Edits apply in order, all or none.",
    "input_schema": {
        "type": "object",
        "properties": {
            "edits": {
                "type": "array",
                "items": {
                    "type": "object",
                    "properties": {"old": {"type": "string"}, "new": {"type": "string"}},
                    "required": ["old", "new"],
                },
            }
        },
        "required": ["edits"],
    },
}

_HEADING = re.compile(r"^ {0,3}#{1,6}[ \t]+\S", re.M)
_OPEN_FENCE = re.compile(r"(`{3,})(?:markdown|md)?\s*\Z")


class _Edit(BaseModel):
    old: str = Field(min_length=1)
    new: str


class _Edits(BaseModel):
    edits: list[_Edit] = Field(min_length=1)


def apply_edits(draft: str, tool_input: object) -> str:
    for number, edit in enumerate(parse_input(_Edits, tool_input).edits, 1):
        if (count := draft.count(edit.old)) != 1:
            cure = "Add the text around it." if count else "Copy it exactly from the report."
            raise ToolError(
                f"No edit was applied: `old` of edit {number} occurs {count} times. {cure}"
            )
        draft = draft.replace(edit.old, edit.new)
    # An edit can put a remark above the title, or remove every heading.
    if not (report := from_first_heading(draft)):
        raise ToolError("No edit was applied: the report must start with a heading.")
    return report


def draft_in(content: Sequence[Block]) -> str | None:
    return from_first_heading(closing_text(content))


def closing_text(content: Sequence[Block]) -> str:
    """The text after the last tool block."""
    text = ""
    for block in content:
        if block["type"] == "text":
            # An aside and the report may be two blocks with no line break between them.
            begins_report = _HEADING.match(block["text"]) and not _HEADING.search(text)
            text += "\n" * bool(begins_report) + block["text"]
        elif "tool" in block["type"]:
            text = ""
    return text.strip()


def from_first_heading(text: str) -> str | None:
    if not (heading := _HEADING.search(text)):
        return None
    aside, report = text[: heading.start()], text[heading.start() :]
    if (fence := _OPEN_FENCE.search(aside[-200:])) and aside.count(fence[1]) % 2:
        report = report.rpartition(f"\n{fence[1]}")[0] or report
    return report.strip()
