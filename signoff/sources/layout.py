"""The sources as the writer is shown them: all that is new, then as much else as fits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import accumulate, groupby, pairwise

from signoff.core.document import Document
from signoff.core.draft import Draft
from signoff.core.errors import public_reason
from signoff.core.markup import fenced
from signoff.core.quotes import locate
from signoff.core.text import estimate_tokens
from signoff.core.views import GAP, legend, unmarked
from signoff.sources.addresses import key
from signoff.sources.changes.lines import Line
from signoff.sources.marks import ABOUT_MARKS, marked_text
from signoff.sources.memory import Reading

# New text is not held to `source_tokens`, but it must leave the model room to answer.
MAX_NEW_TOKENS = 200_000
MAX_REPORT_TOKENS = 3000

_PASSAGE_CHARACTERS = 300
_CONTEXT_LINES = 3
_CONTEXT_CHARACTERS = 120
_BARE_CHARACTERS = 40
_HEADING_CHARACTERS = 60
_MAX_HEADINGS = 40
# The outlines take about this much of `source_tokens`.
_OUTLINE_SHARE = 0.1

_ABOUT_GAPS = f"{GAP} stands for text left out. search_sources and fetch reach all of it."
_ABOUT_UNREAD = "A source with `not_read` was only partly read. Never say that it has not changed."
_ABOUT_REPORTS = "The readers have had these reports. Repeat only what the task needs; cite none."


class _Rank(IntEnum):
    CHANGE = 0
    FIRST_READ = 1
    CITED = 2
    NEAR_A_CHANGE = 3
    REST = 4


@dataclass
class _Passage:
    lines: list[Line]
    rank: _Rank
    shown: bool = False

    @cached_property
    def tokens(self) -> int:
        return estimate_tokens(marked_text(self.lines)) + 1


def lay_out(readings: Sequence[Reading], source_tokens: int, reports: Sequence[str] = ()) -> str:
    """`reports` are those already delivered, newest first."""
    drafts = [Draft.parse(report) for report in reports]
    quotes: dict[str, list[str]] = {}
    for citation in drafts[0].citations if drafts else ():
        quotes.setdefault(key(citation.address), []).append(citation.quote or "")
    cut = [_passages(r, quotes.get(key(r.snapshot.address), [])) for r in readings]
    room = source_tokens - sum(estimate_tokens(_fence(reading, "")) for reading in readings)
    if sum(passage.tokens for passages in cut for passage in passages) > room:
        room -= int(source_tokens * _OUTLINE_SHARE)
    _choose(cut, room)
    partial = sum(not all(passage.shown for passage in passages) for passages in cut)
    outline_tokens = source_tokens * _OUTLINE_SHARE / max(partial, 1)
    notes = [ABOUT_MARKS] if any(reading.state == "changed" for reading in readings) else []
    blocks = [_fence(r, _body(p, outline_tokens)) for r, p in zip(readings, cut, strict=True)]
    notes += filter(None, [legend("\n".join(blocks))])
    notes += [_ABOUT_UNREAD] * any(reading.snapshot.not_read for reading in readings)
    return "\n\n".join(notes + [_ABOUT_GAPS] * bool(partial) + blocks + _already_said(drafts))


def _passages(reading: Reading, quotes: Sequence[str]) -> list[_Passage]:
    document = reading.snapshot.document
    lines = [line for line in reading.lines if line.mark or not line.block.furniture]
    ranks = _ranks(lines, quotes, document) if reading.baseline else [_Rank.FIRST_READ] * len(lines)
    passages: list[_Passage] = []
    length = 0
    for line, rank in zip(lines, ranks, strict=True):
        if not passages or passages[-1].rank != rank or length >= _PASSAGE_CHARACTERS:
            passages.append(_Passage([], rank))
            length = 0
        passages[-1].lines.append(line)
        length += len(line.text)
    return passages


def _ranks(lines: list[Line], quotes: Sequence[str], document: Document) -> list[_Rank]:
    ranks = [_Rank.REST] * len(lines)
    changed = [index for index, line in enumerate(lines) if line.mark]
    first_lines = {
        line.position: index
        for index, line in reversed(list(enumerate(lines)))
        if line.mark != "old"
    }

    def labels(index: int) -> list[int]:
        """Its heading, its card's name and its table's headers, however far above they are."""
        line = lines[index]
        blocks = [] if line.mark == "old" else document.labels_of(line.position)
        return [first_lines[at] for at in blocks if at in first_lines]

    for rank, indexes in ((_Rank.NEAR_A_CHANGE, changed), (_Rank.CITED, _quoted(lines, quotes))):
        for index in indexes:
            for near in (index, *_context(lines, index), *labels(index)):
                ranks[near] = rank
    for index in changed:
        # A bare figure means nothing without the lines around it. Other changes can stand alone.
        text = lines[index].text
        bare = len(text) <= _BARE_CHARACTERS and any(map(str.isdigit, text))
        for near in (index, *labels(index), *(_context(lines, index) if bare else ())):
            ranks[near] = _Rank.CHANGE
    return ranks


def _quoted(lines: list[Line], quotes: Sequence[str]) -> Iterator[int]:
    text = "\n".join(unmarked(line.text) for line in lines) if quotes else ""
    for quote in quotes:
        if span := locate(quote, text):
            yield from range(text.count("\n", 0, span[0]), text.count("\n", 0, span[1]) + 1)


def _context(lines: list[Line], index: int) -> Iterator[int]:
    """The short lines around one, such as the plan's name above a price and the unit below it."""
    for step, reach in ((-1, _CONTEXT_LINES), (1, 1)):
        for near in range(index + step, index + step * (reach + 1), step):
            if not 0 <= near < len(lines) or len(lines[near].text) > _CONTEXT_CHARACTERS:
                break
            yield near


def _choose(cut: list[list[_Passage]], room: int) -> None:
    """Rank by rank, the sources take turns from the top, so a long one crowds out no short one."""
    used = 0
    for rank in _Rank:
        limit = room if rank >= _Rank.CITED else max(room, MAX_NEW_TOKENS)
        queue: list[tuple[int, _Passage]] = []
        for passages in cut:
            own = [passage for passage in passages if passage.rank is rank]
            queue += zip(accumulate(passage.tokens for passage in own), own, strict=True)
        for _, passage in sorted(queue, key=lambda turn: turn[0]):
            if used + passage.tokens > limit:
                break
            passage.shown = True
            used += passage.tokens


def _body(passages: list[_Passage], outline_tokens: float) -> str:
    parts = [
        marked_text([line for passage in run for line in passage.lines]) if shown else GAP
        for shown, run in groupby(passages, lambda passage: passage.shown)
    ]
    if left_out := [passage for passage in passages if not passage.shown]:
        new = sum(passage.tokens for passage in left_out if passage.rank < _Rank.CITED)
        size = f"{sum(passage.tokens for passage in left_out):,} tokens"
        size += f", {new:,} of them new" if new else ""
        parts.append(f"[Left out: {size}. Outline: {_outline(left_out, outline_tokens)}]")
    return "\n".join(parts)


def _outline(passages: list[_Passage], tokens: float) -> str:
    """Headings spread over the whole, or where there are none, the ways that passages open."""
    texts = [line.text for passage in passages for line in passage.lines]
    headings = [
        text
        for text, below in pairwise(texts)
        if len(text) <= _HEADING_CHARACTERS < len(below) and not text.endswith((".", ":"))
    ]
    labels = list(dict.fromkeys(headings or (_opening(p.lines[0].text) for p in passages)))
    each = estimate_tokens(" | ".join(labels)) / len(labels) + 1
    count = max(1, min(len(labels), _MAX_HEADINGS, int((tokens - 15) / each)))
    return " | ".join(labels[index * len(labels) // count] for index in range(count))


def _opening(text: str) -> str:
    """Cut between words, since half a number is another number."""
    if len(text) <= _HEADING_CHARACTERS:
        return text
    start = text[:_HEADING_CHARACTERS]
    return f"{start.rpartition(' ')[0] or start.rstrip('0123456789')}…"


def _fence(reading: Reading, text: str) -> str:
    snapshot, earlier = reading.snapshot, reading.earlier_copy
    return fenced(
        "source",
        text if snapshot.problem is None else public_reason(snapshot.problem) or "It was not read.",
        address=snapshot.address,
        title=snapshot.title[:200],
        published=snapshot.published,
        state=reading.state,
        not_read=snapshot.not_read,
        earlier=earlier and earlier.address,
    )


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
