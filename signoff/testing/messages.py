"""A stand-in for Anthropic's Messages API."""

import json
import time
from collections.abc import Callable, Iterator
from secrets import token_hex
from threading import Lock

from signoff.testing.judge import judge
from signoff.testing.messages_rules import blocks, objections
from signoff.testing.prompt_cache import PromptCache, count_tokens, prefixes
from signoff.testing.replies import Block, Says, Scripted, error, fenced_in, picks, text
from signoff.testing.server import Request, Response, StandIn

API_KEY = "sk-ant-stand-in-0123456789"
MODELS = ("claude-sonnet-5-6", "claude-haiku-5-5", "claude-opus-5-6")
# Each output schema that is new to the service is compiled.
SCHEMAS_A_MINUTE = 20


class Script:
    """The replies of one role, in order. The last is repeated for as long as it is asked."""

    def __init__(self, *replies: Scripted) -> None:
        self.replies = list(replies)
        self.requests: list[Block] = []
        self._lock = Lock()

    def next(self, request: Block) -> Says | Response:
        with self._lock:
            self.requests.append(request)
            if not self.replies:
                return error(400, "invalid_request_error", "The stand-in has no reply scripted.")
            reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        while callable(reply):
            reply = reply(request)
        return Says([text(reply)]) if isinstance(reply, str) else reply


class MessagesApi(StandIn):
    """Each role has a script. `reader` picks passages, and `searcher` is the reader searching."""

    def __init__(self) -> None:
        super().__init__()
        self.writer = Script()
        self.judge = Script(judge())
        self.reader = Script(picks(lambda text: True))
        self.searcher = Script("")
        self.cache = PromptCache()
        # Every reply that was started, with its model and usage.
        self.replies: list[Block] = []
        # Set this to make the key one that is not scoped to a workspace.
        self.workspace_id: str | None = None
        self.inference_geo = "global"
        self.now: Callable[[], float] = time.monotonic
        # When each output schema was compiled.
        self.schemas: dict[str, float] = {}
        self._thought_under: dict[str, set[str]] = {}

    @property
    def environment(self) -> dict[str, str]:
        return {"ANTHROPIC_API_KEY": API_KEY, "ANTHROPIC_BASE_URL": self.url}

    def handle(self, request: Request) -> Response:
        if f"Bearer {API_KEY}" != request.headers["Authorization"] and (
            request.headers["x-api-key"] != API_KEY
        ):
            return error(401, "authentication_error", "invalid API key")
        if not request.headers["anthropic-version"]:
            return error(400, "invalid_request_error", "anthropic-version: header is required")
        if self.workspace_id and request.headers["anthropic-workspace-id"] != self.workspace_id:
            needed = "anthropic-workspace-id is required: this key is not scoped to a workspace"
            return error(400, "invalid_request_error", needed)
        return self.route(request)

    def route(self, request: Request) -> Response:
        if (request.method, request.path) == ("POST", "/v1/messages"):
            return self._create(request.json())
        if (model := request.path.removeprefix("/v1/models/")) in MODELS:
            return Response.json({"type": "model", "id": model, "display_name": model})
        return error(404, "not_found_error", f"Not found: {request.path}")

    def script_for(self, request: Block) -> Script:
        if '"passages"' in json.dumps(request.get("output_config")):
            return self.reader
        if fenced_in(request, "question"):
            return self.searcher
        return self.writer if request.get("tools") else self.judge

    def usage(self, request: Block, says: Says) -> Block:
        """But for what searches add to the input, which is left to `after_searches`."""
        searches = sum(block["type"] == "web_search_tool_result" for block in says.content)
        written = [block for block in says.content if not block["type"].endswith("_tool_result")]
        return {
            **self.input_usage(request),
            "output_tokens": count_tokens(written),
            "server_tool_use": {"web_search_requests": searches, "web_fetch_requests": 0},
            "inference_geo": self.inference_geo,
        }

    def input_usage(self, request: Block) -> dict[str, int]:
        return self.cache.usage(request, self.now())

    def after_searches(self, request: Block, says: Says, usage: Block) -> Block:
        """After each search the model reads everything again, from the cache if that is in use."""
        usage, context = dict(usage), prefixes(request)[-1][1]
        cached = usage["cache_read_input_tokens"] or usage["cache_creation_input_tokens"]
        for at, block in enumerate(says.content, 1):
            if block["type"] == "web_search_tool_result":
                said = {"role": "assistant", "content": says.content[:at]}
                so_far = request | {"messages": [*request["messages"], said]}
                before, context = context, prefixes(so_far)[-1][1]
                if cached:
                    self.cache.add(so_far, self.now())
                    usage["cache_read_input_tokens"] += before
                    usage["cache_creation_input_tokens"] += context - before
                else:
                    usage["input_tokens"] += context
        return usage

    def _create(self, request: Block) -> Response:
        if objection := next(objections(request), None) or self._moved_thought(request):
            return error(400, "invalid_request_error", objection)
        if request["model"] not in MODELS:
            return error(404, "not_found_error", f"model: {request['model']}")
        if not self._compiles(request):
            return error(429, "rate_limit_error", "Too many new schemas", retry_after="60")
        # A request for no tokens only reads or fills the cache.
        asks = request["max_tokens"]
        says = self.script_for(request).next(request) if asks else Says([], "max_tokens")
        if isinstance(says, Response):
            return says
        self.sleep(says.delay)
        message = self._message(request, says)
        opening = message["usage"] | {"output_tokens": 1, "server_tool_use": None}
        message["usage"] = self.after_searches(request, says, message["usage"])
        self.replies.append(message)
        if not request.get("stream"):
            return Response.json(message)
        frames = (
            f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode()
            for event in _events(message, opening, says.breaks)
        )
        return Response(frames, headers={"Content-Type": "text/event-stream"})

    def _compiles(self, request: Block) -> bool:
        shape = request.get("output_config", {}).get("format")
        if not shape or (schema := json.dumps(shape)) in self.schemas:
            return True
        if sum(self.now() - at < 60 for at in list(self.schemas.values())) >= SCHEMAS_A_MINUTE:
            return False
        self.schemas[schema] = self.now()
        return True

    def _message(self, request: Block, says: Says) -> Block:
        for block in says.content:
            if block["type"] == "thinking":
                self._thought_under.setdefault(block["signature"], set()).add(_context(request))
        return {
            "id": f"msg_{token_hex(8)}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": says.content,
            "stop_reason": says.stop_reason,
            "usage": self.usage(request, says),
        }

    def _moved_thought(self, request: Block) -> str | None:
        """A thinking block is valid only under the very prompt that produced it."""
        for index, message in enumerate(request["messages"]):
            for block in blocks(message):
                if block["type"] == "thinking":
                    before = _context(request | {"messages": request["messages"][:index]})
                    if before not in self._thought_under.get(block["signature"], ()):
                        return f"messages.{index}: Invalid `signature` in `thinking` block"
        return None


def _context(request: Block) -> str:
    return prefixes(request)[-1][0]


def _events(message: Block, usage_at_start: Block, breaks: str | None) -> Iterator[Block]:
    usage = message["usage"]
    opening: Block = {"content": [], "stop_reason": None, "usage": usage_at_start}
    yield {"type": "message_start", "message": message | opening}
    for index, block in enumerate(message["content"]):
        start, deltas = _pieces(block)
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    if breaks and breaks != "close":
        yield {"type": "error", "error": {"type": breaks, "message": "The stream failed"}}
    if not breaks:
        delta = {"stop_reason": message["stop_reason"], "stop_sequence": None}
        yield {"type": "message_delta", "delta": delta, "usage": usage}
        yield {"type": "message_stop"}


def _pieces(block: Block) -> tuple[Block, list[Block]]:
    match block["type"]:
        case "text":
            chunks = (block["text"][at : at + 200] for at in range(0, len(block["text"]), 200))
            return text(""), [{"type": "text_delta", "text": chunk} for chunk in chunks]
        case "thinking":
            return block | {"thinking": "", "signature": ""}, [
                {"type": "thinking_delta", "thinking": block["thinking"]},
                {"type": "signature_delta", "signature": block["signature"]},
            ]
        case "tool_use" | "server_tool_use":
            whole = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
            return block | {"input": {}}, [whole]
    return block, []
