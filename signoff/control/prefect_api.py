"""The few calls that control a Prefect server, without the seconds that importing Prefect takes."""

import re
import time
from base64 import b64encode
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import quote

import httpx2

from signoff.core.errors import UserError
from signoff.core.network import trust
from signoff.core.secrets import without_password

# Prefect answers 503 while its SQLite is locked, and Prefect Cloud 429 past its rate limit.
_NOT_NOW = (429, 503)
_PAUSES = (0.1, 0.3, 1, 2, 4)
_LONGEST_PAUSE = 60
_PAGE = 100


class NoAnswer(UserError):
    """The server is down, or refused."""


@dataclass(frozen=True)
class PrefectApi:
    url: str
    password: str | None = field(default=None, repr=False)
    # For Prefect Cloud.
    key: str | None = field(default=None, repr=False)

    def check(self, timeout: float = 30) -> None:
        """Raise `NoAnswer` unless the server is up and lets us in."""
        if self.call("POST", "/flows/count", {}, timeout) is None:
            raise self._no_answer("is not a Prefect API; its address usually ends in /api")

    def deployment(self, name: str, flow: str = "produce") -> dict[str, Any] | None:
        found: dict[str, Any] | None = self.call("GET", f"/deployments/name/{flow}/{quote(name)}")
        return found

    def deployments(self, flow: str = "produce") -> dict[str, dict[str, Any]]:
        found: list[dict[str, Any]] = []
        query = {"flows": {"name": {"any_": [flow]}}, "sort": "NAME_ASC", "limit": _PAGE}
        while page := self.call("POST", "/deployments/filter", query | {"offset": len(found)}):
            found += page
            if len(page) < _PAGE:
                break
        return {deployment["name"]: deployment for deployment in found}

    def end_flow_run(self, flow_run_id: str, state: str, message: str) -> None:
        """Unless it has already ended."""
        path = f"/flow_runs/{flow_run_id}"
        if (found := self.call("GET", path)) and found["state_type"] == "RUNNING":
            self.call("POST", f"{path}/set_state", {"state": {"type": state, "message": message}})

    def call(self, method: str, path: str, body: object = None, timeout: float = 30) -> Any:
        """The JSON that comes back, or None if there is no such thing."""
        try:
            response = self._patiently(method, self.url.rstrip("/") + path, body, timeout)
            if response.status_code in (401, 403):
                raise self._no_answer("refused the password in PREFECT_API_AUTH_STRING")
            if response.status_code == 404 or not response.raise_for_status().content:
                return None
            return response.json()
        except httpx2.HTTPStatusError as error:
            raise self._no_answer(f"answered HTTP {error.response.status_code}") from None
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
            raise self._no_answer(f"does not answer ({error})") from None

    def _patiently(self, method: str, url: str, body: object, timeout: float) -> httpx2.Response:
        response = self._client.request(method, url, json=body, timeout=timeout)
        for pause in _PAUSES:
            asked = response.headers.get("retry-after", "")
            wait = max(pause, float(asked)) if re.fullmatch(r"\d+(\.\d+)?", asked) else pause
            if response.status_code not in _NOT_NOW or wait > _LONGEST_PAUSE:
                break
            time.sleep(wait)
            response = self._client.request(method, url, json=body, timeout=timeout)
        return response

    @cached_property
    def _client(self) -> httpx2.Client:
        if self.password:
            credentials = f"Basic {b64encode(self.password.encode()).decode()}"
        else:
            credentials = f"Bearer {self.key}" if self.key else ""
        headers = {"Authorization": credentials} if credentials else {}
        return httpx2.Client(headers=headers, verify=trust())

    def _no_answer(self, how: str) -> NoAnswer:
        return NoAnswer(
            without_password(f"The Prefect server at {self.url} {how}."),
            "Check that server, or unset PREFECT_API_URL to let Signoff start its own.",
        )
