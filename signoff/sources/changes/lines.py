"""Two readings of a source, line by line."""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from itertools import chain, groupby
from typing import Literal, NamedTuple

from rapidfuzz.distance import Indel

from signoff.core.document import Block, Document
from signoff.core.folding import squeeze
from signoff.core.passages import pieces
from signoff.core.snapshot import Snapshot
from signoff.core.views import COLLAPSED, UNSURE, shown, unmarked
from signoff.sources.changes.alignment import matches
from signoff.sources.changes.tokens import has_price, is_bare

_LONG_LINE = 1000
_LONG_ROW = 5000
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")
_MAX_LIKENESSES = 100_000

# `old` stood in the earlier reading only, and `new` stands in the later one only.
LineState = Literal["", "new", "old"]


class Line(NamedTuple):
    text: str
    mark: LineState = ""
    # What stood before it in the text: a line break, unless it is a later part of a long line.
    glue: str = "\n"
    # Where it is in its document, which for an `old` line is the earlier one.
    position: int = 0
    block: Block = Block(text="")
    # Its place among that document's lines.
    order: int = 0

    @property
    def furniture(self) -> bool:
        return self.block.furniture and not self.block.doubtful and not has_price(self.text)

    @property
    def meaning(self) -> str:
        """To be struck out is a change. To be folded away, or harder to read, is not."""
        return " ".join(self.text.removeprefix(COLLAPSED).replace(UNSURE, "").split())


def compare(old: Snapshot | None, new: Snapshot) -> list[Line]:
    """The new reading line by line, with the lines that it lost set where they stood.

    Furniture is never marked.
    """
    lines = shown_lines(new.document)
    if old is None or same_table(old, new):
        return lines
    if old.kind == new.kind == "feed":
        return list(_compare_feeds(old, new))
    if flat := flat_text(old, new):
        compared = _compare(shown_lines(old.document), shown_lines(Document.from_text(flat)))
        return list(_marked_like(lines, compared))
    as_json = old.kind == new.kind == "json" and any(b.cells for b in old.document.blocks)
    return _compare(shown_lines(old.document), lines, as_json=as_json)


def flat_text(old: Snapshot, new: Snapshot) -> str:
    """The new reading as ledger format 0001 would have it, if the old one is from then."""
    return "" if "structured" in old.facts else str(new.facts.get("flat_text", ""))


def _marked_like(lines: list[Line], flat: list[Line]) -> Iterator[Line]:
    """The marks of a comparison of flat texts, carried over to the same page's own lines."""
    # Only a line that has stayed can tie the two together.
    keys = ["" if line.mark else squeeze(line.text) for line in flat]
    own = [squeeze(unmarked(line.text)) or " " for line in lines]
    flat_at = own_at = 0
    for i, j in (*matches(keys, own), (len(flat), len(lines))):
        between = flat[flat_at:i]
        new = _newer(own[own_at:j], between)
        # Flat text does not say what is furniture, but the lines that took its place do.
        near = [lines[own_at + at] for at in new] or lines[max(own_at - 1, 0) : j + 1]
        if not near or not all(line.furniture for line in near):
            yield from (line for line in between if line.mark == "old")
        for at, line in enumerate(lines[own_at:j]):
            yield line._replace(mark="new") if at in new and not line.furniture else line
        yield from lines[j : j + 1]
        flat_at, own_at = i + 1, j + 1


def same_table(old: Snapshot, new: Snapshot) -> bool:
    """By its cells, names and broken rules, however its profile is worded."""
    if not old.kind == new.kind == "table" or "digest" not in old.facts:
        return False
    before, now = (
        (f["digest"], list(f["profile"]["columns"]), [rule["text"] for rule in f["broken_rules"]])
        for f in (old.facts, new.facts)
    )
    return before == now


def _newer(own: list[str], flat: list[Line]) -> Collection[int]:
    """Which of these lines are more like a new flat line than like one that stayed."""
    new, stayed = ([squeeze(ln.text) for ln in flat if ln.mark == mark] for mark in ("new", ""))
    if not new:
        return ()
    everything = range(len(own))
    if len(own) * len(flat) > _MAX_LIKENESSES:
        return everything

    def likeness(text: str, others: list[str]) -> float:
        return max((Indel.normalized_similarity(text, other) for other in others), default=0)

    closer = {
        at for at in everything if likeness(own[at], new) > max(likeness(own[at], stayed), 0.4)
    }
    return closer or everything


def _compare_feeds(old: Snapshot, new: Snapshot) -> Iterator[Line]:
    """Entries are matched by id. One that has dropped off the end, or come back, is not news."""
    before, seen = _entries(old, old.document), set(old.facts["seen"])
    flat = _entries(new, Document.from_text(flat_text(old, new)))
    for entry, lines in _entries(new, new.document).items():
        if entry in flat and entry in before:
            # The day that leads an entry is now read rightly from more spellings.
            first, *rest = before[entry]
            headline = f"{lines[0].text.partition(' ')[0]} {first.text.partition(' ')[2]}"
            then = [first._replace(text=headline), *rest]
            yield from _marked_like(lines, _compare(then, flat[entry]))
        elif entry in seen:
            yield from _compare(before.get(entry, lines), lines)
        else:
            yield from (line._replace(mark="new") for line in lines)


def entry_ids(feed: Snapshot, document: Document) -> dict[int, str]:
    """From each block's position to the id of its entry. An empty line parts the entries."""
    runs = groupby(enumerate(document.blocks), lambda placed: bool(placed[1].text))
    entries = ([at for at, _ in run] for filled, run in runs if filled)
    listed = zip(feed.facts["entries"], entries, strict=False)
    return {at: entry["id"] for entry, positions in listed for at in positions}


def _entries(feed: Snapshot, document: Document) -> dict[str, list[Line]]:
    ids = entry_ids(feed, document)
    runs = groupby(shown_lines(document), lambda line: ids.get(line.position))
    return {entry: list(lines) for entry, lines in runs if entry}


def _compare(old: list[Line], new: list[Line], *, as_json: bool = False) -> list[Line]:
    if [line.text for line in old] == [line.text for line in new]:
        return new
    stayed = dict(_same_records(old, new) if as_json else _same_lines(old, new))
    lost: defaultdict[int, list[Line]] = defaultdict(list)
    place = 0
    for at, line in enumerate(old):
        if at in stayed:
            place = stayed[at] + 1
        elif not line.furniture:
            lost[place].append(line._replace(mark="old"))
    kept = set(stayed.values())
    lines: list[Line] = []
    for at, line in enumerate(new):
        lines += lost.get(at, ())
        lines.append(line if at in kept or line.furniture else line._replace(mark="new"))
    return lines + lost[len(new)]


def _same_lines(old: list[Line], new: list[Line]) -> Iterator[tuple[int, int]]:
    """First those that kept their place, so that one plan's price is not taken for another's."""
    was, now = ([line.meaning for line in lines] for lines in (old, new))
    old_at = new_at = 0
    for i, j in (*matches(_placed(old, was), _placed(new, now)), (len(old), len(new))):
        if i > old_at and j > new_at:
            yield from ((old_at + a, new_at + b) for a, b in matches(was[old_at:i], now[new_at:j]))
        if i < len(old):
            yield i, j
        old_at, new_at = i + 1, j + 1


def _placed(lines: list[Line], texts: list[str]) -> list[Hashable]:
    return [
        (
            text,
            line.block.furniture,
            line.block.card,
            line.block.headings[-1:],
            is_bare(text) and up,
        )
        for line, text, up in zip(lines, texts, ["", *texts], strict=False)
    ]


def _same_records(old: list[Line], new: list[Line]) -> Iterator[tuple[int, int]]:
    """The order of an object's keys means nothing. That of a list's items may."""
    paths: defaultdict[tuple[str, ...], tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, lines in enumerate((old, new)):
        for at, line in enumerate(lines):
            paths[line.block.headings][side].append(at)
    for before, after in paths.values():
        same = matches([_record(old[at]) for at in before], [_record(new[at]) for at in after])
        yield from ((before[i], after[j]) for i, j in same)


def _record(line: Line) -> Hashable:
    block = line.block
    if not block.cells or line.text != block.text:
        return line.text
    return frozenset((cell.column_headers, block.text_of(cell.span)) for cell in block.cells)


def shown_lines(document: Document) -> list[Line]:
    """A very long line goes by sentences, so that a small edit stays a small change."""
    lines: list[Line] = []
    for at, block in enumerate(document.blocks):
        text = shown(block)
        if len(text) <= (_LONG_ROW if block.cells else _LONG_LINE):
            lines += [Line(own, "", "\n", at, block, len(lines))] if (own := text.strip()) else []
            continue
        end = 0
        for piece in chain.from_iterable(map(pieces, _SENTENCE_END.split(text))):
            start = text.index(piece, end)
            lines.append(Line(piece, "", text[end:start] if end else "\n", at, block, len(lines)))
            end = start + len(piece)
    return lines
