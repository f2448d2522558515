"""One entry of a source list, in the styles that models write."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from markdown_it.common.utils import unescapeAll

from signoff.core.draft.blocks import RawBlock
from signoff.core.draft.inline import glance
from signoff.core.draft.notation import Label, label_of, urls_in
from signoff.core.markup import literal

_LABEL = re.compile(
    r"\s*\**\\?[\[【](\d{1,4}|\^[\w-]{1,40})\\?[\]】](?!\((?:https?|file|tool):)\**(:?)\.?\s*"
)
_TYPED_NUMBER = re.compile(r"\s*\(?(\d{1,3})\\?[.)]\s+")
_CLOSERS = {'"': '"”', "“": '”"', "„": '“”"', "«": "»", "「": "」", "'": "'", "‘": "’'"}
_OPENER = re.compile(r"(?:^|\s[-–—|]\s|:\s)[*_]{0,2}\\?([\"“„«「'‘])")
_ADDRESS_NEXT = r"[*_]{0,2}[,.]?\s+(?:[<(]?(?:https?://|file:|tool:)|\[[^\[\]]*\]\(http)"
_AFTER_COMMA = re.compile(rf"[,.]\s[*_]{{0,2}}[\"“]([^\"“”]+)[\"”](?={_ADDRESS_NEXT})")
_AFTER_QUOTE = re.compile(r"[*_]{0,2}(?:\s*\\?[-–—|]+\s|\s*[–—]|\.?\s*$)")
_LOCAL = re.compile(r"(?:^|(?<=[-–—|:,] )|(?<=[`<(]))(?:file:(?=\S)[^`>]+|tool:[\w.:/#-]*\w)")
_AS_OF = re.compile(r"\(as of [^()]{1,40}\)", re.I)
_SEPARATORS = " \t-–—|:,;<>`"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_ACCESSED = re.compile(
    rf"\W*(?:accessed|retrieved|published|updated)(?: on| at)?"
    rf"(?:[ ,.:/-]+(?:{_MONTH}|\d{{1,4}}(?:st|nd|rd|th)?)){{0,3}}[ .,)\]]*",
    re.I,
)
_WORD = re.compile(r"[^\W_]+")
_GLUED = re.compile(r"(?:[^\w\s]|_)*")


@dataclass
class Entry:
    # Its number or footnote name, if it shows one.
    label: Label | None
    line: int
    address: str = ""
    quote: str | None = None
    title: str = ""
    # Every address in it, outside its quote.
    urls: list[str] = field(default_factory=list)


def split_entries(
    block: RawBlock, listing: bool, env: dict[str, Any]
) -> Iterator[tuple[RawBlock, Entry | None]]:
    """The block cut into prose and entries. `listing` is true under Sources."""
    if block.kind not in ("paragraph", "item"):
        yield block, _entry_in_row(block, env) if block.kind == "row" and listing else None
        return
    lines = block.source.split("\n")
    start = prose_from = 0
    while start < len(lines):
        number = block.number if listing and not start else None
        end = _end_of_entry(lines, start, listing, number is not None)
        text, line = " ".join(lines[start:end]), block.line + start
        if entry := _entry_in(text, line, number, listing, env):
            yield from _prose(block, lines, prose_from, start)
            yield replace(block, line=line, source=text), entry
            prose_from = end
        start = end
    yield from _prose(block, lines, prose_from, len(lines))


def has_label(text: str) -> bool:
    return bool(_LABEL.match(text))


def as_markdown(text: str) -> str:
    """An entry with its quote and file name escaped, since their `*` and `<` are not syntax."""
    label = _LABEL.match(text) or _TYPED_NUMBER.match(text)
    head, text = (label[0], text[label.end() :]) if label else ("", text)
    if quote := _take_quote(text.strip())[0]:
        before, _, after = text.partition(quote)
        return head + _literal_address(before) + _escaped(quote) + _literal_address(after)
    return head + _literal_address(text)


def remark_in(shown: str, entry: Entry) -> str:
    """What an entry shows beyond its label, quote, title and address. That is a claim."""
    for address in sorted({entry.address, *entry.urls} - {""}, key=len, reverse=True):
        shown = shown.replace(address, " ")
    as_of = _AS_OF.search(entry.address)
    parts = f"{entry.label or ''} {entry.quote or ''} {entry.title} {as_of[0] if as_of else ''}"
    known = Counter(_WORD.findall(parts.lower()))
    extra = []
    for word in _WORD.finditer(shown):
        known[word[0].lower()] -= 1
        if known[word[0].lower()] < 0:
            extra.append(word)
    if not extra:
        return ""
    start, end = extra[0].start(), extra[-1].end()
    start -= len(_GLUED.findall(shown[:start][::-1])[0])
    end += len(_GLUED.findall(shown[end:])[0])
    remark = " ".join(shown[start:end].split()).strip(_SEPARATORS)
    return "" if _ACCESSED.fullmatch(remark) else remark


def _escaped(typed: str) -> str:
    return literal(unescapeAll(typed))


def _literal_address(text: str) -> str:
    local = _LOCAL.search(text)
    if not local or text[: local.start()].endswith(("`", "<", "](")):
        return text
    return text[: local.start()] + _escaped(local[0]) + text[local.end() :]


def _entry_in_row(row: RawBlock, env: dict[str, Any]) -> Entry | None:
    first = row.cells[0].strip("[]*. ")
    label, cells = (f"[{first}] ", row.cells[1:]) if first.isdecimal() else ("", row.cells)
    entry = _read(label + " - ".join(cells), row.line, None, env)
    return entry if entry.address else None


def _prose(
    block: RawBlock, lines: list[str], start: int, end: int
) -> Iterator[tuple[RawBlock, None]]:
    if start < end:
        yield replace(block, line=block.line + start, source="\n".join(lines[start:end])), None


def _end_of_entry(lines: list[str], start: int, listing: bool, numbered: bool) -> int:
    """A numbered entry may be wrapped: it runs on until its address, or its quote after that."""
    end = start + 1
    if not listing or not (numbered or _LABEL.match(lines[start])):
        return end
    while end < len(lines) and not _LABEL.match(lines[end]):
        last = lines[end - 1]
        if any(urls_in(last)) or _LOCAL.search(last.strip()):
            return end + lines[end].lstrip().startswith(('"', "“", "(as of"))
        end += 1
    return end


def _entry_in(
    text: str, line: int, number: int | None, listing: bool, env: dict[str, Any]
) -> Entry | None:
    label = _LABEL.match(text)
    if not listing and not label:
        return None
    entry = _read(text, line, number, env)
    if listing:
        return entry if entry.address or entry.quote else None
    # Away from Sources, only what cannot be a sentence that opens with a mark.
    unmistakable = label and (label[2] or entry.quote or text.startswith("http", label.end()))
    return entry if entry.address and unmistakable else None


def _read(text: str, line: int, number: int | None, env: dict[str, Any]) -> Entry:
    entry = Entry(number, line)
    label = _LABEL.match(text) or _TYPED_NUMBER.match(text)
    if label:
        entry.label, text = label_of(label[1]), text[label.end() :]
    quote, rest = _take_quote(text.strip())
    entry.quote = quote and unescapeAll(quote)
    shown, links, other_urls = glance(rest, env)
    entry.urls = [url for url, _ in links] + other_urls
    before, entry.address, after = _around_address(rest, shown, links, env)
    if as_of := _AS_OF.match(after.lstrip("`> ")):
        entry.urls = [url for url in entry.urls if url != entry.address]
        entry.address, after = f"{entry.address} {as_of[0].lower()}", after.replace(as_of[0], "")
    before, after = before.strip(_SEPARATORS + "("), after.strip(_SEPARATORS).lstrip(".) ")
    entry.title = before or after
    return entry


def _take_quote(text: str) -> tuple[str | None, str]:
    """The quote as it was typed, since its `*` and `<` are the page's, and what is left."""
    opener = _OPENER.search(text)
    if not opener:
        return _quote_after_comma(text)
    closers = _CLOSERS[opener[1]]
    ends = [i for i in range(opener.end(), len(text)) if text[i] in closers]
    parted = [(k, i) for k, i in enumerate(ends) if _AFTER_QUOTE.match(text, i + 1)]
    # A quote may hold `" - ` itself. It ends where the marks that are left over pair up.
    straight = opener[1] == '"'
    paired = [i for k, i in parted if not straight or (len(ends) - k) % 2]
    leading = opener.start() == 0 and opener[1] not in "'‘"
    choices = paired or [i for _, i in parted[-1:]] or (ends[-1:] if leading else [])
    if opener[1] == "“":
        choices = [_curly_end(text, opener.end(), choices)] if choices else []
    if not choices:
        return None, text
    quote = text[opener.end() : choices[0]].removesuffix("\\").strip()
    return quote, f"{text[: opener.start()]} {text[choices[0] + 1 :].lstrip('*_')}".strip()


def _quote_after_comma(text: str) -> tuple[str | None, str]:
    """`Title, "quote", URL`. In `Author, "The Title", URL` the capitals give a title away."""
    found = _AFTER_COMMA.search(text)
    if not found or not any(len(word) > 3 and word.islower() for word in found[1].split()):
        return None, text
    rest = f"{text[: found.start()]} - {text[found.end() :].lstrip('*_,. ')}"
    return found[1].strip().removesuffix(","), rest


def _curly_end(text: str, start: int, choices: list[int]) -> int:
    depth, allowed = 0, set(choices)
    for index in range(start, len(text)):
        if not depth and index in allowed:
            return index
        depth += (text[index] == "“") - (text[index] == "”")
    return choices[0]


def _around_address(
    source: str, shown: str, links: list[tuple[str, str]], env: dict[str, Any]
) -> tuple[str, str, str]:
    """The words before the address, the address, and the words after it."""
    bare = list(urls_in(source))
    local = _LOCAL.search(source)
    if local and not (bare and bare[-1][1][0] > local.start()):
        address = local[0].strip().rstrip(".")
        if source[: local.start()].endswith("("):
            address = address.rpartition(")")[0] or address
        after = source[local.start() + len(address) :]
        return glance(source[: local.start()], env)[0], unescapeAll(address), unescapeAll(after)
    if not links:
        url = bare[-1][0] if bare else ""
        before, _, after = shown.partition(url) if url else (shown, "", "")
        return before, url, after
    url, label = links[0] if source.lstrip("-–— ").startswith("http") else links[-1]
    if not label and bare:
        # Emphasis would eat the last underscore of `_a - https://b/c_`, so trust the raw line.
        raw = unescapeAll(bare[0 if url == links[0][0] else -1][0])
        if raw.rstrip("_") == url and len(links) == 1:
            before, _, after = shown.partition(url)
            return before, raw, after.lstrip("_")
    before, found, after = shown.rpartition(label or url)
    if label and label != url:
        return (before + found, url, after) if _AS_OF.search(after) else (shown, url, "")
    return before, url, after
