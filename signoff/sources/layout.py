"""Readings as material for a writer: each passage with its id, its marks and its rank."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

from signoff.core.draft import Draft
from signoff.core.errors import public_reason
from signoff.core.markup import fenced
from signoff.core.material import Excerpt, Material, Rank, Sheet
from signoff.core.quotes import locate
from signoff.core.snapshot import Snapshot
from signoff.core.text import estimate_tokens
from signoff.core.views import unmarked, with_id
from signoff.sources.addresses import key
from signoff.sources.changes.lines import Line
from signoff.sources.marks import ABOUT_MARKS, marked_text
from signoff.sources.memory import Reading
from signoff.sources.passages import Numbering, Passage, passages_of

MAX_REPORT_TOKENS = 3000
# Lost text of more characters than this is no longer the old wording of the passage beside it.
_REPLACED_CHARACTERS = 1000

_ABOUT_UNREAD = "A source with `not_read` was only partly read. Never say that it has not changed."
_ABOUT_REPORTS = "The readers have had these reports. Repeat only what the task needs; cite none."

# Whether a line is of the earlier reading, and where it is in its reading.
_Place = tuple[bool, int]


def lay_out(
    readings: Sequence[Reading], numbering: Numbering, reports: Sequence[str] = ()
) -> Material:
    """`reports` are those already delivered, newest first."""
    drafts = [Draft.parse(report) for report in reports]
    quotes: dict[str, list[str]] = {}
    for citation in drafts[0].citations if drafts else ():
        quotes.setdefault(key(citation.address), []).append(citation.quote or "")
    sheets = (_compared(r, numbering, quotes.get(key(r.snapshot.address), [])) for r in readings)
    notes = [ABOUT_MARKS] * any(r.state == "changed" and not r.rewritten for r in readings)
    notes += [_ABOUT_UNREAD] * any(reading.snapshot.not_read for reading in readings)
    return Material(sheets=tuple(sheets), before=tuple(notes), after=tuple(_already_said(drafts)))


def sheet_of(source: Snapshot, *, furniture: bool = False) -> Sheet:
    """A source by itself, as a tool shows it."""
    passages = (p for p in passages_of(source) if furniture or not p.lines[0].block.furniture)
    excerpts = (
        _excerpt(passage, [(passage, line) for line in passage.lines]) for passage in passages
    )
    return Sheet(about=_about(source), excerpts=tuple(excerpts))


def _compared(reading: Reading, numbering: Numbering, quotes: Sequence[str]) -> Sheet:
    source, earlier = numbering.give(reading.snapshot), reading.earlier_copy
    state = "mostly rewritten" if reading.rewritten else reading.state
    about = _about(source, state=state, earlier=earlier and earlier.address)
    if source.problem:
        why = public_reason(source.problem) or "It was not read."
        return Sheet(about=about, excerpts=(Excerpt(numbers=(), text=why, rank=Rank.FIGURE),))
    now, then = _by_line(source), _by_line(numbering.give(earlier)) if earlier else {}
    lines = [line for line in reading.lines if line.mark or not line.block.furniture]
    ranks = _ranks(reading, lines, quotes)
    if reading.rewritten:
        lines = [line._replace(mark="") for line in lines if line.mark != "old"]
    placed = [((then if line.mark == "old" else now)[line.order], line) for line in lines]
    excerpts = []
    for _, its in groupby(zip(_homes(placed), placed, strict=True), lambda pair: pair[0].number):
        homes, own = zip(*its, strict=True)
        excerpts.append(_excerpt(homes[0], own, min(ranks[_place(line)] for _, line in own)))
    return Sheet(about=about, excerpts=tuple(excerpts))


def _by_line(source: Snapshot) -> dict[int, Passage]:
    return {line.order: passage for passage in passages_of(source) for line in passage.lines}


def _homes(placed: Sequence[tuple[Passage, Line]]) -> Iterator[Passage]:
    """The passage that each line is shown with. Lost lines go with what took their place."""
    done = 0
    for is_old, its in groupby(placed, lambda pair: pair[1].mark == "old"):
        run = list(its)
        beside = placed[done + len(run) :][:1] or placed[:done][-1:]
        if is_old and beside and sum(len(line.text) for _, line in run) <= _REPLACED_CHARACTERS:
            yield from [beside[0][0]] * len(run)
        else:
            yield from (passage for passage, _ in run)
        done += len(run)


def _excerpt(
    home: Passage, placed: Sequence[tuple[Passage, Line]], rank: Rank = Rank.REST
) -> Excerpt:
    runs = groupby(placed, lambda pair: pair[0].number)
    texts = [with_id(number, marked_text([line for _, line in run])) for number, run in runs]
    first = home.lines[0].block
    return Excerpt(
        numbers=tuple(dict.fromkeys([home.number, *(passage.number for passage, _ in placed)])),
        text="\n".join(texts),
        lead=home.lead,
        heading=first.card or (first.text if first.kind == "heading" else ""),
        rank=rank,
    )


def _ranks(reading: Reading, lines: Sequence[Line], quotes: Sequence[str]) -> dict[_Place, Rank]:
    if not reading.baseline:
        return dict.fromkeys(map(_place, lines), Rank.FIRST_READ)
    ranks = {_place(line): Rank.CHANGE if line.mark else Rank.REST for line in lines}
    text = "\n".join(unmarked(line.text) for line in lines) if quotes else ""
    for span in filter(None, (locate(quote, text) for quote in quotes)):
        for line in lines[text.count("\n", 0, span[0]) : text.count("\n", 0, span[1]) + 1]:
            ranks[_place(line)] = min(ranks[_place(line)], Rank.CITED)
    return ranks | dict.fromkeys(map(_place, reading.changed_figures), Rank.FIGURE)


def _place(line: Line) -> _Place:
    return line.mark == "old", line.order


def _about(source: Snapshot, **more: object) -> dict[str, str]:
    own = {"address": source.address, "title": source.title[:200], "published": source.published}
    about = {**own, **more, "not_read": source.not_read}
    return {name: str(value) for name, value in about.items() if value}


def _already_said(reports: Sequence[Draft]) -> list[str]:
    """Each claim once, without its marks and sources."""
    blocks, said, room = [], set(), MAX_REPORT_TOKENS
    for age, report in enumerate(reports, 1):
        claims = list(dict.fromkeys(c.text for c in report.claims if c.text not in said))
        said.update(claims)
        sizes = accumulate(estimate_tokens(claim) + 1 for claim in claims)
        kept = claims[: sum(size <= room for size in sizes)]
        room -= sum(estimate_tokens(claim) + 1 for claim in kept)
        if more := len(claims) - len(kept):
            kept.append(f"[Left out: {more} more of its points]")
        if kept:
            blocks.append(fenced("earlier-report", "\n".join(kept), reports_ago=age))
    return [_ABOUT_REPORTS, *blocks] if blocks else []
