"""Stand-ins that misbehave as a scenario says, and keep their own record of what they got."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from threading import Lock

from benchmarks.faults import brief
from benchmarks.faults.audit import Answer, Arrival
from benchmarks.faults.owner import Owner
from benchmarks.faults.scenario import Point, Scenario
from signoff.delivery.channel import REPEAT_NOTICE
from signoff.testing.judge import questions_in
from signoff.testing.messages import MessagesApi
from signoff.testing.replies import Block, error
from signoff.testing.server import HangUp, Request, Response
from signoff.testing.telegram import Fault, TelegramApi, flood, refusal
from signoff.testing.telegram_rules import read_form
from tests.sandbox import OWNER

# Says that the process is at a point, and returns True if it was killed there.
Reach = Callable[[Point], bool]

_FOR_EVER = 600
_REFUSALS = {
    "429": error(429, "rate_limit_error", "Rate limited", retry_after="0.05"),
    "529": error(529, "overloaded_error", "Overloaded"),
    "outage": error(529, "overloaded_error", "Overloaded"),
}
_ERROR_EVENT = b'event: error\ndata: {"type": "error", "error": {"type": "overloaded_error"}}\n\n'
_TELEGRAM_FAULTS = {
    "500": Fault(refusal(500, "Internal Server Error")),
    "502": Fault(refusal(502, "Bad Gateway")),
    "502, arrives": Fault(refusal(502, "Bad Gateway"), arrives=True),
    "timeout": Fault(hang_seconds=_FOR_EVER),
    "timeout, arrives": Fault(hang_seconds=_FOR_EVER, arrives=True),
    "cut, arrives": Fault(arrives=True),
    "429": flood(1),
}


class Weather:
    """A run's faults, which go on from one process to the next."""

    def __init__(self, scenario: Scenario, root: Path) -> None:
        self.scenario = scenario
        self.met: Counter[str] = Counter()
        # The writer's latest turn, which tells what draft the judge is asked about.
        self.turn = 0
        self.round = 1
        self._ahead = {
            "model": list(scenario.model_faults),
            "Telegram": list(scenario.telegram_faults),
        }
        self._root, self._lock = root, Lock()
        root.mkdir(parents=True)
        self._warn_of_hangs()

    def next(self, service: str) -> str | None:
        ahead, down = self._ahead[service], service == "model" and self.scenario.model_outage
        with self._lock:
            if fault := ahead.pop(0) if ahead else "outage" if down else None:
                self.met[f"{service}: {fault}"] += 1
            self._warn_of_hangs()
        return fault

    def _warn_of_hangs(self) -> None:
        # Parts go one by one, but any of the judge's parallel calls may be the one to hang.
        coming = {"model": self._ahead["model"], "Telegram": self._ahead["Telegram"][:1]}
        for service, faults in coming.items():
            if any(fault.startswith(("hang", "timeout")) for fault in filter(None, faults)):
                hang_warning(self._root, service).touch()
            else:
                hang_warning(self._root, service).unlink(missing_ok=True)


def hang_warning(root: Path, service: str) -> Path:
    """While this file exists, the run's process gives that service little time."""
    return root / f"{service}-will-hang"


class Model(MessagesApi):
    def __init__(self, weather: Weather, reach: Reach, source: str) -> None:
        super().__init__()
        self.answers: list[Answer] = []
        self.writer.replies = [partial(brief.write, scenario=weather.scenario, source=source)]
        self.judge.replies = [brief.grade]
        self._weather, self._reach, self._lock = weather, reach, Lock()

    def handle(self, request: Request) -> Response:
        body, fault = _whole(request).json(), self._weather.next("model")
        if fault in _REFUSALS:
            return _REFUSALS[fault]
        if fault == "hang":
            self.sleep(_FOR_EVER)
            raise HangUp
        with self._lock:
            response = super().handle(request)
            assert not isinstance(response.body, bytes), response.body
            answer = Answer(self.replies[-1]["id"], self._work(body))
        point = Point.WRITER if body.get("tools") else Point.JUDGE
        frames = self._stream(list(response.body), fault, point, answer)
        return Response(frames, headers=response.headers)

    def _work(self, body: Block) -> frozenset[str]:
        if body.get("tools"):
            self._weather.turn = brief.turn_of(body)
        asked = ["write"] if body.get("tools") else questions_in(body)
        return frozenset(f"{self._weather.round}:{self._weather.turn}:{name}" for name in asked)

    def _stream(
        self, frames: list[bytes], fault: str | None, point: Point, answer: Answer
    ) -> Iterator[bytes]:
        half = len(frames) // 2
        yield from frames[:half]
        if self._reach(point) or fault == "cut stream":
            return
        if fault == "error in stream":
            yield _ERROR_EVENT
        elif fault == "hang in stream":
            self.sleep(_FOR_EVER)
        else:
            self.answers.append(answer)
            yield from frames[half:]


class Chats(TelegramApi):
    def __init__(self, weather: Weather, reach: Reach, owner: Owner) -> None:
        super().__init__()
        self.arrivals: list[Arrival] = []
        # What the latest request left in a chat, if anything.
        self.latest: Arrival | None = None
        self._weather, self._reach, self._owner = weather, reach, owner

    def handle(self, request: Request) -> Response:
        form = read_form(_whole(request))
        if self._reach(Point.ESCALATION if form["chat_id"] == OWNER else Point.PART):
            self.outage = Fault(arrives=self._weather.scenario.number % 3 > 0)
        else:
            self.outage = _TELEGRAM_FAULTS.get(self._weather.next("Telegram") or "")
        self.latest = None
        if not self.outage or self.outage.arrives:
            text, mark = form.get("text") or form.get("caption", ""), REPEAT_NOTICE.strip()
            content = form.get("filename") or text.removeprefix(mark).strip()
            self.latest = Arrival(form["chat_id"], content, text.startswith(mark), not self.outage)
            self.latest.halted = bool(self._owner.halt)
            self.arrivals.append(self.latest)
        return super().handle(request)


def _whole(request: Request) -> Request:
    """A process may be killed in the middle of sending."""
    if len(request.body) < int(request.headers.get("Content-Length", 0)):
        raise HangUp
    return request
