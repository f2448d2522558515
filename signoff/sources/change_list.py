"""The change list and its history as sources, which a report can cite like any other."""

from collections.abc import Iterator, Sequence
from datetime import date

from signoff.core.change import HISTORY_ADDRESS, LIST_ADDRESS, Change, price_series
from signoff.core.document import Block, Document
from signoff.core.markup import fenced
from signoff.core.snapshot import Snapshot
from signoff.core.text import plural
from signoff.core.views import with_id
from signoff.sources.marks import joined
from signoff.sources.memory import Reading
from signoff.sources.passages import passages_of

# Of each source. Its other changes are marked in its text.
_MOST_IN_PROMPT = 40
_NO_CHANGE = "No change: every source is unchanged"
_ABOUT_LIST = (
    "Code made this list of what has changed since the last report. It names changed figures; "
    "other changes are in the sources' text. Cite it like a source, above all to say that "
    "something has not changed. Readers get each changed figure whose old and new value the "
    "report does not state, under the report."
)
_ABOUT_HISTORY = f"Earlier changes are at {HISTORY_ADDRESS}, which you can fetch, search and cite."


def change_list(
    readings: Sequence[Reading], changes: Sequence[Change], on: date
) -> Snapshot | None:
    """None if no source has a baseline."""
    own = [reading for reading in readings if reading.snapshot.watched]
    if not any(reading.baseline for reading in own):
        return None
    blocks = [Block(text=_in_short(own))]
    for reading in own:
        its = [change for change in changes if change.source == reading.snapshot.address]
        status = _status(reading, its)
        blocks.append(Block(text=status, kind="heading"))
        name = (_name(reading.snapshot),)
        blocks += (Block(text=change.told, kind="item", headings=name) for change in its)
    compared = {r.snapshot.address: r.state for r in own if r.baseline and r.snapshot.live}
    return Snapshot(
        address=LIST_ADDRESS,
        kind="changes",
        title="What has changed since the last report",
        document=Document(blocks=tuple(blocks)),
        published=on,
        private=any(reading.snapshot.private for reading in own) or _any_private(changes),
        facts={"changes": [change.model_dump(mode="json") for change in changes], "of": compared},
    )


def history(changes: Sequence[Change], sources: Sequence[Snapshot], on: date) -> Snapshot:
    names = {source.address: source.title[:100] for source in sources}
    blocks: list[Block] = []
    for moves in price_series(changes):
        name = names.get(moves[0].source) or moves[0].source
        blocks += (Block(text=line, headings=(name,)) for line in _of_a_price(moves, name))
    for change in reversed(changes):
        name = names.get(change.source) or change.source
        if not (change.price and change.direction):
            blocks.append(Block(text=f"{change.on}, {name}, {change.told}", headings=(name,)))
    moved = [change.model_dump(mode="json") for change in changes if change.kind == "figure"]
    return Snapshot(
        address=HISTORY_ADDRESS,
        kind="changes",
        title="The history of changes",
        document=Document(blocks=tuple(blocks) or (Block(text="No change is on record."),)),
        published=on,
        private=any(source.private for source in sources) or _any_private(changes),
        facts={"changes": moved},
    )


def for_writer(listed: Snapshot, changes: Sequence[Change], has_history: bool) -> str:
    """Of each source's changes, the first figures. One line says it if all are unchanged."""
    figures = {change.told for change in changes if change.kind in ("figure", "struck", "link")}
    shown, room = [], _MOST_IN_PROMPT
    for passage in passages_of(listed):
        lines = []
        for line in passage.lines:
            if line.block.kind != "item":
                room = _MOST_IN_PROMPT
                lines.append(line)
            elif line.glue == "\n" and line.block.text in figures and room:
                room -= 1
                lines.append(line._replace(text=line.block.text))
        shown += [with_id(passage.number, joined(lines))] if lines else []
    text = "\n".join(shown[:1] if listed.text.startswith(_NO_CHANGE) else shown)
    about = f"{_ABOUT_LIST} {_ABOUT_HISTORY}" if has_history else _ABOUT_LIST
    return f"{about}\n\n{fenced('changes', text, cite_as=LIST_ADDRESS)}"


def _in_short(own: Sequence[Reading]) -> str:
    since = max(reading.baseline.as_of for reading in own if reading.baseline)
    states = [reading.state for reading in own]
    if set(states) == {"unchanged"}:
        return f"{_NO_CHANGE} since {since}."
    changed = states.count("changed")
    unknown = len(own) - changed - states.count("unchanged")
    counted = f"Changed since the last report: {changed} of {plural(len(own), 'source')}."
    return f"{counted} Not known: {unknown}." if unknown else counted


def _status(reading: Reading, changes: Sequence[Change]) -> str:
    name = _name(reading.snapshot)
    if not reading.snapshot.live or not reading.baseline:
        why = "read for the first time" if reading.snapshot.live else "could not be read"
        return f"{name}: {why}, so it is not known whether it changed."
    since = reading.baseline.as_of
    counted = f"{name}: {plural(len(changes), 'change')} since {since}."
    if reading.snapshot.not_read:
        return f"{counted} It was only partly read, so there may be more."
    if not changes:
        return f"{name}: unchanged since {since}."
    in_full = not any(change.price or change.kind in ("data", "more") for change in changes)
    return f"{counted} No price changed." if in_full else counted


def _of_a_price(moves: Sequence[Change], name: str) -> Iterator[str]:
    counts = {1: 0, -1: 0}
    for move in moves:
        counts[move.direction] += 1
        word, verb = ("rise", "rose") if move.direction > 0 else ("cut", "fell")
        nth = f"{word} number {counts[move.direction]} since {moves[0].since}"
        yield f"{move.on}: {move.subject} {verb} from {move.was} to {move.now} ({nth}). {name}"
    tally = f"{plural(counts[1], 'rise')} and {plural(counts[-1], 'cut')}"
    yield f"{name}, {moves[0].subject}: {tally} since {moves[0].since}."


def _name(source: Snapshot) -> str:
    return f"{source.title[:100]} ({source.address})" if source.title else source.address


def _any_private(changes: Sequence[Change]) -> bool:
    return any(change.private for change in changes)
