"""Keeping Prefect's deployments the same as the files in deployments/."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from prefect.exceptions import PrefectHTTPStatusError
from prefect.runner import Runner
from prefect.schedules import Cron

from signoff.control.discovery import NAME_TAKEN, SERVE_TAG
from signoff.control.prefect_api import PrefectApi
from signoff.control.schedules import (
    Rule,
    Served,
    check_name,
    edits_in_ui,
    expected_since,
    keep_in_step,
    rule_of,
    rules_of,
    show_on_server,
    wanted_paused,
)
from signoff.core.clock import now
from signoff.core.errors import UserError
from signoff.core.markup import literal
from signoff.core.secrets import describe
from signoff.flows.produce import produce
from signoff.ledger.deployments import changing, is_served
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan

log = logging.getLogger("signoff.serve")


class Listing(NamedTuple):
    """What Prefect is told of a deployment."""

    rule: Rule | None
    description: str


class DeploymentSync:
    def __init__(
        self, workspace: Workspace, api: PrefectApi, runner: Runner, *, shared: bool = False
    ) -> None:
        self.plans: dict[str, Plan] = {}
        self.broken: dict[str, str] = {}
        # Called when a deployment is new to Prefect, or its schedule has changed.
        self.changed: Callable[[Plan], None] = lambda plan: None
        self._workspace = workspace
        self._api = api
        self._runner = runner
        # The server is not our own, so others may have deployments on it.
        self._shared = shared
        self._files: dict[str, Path] = {}
        self._versions: dict[str, object] = {}
        self._listed: dict[str, Listing] = {}

    async def refresh(self, *, only_for_files: bool = False) -> None:
        """The runner lives in the event loop. Every call that blocks is made beside it."""
        if not await asyncio.to_thread(self._read_files) and only_for_files:
            return
        served = await asyncio.to_thread(self._read_server)
        for name in sorted(self.plans.keys() | (self.broken.keys() & served.keys())):
            # A broken file keeps its last schedule, so that its tick tells the owner.
            plan = self.plans.get(name)
            listing = (
                _listing(plan) if plan else self._listed.get(name) or _listing_of(served[name])
            )
            if name in served and self._listed.get(name) == listing:
                if not (edits := edits_in_ui(name, listing.rule, served[name])):
                    continue
                log.warning(
                    "%s: its %s had been changed in Prefect, and is put back as the file says. "
                    "To stop it, pause it.",
                    name,
                    " and ".join(edits),
                )
            try:
                await self._list(name, listing, plan)
            except (ValueError, PrefectHTTPStatusError) as refusal:
                self._report(name, refusal)

    def _read_files(self) -> bool:
        """Whether any has changed."""
        before = (self._files, dict(self._versions), dict(self.broken))
        self._workspace.follow_renames()
        self._files = self._workspace.deployment_files()
        for name, file in self._files.items():
            self._load(name, file)
        return before != (self._files, self._versions, self.broken)

    def _read_server(self) -> dict[str, Served]:
        files, served = self._files, self._api.deployments()
        for name in files.keys() & served.keys():
            if self._is_taken(served[name]):
                self._report(name, UserError(NAME_TAKEN, file=files[name]))
                del served[name]
        for name in (self.plans.keys() | self.broken.keys() | served.keys()) - files.keys():
            self._withdraw(name, served.get(name))
        for name in files.keys() & served.keys():
            keep_in_step(self._workspace, self.plans.get(name), self._api, served[name])
        for plan in self.plans.values():
            expected_since(plan)
        return served

    def _is_taken(self, served: Served) -> bool:
        is_run = SERVE_TAG in served["tags"] or served["work_pool_name"]
        return bool(self._shared and is_run and not is_served(self._workspace.ledger, served["id"]))

    def _load(self, name: str, file: Path) -> None:
        known = self.plans.get(name)
        if known and self._versions[name] == self._version(file, known):
            return
        try:
            version = self._version(file, known)
            check_name(plan := Plan.load(self._workspace, name))
            self.plans[name] = plan
            self._versions[name] = version
            self._workspace.keep_copy(name)
            if name in self._listed:
                self.broken.pop(name, None)
        except Exception as error:
            self._report(name, error)

    def _version(self, file: Path, plan: Plan | None) -> object:
        with suppress(OSError):
            files = [file, plan.deployment.rubric or file] if plan else [file]
            return [(self._workspace.root / path).stat().st_mtime_ns for path in files]
        return None

    def _report(self, name: str, error: Exception) -> None:
        problem = str(error) if isinstance(error, UserError) else describe(error)
        if self.broken.get(name) != problem:
            log.warning("%s cannot run. %s", name, problem)
        self.broken[name] = problem
        self.plans.pop(name, None)

    async def _list(self, name: str, listing: Listing, plan: Plan | None) -> None:
        rule, off = listing.rule, wanted_paused(self._workspace, name, plan)
        served_id = await self._runner.aadd_flow(
            produce,
            name,
            schedule=Cron(rule[0], timezone=rule[1], active=not off) if rule else None,
            paused=off,
            parameters={"name": name},
            description=listing.description,
            tags=[SERVE_TAG] * self._shared,
        )
        await asyncio.to_thread(self._settle, name, str(served_id), off, scheduled=bool(rule))
        if plan:
            self.broken.pop(name, None)
            self.changed(plan)
        self._listed[name] = listing

    def _settle(self, name: str, served_id: str, off: bool, *, scheduled: bool) -> None:
        with changing(self._workspace.ledger, name) as state:
            state.served_id = served_id
        if not (served := self._api.deployment(name)):
            return
        for schedule in [] if scheduled else served["schedules"]:
            self._api.call("DELETE", f"/deployments/{served['id']}/schedules/{schedule['id']}")
        served["schedules"] = served["schedules"] if scheduled else []
        show_on_server(self._workspace, self._api, served, off)
        for late in self._late_ticks(served)[0 if off or not scheduled else 1 :]:
            self._api.call("DELETE", f"/flow_runs/{late}")

    def _late_ticks(self, served: Served) -> list[str]:
        """Oldest first. That one records the rest as skipped, which saves a process for each."""
        runs = {
            "deployment_id": {"any_": [served["id"]]},
            "state": {"type": {"any_": ["SCHEDULED"]}},
            "expected_start_time": {"before_": now().isoformat()},
        }
        query = {"flow_runs": runs, "sort": "EXPECTED_START_TIME_ASC"}
        found = self._api.call("POST", "/flow_runs/filter", query)
        return [run["id"] for run in found if run["auto_scheduled"]]

    def _withdraw(self, name: str, served: Served | None) -> None:
        for known in (self.plans, self.broken, self._listed):
            known.pop(name, None)
        # A shared server also holds deployments that are not ours to delete.
        if served and is_served(self._workspace.ledger, served["id"]):
            self._api.call("DELETE", f"/deployments/{served['id']}")
            log.info("%s is no longer served: its file is gone.", name)


def _listing(plan: Plan) -> Listing:
    return Listing(rule_of(plan), literal(plan.deployment.task[:500]))


def _listing_of(served: Served) -> Listing:
    return Listing(
        next((rule for rule in rules_of(served) if rule[0]), None), served["description"]
    )
