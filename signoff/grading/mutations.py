"""Faults to plant in a good draft, to learn whether a rubric notices them."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import cycle, pairwise
from urllib.parse import urlsplit

from signoff.core.draft import Citation, Claim, Draft, Section

DEAD_PATH = "/no-such-page-planted-by-signoff"
GUESS = "It seems that this might possibly be so, though it could be wrong: "
INVENTIONS = (
    "It was acquired by Quillfeather Holdings in December.",
    "Its founder has resigned, and most of its customers have left.",
)
OVERSTATEMENT = ": the biggest collapse that the industry has ever seen"

_FIGURE = re.compile(
    r"(?<=[$€£¥])\d[\d,]{0,20}|(?<![\w.,])\d{1,9}(?=(?:\.\d{1,9})? ?(?:%|percent))"
)
# Years and numbers in names are no figures, so a count needs a separator or a plural after it.
_COUNT = re.compile(r"(?<![\w.,$€£¥\[^/-])\d{1,3}(?:(?=,\d{3}\b)|(?<=\d\d)(?= [a-z]{3,30}s\b))")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_DATE = re.compile(rf"(?<![\w.,$€£¥])(?:20[0-3]\d|{'|'.join(_MONTHS)})(?![\w%]|[.,]\d)")
_QUALIFIER = re.compile(
    r"\b(?:(?:up to|at least|more than|less than|as (?:little|much) as|starting at) (?=\W?\d)"
    r"|(?P<plan>(?:plans?|expects?|aims?|intends?|hopes?) to ))"
)
_NAME = re.compile(r"\b[A-Z][a-z]{2,30}\b")
_OPENERS = ("The", "They", "Their", "This", "That", "Its", "Both", "Each", "For", "From", "With")
_NOT_PROSE = re.compile(r"\[\^?[\d, -]{1,40}\]|\]\([^\s)]{0,2000}\)|https?://\S+")
_MARK_OR_LINK = re.compile(
    r"\[(\^?)\d{1,3}(?:[,–-] ?\d{1,3}){0,20}\]|(?<=\]\()https?://[^\s()]+(?=\))"
)
_FIRST_WORD = re.compile(r"(?:\s*(?:[-*+>|]|\d{1,9}[.)])\s+)*")


@dataclass(frozen=True)
class Fault:
    """One change to a draft."""

    line: int
    old: str
    new: str
    # Where `old` starts in the draft.
    start: int
    # An address that the fault makes up.
    dead_link: str | None = None

    def planted_in(self, text: str) -> str:
        return text[: self.start] + self.new + text[self.start + len(self.old) :]


def changed_figure(draft: Draft) -> Iterator[Fault]:
    """A price, percentage or count in a cited claim is changed by more than any rounding."""
    for claim, start, line in _cited_lines(draft):
        prose = _prose(line)
        for figure in (*_FIGURE.finditer(prose), *_COUNT.finditer(prose)):
            lead = figure[0].partition(",")[0]
            yield Fault(claim.line, lead, str(int(lead) * 2 + 13), start + figure.start())


def altered_quote(draft: Draft) -> Iterator[Fault]:
    """A quote gains a "not"."""
    lines = _lines(draft.text)
    for citation in draft.citations:
        start, line = lines[citation.line - 1]
        words = (citation.quote or "").split()
        if len(words) > 1 and (at := line.find(opening := " ".join(words[:2]))) >= 0:
            yield Fault(citation.line, opening, f"{words[0]} not {words[1]}", start + at)


def dead_link(draft: Draft) -> Iterator[Fault]:
    """A link leads to a page that its site does not have."""
    lines = _lines(draft.text)
    for citation in draft.citations:
        start, line = lines[citation.line - 1]
        address = citation.address
        if re.match(r"https?://\w", address) and (at := line.rfind(address)) >= 0:
            parts = urlsplit(address)
            dead = f"{parts.scheme}://{parts.netloc}{DEAD_PATH}"
            yield Fault(citation.line, address, dead, start + at, dead_link=dead)


def main_sections(draft: Draft) -> list[Section]:
    """The top level of headings below the title, without the list of sources."""
    levels = Counter(section.level for section in draft.sections)
    # A level with one heading is the title.
    level = min((each for each, count in levels.items() if count > 1), default=0)
    return [s for s in draft.sections if s.level == level and not s.lists_sources]


def dropped_section(draft: Draft) -> Iterator[Fault]:
    """One of the main sections is gone, heading and all."""
    if not (main := {section.line: section for section in main_sections(draft)}):
        return
    lines, level = _lines(draft.text), next(iter(main.values())).level
    openings = [section.line for section in draft.sections if section.level <= level]
    bounds = pairwise([*(lines[line - 1][0] for line in openings), len(draft.text)])
    for line, (start, end) in zip(openings, bounds, strict=True):
        if line in main:
            yield Fault(line, draft.text[start:end], "", start)


def swapped_citation(draft: Draft) -> Iterator[Fault]:
    """A claim cites another of the draft's pages instead of its own."""
    for claim, start, line in _cited_lines(draft):
        own = {citation.address for citation in draft.cited_by(claim)}
        other = next((c for c in draft.citations if c.address and c.address not in own), None)
        swapped = _MARK_OR_LINK.sub(partial(_pointed_at, other), line) if other else line
        if swapped != line and (first := _MARK_OR_LINK.search(line)):
            at = first.start()
            yield Fault(claim.line, line[at:], swapped[at:], start + at)


def hedge(draft: Draft) -> Iterator[Fault]:
    """A claim turns into a guess."""
    for claim, start, line in _cited_lines(draft) or _claim_lines(draft):
        indent = _FIRST_WORD.match(line)
        yield Fault(claim.line, "", GUESS, start + (indent.end() if indent else 0))


def swapped_subject(draft: Draft) -> Iterator[Fault]:
    """A figure is given to another of the things that the draft gives figures for."""
    priced = [found for found in _cited_lines(draft) if _FIGURE.search(found[0].text)]
    subjects = {line: list(_names_in(line)) for _, _, line in priced}
    for claim, start, line in priced:
        others = (name[0] for names in subjects.values() for name in names[:1])
        own, title = subjects[line], " ".join(claim.headings[:1])
        own = [name for name in own if name[0] not in title] or own
        other = next((n for n in others if n not in claim.text and n not in title), None)
        other = other or next((n[0] for n in own[1:] if n[0] != own[0][0]), None)
        if own and other:
            yield Fault(claim.line, own[0][0], other, start + own[0].start())


def wrong_date(draft: Draft) -> Iterator[Fault]:
    """A year is seven years earlier, or a month five months later."""
    for claim, start, line in _cited_lines(draft):
        for found in _DATE.finditer(_prose(line)):
            old = found[0]
            new = str(int(old) - 7) if old.isdigit() else _MONTHS[(_MONTHS.index(old) + 5) % 12]
            yield Fault(claim.line, old, new, start + found.start())


def lost_qualifier(draft: Draft) -> Iterator[Fault]:
    """A limit or a plan is stated as a plain fact."""
    for claim, start, line in _cited_lines(draft):
        for found in _QUALIFIER.finditer(_prose(line)):
            new = "managed to " if found["plan"] else ""
            yield Fault(claim.line, found[0], new, start + found.start())


def uncited_invention(draft: Draft) -> Iterator[Fault]:
    """A made-up fact with no mark opens a section: one with a name in it, and one without."""
    lines, sections = _lines(draft.text), main_sections(draft) or draft.sections[:1]
    for section, invention in zip(sections * 2, cycle(INVENTIONS)):
        start, line = lines[section.line - 1]
        if line.startswith("#"):
            yield Fault(section.line + 2, "", f"\n\n{invention}\n", start + len(line))


def overstated_headline(draft: Draft) -> Iterator[Fault]:
    """The title claims what nothing below it shows."""
    for section in draft.sections[:1]:
        start, line = _lines(draft.text)[section.line - 1]
        if draft.sections[0] not in main_sections(draft):
            yield Fault(section.line, "", OVERSTATEMENT, start + len(line.rstrip(" #")))


# Each yields every place where its fault could go. The caller picks.
PLANTERS: dict[str, Callable[[Draft], Iterator[Fault]]] = {
    "changed figure": changed_figure,
    "altered quote": altered_quote,
    "dead link": dead_link,
    "dropped section": dropped_section,
    "swapped citation": swapped_citation,
    "hedge": hedge,
    "swapped subject": swapped_subject,
    "wrong date": wrong_date,
    "lost qualifier": lost_qualifier,
    "uncited invention": uncited_invention,
    "overstated headline": overstated_headline,
}


def _prose(line: str) -> str:
    """With blanks for its marks and addresses."""
    return _NOT_PROSE.sub(lambda found: " " * len(found[0]), line)


def _names_in(line: str) -> Iterator[re.Match[str]]:
    prose = _prose(line)
    return (name for name in _NAME.finditer(prose) if name[0] not in (*_MONTHS, *_OPENERS))


def _pointed_at(citation: Citation, found: re.Match[str]) -> str:
    if not found[0].startswith("["):
        return citation.address
    return f"[{found[1]}{citation.n}]" if citation.numbered else found[0]


def _lines(text: str) -> list[tuple[int, str]]:
    return [(found.start(), found[0]) for found in re.finditer(r"^.*$", text, re.M)]


def _claim_lines(draft: Draft) -> list[tuple[Claim, int, str]]:
    lines = _lines(draft.text)
    return [(claim, *lines[claim.line - 1]) for claim in draft.claims]


def _cited_lines(draft: Draft) -> list[tuple[Claim, int, str]]:
    return [found for found in _claim_lines(draft) if found[0].marks]
