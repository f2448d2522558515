"""Saved pages, served as they are, and how they look a week later."""

import gzip
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from random import Random

from selectolax.lexbor import LexborHTMLParser, LexborNode

from signoff.core.views import for_model
from signoff.sources.content import read_download
from signoff.sources.download import Download
from signoff.sources.visible import visible_text
from signoff.testing.site import Site

CHARACTERS_A_TOKEN = 4
# A page of a list is within this factor of the list's mean size.
_SPREAD = 2.5
_HTML = "text/html; charset=utf-8"
_FEWEST_SENTENCES = 5
# A change replaces a piece of text of at least this many characters.
_CHANGE_CHARACTERS = 60
_SENTENCE_BREAK = re.compile(r"(?<=[.!?]) +|\n")
_PLAIN_SENTENCE = re.compile(r"[A-Z][A-Za-z0-9 ,$%'’():;./-]{90,240}[a-z0-9]\.")


@dataclass(frozen=True)
class Page:
    name: str
    url: str
    html: str
    # The corpus's record of its main content, and any text that has been put in since.
    content: str = ""

    @cached_property
    def text(self) -> str:
        """What the peer is given."""
        return visible_text(LexborHTMLParser(self.html).body)

    @cached_property
    def findings(self) -> list[str]:
        """The sentences that both sides can cite. Signoff doubts what a style sheet hides."""
        headers = {"content-type": _HTML}
        read = read_download(self.url, Download(self.url, 200, headers, self.html.encode()))
        shown = for_model(read.document, furniture=True)
        return [sentence for sentence in self.sentences if sentence in shown]

    @cached_property
    def sentences(self) -> list[str]:
        """The plain ones of its main content."""
        plain = filter(_PLAIN_SENTENCE.fullmatch, _SENTENCE_BREAK.split(self.text))
        return [sentence for sentence in plain if sentence in self.content]


class Corpus:
    def __init__(self, folder: Path) -> None:
        rows = map(json.loads, (folder / "pages" / "truth.jsonl").read_bytes().splitlines())
        pages = (
            Page(
                f"Site {row['page'].partition('.')[0]}",
                row["page"].partition(".")[0],
                gzip.decompress((folder / "pages" / row["page"]).read_bytes()).decode(
                    "utf-8", "replace"
                ),
                " ".join((row["main_content"] or "").split()),
            )
            for row in rows
        )
        # A page that refreshes to its real host would lead off this machine.
        still = (page for page in pages if not re.search(r"http-equiv=.?refresh", page.html, re.I))
        self._pages = [page for page in still if len(page.sentences) >= _FEWEST_SENTENCES]
        with (folder / "support" / "cases.jsonl").open(encoding="utf-8") as cases:
            evidence = (" ".join(json.loads(case)["evidence"].split()) for case in cases)
            self._unseen = _SENTENCE_BREAK.split(" ".join(dict.fromkeys(evidence)))

    def pages(self, site: Site, count: int, tokens: int, seed: int = 0) -> list[Page]:
        """Drawn at random until their text comes to within 2% of `tokens`."""
        size, chance = tokens * CHARACTERS_A_TOKEN, Random(seed)
        fit = [p for p in self._pages if 1 / _SPREAD < len(p.text) * count / size < _SPREAD]
        for _ in range(1_000_000):
            drawn = chance.sample(fit, count)
            if abs(sum(len(page.text) for page in drawn) / size - 1) < 0.02:
                return [_on(site, page) for page in drawn]
        raise ValueError(f"No {count} pages come to {tokens} tokens.")

    def hits(self, site: Site, count: int, besides: list[Page]) -> list[Page]:
        others = [page for page in self._pages if page.name not in {own.name for own in besides}]
        return [_on(site, page) for page in Random(count).sample(others, count)]

    def a_week_later(self, pages: list[Page], share: float, seed: int) -> list[Page]:
        """This share of the text is gone, from all over, and as much new text stands there."""
        if share == 1:
            others = [*pages[1:], pages[0]]
            return [replace(other, url=p.url) for p, other in zip(pages, others, strict=True)]
        trees = [LexborHTMLParser(page.html) for page in pages]
        places = [(at, n) for at, page in enumerate(pages) for n in _prose(trees[at], page.text)]
        Random(seed).shuffle(places)
        unseen, added = iter(self._unseen), [[page.content] for page in pages]
        due, owed = share * sum(len(page.text) for page in pages), 0
        for at, node in places:
            if due <= 0:
                break
            # Whole sentences run over, which the next change makes up for.
            owed += len(" ".join(node.text_content.split()))
            new = [next(unseen)]
            while len(" ".join(new)) < owed - _CHANGE_CHARACTERS:
                new.append(next(unseen))
            added[at].append(text := " ".join(new))
            node.replace_with(f" {text} ")
            due, owed = due - len(text), owed - len(text)
        return [
            replace(page, html=tree.html, content=" ".join(content))
            for page, tree, content in zip(pages, trees, added, strict=True)
        ]


def serve(site: Site, pages: list[Page]) -> None:
    for page in pages:
        site.file(page.url.removeprefix(site.url), page.html, _HTML)


def _on(site: Site, page: Page) -> Page:
    return replace(page, url=f"{site.url}/{page.url}")


def _prose(tree: LexborHTMLParser, shown: str) -> Iterator[LexborNode]:
    for node in list(tree.body.traverse(include_text=True)):
        text = " ".join(node.text_content.split()) if node.is_text_node else ""
        if len(text) >= _CHANGE_CHARACTERS and text in shown:
            yield node
