"""Whether what was read is fit to report on, decided before any model is paid."""

from collections.abc import Sequence

from signoff.core.errors import Outage, Stop
from signoff.core.outcome import Result
from signoff.core.period import Period
from signoff.core.snapshot import Snapshot
from signoff.sources.addresses import key
from signoff.sources.source import Source


def check_data(
    sources: Sequence[Source], read: Sequence[Snapshot], period: Period | None, on_faults: bool
) -> None:
    """`on_faults` says that the report is about broken rules. Raises `Stop`."""
    wanted = {key(source.address) for source in sources if source.required}
    own = [snapshot for snapshot in read if snapshot.watched]
    required = [snapshot for snapshot in own if key(snapshot.address) in wanted]
    if failed := [f"{s.address}: {s.cause.rstrip('.')}." for s in required if s.cause]:
        said = " ".join(failed)
        why = f"A required source could not be read, so no model was called. {said}"
        raise Outage(why, down="sources")
    late = _without_the_period(required, period) if period else {}
    # A report on broken rules may already be about just that.
    stalled = (s for s in required if not (on_faults and s.facts.get("broken_rules")))
    late |= {s.address: s.facts["stalled"] for s in stalled if s.facts.get("stalled")}
    faults = [
        f"{address} {why}, and may have stopped loading. "
        "If that is to be expected, give it `required: false`."
        for address, why in late.items()
    ]
    if not on_faults:
        broken = ((s, rule) for s in own for rule in s.facts.get("broken_rules", ()))
        faults += [f"{table.address}: {rule['text']}" for table, rule in broken]
    if faults:
        said = " ".join(faults)
        raise Stop(Result.FAILED, f"The data is unfit, so no model was called. {said}")


def _without_the_period(tables: Sequence[Snapshot], period: Period) -> dict[str, str]:
    """A table of customers may have no new date, so others are late only if all of them are."""
    late = [table for table in tables if table.facts.get("lacks_period")]
    if not any(t.facts.get("reaches_period") or t.facts.get("parameters") for t in tables):
        late = [table for table in tables if table.facts.get("reaches_period") is False]
    return {table.address: f"has nothing for {period.label}" for table in late}
