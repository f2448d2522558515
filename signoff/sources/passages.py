"""A source in numbered passages, which a reader picks and a writer cites."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from threading import Lock

from signoff.core.document import Document
from signoff.core.passages import ENOUGH
from signoff.core.snapshot import Snapshot
from signoff.core.views import shown, with_id
from signoff.sources.addresses import key
from signoff.sources.changes.lines import Line, shown_lines
from signoff.sources.marks import joined

# A short line, such as a plan's name or a bare price, means little without its neighbours.
_SHORT_LINE, _BARE_LINE = 60, 40
_LONGEST = 700
_LINES_OF_CONTEXT = 2


@dataclass(frozen=True)
class Passage:
    # Its id is "p" and this. 0 in a source that was stored before passages had ids.
    number: int
    source: Snapshot
    lines: Sequence[Line]

    @property
    def text(self) -> str:
        return joined(self.lines)

    @property
    def lead(self) -> str:
        """What stands above it and says what it is about: heading, card name, table headers."""
        blocks, first = self.source.document.blocks, self.lines[0]
        above = set(self.source.document.labels_of(first.position))
        if first.block.kind == "text" and len(first.text) <= _BARE_LINE:
            for at in range(first.position - 1, -1, -1)[:_LINES_OF_CONTEXT]:
                if len(blocks[at].text) > _SHORT_LINE or blocks[at].card != first.block.card:
                    break
                above.add(at)
        return "\n".join(shown(blocks[at]) for at in sorted(above))


def passages_of(source: Snapshot) -> list[Passage]:
    first = source.first_passage
    runs = enumerate(_runs(source.document))
    return [Passage(first and first + at, source, lines) for at, lines in runs]


def with_ids(source: Snapshot) -> str:
    """Its text as it is, indents and blank lines too, with an id before each passage."""
    text, starts, at = source.text, [], 0
    for passage in passages_of(source):
        for line in passage.lines:
            at = max(text.find(line.text, at), at)
            starts += [(at, passage.number)] if line is passage.lines[0] else []
            at += len(line.text)
    for start, number in reversed(starts):
        text = text[:start] + with_id(number, text[start:])
    return text


class Numbering:
    """Gives each passage of a run a number of its own. Safe to share among threads."""

    def __init__(self, numbered: Iterable[Snapshot] = ()) -> None:
        self._taken = {key(s.address): s.passage_numbers for s in numbered if s.passage_numbers}
        self._next = max((numbers.stop for numbers in self._taken.values()), default=1)
        self._lock = Lock()

    def give(self, source: Snapshot) -> Snapshot:
        """A source that is read again keeps its numbers, while they are enough."""
        count = sum(1 for _ in _runs(source.document))
        with self._lock:
            numbers = self._taken.get(key(source.address), range(0))
            if len(numbers) < count:
                numbers = self._taken[key(source.address)] = range(self._next, self._next + count)
                self._next = numbers.stop
        return source.model_copy(update={"first_passage": numbers.start, "passage_count": count})


def _runs(document: Document) -> Iterator[list[Line]]:
    run: list[Line] = []
    size = 0
    for line in shown_lines(document):
        if run and _ends(run[-1], line, size):
            yield run
            run, size = [], 0
        run.append(line)
        size += len(line.text) + 1
    if run:
        yield run


def _ends(last: Line, line: Line, size: int) -> bool:
    before, block = last.block, line.block
    if before.furniture != block.furniture or (before.card and before.card != block.card):
        return True
    if before.kind == "heading" and size < ENOUGH:
        return False
    if block.kind == "heading" or before.card != block.card:
        return True
    stands_alone = len(last.text) > _SHORT_LINE or bool(before.cells)
    return size >= (ENOUGH if stands_alone else _LONGEST)
