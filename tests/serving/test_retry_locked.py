from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route
from starlette.testclient import TestClient

from signoff.serving.retry_locked import RetryWhileLocked


def test_a_request_that_meets_a_locked_database_is_replayed_with_its_body():
    bodies = []

    async def create(request):
        bodies.append(await request.body())
        if len(bodies) < 3:
            raise RuntimeError("database is locked")
        return Response(bodies[-1], 201)

    handlers = {Exception: lambda request, error: Response(status_code=503)}
    app = Starlette(routes=[Route("/", create, methods=["POST"])], exception_handlers=handlers)

    answer = TestClient(RetryWhileLocked(app)).post("/", content=b"quick run")

    assert (answer.status_code, answer.content, len(bodies)) == (201, b"quick run", 3)
