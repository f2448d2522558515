"""Replies to script the Messages stand-in with."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from secrets import token_hex
from typing import Any

from signoff.testing.server import Response

Block = dict[str, Any]

# The size of a real search's results.
SEARCH_BYTES = 28_000


@dataclass(frozen=True)
class Says:
    content: list[Block]
    stop_reason: str = "end_turn"
    # Seconds before the reply starts.
    delay: float = 0
    # Break the stream after its content: "close" ends it early; an error type is sent as an event.
    breaks: str | None = None


# A string is a plain text reply, a `Response` an HTTP error, and a function reads the request.
Scripted = str | Says | Response | Callable[[Block], "Scripted"]


def text(words: str) -> Block:
    return {"type": "text", "text": words}


def thinking(words: str) -> Block:
    return {"type": "thinking", "thinking": words, "signature": token_hex(8)}


def tool_use(name: str, /, **tool_input: Any) -> Block:
    return {"type": "tool_use", "id": f"toolu_{token_hex(8)}", "name": name, "input": tool_input}


def calls(name: str, /, **tool_input: Any) -> Says:
    return Says([tool_use(name, **tool_input)], "tool_use")


def edits(*pairs: tuple[str, str]) -> Says:
    return calls("edit_draft", edits=[{"old": old, "new": new} for old, new in pairs])


def search(query: str, *urls: str, page_age: str | None = None) -> list[Block]:
    """The two blocks that one web search leaves in a reply. By default, half its hits are dated."""
    use_id = f"srvtoolu_{token_hex(8)}"
    hits = [
        {"type": "web_search_result", "url": url, "title": url}
        | {"encrypted_content": token_hex(SEARCH_BYTES // 2 // len(urls))}
        | {"page_age": page_age or ("3 weeks ago" if at % 2 else None)}
        for at, url in enumerate(urls)
    ]
    return [
        {"type": "server_tool_use", "id": use_id, "name": "web_search", "input": {"query": query}},
        {"type": "web_search_tool_result", "tool_use_id": use_id, "content": hits},
    ]


def error(
    status: int, kind: str, message: str, code: str | None = None, **headers: str
) -> Response:
    details = {"details": {"error_code": code}} if code else {}
    body = {"type": "error", "error": {"type": kind, "message": message, **details}}
    return Response.json(body, status, **{k.replace("_", "-"): v for k, v in headers.items()})


def prompt_of(request: Block) -> str:
    """All the text that a request shows the model, tool results included."""

    def flatten(content: Any) -> str:
        if isinstance(content, list):
            return "\n".join(flatten(b.get("text") or b.get("content") or "") for b in content)
        return content if isinstance(content, str) else ""

    return flatten([{"content": request.get("system")}, *request["messages"]])


def fenced_in(request: Block, name: str) -> list[str]:
    """The text of each piece of data that the prompt fenced under this name."""
    pattern = rf"<({name}-\w{{8}})[^>]*>\n(.*?)\n</\1>"
    return [found[2] for found in re.finditer(pattern, prompt_of(request), re.S)]


def passages_in(request: Block) -> dict[str, str]:
    """The text of each passage that the request shows, by its id."""
    found: dict[str, str] = {}
    pattern = r"^\[(p\d+)\] (.*?)(?=\n\[p\d+\] |\n\[…\]|\n</|\n\n\(Cite |\Z)"
    for name, words in re.findall(pattern, prompt_of(request), re.S | re.M):
        found[name] = f"{found.get(name, '')}\n{words}".strip()
    return found


def picks(wanted: Callable[[str], bool]) -> Scripted:
    """A reader that picks passages by their text."""
    return lambda request: json.dumps(
        {"passages": [name for name, words in passages_in(request).items() if wanted(words)]}
    )
