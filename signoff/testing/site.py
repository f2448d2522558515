"""A web site whose pages a test sets."""

from collections.abc import Callable
from html import escape

from signoff.testing.server import Request, Response, StandIn


class Site(StandIn):
    def __init__(self, host: str = "127.0.0.1") -> None:
        super().__init__(host)
        self.routes: dict[str, Callable[[Request], Response]] = {}
        self.requests: list[Request] = []

    def route(self, path: str, answer: Response | Callable[[Request], Response]) -> str:
        """Answer this path from now on, and return its URL."""
        self.routes[path] = answer if callable(answer) else lambda request: answer
        return self.url + path

    def file(self, path: str, body: str | bytes, content_type: str) -> str:
        data = body.encode() if isinstance(body, str) else body
        return self.route(path, Response(data, headers={"Content-Type": content_type}))

    def page(self, path: str, body: str, title: str = "A page", published: object = None) -> str:
        """Serve some HTML as the body of a page."""
        dated = f'<meta property="article:published_time" content="{published}">'
        head = f"<title>{escape(title)}</title>{dated if published else ''}"
        html = f"<!doctype html><html><head>{head}</head><body>{body}</body></html>"
        return self.file(path, html, "text/html; charset=utf-8")

    def hits(self, path: str) -> int:
        return sum(request.path == path for request in self.requests)

    def handle(self, request: Request) -> Response:
        self.requests.append(request)
        answer = self.routes.get(request.path)
        return answer(request) if answer else Response(b"Not found", 404)
