"""One run, with the parts that its steps share."""

from contextlib import ExitStack, closing
from functools import cached_property
from typing import TYPE_CHECKING, Any

from signoff.core.clock import Deadline
from signoff.core.outcome import Mode
from signoff.delivery.outbox import Outbox
from signoff.grading.rubric import Rubric
from signoff.ledger.account import Account, Cap
from signoff.ledger.record import RunRecord
from signoff.ledger.tables import Run, ToolCall
from signoff.sources.fetcher import Fetcher
from signoff.sources.gather import own_hosts
from signoff.sources.library import Library
from signoff.workspace.plan import Plan
from signoff.workspace.rubric_file import RubricFile
from signoff.writing.guardrails import Guard

if TYPE_CHECKING:
    from signoff.claude.client import Claude


class RunContext(ExitStack):
    """Holds no state of its own: a new one carries on from whatever the ledger has.

    For evals, `caps` replaces the deployment's monthly cap, and `offline` shuts off the web.
    """

    def __init__(
        self, plan: Plan, run: RunRecord, caps: list[Cap] | None = None, offline: bool = False
    ) -> None:
        super().__init__()
        self.plan = plan
        self.deployment = plan.deployment
        self.workspace = plan.workspace
        self.ledger = plan.workspace.ledger
        self.run = run
        self.live = run.row.mode is Mode.LIVE
        self.offline = offline
        self.deadline = Deadline(self.deployment.budget.run_minutes * 60)
        self.month_cap = Cap.on_month(plan.name, self.deployment.budget.month_usd)
        self._caps = caps or [self.month_cap]

    def make_shared_parts(self) -> None:
        """Call before threads start, so that they share one budget and one library."""
        _ = self.claude, self.library, self.guard

    @property
    def rubric(self) -> Rubric:
        """The version that the run began with, even if the file has changed since."""
        version = self.ledger.rubric(self.rubric_hash)
        if version.text == self.plan.rubric_file.text:
            return self.plan.rubric_file.rubric
        return RubricFile.parse(version.path, version.text, self.workspace.root).rubric

    @property
    def rubric_hash(self) -> str:
        return str(self.run.row.rubric_hash)

    @cached_property
    def fetcher(self) -> Fetcher:
        """For the deployment's own sources, which guardrails do not govern."""
        return self._new_fetcher()

    def _new_fetcher(self, **options: Any) -> Fetcher:
        hosts = self.workspace.settings.allowed_hosts | own_hosts(self.deployment.all_sources)
        return self.enter_context(closing(Fetcher(hosts, deadline=self.deadline, **options)))

    @cached_property
    def guard(self) -> Guard:
        return Guard(self.deployment.guardrails, self.run)

    @cached_property
    def library(self) -> Library:
        fetcher = None if self.offline else self._new_fetcher(permit=self.guard.check_url)
        library = Library(fetcher, self.run.snapshots(), keep=self.run.add_snapshot)
        row = self.run.row
        searches = self.run.rows(ToolCall, ToolCall.name == "web_search")
        told = [row.task, row.guidance, self.deployment.writer.instructions, self.plan.runbook]
        told += [f"{member.task} {member.instructions}" for member in self.deployment.specialists]
        library.seen.add_from_text("\n".join(told + [search.output for search in searches]))
        return library

    @cached_property
    def account(self) -> Account:
        caps = [Cap.on_round(self.run.row, self.deployment.budget.run_usd), *self._caps]
        return Account(self.run, caps, self.deadline)

    @cached_property
    def claude(self) -> "Claude":
        # The SDK is the slowest import of all, and a run that only skips or sends needs none.
        from signoff.claude.client import Claude

        return Claude(self.workspace.settings, self.account, self.deadline)

    @cached_property
    def outbox(self) -> Outbox:
        return Outbox(self.ledger, self.workspace.settings, self.plan.name)

    @cached_property
    def earlier_reports(self) -> list[str]:
        """What the readers had been told before this run. An eval does not depend on history."""
        if (row := self.run.row).mode is Mode.EVAL:
            return []
        return self.ledger.reports(self.plan.name, Run.started_at < row.started_at)


def new_run(plan: Plan, **fields: Any) -> Run:
    """A run of this plan, not yet in the ledger."""
    rubric = plan.workspace.ledger.keep_rubric(plan.rubric_file.path, plan.rubric_file.text)
    given = {"task": plan.deployment.task, "as_of": plan.today, "rubric_hash": rubric, **fields}
    return Run(deployment=plan.name, **given)
