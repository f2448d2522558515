"""Holds each figure of a draft against the sources that may ground it."""

import re
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from signoff.core.draft import Claim, Draft
from signoff.core.snapshot import Snapshot
from signoff.grading.evidence import Evidence
from signoff.grading.numbers.arithmetic import Sum
from signoff.grading.numbers.figure import Figure
from signoff.grading.numbers.gaps import explain
from signoff.grading.numbers.not_figures import figures_in, is_time_frame, small_words_in
from signoff.grading.numbers.own_counts import OwnCounts
from signoff.grading.numbers.profile import Profile
from signoff.grading.numbers.reader import fold
from signoff.grading.numbers.sources import Sources
from signoff.grading.numbers.stated import Stated, currencies_in
from signoff.grading.numbers.supposed import is_supposed
from signoff.grading.numbers.tool_results import ToolResult
from signoff.grading.numbers.vocabulary import CODES, PERCENT, TIMES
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
    audit, own, beneath = Audit(), OwnCounts(draft), _beneath(draft)
    sound: dict[int, list[Figure]] = {}
    # Last first, since a heading may repeat what a claim under it has worked out.
    for block, context in reversed(list(_in_context(blocks))):
        text = fold(block.text)
        stated = of(block)
        figures = _to_check(block, text, stated)
        given = [f for f in figures if _is_stated(f, text, context, stated) or sources.in_task(f)]
        settled = {figure.start for figure in given}
        rest = [f for f in figures if f.start not in settled and not own.includes(f, block, text)]
        missing = _not_worked_out(rest, given, block, stated) if stated else rest
        shown = [f for b in beneath.get(block.line, ()) for f in sound.get(b.line, ())]
        sound[block.line] = [*given, *rest] if stated and not missing else []
        audit.checked += len(given) + len(rest)
        audit.gaps += [
            f'Line {block.line}: "{figure.text}" {explain(figure, text, block, context, stated)}'
            for figure in reversed(missing)
            if not any(map(figure.borne_out_by, shown))
        ]
    audit.gaps.reverse()
    return audit


def _to_check(block: Claim, text: str, sources: list[Stated]) -> list[Figure]:
    figures = [f for f in figures_in(text) if block.marks or not is_time_frame(text, f)]
    # A writer who tallies a page's items puts that in words, so these need only not be at odds.
    words = small_words_in(text) if block.marks else []
    figures += [
        word
        for word in words
        if (word.kinds or not is_supposed(word, text))
        and any(source.counts_otherwise(word, text) for source in sources)
    ]
    return _with_column_units(sorted(figures, key=lambda figure: figure.start), block)


def _in_context(blocks: Iterable[Claim]) -> Iterator[tuple[Claim, list[str]]]:
    """Each block with the list items and headings that it stands under, nearest first."""
    parents: list[str] = []
    for block in blocks:
        parents = parents[: max(block.depth - 1, 0)]
        yield block, [*reversed(parents), *reversed(block.headings)]
        parents += [block.text] if block.depth else []


def _is_stated(figure: Figure, text: str, context: Sequence[str], sources: list[Stated]) -> bool:
    return any(
        source.names_at(figure, text) or source.states_in(figure, text, context)
        if isinstance(source, Profile)
        else source.states(figure)
        for source in sources
    )


def _not_worked_out(
    rest: list[Figure], given: list[Figure], block: Claim, sources: list[Stated]
) -> list[Figure]:
    """A result may be the operand of another, so this goes round twice."""
    if not rest or not given:
        return rest
    queries = [source for source in sources if isinstance(source, ToolResult)]
    rest = [figure for figure in rest if not any(query.filtered_by(figure) for query in queries)]
    text = fold(block.text)
    words = {word.start: word for word in small_words_in(text)}
    supposed = [f for f in rest if words.pop(f.start, None) or is_supposed(f, text)]
    known = words | {figure.start: figure for figure in given}
    # A result that is also on the page by chance still has to vouch for its example.
    targets = [*rest, *given] if supposed else rest
    for _ in range(2):
        operands = [known[start] for start in sorted(known)]
        for figure in targets:
            examples = [e for e in _around(figure, supposed) if _may_yield(e, figure)]
            examples = [e for e in examples if not any(e is each for each in operands)]
            if figure.start in known and all(e.start in known for e in examples):
                continue
            near = [each for each in _around(figure, operands) if each.start != figure.start]
            used = Sum(figure, text, near + examples, _column(figure, text, block)).operands()
            if used and any(each.start in known for each in used):
                known |= {each.start: each for each in (figure, *used)}
        if len(known) == len(operands):
            break
    return [figure for figure in rest if figure.start not in known]


def _may_yield(example: Figure, result: Figure) -> bool:
    """An example scales a price or a measure, or is a budget that buys so many."""
    scales = result.money or example.money or result.kinds - example.kinds - TIMES
    return bool(scales) and example is not result and not result.percent


def _around(figure: Figure, in_order: list[Figure]) -> list[Figure]:
    at = bisect(in_order, figure.start, key=lambda other: other.start)
    return in_order[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS]


def _column(figure: Figure, text: str, block: Claim) -> str:
    index = text.count(" | ", 0, figure.start)
    return " ".join(block.columns[index : index + 1]) if block.cells else ""


def _with_column_units(figures: list[Figure], block: Claim) -> list[Figure]:
    """A plain number in a table takes its unit from the column, or from the row's first cell."""
    if not block.cells:
        return figures
    text, typed = fold(block.text), []
    for figure in figures:
        index = text.count(" | ", 0, figure.start)
        label = f"{_column(figure, text, block)} {block.cells[0] if index else ''}"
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
