"""One run, from its first process to the last that recovery needs."""

import multiprocessing.connection
import signal
from collections import Counter
from collections.abc import Callable
from functools import partial
from multiprocessing.process import BaseProcess
from pathlib import Path
from threading import Lock

from benchmarks.faults import brief, process
from benchmarks.faults.audit import Record
from benchmarks.faults.owner import Owner
from benchmarks.faults.scenario import Drafts, Halt, Point, Scenario
from benchmarks.faults.stand_ins import Chats, Model, Weather
from signoff.control.begin import can_resume
from signoff.core.outcome import Status
from signoff.ledger import outbox
from signoff.ledger.tables import ModelCall, Run
from signoff.testing.server import Request, Response
from signoff.testing.site import Site
from signoff.workspace.folder import Workspace
from tests.sandbox import OWNER, Sandbox

MAX_PROCESSES = 40
_PROCESS_SECONDS = 300

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["benchmarks.faults.warm"])
# `start` also reaps the other threads' processes, and two readers would lose an exit code.
_reaping = Lock()


class Trial:
    def __init__(self, scenario: Scenario, root: Path) -> None:
        self.scenario = scenario
        self.record = Record(report=[])
        # What was really met, as opposed to planned.
        self.met: Counter[str] = Counter()
        self._root = root
        self._weather = Weather(scenario, root)
        self._kills = list(scenario.kills)
        self._visits = 0
        self._halt, self._halting = scenario.halt, Lock()
        self._process: BaseProcess | None = None
        self._site = Site()

    def carry_out(self) -> "Trial":
        with self._site:
            self._set_up()
            self._see_through()
        self.met += self._weather.met
        passes = self.scenario.drafts in (Drafts.PASS, Drafts.MENDED) or self.scenario.retry
        if passes and not self.met["model: outage"]:
            self.record.report = brief.passages(self.scenario)
        self._look_at_ledger()
        return self

    def _set_up(self) -> None:
        with Model(self._weather, self._reach, "") as unused:
            sandbox = Sandbox(self._root, self._site, unused, None)
        brief.set_up(sandbox, self.scenario)
        self._source, self._workspace = sandbox.pricing, Workspace(self._root)
        self._owner = Owner(self._workspace)
        for path, page in list(self._site.routes.items()):
            self._site.route(path, partial(self._serve, page))

    def _serve(self, page: Callable[[Request], Response], request: Request) -> Response:
        self._reach(Point.GATHER)
        return page(request)

    def _see_through(self) -> None:
        self._live(*["tick"] if self.scenario.by_upkeep else ["run", "brief"])
        assert self._workspace.ledger.runs(), f"No run began. See {self._root / process.LOG}."
        while self._may_go_on:
            if self.scenario.by_upkeep:
                self._keep_up()
            if self._owner.halt:
                self._take_back_halt()
            elif command := self._owners_move(self._run):
                self._live(*command)
            else:
                break
        if self.scenario.retry_in_ui:
            self._kills.clear()
            self._halt = None
            self._owner.press_retry(run := self._run)
            self.met["owner: pressed Retry in Prefect"] += 1
            self._live("again", run.flow_run_id)

    def _owners_move(self, run: Run) -> list[str] | None:
        if not self.scenario.by_upkeep and can_resume(self._workspace, run):
            return ["resume", run.id]
        if run.status is Status.HELD:
            return ["approve", run.id]
        if run.status is Status.ESCALATED and run.round == 1 and self.scenario.retry:
            if self._weather.round == 1:
                self.met["owner: retried with a note"] += 1
                self._weather.round, self._kills = 2, [self.scenario.retry]
            return ["retry", run.id, "--note", brief.NOTE]
        # The owner resumes a run only on being told to, so that silence is noticed.
        if run.status is Status.INTERRUPTED and f"signoff resume {run.id}" in self._told:
            self.met["owner: resumed when told to"] += 1
            # The command refuses a broken rubric at once, so that run goes the way of Quick run.
            broken = self.scenario.drafts is Drafts.NONE
            return ["produce", "brief", run.id] if broken else ["resume", run.id]
        return None

    def _halt_at(self, point: Point | None) -> None:
        with self._halting:
            if self._halt and point is self.scenario.halt_at:
                run = self._run
                if run.status is Status.RUNNING and self._owner.say(self._halt, run):
                    self.met[
                        f"owner: {self._halt} {'as it worked' if point else 'as it lay dead'}"
                    ] += 1
                    self._halt = None

    def _take_back_halt(self) -> None:
        if self.scenario.by_upkeep and self._owner.halt is not Halt.PAUSE and not self._told:
            self.record.halted_untold = True
        self._owner.take_back()

    def _keep_up(self) -> None:
        while self._may_go_on:
            trace = self._live("upkeep")
            for run_id in trace.get("launch", ()):
                self._live("produce", "brief", run_id)
            if not trace:
                return

    def _live(self, *command: str) -> dict[str, list[str]]:
        """Run one process to its end, with stand-ins of its own. Returns its trace."""
        kill, self._visits = next(iter(self._kills), None), 0
        model = Model(self._weather, self._reach, self._source)
        # No connection of ours may spare the process its recovery of SQLite's log.
        self._workspace.ledger.engine.dispose()
        with model, Chats(self._weather, self._reach, self._owner) as chats:
            environment = model.environment | chats.environment
            code = self._wait_for(list(command), self._root, environment, kill)
        trace = self._take_trace()
        self.met["processes"] += 1
        if code == -signal.SIGKILL and kill:
            self.met[f"kill -9 {self._kills.pop(0).point}"] += 1
            # An upkeep that died has not shown that there is nothing left to do.
            trace["killed"] = []
            kept = {*trace.get("heard", ()), *self._saved_replies()}
            for answer in model.answers:
                answer.in_gap = answer.id not in kept
            if chats.latest and kill.point is Point.INSTANT:
                chats.latest.in_gap = True
            if command != ("upkeep",):
                self._halt_at(None)
        elif code != 0:
            self.record.settled = False
        self.record.answers += model.answers
        self.record.arrivals += chats.arrivals
        return trace

    def _wait_for(self, *arguments: object) -> int | None:
        self._process = child = _forks.Process(target=process.live, args=arguments)
        with _reaping:
            child.start()
        ended = multiprocessing.connection.wait([child.sentinel], _PROCESS_SECONDS)
        if not ended:
            child.kill()
        with _reaping:
            child.join()
            return child.exitcode if ended else None

    def _reach(self, point: Point) -> bool:
        self._halt_at(point)
        with _reaping:
            if not self._kills or self._kills[0].point is not point:
                return False
            self._visits += 1
            if self._visits == self._kills[0].at and self._process:
                self._process.kill()
            return self._visits >= self._kills[0].at

    def _take_trace(self) -> dict[str, list[str]]:
        file, trace = self._root / process.TRACE, {}
        file.touch()
        for kind, value in map(str.split, file.read_text().splitlines()):
            trace.setdefault(kind, []).append(value)
        file.unlink()
        return trace

    def _saved_replies(self) -> set[str]:
        calls = self._workspace.ledger.find(self._run.id).rows(ModelCall)
        return {call.reply["id"] for call in calls if call.reply}

    def _look_at_ledger(self) -> None:
        run, output = self._run, (self._root / process.LOG).read_text()
        ending = Status.DELIVERED if self.record.report else Status.ESCALATED
        unsent = outbox.waiting(self._workspace.ledger)
        others = self._workspace.ledger.runs(Run.id != run.id)
        crashed = "Traceback" in output or "Unexpected error" in output
        if run.status is not ending or run.lease or unsent or crashed or others:
            self.record.settled = False
        self.met[f"ended {run.status}"] += 1
        self._workspace.ledger.engine.dispose()

    @property
    def _run(self) -> Run:
        return self._workspace.ledger.runs()[-1]

    @property
    def _told(self) -> str:
        return " ".join(a.content for a in self.record.arrivals if a.chat == OWNER)

    @property
    def _may_go_on(self) -> bool:
        return self.met["processes"] < MAX_PROCESSES
