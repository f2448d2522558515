"""Holds each figure of a draft against the sources that may ground it."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from signoff.core.draft import Claim, Draft
from signoff.core.snapshot import Snapshot
from signoff.grading.evidence import Evidence
from signoff.grading.numbers.arithmetic import Sum, is_supposed
from signoff.grading.numbers.figure import Figure
from signoff.grading.numbers.gaps import explain
from signoff.grading.numbers.not_figures import figures_in, small_words_in
from signoff.grading.numbers.own_counts import OwnCounts
from signoff.grading.numbers.profile import Profile
from signoff.grading.numbers.reader import fold
from signoff.grading.numbers.sources import Sources
from signoff.grading.numbers.stated import Stated, currencies_in
from signoff.grading.numbers.tool_results import ToolResult
from signoff.grading.numbers.vocabulary import CODES, PERCENT
from signoff.grading.outline import outside

# Only this many figures on each side of one are looked at as its operands.
_NEIGHBOURS = 10
_MONEY_COLUMN = re.compile(r"pric|cost|fee|revenue|amount|spend", re.I)
_PERCENT_COLUMN = re.compile(r"%|percent|share|rate\b", re.I)


@dataclass
class Audit:
    checked: int = 0
    gaps: list[str] = field(default_factory=list)


def audit_cited(draft: Draft, evidence: Evidence, exempt: Iterable[str] = ()) -> Audit:
    """Each figure against what its own claim cites. A heading borrows from the claims under it."""
    pages = evidence.library.open_all(c.address for c in draft.citations if c.address)
    sources = Sources(pages.values(), evidence)
    beneath = _beneath(draft)

    def cited(block: Claim) -> list[Stated]:
        citations = (c for b in (block, *beneath.get(block.line, ())) for c in draft.cited_by(b))
        return sources.of(pages[c.address] for c in citations if c.address)

    return _audit(draft, outside(draft, exempt), sources, cited)


def ungrounded_in(draft: Draft, texts: Sequence[Snapshot], evidence: Evidence) -> list[str]:
    """Gaps for the figures that are in none of these snapshots, whatever the draft cites."""
    sources = Sources(texts, evidence)
    everything = sources.of(texts)
    return _audit(draft, draft.visible, sources, lambda block: everything).gaps


def _audit(
    draft: Draft, blocks: Iterable[Claim], sources: Sources, of: Callable[[Claim], list[Stated]]
) -> Audit:
    audit, own = Audit(), OwnCounts(draft)
    open_blocks: list[tuple[Claim, str, list[Stated], list[Figure]]] = []
    passed: dict[int, list[Figure]] = {}
    parents: dict[int, str] = {}
    for block in blocks:
        text = fold(block.text)
        parents = {d: t for d, t in parents.items() if d < block.depth}
        context = [*reversed(parents.values()), *reversed(block.headings)]
        parents[block.depth] = text if block.depth else ""
        if not (figures := _with_column_units(figures_in(text), block)):
            continue
        stated = of(block)
        given = [f for f in figures if _is_stated(f, text, context, stated) or sources.in_task(f)]
        settled = {figure.start for figure in given}
        rest = [f for f in figures if f.start not in settled and not own.includes(f, block, text)]
        missing = _not_worked_out(rest, given, text) if rest and stated else rest
        if given:
            missing = [figure for figure in missing if not _is_filter(figure, stated)]
        audit.checked += len(given) + len(rest)
        passed[block.line] = [] if missing or not block.marks else figures
        open_blocks.append((block, text, stated, missing))
    beneath = _beneath(draft)
    for block, text, stated, missing in open_blocks:
        # A heading may repeat what a claim under it has worked out.
        shown = [f for b in beneath.get(block.line, ()) for f in passed.get(b.line, ())]
        audit.gaps += [
            f'Line {block.line}: "{figure.text}" {explain(figure, block, text, stated)}'
            for figure in missing
            if not any(map(figure.borne_out_by, shown))
        ]
    return audit


def _is_stated(figure: Figure, text: str, context: Sequence[str], sources: list[Stated]) -> bool:
    return any(
        source.names_at(figure, text) or source.states_in(figure, text, context)
        if isinstance(source, Profile)
        else source.states(figure)
        for source in sources
    )


def _is_filter(figure: Figure, sources: list[Stated]) -> bool:
    return any(isinstance(source, ToolResult) and source.filtered_by(figure) for source in sources)


def _not_worked_out(open_figures: list[Figure], given: list[Figure], text: str) -> list[Figure]:
    """A result may be the operand of another, so this goes round twice."""
    if not given:
        return open_figures
    supposed = [figure for figure in open_figures if is_supposed(figure, text)]
    known = {figure.start: figure for figure in (*given, *small_words_in(text))}
    for _ in range(2):
        for figure in (figure for figure in open_figures if figure.start not in known):
            # An example's size may scale a price, and nothing else.
            pool = [*known.values(), *(supposed if figure.money else ())]
            near = sorted(pool, key=lambda f: abs(f.start - figure.start))[: 2 * _NEIGHBOURS]
            if operands := Sum(figure, text, near).operands():
                known |= {used.start: used for used in (figure, *operands)}
    return [figure for figure in open_figures if figure.start not in known]


def _with_column_units(figures: list[Figure], block: Claim) -> list[Figure]:
    """A plain number in a table takes its unit from the column, or from the row's first cell."""
    if not block.cells:
        return figures
    text, typed = fold(block.text), []
    for figure in figures:
        index = text.count(" | ", 0, figure.start)
        label = f"{' '.join(block.columns[index : index + 1])} {block.cells[0] if index else ''}"
        money = currencies_in(label) or (CODES if _MONEY_COLUMN.search(label) else frozenset())
        units = money | (PERCENT if _PERCENT_COLUMN.search(label) else frozenset())
        typed.append(replace(figure, open_to=figure.open_to | units))
    return typed


def _beneath(draft: Draft) -> dict[int, Sequence[Claim]]:
    """From the line of each heading or table header to the claims that stand under it."""
    under: dict[int, Sequence[Claim]] = {s.line: s.claims for s in draft.sections}
    rows: list[Claim] = []
    for block in draft.visible:
        if block.kind == "header":
            under[block.line] = rows = []
        elif block.kind == "row":
            rows.append(block)
    return under
