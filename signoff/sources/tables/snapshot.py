"""A table as the writer and the grader see it."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from signoff.core.document import Document
from signoff.core.snapshot import Snapshot
from signoff.core.text import digest, plural
from signoff.sources.source import SourceContext
from signoff.sources.tables.drift import drift_facts
from signoff.sources.tables.facts import Fact, portion, profile_facts
from signoff.sources.tables.profile import profile_of
from signoff.sources.tables.rules import Outcome, try_rules
from signoff.sources.tables.spec import TableSource
from signoff.sources.tables.table import Table
from signoff.sources.tables.words import written

ROWS_SHOWN = 100
CELLS_SHOWN = 1000
EXAMPLES_SHOWN = 3
_CELL_CHARACTERS = 300


def table_snapshot(source: TableSource, title: str, around: SourceContext) -> Snapshot:
    table = source.load(around.root)
    profile = profile_of(table, source)
    outcomes = list(try_rules(table, source, around.root, around.as_of))
    broken = [outcome for outcome in outcomes if outcome.broken]
    drift = drift_facts(profile, around.baseline(source.address), around.as_of)
    facts = [*profile_facts(profile), *_rule_facts(outcomes, table.rows), *drift]
    if table.had_units:
        facts.append(Fact("A row of units under the header was left out."))
    if table.had_totals:
        facts.append(Fact("A last row of totals was left out."))
    figures = _figures(facts)
    lines = [fact.text for fact in facts]
    if source.share_rows:
        lines += _shared_rows(table, broken, figures["columns"])
    return Snapshot(
        address=source.address,
        kind="table",
        title=title,
        document=Document.from_text("\n".join(lines)),
        private=True,
        facts={
            "profile": asdict(profile),
            "digest": digest([column.checksum() for column in table.columns]),
            "figures": figures,
            "drift": [asdict(fact) for fact in drift],
            "broken_rules": [
                {"columns": o.columns, "rows": len(o.rows), "text": _rule_fact(o, table.rows).text}
                for o in broken
            ],
        },
    )


def _rule_facts(outcomes: Sequence[Outcome], rows: int) -> Iterator[Fact]:
    if outcomes:
        broken = sum(outcome.broken for outcome in outcomes)
        yield Fact(f"The table breaks {plural(broken, 'rule')}.", (broken,))
    for outcome in sorted(outcomes, key=lambda outcome: not outcome.broken):
        yield _rule_fact(outcome, rows)


def _rule_fact(outcome: Outcome, rows: int) -> Fact:
    names = outcome.columns
    subject = f"Column{'s' * (len(names) > 1)} {' and '.join(names)}" if names else "The table"
    rule, figures = f"{subject} must {outcome.demand}", outcome.figures
    if outcome.rows:
        text, *counts = portion(len(outcome.rows), "row", rows)
        return Fact(f"Broken rule: {rule}, and fails in {text}.", (*figures, *counts), names)
    if outcome.fault:
        return Fact(f"Broken rule: {rule}, but {outcome.fault}.", figures, names)
    return Fact(f"Rule met: {rule}.", figures, names)


def _figures(facts: Sequence[Fact]) -> dict[str, Any]:
    figures: dict[str, Any] = {"table": [], "columns": {}}
    for fact in facts:
        lists = [figures["columns"].setdefault(name, []) for name in fact.columns]
        for numbers in lists or [figures["table"]]:
            numbers += fact.figures
    return figures


def _shared_rows(
    table: Table, broken: Sequence[Outcome], figures: dict[str, list[float]]
) -> Iterator[str]:
    """The first rows, and some that break each rule. Their numbers are added to `figures`."""
    first = min(table.rows, ROWS_SHOWN, CELLS_SHOWN // len(table.columns))
    if first < table.rows:
        yield "Below are only the first rows, and examples of broken rules. Use query for the rest."
    examples = (row for outcome in broken for row in outcome.rows[:EXAMPLES_SHOWN])
    for row in sorted({*range(first), *examples}):
        cells = []
        for column in table.columns:
            value = None if column.empty[row] else column.misfits.get(row, column.values.iat[row])
            if isinstance(value, float):
                figures[column.name].append(float(value))
            text = written(value)
            cut = "… (cut short)" * (len(text) > _CELL_CHARACTERS)
            cells.append(f"{column.name}: {text[:_CELL_CHARACTERS]}{cut}")
        yield f"Row {row + 1}: {'; '.join(cells)}"
