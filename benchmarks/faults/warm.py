"""Work that each new process would repeat, done once in the fork server."""

import gc
import json
import threading
from contextlib import suppress
from importlib import import_module
from tempfile import TemporaryDirectory

import anthropic
import httpx2
from pydantic import BaseModel

from signoff.claude import prices
from signoff.claude.spec import ModelSpec
from signoff.core.text import decode
from signoff.delivery import telegram_api
from signoff.delivery.message import Message
from signoff.grading.rubric import Rubric
from signoff.ledger.store import Ledger
from signoff.pages import render
from signoff.testing.messages import _events
from signoff.testing.replies import text, tool_use

_LATE_IMPORTS = (
    "anyio._backends._asyncio",
    "benchmarks.faults.process",
    "fastapi.encoders",
    "prefect.flow_engine",
    "prefect.task_engine",
    "prefect.utilities.visualization",
    "signoff.pages.run_page",
    "signoff.cli.commands.run",
)


def _build_models(model: type[BaseModel]) -> None:
    """Prefect leaves its models unbuilt until they are used."""
    for kind in model.__subclasses__():
        if kind.__module__.startswith(("prefect.", "signoff.")):
            with suppress(Exception):
                kind.model_rebuild()
        _build_models(kind)


def _stream_a_reply() -> None:
    """So does the SDK. The reply comes from a function, with no server."""
    message = {"role": "assistant", "content": [text("Hello"), tool_use("greet")]}
    events = _events(message | {"stop_reason": "tool_use", "usage": {"output_tokens": 1}}, {}, None)
    body = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
    answer = httpx2.Response(200, headers={"Content-Type": "text/event-stream"}, text=body)
    transport = httpx2.Client(transport=httpx2.MockTransport(lambda request: answer))
    messages = anthropic.Anthropic(api_key="none", http_client=transport).messages
    hello = [{"role": "user", "content": "Hello"}]
    with messages.stream(model="claude-sonnet-5-6", max_tokens=9, messages=hello) as stream:
        stream.get_final_message().to_dict(warnings=False)


for module in _LATE_IMPORTS:
    import_module(module)
_build_models(BaseModel)
_stream_a_reply()
with TemporaryDirectory() as folder:
    Ledger(f"sqlite:///{folder}/ledger.db").engine.dispose()
Rubric.model_validate({"criteria": [{"id": "citations", "check": "citations"}]})
Message(decode(b"Hello")).render()
prices.charge(ModelSpec(model="claude-sonnet-5-6"), {"input_tokens": 1})
telegram_api.new_request(1)
for name in render._environment().list_templates(["html"]):
    render._environment().get_template(name)

assert threading.active_count() == 1, "a process with threads is not safe to fork"
gc.freeze()
