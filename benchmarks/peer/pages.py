"""Sources of a given size, cut from the corpus's real text, and how they look a week later."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path
from random import Random

from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode

from benchmarks.quotes import read_cases
from signoff.sources.visible import visible_text
from signoff.testing.site import Site

NAMES = (
    *("Alpha", "Beta", "Gamma", "Delta", "Epsilon", "Zeta", "Eta", "Theta", "Iota", "Kappa"),
    *("Lambda", "Mu", "Nu", "Xi", "Omicron", "Pi", "Rho", "Sigma", "Tau", "Upsilon"),
    *("Phi", "Chi", "Psi", "Omega"),
)
CHARACTERS_A_TOKEN = 4
# A change replaces a run of lines of about this many characters: a paragraph or a price card.
_CHANGE_CHARACTERS = 400
# The corpus lists its pages in other languages first.
_NOT_IN_ENGLISH = 12


@dataclass(frozen=True)
class Page:
    name: str
    url: str
    lines: tuple[str, ...]

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


class Corpus:
    def __init__(self, folder: Path) -> None:
        types = {case["page"]: case["content_type"] for case in read_cases(folder / "quotes")}
        texts = [_text(folder / "quotes" / "pages" / name, types[name]) for name in sorted(types)]
        texts = texts[_NOT_IN_ENGLISH:] + texts[:_NOT_IN_ENGLISH]
        with (folder / "support" / "cases.jsonl").open(encoding="utf-8") as cases:
            evidence = (" ".join(json.loads(case)["evidence"].split()) for case in cases)
            # The saved pages fall just short of a watch list, and a later week needs unseen text.
            self._spare = list(dict.fromkeys(evidence))
        self._lines = [line for text in texts for line in text.split("\n")] + self._spare

    def pages(self, site: Site, count: int, tokens: int) -> list[Page]:
        lines, size = iter(self._lines), tokens * CHARACTERS_A_TOKEN
        pages: list[Page] = []
        for left, name in zip(range(count, 0, -1), NAMES, strict=False):
            pages.append(Page(name, f"{site.url}/{name.lower()}", _take(lines, size // left)))
            size -= len(pages[-1].text)
        return pages

    def a_week_later(self, pages: list[Page], share: float, seed: int) -> list[Page]:
        """This share of the text is gone, from all over, and as much new text stands there."""
        if share == 1:
            others = [*pages[1:], pages[0]]
            return [replace(p, lines=other.lines) for p, other in zip(pages, others, strict=True)]
        runs = [list(_runs(page.lines)) for page in pages]
        places = [(own, at) for own in runs for at in range(len(own))]
        Random(seed).shuffle(places)
        unseen = (word for passage in reversed(self._spare) for word in passage.split())
        due = share * sum(len(page.text) for page in pages)
        for own, at in places:
            if due <= 0:
                break
            old = own[at]
            own[at] = tuple(" ".join(_take(unseen, len(line))) for line in old)
            # Whole words make the new text a little longer, so the mean of the two counts.
            due -= sum(len(line) + 1 for line in old + own[at]) / 2
        return [
            replace(page, lines=tuple(line for run in own for line in run))
            for page, own in zip(pages, runs, strict=True)
        ]


def serve(site: Site, pages: list[Page]) -> None:
    for page in pages:
        body = "".join(f"<p>{escape(line)}</p>" for line in page.lines)
        site.page(page.url.removeprefix(site.url), body, page.name)


def _text(file: Path, content_type: str) -> str:
    _, html = html_to_unicode(content_type, file.read_bytes())
    return visible_text(LexborHTMLParser(html).body)


def _take(pieces: Iterator[str], characters: int) -> tuple[str, ...]:
    taken = []
    for piece in pieces:
        taken.append(piece)
        if (characters := characters - len(piece) - 1) < 0:
            break
    return tuple(taken)


def _runs(lines: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    rest = iter(lines)
    while run := _take(rest, _CHANGE_CHARACTERS):
        yield run
