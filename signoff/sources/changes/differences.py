"""Each difference between two readings, with its subject and its old and new value."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from signoff.core.secrets import redact
from signoff.core.snapshot import Snapshot
from signoff.core.text import plural
from signoff.sources.changes.difference import Difference, Spot
from signoff.sources.changes.edits import Edit, value
from signoff.sources.changes.lines import Line, entry_ids, flat_text, same_table
from signoff.sources.changes.pairing import Marked, paired
from signoff.sources.changes.subjects import Part, named, parts_of, subject_of
from signoff.sources.changes.tokens import (
    has_price,
    tokens,
)


def differences(old: Snapshot, new: Snapshot, lines: Sequence[Line]) -> list[Difference]:
    """`lines` is what `compare` made of the two."""
    is_json = old.kind == new.kind == "json"
    found: list[Difference] = []
    entries = _new_entries(old, new, lines)
    # A table's profile only describes its data, and a column that has gone may now be hidden.
    same_columns = new.kind == "table" and _header(old) == _header(new)
    marked, gap = [], -1
    for index, line in enumerate(lines):
        if not line.mark:
            gap = index
        elif new.kind != "table" or (line.block.cells and same_columns):
            document = (old if line.mark == "old" else new).document
            marked.append(Marked(line, index, gap, subject_of(line, document, is_json=is_json)))
    in_entries = {index for entry in entries for index in entry.lines}
    for was, now in paired([one for one in marked if one.index not in in_entries]):
        if was and now:
            above = lines[now.gap].text if now.gap >= 0 else ""
            found += _of_pair(was, now, (above, was.index - was.gap), is_json)
        elif one := was or now:
            found.append(_alone(one, is_json))
    if flat := flat_text(old, new):
        # Where flat text misreads today's figure, it has misread the earlier one too.
        read = {token.text for line in flat.split("\n") for token in tokens(line)}
        found = [
            replace(d, was="") if d.kind == "figure" and d.now not in read else d for d in found
        ]
    return [*_of_data(old, new, lines), *entries, *found, *_of_links(old, new)]


def _header(table: Snapshot) -> str:
    return next((block.text for block in table.document.blocks if block.cells), "")


def _new_entries(old: Snapshot, new: Snapshot, lines: Sequence[Line]) -> list[Difference]:
    if not old.kind == new.kind == "feed":
        return []
    ids, seen = entry_ids(new, new.document), set(old.facts["seen"])
    own: defaultdict[str, list[int]] = defaultdict(list)
    for index, line in enumerate(lines):
        if line.mark == "new" and (entry := ids.get(line.position)) and entry not in seen:
            own[entry].append(index)
    return [
        Difference("entry", lines[at[0]].block.card, now=lines[at[0]].text, lines=tuple(at))
        for at in own.values()
    ]


def _of_data(old: Snapshot, new: Snapshot, lines: Sequence[Line]) -> Iterator[Difference]:
    """A table's rows can change and leave its profile as it was. A new period is news too."""
    if new.kind != "table":
        return
    marked = tuple(index for index, line in enumerate(lines) if line.mark)
    if old.facts.get("period") != new.facts.get("period"):
        yield Difference("data", new.title, now="the data is for a new period", lines=marked)
    elif not same_table(old, new):
        rows = plural(new.facts.get("profile", {}).get("rows", 0), "row")
        same = old.facts.get("digest") == new.facts.get("digest")
        what = "the columns or broken rules have changed" if same else "the data has changed"
        yield Difference("data", new.title, now=f"{what} ({rows})", lines=marked)


def _of_links(old: Snapshot, new: Snapshot) -> Iterator[Difference]:
    """Links that read the same and lead elsewhere. One that came or went shows in the text."""
    before, after = (_targets(snapshot) for snapshot in (old, new))
    for label in filter(before.__contains__, after):
        if before[label] == after[label]:
            continue
        # A link that has only slid down a list of its like has not changed.
        olds, news = Counter(before[label]), Counter(after[label])
        went, came = olds - news, news - olds
        for was, now in zip(before[label], after[label], strict=False):
            if was in went and now in came and redact(was) != redact(now):
                yield Difference(
                    "link",
                    named([label]),
                    was,
                    redact(now),
                    went=frozenset({(label, was, 0)}),
                    came=frozenset({(label, now, 0)}),
                    place=("link", label),
                )


def _targets(page: Snapshot) -> dict[str, list[str]]:
    targets: defaultdict[str, list[str]] = defaultdict(list)
    for label, url in page.facts.get("targets", ()):
        targets[label].append(url)
    return targets


def _alone(one: Marked, is_json: bool) -> Difference:
    text, spots = value(one.line.meaning), _all_spots(one, is_json)
    told = Difference("added", named(one.subject), price=has_price(text), lines=(one.index,))
    if one.line.mark == "new":
        return replace(told, now=text, came=spots)
    return replace(told, kind="removed", was=text, went=spots)


def _of_pair(old: Marked, new: Marked, place: Hashable, is_json: bool) -> list[Difference]:
    was, now = old.line.meaning, new.line.meaning
    block = new.line.block
    whole = Difference(
        "edited",
        named(new.subject),
        value(was),
        value(now),
        price=has_price(was) or has_price(now),
        lines=(old.index, new.index),
        went=_all_spots(old, is_json),
        came=_all_spots(new, is_json),
        is_set_out=bool(block.card or block.cells),
        is_item=block.kind == "item",
    )
    if was == now:
        return [replace(whole, kind="moved", price=whole.price and old.subject != new.subject)]
    before, after = parts_of(old.line, is_json=is_json), parts_of(new.line, is_json=is_json)
    if not is_json and (by_column := _by_column(before, after)):
        before, after = by_column
    elif (None in before) != (None in after) or not (is_json or len(before) == len(after)):
        before, after = {None: Part(was)}, {None: Part(now)}
    elif not is_json:
        before = dict(zip(after, before.values(), strict=True))
    texts = {
        key: [side.get(key, Part("")).text for side in (before, after)] for key in before | after
    }
    differing = {key: pair for key, pair in texts.items() if pair[0] != pair[1]}
    if not differing and old.subject == new.subject and not is_json:
        return [replace(whole, kind="moved", price=False)]
    # Another plan's price in the same place is no price rise.
    if old.subject != new.subject and old.is_named and (len(differing) > 1 or None in differing):
        return [whole]
    found: list[Difference] = []
    for key, (old_text, new_text) in differing.items():
        part = after.get(key) or before[key]
        own = replace(whole, subject=named((*new.subject, *part.labels)), place=(place, key))
        edit = Edit(old_text, new_text, (_name(old), key), (_name(new), key), part.money)
        found += edit.differences(own)
    return found or [whole]


def _by_column(*rows: dict[Hashable, Part]) -> list[dict[Hashable, Part]]:
    """Two rows' cells under their headings, if columns have come, gone or changed places."""
    old, new = ([part.labels for part in row.values()] for row in rows)
    is_told_apart = all(len(set(labels)) == len(labels) > 1 for labels in (old, new))
    is_renamed = len(old) == len(new) and all(
        a == b or (a not in new and b not in old) for a, b in zip(old, new, strict=True)
    )
    if not is_told_apart or is_renamed or not any(set(old) & set(new)):
        return []
    return [{part.labels: part for part in row.values()} for row in rows]


def _name(one: Marked) -> Hashable:
    return one.line.position, one.line.text


def _all_spots(one: Marked, is_json: bool) -> frozenset[Spot]:
    parts, name = parts_of(one.line, is_json=is_json).items(), _name(one)
    return frozenset((name, key, token.start) for key, part in parts for token in tokens(part.text))
