"""A stand-in for Message Batches. Its entries are answered by the Messages stand-in's scripts."""

import json
import re
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from secrets import token_hex
from threading import Lock

from anthropic.types.messages import MessageBatch, MessageBatchIndividualResponse

from signoff.core.clock import now
from signoff.testing.messages import MessagesApi
from signoff.testing.replies import Block, error
from signoff.testing.sdk_types import conforming
from signoff.testing.server import HangUp, Request, Response

_ENDINGS = ("succeeded", "errored", "canceled", "expired")


@dataclass
class Batch:
    # By custom id.
    requests: dict[str, Block]
    id: str = field(default_factory=lambda: f"msgbatch_{token_hex(8)}")
    created_at: datetime = field(default_factory=now)
    status: str = "in_progress"
    results: dict[str, Block] = field(default_factory=dict)


class BatchesApi(MessagesApi):
    """A batch moves on each time that it is asked after, and never ends at the first asking."""

    def __init__(self) -> None:
        super().__init__()
        self.batches: dict[str, Batch] = {}
        # Entries that may still be worked on, after which batches stall. None is no limit.
        self.capacity: int | None = None
        # Faults: so many of the next entries expire; the next create's answer is lost.
        self.expiring = 0
        self.lose_answer = False
        self._working = Lock()

    def route(self, request: Request) -> Response:
        if not request.path.startswith("/v1/messages/batches"):
            return super().route(request)
        with self._working:
            match request.method, *request.path.split("/")[4:]:
                case ("POST",):
                    return self._take(request.json()["requests"])
                case ("GET",):
                    newest = [self._describe(batch) for batch in reversed(self.batches.values())]
                    return Response.json({"data": newest[:20], "has_more": len(newest) > 20})
                case _, batch_id, *verb if batch_id in self.batches:
                    return self._about(self.batches[batch_id], request, *verb)
        return error(404, "not_found_error", f"Not found: {request.path}")

    def _take(self, entries: list[Block]) -> Response:
        batch = Batch({entry["custom_id"]: entry["params"] for entry in entries})
        named = all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name) for name in batch.requests)
        if not named or not 0 < len(entries) == len(batch.requests):
            return error(400, "invalid_request_error", "requests: each needs its own custom_id")
        self.batches[batch.id] = batch
        if self.lose_answer:
            self.lose_answer = False
            raise HangUp
        return Response.json(self._describe(batch))

    def _about(self, batch: Batch, request: Request, verb: str = "") -> Response:
        match request.method, verb, batch.status:
            case "GET", "", _:
                described = self._describe(batch)
                self._work_on(batch, request)
                return Response.json(described)
            case "POST", "cancel", "in_progress" | "canceling":
                batch.status = "canceling"
                return Response.json(self._describe(batch))
            case "GET", "results", "ended":
                # They come in any order.
                lines = ({"custom_id": k, "result": v} for k, v in reversed(batch.results.items()))
                checked = (conforming(MessageBatchIndividualResponse, line) for line in lines)
                return Response("".join(f"{json.dumps(line)}\n" for line in checked).encode())
        return error(400, "invalid_request_error", f"The batch is {batch.status}.")

    def _work_on(self, batch: Batch, request: Request) -> None:
        for name in [name for name in batch.requests if name not in batch.results]:
            if batch.status == "canceling":
                batch.results[name] = {"type": "canceled"}
            elif self.capacity == 0:
                return
            else:
                self.capacity = self.capacity and self.capacity - 1
                batch.results[name] = self._result(batch.requests[name], request)
        batch.status = "ended"

    def _result(self, params: Block, request: Request) -> Block:
        if self.expiring:
            self.expiring -= 1
            return {"type": "expired"}
        alone = replace(
            request, method="POST", path="/v1/messages", body=json.dumps(params).encode()
        )
        refusal = error(400, "invalid_request_error", "stream: not supported in a batch")
        answer = refusal if params.get("stream") else super().route(alone)
        assert isinstance(answer.body, bytes)
        body = json.loads(answer.body)
        if answer.status != 200:
            return {"type": "errored", "error": body}
        body["usage"]["service_tier"] = "batch"
        return {"type": "succeeded", "message": body}

    def _describe(self, batch: Batch) -> Block:
        """Every request counts as processing until the whole batch has ended."""
        ended = batch.status == "ended"
        fates = [result["type"] for result in batch.results.values()] if ended else []
        counts = {ending: fates.count(ending) for ending in _ENDINGS}
        described = {
            "id": batch.id,
            "type": "message_batch",
            "processing_status": batch.status,
            "request_counts": counts | {"processing": len(batch.requests) - len(fates)},
            "created_at": batch.created_at.isoformat(),
            "expires_at": (batch.created_at + timedelta(days=1)).isoformat(),
            "results_url": f"{self.url}/v1/messages/batches/{batch.id}/results" if ended else None,
        }
        return conforming(MessageBatch, described)
