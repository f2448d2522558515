"""A table as the writer and the grader see it."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from signoff.core.document import Block, Document
from signoff.core.snapshot import Snapshot
from signoff.core.text import plural
from signoff.sources.source import SourceContext
from signoff.sources.tables.cells import check_size
from signoff.sources.tables.column import Column
from signoff.sources.tables.drift import drift_facts
from signoff.sources.tables.facts import portion, profile_facts
from signoff.sources.tables.grid import Heading, grid_blocks, numbers_a_period
from signoff.sources.tables.options import TableOptions
from signoff.sources.tables.profile import names_an_identifier, profile_of
from signoff.sources.tables.rules import Outcome, try_rules
from signoff.sources.tables.stored import packed
from signoff.sources.tables.table import Table
from signoff.sources.tables.words import written

ROWS_SHOWN = 100
CELLS_SHOWN = 1000
EXAMPLES_SHOWN = 3
WHOLE_CELLS = 100_000

_FIRST_ROWS = "Below are only the first rows, and examples of broken rules. Use query for the rest."


def table_snapshot(
    table: Table, options: TableOptions, address: str, title: str, around: SourceContext
) -> Snapshot:
    visible = table.visible(options)
    profile = profile_of(table, visible, options)
    outcomes = list(try_rules(table, options, around.root, around.as_of))
    broken = [outcome for outcome in outcomes if outcome.broken]
    drift = drift_facts(profile, table.digest, around.baseline(address), around.as_of)
    facts = [*profile_facts(profile), *_rule_facts(outcomes, table.rows), *drift, *table.notes]
    blocks = [Block(text=fact) for fact in facts]
    if options.shows_rows:
        blocks += _shared_rows(visible, options, broken)
    return Snapshot(
        address=address,
        kind="table",
        title=title,
        document=Document(blocks=tuple(blocks)),
        private=True,
        facts={
            "profile": asdict(profile),
            "digest": table.digest,
            "drift": [{"text": fact} for fact in drift],
            "broken_rules": [
                {"columns": o.columns, "rows": len(o.rows), "text": _rule_fact(o, table.rows)}
                for o in broken
            ],
            "period": around.period and around.period.stored(),
            "reaches_period": around.period and table.reaches(around.period),
            **_lateness(table, around, around.baseline(address)),
            **({"parquet": packed(visible)} if options.share_rows else {}),
        },
    )


def whole_table(
    table: Table, options: TableOptions, address: str, title: str, around: SourceContext
) -> Snapshot:
    """For a report from elsewhere, whose writer had no `query` and may have used any row."""
    visible = table.visible(options)
    check_size(visible.rows, len(visible.columns), WHOLE_CELLS)
    profiled = options.model_copy(update={"share_rows": False})
    snapshot = table_snapshot(table, profiled, address, title, around)
    headings = _headings(visible, options)
    totals = (
        Block(text=f"Column {c.name} has a total of {written(round(c.values.sum(), 6))}.")
        for c, heading in zip(visible.columns, headings, strict=True)
        if c.type == "number" and not heading.labels_rows
    )
    rows = ([c.cell(row) for c in visible.columns] for row in range(visible.rows))
    blocks = (*snapshot.document.blocks, *totals, *grid_blocks(headings, rows))
    return Snapshot(**dict(snapshot) | {"document": Document(blocks=blocks)})


def _lateness(table: Table, around: SourceContext, baseline: Snapshot | None) -> dict[str, str]:
    """`stalled` says why it seems to have stopped loading."""
    if period := around.period:
        newest = table.stops_short_of(period)
        return {"stalled": f"has nothing after {newest} for {period.label}"} if newest else {}
    if not (baseline and baseline.facts.get("digest") == table.digest):
        return {"rows_due": str(table.next_rows_due(around.as_of) or "")}
    due = baseline.facts.get("rows_due", "")
    is_late = due and due < str(around.as_of)
    return {"rows_due": due, "stalled": f"should have had new rows by {due}" if is_late else ""}


def _rule_facts(outcomes: Sequence[Outcome], rows: int) -> Iterator[str]:
    if outcomes:
        yield f"The table breaks {plural(sum(outcome.broken for outcome in outcomes), 'rule')}."
    for outcome in sorted(outcomes, key=lambda outcome: not outcome.broken):
        yield _rule_fact(outcome, rows)


def _rule_fact(outcome: Outcome, rows: int) -> str:
    names = outcome.columns
    subject = f"Column{'s' * (len(names) > 1)} {' and '.join(names)}" if names else "The table"
    rule = f"{subject} must {outcome.demand}"
    if outcome.rows:
        return f"Broken rule: {rule}, and fails in {portion(len(outcome.rows), 'row', rows)}."
    return f"Broken rule: {rule}, but {outcome.fault}." if outcome.fault else f"Rule met: {rule}."


def _shared_rows(table: Table, options: TableOptions, broken: Sequence[Outcome]) -> Iterator[Block]:
    """The first rows, and some that break each rule."""
    first = min(table.rows, ROWS_SHOWN, CELLS_SHOWN // len(table.columns))
    if first < table.rows:
        yield Block(text=_FIRST_ROWS)
    examples = (row for outcome in broken for row in outcome.rows[:EXAMPLES_SHOWN])
    shown = sorted({*range(first), *examples})
    rows = ([c.cell(row) for c in table.columns] for row in shown)
    yield from grid_blocks(_headings(table, options), rows)


def _headings(table: Table, options: TableOptions) -> list[Heading]:
    keys = [table.find(name) for name in options.key]
    return [_heading(c, any(c is key for key in keys)) for c in table.columns]


def _heading(column: Column, is_key: bool) -> Heading:
    named = names_an_identifier(column.name) or numbers_a_period(column.name)
    if column.type not in ("number", "empty") or is_key or (named and column.places == 0):
        return Heading(column.name, labels_rows=True)
    return Heading(column.name, False, *column.measure)
