"""One run, with the parts that its steps share."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from sqlmodel import col

from signoff.claude.prices import IN_A_BATCH
from signoff.core.clock import Deadline, now
from signoff.core.draft import Draft
from signoff.core.outcome import Mode
from signoff.core.period import today_in_words
from signoff.core.snapshot import Snapshot
from signoff.core.text import digest
from signoff.delivery.outbox import Outbox
from signoff.evals import defaults
from signoff.grading.rubric import Rubric
from signoff.ledger import rounds
from signoff.ledger.account import Account, Cap
from signoff.ledger.record import RunRecord
from signoff.ledger.tables import ModelCall, Run, StoredDraft, ToolCall
from signoff.sources.fetcher import Fetcher
from signoff.sources.gather import own_hosts
from signoff.sources.library import Library
from signoff.workspace.plan import Plan
from signoff.workspace.rubric_versions import stored_rubric
from signoff.writing.guardrails import Guard
from signoff.writing.privacy import LinkRule, may_choose_queries

if TYPE_CHECKING:
    from signoff.claude.batches import Batches
    from signoff.claude.client import Claude
    from signoff.evals.frozen import Frozen


class RunContext(ExitStack):
    """Holds no state of its own: a new one carries on from whatever the ledger has.

    Its terms are fixed when it is built. Parts that are slow to make are made on first use.
    """

    def __init__(
        self,
        plan: Plan,
        run: RunRecord,
        *,
        caps: Sequence[Cap],
        earlier_reports: Sequence[str],
        offline: bool = False,
        reuse_replies: bool = True,
        patient: bool = False,
        recorded: Sequence[Snapshot] | None = None,
        batches: "Batches | None" = None,
    ) -> None:
        super().__init__()
        self.plan = plan
        self.deployment = plan.deployment
        self.workspace = plan.workspace
        self.ledger = plan.workspace.ledger
        self.run = run
        self.live = run.row.mode is Mode.LIVE
        self.offline = offline
        # In a frozen case, the results that stand in for the user's own tools.
        self.recorded = recorded
        # What the readers had been told before this run.
        self.earlier_reports = list(earlier_reports)
        self.deadline = Deadline(
            batches.time_limit if batches else self.deployment.budget.run_minutes * 60
        )
        self.guard = Guard(self.deployment.guardrails, run)
        self.outbox = Outbox(self.ledger, self.workspace.settings, plan.name, run.confirm)
        self._caps = caps
        self._reuse_replies = reuse_replies
        self._patient = patient
        self._batches = batches
        # What its model calls cost, as a share of what a live run would pay for them.
        self.price_share = IN_A_BATCH if batches else 1

    @classmethod
    def for_run(cls, plan: Plan, run: RunRecord) -> Self:
        row = run.row
        caps = [Cap.on_round(row, plan.deployment.budget.run_usd), plan.month_cap]
        earlier = plan.workspace.ledger.reports_before(row)
        return cls(plan, run, caps=caps, earlier_reports=earlier, patient=True)

    @classmethod
    def for_trial(
        cls,
        plan: Plan,
        run: RunRecord,
        cap: Cap,
        frozen: "Frozen | None",
        batches: "Batches | None",
    ) -> Self:
        """The eval's cap stands in for the month's. A trial does not depend on history."""
        budget = plan.deployment.budget
        usd = budget.run_usd
        if plan.deployment.writer.backend == "managed" and "run_usd" not in budget.model_fields_set:
            # A session reserves all that it may spend, and the other trials would wait for it.
            usd = defaults.MAX_USD / defaults.CONCURRENCY
        caps = [Cap.on_round(run.row, usd), cap]
        if batches:
            # A trial must not get further on its budget than a live run would.
            caps[0] = replace(caps[0], name="Half of budget.run_usd", usd=usd * IN_A_BATCH)
        earlier = frozen.earlier_reports if frozen else ()
        return cls(
            plan,
            run,
            caps=caps,
            earlier_reports=earlier,
            offline=bool(frozen),
            recorded=frozen.tool_results if frozen else None,
            batches=batches,
        )

    @classmethod
    def for_regrade(cls, plan: Plan, run: RunRecord, batches: "Batches | None") -> Self:
        """It has a run's budget to itself, and asks again, since saved replies may be at fault."""
        from_now = (Run.id == run.id, col(ModelCall.at) >= now())
        caps = [Cap("budget.run_usd", plan.deployment.budget.run_usd, from_now), plan.month_cap]
        earlier = plan.workspace.ledger.reports_before(run.row)
        return cls(
            plan,
            run,
            caps=caps,
            earlier_reports=earlier,
            offline=True,
            reuse_replies=False,
            batches=batches,
        )

    def make_shared_parts(self) -> None:
        """Call before threads start, so that they share one budget and one library."""
        _ = self.claude, self.library

    @property
    def rubric(self) -> Rubric:
        """The version that the round began with, even if the file has changed since."""
        return stored_rubric(self.plan, self.rubric_hash)

    @property
    def rubric_hash(self) -> str:
        return str(self.run.row.rubric_hash)

    @property
    def guidance(self) -> str:
        """The notes of all who asked for a Retry."""
        return "\n\n".join(filter(None, (each.note for each in rounds.all_of(self.run))))

    @cached_property
    def fetcher(self) -> Fetcher:
        """For the deployment's own sources, which guardrails do not govern."""
        return self._new_fetcher()

    def _new_fetcher(self, **options: Any) -> Fetcher:
        hosts = self.workspace.settings.allowed_hosts | own_hosts(self.deployment.all_sources)
        return self.enter_context(closing(Fetcher(hosts, deadline=self.deadline, **options)))

    @cached_property
    def library(self) -> Library:
        """It starts from what the ledger holds, so gathering comes first."""
        fetcher = None if self.offline else self._new_fetcher(permit=self.guard.check_url)
        told = [self.run.row.task, self.guidance, self.deployment.writer.instructions]
        told += [f"{member.task} {member.instructions}" for member in self.deployment.specialists]
        owner_wrote = "\n".join([*told, self.plan.runbook, *self._added_by_editors()])
        links = LinkRule(
            self.deployment.guardrails, self.workspace.settings.allowed_hosts, owner_wrote
        )
        library = Library(
            fetcher, self.run.snapshots(), keep=self.run.add_snapshot, refusal=links.refusal
        )
        library.seen.add_from_text(owner_wrote)
        searches = self.run.rows(ToolCall, ToolCall.name == "web_search")
        library.add_search("\n".join(search.output for search in searches))
        return library

    @property
    def may_choose_queries(self) -> bool:
        """Whether the writer and the specialists may say what is searched for."""
        has_tools = any(w.tools for w in (self.deployment.writer, *self.deployment.specialists))
        return may_choose_queries(self.library.snapshots, has_tools, self.deployment.guardrails)

    @property
    def today(self) -> str:
        return today_in_words(self.run.row.as_of, self.run.period)

    def _added_by_editors(self) -> set[str]:
        """Addresses that a person put in a draft. Leaving one of the writer's in is not that."""
        added: set[str] = set()
        known: set[str] = set()
        edited = rounds.editors(self.run)
        for stored in self.run.rows(StoredDraft) if edited else ():
            draft = Draft.parse(stored.text)
            named = {link.url for link in draft.links} | {c.address for c in draft.citations}
            added |= named - known if stored.number in edited else set()
            known |= named
        return added

    @cached_property
    def account(self) -> Account:
        return Account(self.run, self._caps, self.deadline, reuse_replies=self._reuse_replies)

    @cached_property
    def claude(self) -> "Claude":
        # The SDK is the slowest import of all, and a run that only skips or sends needs none.
        from signoff.claude.client import Claude

        if self._batches:
            return self._batches.client(self.account, self.deadline)
        claude = Claude(self.workspace.settings, self.account, self.deadline, patient=self._patient)
        self.callback(claude.let_cool)
        return claude


def batches_for(plan: Plan, *work: str | None) -> "Batches":
    """`work` names what is done, so that doing it again finds what was sent for it."""
    from signoff.claude.batches import Batches

    return Batches(plan.workspace.settings, plan.workspace.state / "batches" / digest(work))
