"""Read a plan's sources and set them beside its memory. `signoff sources` shares this with runs."""

from collections.abc import Sequence
from datetime import date

from signoff.core.snapshot import Gathered, Snapshot
from signoff.ledger.memory import Memory
from signoff.sources.fetcher import Fetcher
from signoff.sources.gather import read_sources
from signoff.sources.layout import lay_out
from signoff.sources.memory import Reading, readings_of, recall
from signoff.sources.source import Source, Surroundings
from signoff.workspace.plan import Plan


def survey(plan: Plan, fetcher: Fetcher, as_of: date, *, remembering: bool = True) -> list[Reading]:
    ledger, sources = plan.workspace.ledger, plan.deployment.all_sources
    addresses = [source.address for source in sources]
    baselines = Memory(ledger, plan.name).baselines(addresses) if remembering else {}

    def baseline(address: str) -> Snapshot | None:
        return baselines[address].snapshot if address in baselines else None

    def last_report(name: str) -> Snapshot | None:
        from tasks import chain  # It brings the model client, which only a run needs.

        return chain.last_report(ledger, name)

    around = Surroundings(plan.workspace.root, fetcher, as_of, baseline, last_report)
    return recall(read_sources(sources, around), baselines)


def sum_up(plan: Plan, readings: Sequence[Reading], earlier_reports: Sequence[str]) -> Gathered:
    deployment = plan.deployment

    def shown(sources: Sequence[Source], reports: Sequence[str]) -> str:
        return lay_out(readings_of(sources, readings), deployment.source_tokens, reports)

    # A linked page that fails is named to the writer, but its feed was read.
    own = [reading for reading in readings if reading.snapshot.watched]
    return Gathered(
        text=shown(deployment.sources, earlier_reports),
        for_specialists={
            name: shown(member.sources, earlier_reports[:1])
            for name, member in deployment.team.items()
        },
        failed={r.snapshot.address: r.snapshot.problem for r in own if r.snapshot.problem},
        changed=tuple(r.snapshot.address for r in own if r.state == "changed"),
        quiet=bool(own) and all(reading.state == "unchanged" for reading in own),
    )
