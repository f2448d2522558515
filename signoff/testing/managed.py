"""A stand-in for Managed Agents. What it takes and gives is validated against the SDK's types."""

import json
from collections.abc import Iterator
from queue import Empty, SimpleQueue
from secrets import token_hex
from threading import RLock
from typing import Any

from anthropic.types import beta
from anthropic.types.beta.sessions import EventSendParams

from signoff.core.clock import now
from signoff.testing.agent_session import AgentSession, Json, Work
from signoff.testing.messages import MessagesApi
from signoff.testing.messages_rules import tool_schemas
from signoff.testing.replies import error
from signoff.testing.sdk_types import conforming
from signoff.testing.server import HangUp, Request, Response

_PAGE_SIZE = 5
_PING_SECONDS = 0.1


class ManagedAgentsApi(MessagesApi):
    """Also answers the Messages API, for our own grader."""

    def __init__(self) -> None:
        super().__init__()
        # One for each outcome, in order.
        self.work: list[Work] = []
        self.agents: dict[str, Json] = {}
        self.environments: dict[str, Json] = {}
        self.uploads: dict[str, bytes] = {}
        # Every session ever made, and the ids of what has been deleted.
        self.sessions: dict[str, AgentSession] = {}
        self.deleted: list[str] = []
        # Faults: streams close after this many events; answers to these POSTs are lost once.
        self.stream_length: int | None = None
        self.lose_answer_to: list[str] = []
        self._lock = RLock()

    def __exit__(self, *exc_info: object) -> None:
        for session in self.sessions.values():
            session.drop_streams()
        super().__exit__(*exc_info)

    def route(self, request: Request) -> Response:
        path = request.path.split("/")[2:]
        if path[0] in ("messages", "models"):
            return super().route(request)
        scoped = path[0] != "files" or "scope_id" in request.query
        if scoped and "managed-agents-2026-04-01" not in request.headers.get("anthropic-beta", ""):
            return error(400, "invalid_request_error", "This endpoint needs its beta header.")
        try:
            with self._lock:
                if path[1:] and path[1] in self.deleted:
                    raise KeyError(path[1])
                response = self._dispatch(request, path)
        except KeyError as missing:
            return error(404, "not_found_error", f"Not found: {missing}")
        except ValueError as objection:
            return error(400, "invalid_request_error", str(objection))
        if request.method == "POST" and path[-1] in self.lose_answer_to:
            self.lose_answer_to.remove(path[-1])
            raise HangUp
        return response

    def _dispatch(self, request: Request, path: list[str]) -> Response:
        match request.method, *path:
            case "POST", "agents":
                return Response.json(self._create_agent(request.json()))
            case "POST", "environments":
                if request.json()["name"] in (e.get("name") for e in self.environments.values()):
                    return error(409, "conflict_error", "An environment has this name already.")
                return Response.json(self._create_environment(request.json()))
            case "POST", "sessions":
                return Response.json(self._create_session(request.json()))
            case "GET", "sessions":
                alive = (s for s in reversed(self.sessions.values()) if s.id not in self.deleted)
                return _page([_describe(session) for session in alive], request)
            case "GET", "sessions", session_id:
                return Response.json(_describe(self.sessions[session_id]))
            case "POST", "sessions", session_id, "events":
                events = conforming(EventSendParams, request.json())["events"]
                work = (self.work.pop(0) for _ in events)
                session = self.sessions[session_id]
                return Response.json({"data": [session.receive(event, work) for event in events]})
            case "GET", "sessions", session_id, "events":
                return _page(self.sessions[session_id].events, request)
            case "GET", "sessions", session_id, "events", "stream":
                self.sessions[session_id].listeners.append(queue := SimpleQueue[Json | None]())
                return Response(self._frames(queue), headers={"Content-Type": "text/event-stream"})
            case "POST", "files":
                self.uploads[file_id := f"file_{token_hex(8)}"] = request.body
                return Response.json(_upload(file_id))
            case "GET", "files":
                return _page(_listed_outputs(self.sessions[request.query["scope_id"]]), request)
            case "GET", "files", file_id, "content":
                if file_id in self.uploads:
                    raise ValueError("this file is not downloadable")
                alive = (each for each in self.sessions.values() if each.id not in self.deleted)
                return Response({o["id"]: o["data"] for s in alive for o in s.outputs}[file_id])
            case "DELETE", ("sessions" | "files") as kind, doomed:
                if kind == "sessions" and self.sessions[doomed].status == "running":
                    raise ValueError("a running session cannot be deleted")
                self.deleted.append(doomed)
                return Response.json({"id": doomed, "type": f"{kind[:-1]}_deleted"})
        raise KeyError(request.path)

    def _create_agent(self, body: Json) -> Json:
        if objection := next(tool_schemas(body.get("tools", [])), None):
            raise ValueError(objection)
        self.agents[agent_id := f"agent_{token_hex(8)}"] = conforming(beta.AgentCreateParams, body)
        made: Json = _agent(agent_id) | _stamps() | {"metadata": {}}
        return conforming(beta.BetaManagedAgentsAgent, made)

    def _create_environment(self, body: Json) -> Json:
        environment_id = f"env_{token_hex(8)}"
        self.environments[environment_id] = conforming(beta.EnvironmentCreateParams, body)
        packages: Json = {manager: [] for manager in ("apt", "cargo", "gem", "go", "npm", "pip")}
        networking = body["config"]["networking"]
        if networking["type"] == "limited":
            networking = {"allow_mcp_servers": False, "allow_package_managers": False} | networking
        config = {"type": "cloud", "networking": networking, "packages": packages}
        made = {"id": environment_id, "type": "environment", "name": body["name"], "config": config}
        return conforming(beta.BetaEnvironment, made | _stamps() | {"metadata": {}})

    def _create_session(self, body: Json) -> Json:
        conforming(beta.SessionCreateParams, body)
        agent = body["agent"] if isinstance(body["agent"], dict) else {"id": body["agent"]}
        tools = (self.agents[agent["id"]] | agent)["tools"]
        _ = self.environments[body["environment_id"]]
        _ = [self.uploads[resource["file_id"]] for resource in body.get("resources", ())]
        if not body["budget"]["max_list_cost"]["amount"].isdigit():
            raise ValueError("budget.max_list_cost.amount is a whole number of cents")
        session = AgentSession(f"sesn_{token_hex(8)}", body, tools)
        self.sessions[session.id] = session
        return _describe(session)

    def _frames(self, queue: SimpleQueue[Json | None]) -> Iterator[bytes]:
        for count, event in enumerate(iter(lambda: _next_or_ping(queue), None)):
            if count == self.stream_length:
                return
            yield f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode()


def _next_or_ping(queue: SimpleQueue[Json | None]) -> Json | None:
    try:
        return queue.get(timeout=_PING_SECONDS)
    except Empty:
        return {"type": "ping"}


def _describe(session: AgentSession) -> Json:
    described = {
        "id": session.id,
        "type": "session",
        "status": session.status,
        "agent": _agent("agent"),
        "async_tools": {"type": "disabled"},
        "environment_id": session.request["environment_id"],
        "metadata": session.request.get("metadata", {}),
        "usage": {"list_cost": {"amount": str(session.cents), "currency": "USD"}},
        "stats": {},
        **{key: [] for key in ("outcome_evaluations", "resources", "vault_ids")},
    }
    last = {"updated_at": session.events[-1]["processed_at"]} if session.events else {}
    return conforming(beta.BetaManagedAgentsSession, described | _stamps() | last)


def _agent(agent_id: str) -> Json:
    return {
        "id": agent_id,
        "type": "agent",
        "name": "agent",
        "version": 1,
        "model": {"id": "claude-sonnet-5-6"},
        "execution_identity": {"type": "service_account"},
        **{key: [] for key in ("mcp_servers", "skills", "tools")},
    }


def _listed_outputs(session: AgentSession) -> list[Json]:
    for output in session.outputs:
        output["late"] -= 1
    shown = (output for output in reversed(session.outputs) if output["late"] < 0)
    mounted = (_upload(resource["file_id"]) for resource in session.request.get("resources", ()))
    return [*(_file(**output, downloadable=True) for output in shown), *mounted]


def _upload(file_id: str) -> Json:
    made: Json = {"id": file_id, "filename": "upload", "created_at": now().isoformat()}
    return _file(**made, data=b"", downloadable=False)


def _file(data: bytes, late: float = 0, **described: Any) -> Json:
    described |= {"type": "file", "mime_type": "text/plain", "size_bytes": len(data)}
    return conforming(beta.BetaFileMetadata, described)


def _stamps() -> Json:
    return dict.fromkeys(("created_at", "updated_at"), now().isoformat())


def _page(items: list[Any], request: Request) -> Response:
    start = int(request.query.get("page", 0))
    end = start + int(request.query.get("limit", _PAGE_SIZE))
    next_page = str(end) if end < len(items) else None
    return Response.json({"data": items[start:end], "next_page": next_page})
