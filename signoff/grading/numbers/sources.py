"""The sources of one grading, each read at most once."""

from collections.abc import Iterable

from signoff.core.document import Document
from signoff.core.snapshot import Snapshot
from signoff.grading.evidence import Evidence
from signoff.grading.numbers.figure import Figure
from signoff.grading.numbers.profile import Profile
from signoff.grading.numbers.stated import Stated
from signoff.grading.numbers.tool_results import Calculation, ToolResult


class Sources:
    def __init__(self, snapshots: Iterable[Snapshot], evidence: Evidence) -> None:
        """A calculation may start from these snapshots, the task and other tools' results."""
        self.task = Stated(
            Snapshot(address="task", kind="text", document=Document.from_text(evidence.task))
        )
        tools = [snapshot for snapshot in evidence.library.snapshots if snapshot.kind == "tool"]
        live = (snapshot for snapshot in (*tools, *snapshots) if snapshot.live)
        self._read = {snapshot.address: self._reader(snapshot) for snapshot in live}

    def of(self, snapshots: Iterable[Snapshot]) -> list[Stated]:
        addresses = dict.fromkeys(snapshot.address for snapshot in snapshots if snapshot.live)
        return [self._read[address] for address in addresses]

    def in_task(self, figure: Figure) -> bool:
        return any(figure.same_number(f) and not figure.conflict(f) for f in self.task.figures)

    def _reader(self, snapshot: Snapshot) -> Stated:
        if snapshot.kind == "table" and "figures" in snapshot.facts:
            return Profile(snapshot)
        if snapshot.kind != "tool":
            return Stated(snapshot)
        if snapshot.title == "calculate":
            return Calculation(snapshot, self._may_start_from)
        return ToolResult(snapshot)

    def _may_start_from(self, operand: float, calculation: Calculation) -> bool:
        """Only earlier calculations count, so two cannot vouch for each other."""
        sources = list(self._read.values())
        later = sources[sources.index(calculation) :]
        usable = [s for s in sources if not (isinstance(s, Calculation) and s in later)]
        plain = Figure.exactly(operand)
        # 20% goes into a sum as 0.2, 0.8 or 1.2, and $1.2M may go in as 1.2.
        shares = [Figure.exactly(round(100 * v, 9)) for v in (operand, abs(operand - 1))]
        millions = [Figure.exactly(operand * scale) for scale in (1e6, 1e9)]
        return any(
            plain.same_number(figure)
            or (figure.percent and any(map(figure.same_number, shares)))
            or (figure.readings[0].step > 1 and any(map(figure.same_number, millions)))
            for source in (self.task, *usable)
            for figure in source.figures
        )
