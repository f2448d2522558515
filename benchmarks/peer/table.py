"""The results, as Markdown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from benchmarks.peer.cases import Case
from benchmarks.peer.meter import GRADER, WRITER, Bill


@dataclass(frozen=True)
class Row:
    case: Case
    signoff: Bill
    peer_way: str
    peer: Bill

    @property
    def ratios(self) -> list[tuple[float, float | None]]:
        """Cost and time, each with its target."""
        return [
            (self.signoff.cost / self.peer.cost, self.case.cost_target),
            (self.signoff.seconds / self.peer.seconds, self.case.time_target),
        ]

    @property
    def missed(self) -> bool:
        return any(target is not None and ratio > target for ratio, target in self.ratios)

    @property
    def sides(self) -> list[tuple[str, Bill]]:
        return [("Signoff", self.signoff), ("Peer", self.peer)]


def ratios(rows: Sequence[Row]) -> str:
    return _table(
        ["Case", "Signoff", "Peer", "It", "Cost ratio", "Time ratio"],
        (
            [
                row.case.title,
                *(f"${bill.cost:.3f}, {bill.seconds:.0f} s" for _, bill in row.sides),
                row.peer_way,
                *(_against(ratio, target) for ratio, target in row.ratios),
            ]
            for row in rows
        ),
    )


def tokens(rows: Sequence[Row]) -> str:
    return _table(
        ["Case", "Side", "Calls", "Writer in / out", "Small model in / out", "CPU"],
        (
            [
                row.case.title,
                side,
                len(bill.calls),
                *("{:,} / {:,}".format(*bill.tokens(model)) for model in (WRITER, GRADER)),
                f"{bill.cpu_seconds:.1f} s",
            ]
            for row in rows
            for side, bill in row.sides
        ),
    )


def calls(rows: Sequence[Row]) -> str:
    return _table(
        ["Case", "Side", "Model", "Seconds", "In", "Of it cached", "Out", "Cost"],
        (
            [
                row.case.title,
                side,
                call.model,
                f"{call.start:.1f} to {call.end:.1f}",
                call.input_tokens,
                call.usage["cache_read_input_tokens"],
                call.output_tokens,
                f"${call.cost:.4f}",
            ]
            for row in rows
            for side, bill in row.sides
            for call in bill.calls
        ),
    )


def _against(ratio: float, target: float | None) -> str:
    if target is None:
        return f"{ratio:.2f}"
    return f"{ratio:.3f} (target {target:g}: {'met' if ratio <= target else 'missed'})"


def _table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
