"""Read a plan's sources and set them beside its memory. `signoff sources` shares this with runs."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import partial

from signoff.core.baseline import Baseline
from signoff.core.document import Document
from signoff.core.material import Material
from signoff.core.outcome import Result
from signoff.core.period import Period
from signoff.core.snapshot import Gathered, Snapshot
from signoff.ledger.changes import recorded
from signoff.ledger.memory import Memory
from signoff.ledger.store import Ledger
from signoff.sources.change_list import change_list, for_writer
from signoff.sources.changes.noise import streaks_from
from signoff.sources.fetcher import Fetcher
from signoff.sources.gather import read_again, read_sources
from signoff.sources.layout import lay_out
from signoff.sources.memory import Reading, readings_of, recall
from signoff.sources.passages import Numbering
from signoff.sources.reports import report_address
from signoff.sources.source import Source, SourceContext
from signoff.workspace.plan import Plan


def survey(
    plan: Plan,
    fetcher: Fetcher,
    as_of: date,
    period: Period | None = None,
    *,
    remembering: bool = True,
    earlier: Sequence[Snapshot] = (),
    run_id: str = "",
) -> list[Reading]:
    """A source that fails now keeps its reading in `earlier`, which a draft may rest on."""
    ledger, sources = plan.workspace.ledger, plan.deployment.all_sources
    addresses = [source.address for source in sources]
    memory, renamed = Memory(ledger, plan.name), partial(_address_today, sources)
    baselines = memory.baselines(addresses, renamed) if remembering else {}

    def baseline(address: str) -> Snapshot | None:
        return baselines[address].snapshot if address in baselines else None

    around = SourceContext(
        plan.workspace.root, fetcher, as_of, baseline, partial(_last_report, ledger), period
    )
    kept = {snapshot.address: snapshot for snapshot in earlier}
    read = [s if s.live else kept.get(s.address, s) for s in read_sources(sources, around)]
    streaks = memory.streaks(addresses, run_id) if remembering else {}
    readings = [
        replace(reading, last_streaks=streaks_from(streaks.get(reading.snapshot.address, {})))
        for reading in recall(read, baselines)
    ]
    # A Retry also asks what differs from the round before.
    retried = recall(read, {address: Baseline(old, as_of) for address, old in kept.items()})
    doubtful = [reading.snapshot for reading in (*readings, *retried) if reading.in_doubt]
    again = read_again(sources, doubtful, around)
    return [
        reading.with_second(second) if (second := again.get(reading.snapshot.address)) else reading
        for reading in readings
    ]


def sum_up(
    plan: Plan,
    readings: Sequence[Reading],
    earlier_reports: Sequence[str],
    as_of: date,
    numbering: Numbering | None = None,
) -> Gathered:
    deployment, numbering = plan.deployment, numbering or Numbering()

    def laid_out(sources: Sequence[Source], reports: Sequence[str]) -> Material:
        return lay_out(readings_of(sources, readings), numbering, reports)

    # A linked page that fails is named to the writer, but its feed was read.
    own = [reading for reading in readings if reading.snapshot.watched]
    changes = tuple(change for reading in own for change in reading.changes(as_of))
    writers = laid_out(deployment.sources, earlier_reports)
    if listed := change_list(own, changes, as_of):
        has_history = bool(changes or recorded(plan.workspace.ledger, plan.name, limit=1))
        told = for_writer(numbering.give(listed), changes, has_history)
        writers = writers.model_copy(update={"before": (told, *writers.before)})
    team = {name: laid_out(m.sources, earlier_reports[:1]) for name, m in deployment.team.items()}
    return Gathered(
        material={"": writers, **team},
        changes=changes,
        failed={r.snapshot.address: r.snapshot.problem for r in own if r.snapshot.problem},
        partly_read={r.snapshot.address: r.snapshot.not_read for r in own if r.snapshot.not_read},
        changed=tuple(r.snapshot.address for r in own if r.state == "changed"),
        quiet=bool(own) and all(reading.state == "unchanged" for reading in own),
    )


def _address_today(sources: Sequence[Source], stored: str) -> str | None:
    addresses = {source.address for source in sources if source.was_stored_as(stored)}
    return addresses.pop() if len(addresses) == 1 else None


def _last_report(ledger: Ledger, deployment: str) -> Snapshot | None:
    for run in ledger.delivered(deployment, 1):
        if draft := run.best():
            overruled = run.row.result is not Result.SATISFIED
            caveat = ", which did not pass its checks" * overruled
            return Snapshot(
                address=report_address(deployment),
                kind="report",
                title=f"The latest {deployment} report{caveat}",
                facts={"overruled": overruled},
                document=Document.from_text(draft.text),
                published=run.row.as_of,
                private=True,
            )
    return None
