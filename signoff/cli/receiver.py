"""The web app that Anthropic's webhooks reach."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from signoff.claude.sign_in import connect
from signoff.control.launch import launch
from signoff.core.clock import Deadline
from signoff.core.outcome import Status
from signoff.ledger import questions
from signoff.workspace.folder import Workspace
from signoff.writing.managed import webhook

MAX_BODY_BYTES = 100_000


def receiver(workspace: Workspace) -> Starlette:
    key = webhook.signing_key(workspace.settings)
    sdk, ledger = connect(workspace.settings), workspace.ledger

    async def receive(request: Request) -> Response:
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > MAX_BODY_BYTES:
                return Response(status_code=413)
        try:
            run_id = await asyncio.to_thread(
                webhook.run_to_wake, sdk, key, ledger, body, request.headers
            )
        except webhook.Forged:
            return Response("The signature is missing, stale or wrong.", 401)
        return Response(background=BackgroundTask(wake, run_id) if run_id else None)

    async def wake(run_id: str) -> None:
        # A quick agent can finish before the run has let go of its process.
        run, wait = ledger.find(run_id), Deadline(30)
        while run.row.status is Status.RUNNING and wait.left:
            await asyncio.sleep(0.25)
        if (
            (row := run.row).status is Status.WAITING
            and not row.paused
            and not questions.pending(run)
        ):
            await asyncio.to_thread(launch, workspace, row.deployment, row.id)

    async def keep_announcing() -> None:
        while True:
            await asyncio.sleep(webhook.ANNOUNCE_SECONDS)
            await asyncio.to_thread(webhook.announce, ledger, True)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        webhook.announce(ledger, True)
        announcing = asyncio.create_task(keep_announcing())
        yield
        announcing.cancel()
        webhook.announce(ledger, False)

    return Starlette(routes=[Route("/{path:path}", receive, methods=["POST"])], lifespan=lifespan)
