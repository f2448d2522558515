"""The long-lived process: a Prefect runner, the files it follows, and upkeep."""

import asyncio
import logging
import multiprocessing
import os
import signal
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from datetime import datetime, timedelta
from threading import Thread
from typing import Any

import psutil
from prefect.runner import Runner
from sqlmodel import col

from signoff.control.launch import launch
from signoff.control.prefect_api import NoAnswer, PrefectApi
from signoff.control.recovery import due_repairs
from signoff.core.clock import now
from signoff.core.errors import UserError
from signoff.core.outcome import Mode, Status
from signoff.core.secrets import describe
from signoff.flows.upkeep import upkeep, upkeep_with
from signoff.ledger import leases, lifecycle
from signoff.ledger.record import RunRecord
from signoff.ledger.tables import Run
from signoff.serving.deployment_sync import DeploymentSync
from signoff.serving.server import OwnServer
from signoff.serving.storage_watch import StorageWatch
from signoff.workspace.folder import Workspace

log = logging.getLogger("signoff.serve")

# Our own server holds a poll until there is work, so it can be asked again at once.
_POLL_SECONDS, _POLL_OTHER_SERVER_SECONDS = 0.3, 5
_REFRESH_SECONDS = 2
# Our own server says when a deployment is edited there. Another has to be asked.
_LOOK_SECONDS, _LOOK_OTHER_SERVER_SECONDS = 60, 15
_UPKEEP_SECONDS = 3
_STOP_SECONDS = 4
_LEAVE_SECONDS = 8

Companion = Callable[[asyncio.Event], Coroutine[Any, Any, None]]


class Serving:
    def __init__(self, workspace: Workspace, api: PrefectApi, server: OwnServer | None) -> None:
        self._workspace = workspace
        self._api = api
        self._server = server
        self._stop = asyncio.Event()
        self._storage = StorageWatch(workspace)
        self._looked: object = None
        self._told_until = now()
        self._new_runner()

    async def run(self, ready: Callable[[DeploymentSync], None], companion: Companion) -> None:
        """Until Ctrl-C or SIGTERM. The companion runs alongside, and is told when to stop."""
        await self._list_flows()
        self._resume_stopped_runs()
        running = await self._start_runner()
        ready(self._sync)
        beside = asyncio.create_task(companion(self._stop))
        Thread(target=self._keep_up, daemon=True).start()
        try:
            while not await self._stopped_within(_REFRESH_SECONDS):
                running = await self._follow(running)
        finally:
            self._stop.set()
            began = now()
            Thread(target=self._leave_in_time, daemon=True).start()
            await self._stop_runs(running, beside)
            if self._workspace.is_there:
                self._remember_stopped_runs(began)
                self._tell_endings()

    def _new_runner(self) -> None:
        poll = _POLL_SECONDS if self._server else _POLL_OTHER_SERVER_SECONDS
        # Schedules stay on while we are down, so that a missed tick is still there on return.
        self._runner = Runner(
            "signoff", query_seconds=poll, prefetch_seconds=0, pause_on_shutdown=False
        )
        self._sync = DeploymentSync(
            self._workspace, self._api, self._runner, shared=not self._server
        )

    async def _list_flows(self) -> None:
        await self._sync.refresh()
        listed = await asyncio.to_thread(self._api.deployment, "upkeep", "upkeep")
        # Workers depend on the schedule that theirs has.
        if not (listed and listed["work_pool_name"]):
            await self._runner.aadd_flow(upkeep, "upkeep")

    async def _start_runner(self) -> asyncio.Task[None]:
        running = asyncio.create_task(self._runner.start())
        # The runner's first act is to take SIGTERM for itself, so ours is set after it.
        await asyncio.sleep(0)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) is not signal.SIG_IGN:
                asyncio.get_running_loop().add_signal_handler(number, self._stop.set)
        return running

    async def _follow(self, running: asyncio.Task[None]) -> asyncio.Task[None]:
        """One look at the files. A runner gives up on a server that is down, so is replaced."""
        if not await asyncio.to_thread(self._storage.is_sound, list(self._sync.plans.values())):
            return running
        if self._server and not self._server.alive:
            raise UserError("Prefect's server has stopped.", f"See {self._server.log}.")
        try:
            if running.done():
                running.exception()
                self._new_runner()
                await self._list_flows()
                log.info("Serving again.")
                return await self._start_runner()
            seen, self._looked = self._looked, self._look()
            await self._sync.refresh(only_for_files=seen == self._looked)
        except Exception as error:
            self._looked = None
            log.warning("%s", error if isinstance(error, NoAnswer) else describe(error))
            await self._stopped_within(10)
        return running

    def _look(self) -> object:
        """A value that changes whenever Prefect's deployments are worth reading again."""
        if self._server:
            return self._server.last_edit, time.monotonic() // _LOOK_SECONDS
        return time.monotonic() // _LOOK_OTHER_SERVER_SECONDS

    async def _stopped_within(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stop.wait(), seconds)
        return self._stop.is_set()

    def _keep_up(self) -> None:
        """In a thread, so that it needs no free place in the runner and holds up no stop."""
        while not self._stop.is_set():
            try:
                self._tell_endings()
                if repairs := due_repairs(self._workspace, list(self._sync.plans.values())):
                    upkeep_with(repairs)
            except Exception as error:
                log.warning("Upkeep failed: %s", describe(error))
            time.sleep(_UPKEEP_SECONDS)

    def _tell_endings(self) -> None:
        since, self._told_until = self._told_until, (until := now())
        for run in reversed(self._ended(since, col(Run.ended_at) <= until)):
            log.info("%s, run %s: %s. %s", run.deployment, run.id, run.status, run.reason)

    def _ended(self, since: datetime, *conditions: Any) -> list[Run]:
        # The index is on the start, and few runs last a day.
        recent = (col(Run.started_at) > since - timedelta(days=1), col(Run.ended_at) > since)
        return self._workspace.ledger.runs(*recent, Run.mode == Mode.LIVE, *conditions)

    async def _stop_runs(self, *tasks: asyncio.Task[None]) -> None:
        """Each run saves that it was interrupted. One that does not stop in time is killed."""
        stopping = [asyncio.create_task(self._runner.astop())] if self._runner.started else []
        family: list[psutil.Process] = []
        for child in multiprocessing.active_children():
            with suppress(psutil.Error):
                process = psutil.Process(child.pid)
                family += [process, *process.children(recursive=True)]
                process.terminate()
        await asyncio.wait([*tasks, *stopping], timeout=_STOP_SECONDS)
        for process in family:
            with suppress(psutil.Error):
                process.kill()

    def _leave_in_time(self) -> None:
        """Python waits for a thread that is stuck sending. The outbox survives its end."""
        time.sleep(_LEAVE_SECONDS)
        if self._server:
            self._server.kill()
        self._workspace.ledger.close()
        os._exit(0)

    def _remember_stopped_runs(self, began: datetime) -> None:
        ledger = self._workspace.ledger
        # Prefect shows one that had to be killed as cancelled, and nobody chose that either.
        for row in ledger.runs(Run.status == Status.RUNNING, Run.mode == Mode.LIVE):
            if row.lease and not leases.is_alive(row, self._workspace.state):
                lifecycle.give_up(RunRecord(ledger, row.id), row, lifecycle.STOPPED)
        # Ctrl-C reaches the runs a moment before it reaches this loop.
        for row in self._ended(began - timedelta(seconds=2), Run.status == Status.INTERRUPTED):
            RunRecord(ledger, row.id).note(resume_with_serve=True)

    def _resume_stopped_runs(self) -> None:
        """A restart must not cost the readers their report."""
        ledger = self._workspace.ledger
        for row in ledger.runs(Run.status == Status.INTERRUPTED, col(Run.resume_with_serve)):
            if lifecycle.restart(RunRecord(ledger, row.id), row):
                launch(self._workspace, row.deployment, row.id)
