"""From a writer's `[p123]` to a numbered mark and an entry under Sources, with its quote."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from signoff.core.draft import Draft
from signoff.core.markup import literal
from signoff.core.snapshot import Snapshot
from signoff.grading.choosing_quotes import best_quotes, stems
from signoff.sources.passages import Passage, passages_of

_RANGE = r"[pP]\d{1,7}(?: ?[-–] ?p?\d{1,7})?"
_COMMA = "[,;，、]"
# `[P1]` is a ticket's priority, and `[p1](https://...)` a link.
POINTER = re.compile(
    rf"\\?[\[［【] ?(?=p)({_RANGE}(?: ?{_COMMA} ?{_RANGE})*) ?\\?[\]］】](?!\(\w+:\S)"
)
_CODE = re.compile(r"^ {0,3}(`{3,}|~{3,}).*?(?:^ {0,3}\1|\Z)|(`+)[^`\n]+\2", re.S | re.M)
_ENDS_OPEN = re.compile(r"https?://[^\s<>]+[^\w\s/<>=-]")
_LONGEST_RANGE = 10
_TITLE_WORDS = 20


@dataclass(frozen=True)
class Resolved:
    text: str
    # The passage behind each mark that code wrote.
    marks: Mapping[int, Passage] = field(default_factory=dict)


def resolve(written: str, sources: Sequence[Snapshot]) -> Resolved:
    """Every line keeps its number. An id that no passage has stays as it is, and is a gap."""
    if not any(pointers_in(written)):
        return Resolved(written)
    draft = Draft.parse(written)
    body, listed, rest = _around_sources(draft)
    typed = [c.n for c in draft.citations if c.numbered and not c.inline]
    typed += [n for claim in draft.visible for n in claim.marks if f"[{n}]" in written]
    passage_of, entries, marks = _finder(sources), dict[str, int](), dict[int, Passage]()
    told = stems(POINTER.sub(" ", written))

    def mark(number: int, claim: str, line: str) -> Iterator[str]:
        if not (passage := passage_of(number)):
            yield f"[p{number}]"
            return
        for quote in best_quotes(passage, claim, line, told):
            entry = _entry(passage.source, quote)
            n = entries.setdefault(entry, max(typed, default=0) + len(entries) + 1)
            marks.setdefault(n, passage)
            yield f"[{n}]"

    def with_marks(text: str) -> str:
        parts, done, claim = [], 0, ""
        for found in pointers_in(text):
            start = text.rfind("\n", 0, found.start()) + 1
            line = POINTER.sub("", text[start:].partition("\n")[0])
            # Pointers that stand together back the same words.
            since = text[max(done, start) : found.start()]
            claim = since if done < start or any(map(str.isalnum, since)) else claim
            # A cell's words say little without its row.
            line = line if "|" in line or not any(map(str.isalnum, claim)) else ""
            own = dict.fromkeys(m for n in _numbers(found[1]) for m in mark(n, claim, line))
            parts += [text[done : found.start()], *own]
            done = found.end()
            # Or the mark would be the text of a link.
            parts += " " * text.startswith("(", done)
        return "".join(parts) + text[done:]

    body, rest = with_marks(body), with_marks(rest)
    if not entries:
        return Resolved(written)
    own = "\n".join(f"[{n}] {entry}" for entry, n in entries.items())
    listed = f"{listed.rstrip()}\n" if listed else "\n## Sources\n"
    return Resolved(f"{body}\n{listed}{own}\n\n{rest}".rstrip(), marks)


def pointers_in(text: str) -> Iterator[re.Match[str]]:
    code = [found.span() for found in _CODE.finditer(text)]
    return (p for p in POINTER.finditer(text) if not any(a <= p.start() < b for a, b in code))


def _around_sources(draft: Draft) -> tuple[str, str, str]:
    """Before, in and after its own list of sources. Code's entries replace any that point."""
    lines = draft.text.split("\n")
    if not (own := [section for section in draft.sections if section.lists_sources]):
        return draft.text, "", ""
    start = own[-1].line - 1
    end = min((s.line - 1 for s in draft.sections if s.line - 1 > start), default=len(lines))
    listed = (line for line in lines[start:end] if not POINTER.search(line))
    return "\n".join(lines[:start]), "\n".join(listed), "\n".join(lines[end:])


def _finder(sources: Sequence[Snapshot]) -> Callable[[int], Passage | None]:
    @cache
    def split(at: int) -> list[Passage]:
        return passages_of(sources[at])

    def find(number: int) -> Passage | None:
        holders = (at for at, source in enumerate(sources) if number in source.passage_numbers)
        return next((p for at in holders for p in split(at) if p.number == number), None)

    return find


def _numbers(ids: str) -> Iterator[int]:
    for part in re.split(_COMMA, ids):
        first, *last = map(int, re.findall(r"\d+", part))
        is_range = last and 0 < last[0] - first <= _LONGEST_RANGE
        yield from range(first, last[0] + 1) if is_range else (first, *last)


def _entry(source: Snapshot, quote: str) -> str:
    # What an entry's own syntax uses is taken out of the title, so that it reads one way only.
    title = " ".join(
        re.sub(r'["“”„«»「」]|\S+://\S*|www\.\S*', " ", source.title).split()[:_TITLE_WORDS]
    )
    # A bare address would lose the end of `/wiki/Apple_Inc.` as punctuation.
    address = f"<{source.address}>" if _ENDS_OPEN.fullmatch(source.address) else source.address
    parts = [quote and f'"{literal(quote)}"', literal(title), address]
    return " - ".join(filter(None, parts))


def marks_of(text: str, written: str, sources: Sequence[Snapshot]) -> Mapping[int, Passage] | None:
    """For a stored draft. It has none once its ids stand for other text, as after a Retry."""
    if not written:
        # An owner's edit may still hold an id that led nowhere.
        return {} if any(pointers_in(text)) else None
    again = resolve(written, sources)
    return again.marks if again.text == text else {}
