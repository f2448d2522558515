"""What the judge is shown of the sources."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate

from signoff.core import views
from signoff.core.document import Block, Document
from signoff.core.markup import fenced
from signoff.core.passages import Index, pieces
from signoff.core.quotes import locate
from signoff.core.same import Same
from signoff.core.snapshot import Snapshot
from signoff.core.text import estimate_tokens
from signoff.core.verdict import Quote
from signoff.grading import excerpts
from signoff.grading.quoting import echoes_input, on_page
from signoff.sources.addresses import is_earlier_copy

# Content up to this size is shown whole. Of more, each statement gets the sections that match.
WHOLE_TOKENS = 10_000
MATCHING_SECTIONS = 8
_SECTION_CHARACTERS = 600
_OUTLINE_CHARACTERS = 2000
# From the pages that a statement does not cite.
_OTHER_SECTIONS, _OTHER_SECTIONS_OF_A_PAGE = 4, 2
_DIGIT = re.compile(r"\d")
# A long word, a short name such as "Pro", or a letter of another script.
_TELLING_WORD = re.compile(r"[^\W\d]{4,}|(?<=\S )[A-Z][A-Za-z]*|[^\W\x00-\u024f]+")


@dataclass(frozen=True)
class Section:
    """Neighbouring blocks under one heading. Rows come with their table's headers."""

    text: str
    under: str
    furniture: bool
    # Where it stands in the page's plain text.
    start: int
    end: int


class Page:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot

    def shown(self, query: str, quotes: Iterable[str] = ()) -> list[str]:
        """All of its content, or its outline and what matches. What `quotes` stand in is kept."""
        spans = [span for quote in quotes if (span := locate(quote, self.snapshot.document))]
        quoted = {
            at
            for start, end in spans
            for at, section in enumerate(self.sections)
            if section.start < end and start < section.end
        }
        matching = [at for at, _ in self._index.ranked(query)]
        if self._whole:
            # A footer may hold the address or the founding year.
            chosen = [at for at in quoted.union(matching[:1]) if self.sections[at].furniture]
            return [self._whole, *(self.passage(self.sections[at]) for at in sorted(chosen))]
        # A "not" or a "used to" may stand just outside the best places.
        near = {at + step for at in (*quoted, *matching[:2]) for step in (-1, 0, 1)}
        chosen = sorted({0, *near, *matching[:MATCHING_SECTIONS]})
        found = (self.sections[at] for at in chosen if 0 <= at < len(self.sections))
        return [self._outline, *map(self.passage, found)]

    def passage(self, section: Section, tag: str = "passage") -> str:
        about = excerpts.about(self.snapshot)
        return fenced(
            tag, section.text, **about, under=section.under, note=views.legend(section.text)
        )

    def find(self, quote: str) -> Quote | None:
        """What the judge was shown counts too, though menus are left out of it."""
        page = self.snapshot
        echoed = page.kind == "tool" and echoes_input(quote, page)
        as_shown = not echoed and f" {' '.join(quote.split())} " in self._words_shown
        dated = page.published and re.fullmatch(rf'(published\W*)?{page.published}"?', quote)
        if on_page(quote, page) or as_shown or dated:
            return Quote(text=quote, address=page.address, private=page.private)
        return None

    @cached_property
    def sections(self) -> list[Section]:
        return list(_sections(self.snapshot.document))

    @cached_property
    def _index(self) -> Index:
        return Index([f"{section.under}\n{section.text}" for section in self.sections])

    @cached_property
    def _content(self) -> str:
        return views.for_model(self.snapshot.document)

    @cached_property
    def _words_shown(self) -> str:
        shown = "\n".join([self._content, *(section.text for section in self.sections)])
        return f" {' '.join(shown.split())} "

    @cached_property
    def _whole(self) -> str:
        if estimate_tokens(text := self._content) > WHOLE_TOKENS:
            return ""
        return fenced("passage", text, **excerpts.about(self.snapshot), note=views.legend(text))

    @cached_property
    def _outline(self) -> str:
        blocks = self.snapshot.document.blocks
        headings = "\n".join(b.text for b in blocks if b.kind == "heading" and not b.furniture)
        note = "a long page, of which only the passages that match are shown"
        return fenced(
            "outline", headings[:_OUTLINE_CHARACTERS], address=self.snapshot.address, note=note
        )


class Pages:
    """Several pages, searched as one."""

    def __init__(self, pages: Sequence[Page]) -> None:
        self._pages = pages

    def matching(self, query: str) -> list[str]:
        found = _few(self._ranked(query)) or self._sections[:1]
        return [page.passage(section) for page, section in found]

    def rivals(self, text: str, under: Sequence[str], cited: Sequence[Page]) -> list[str]:
        """Where an uncited page that is the subject's own, or newer, may give another value."""
        if all(page in cited for page in self._pages):
            return []
        # Without its values, which would only bring up pages that agree.
        words = " ".join(_TELLING_WORD.findall(text))
        on_topic = {at for at, _ in self._index.ranked(words)}
        query = " ".join([*under, words])
        found = (
            (page, section)
            for page, section in self._ranked(query, on_topic)
            if page not in cited
            and _DIGIT.search(section.text)
            and any(_may_overrule(page.snapshot, other.snapshot, query) for other in cited)
        )
        return [page.passage(section, "other") for page, section in _few(found)]

    def _ranked(self, query: str, among: set[int] | None = None) -> Iterator[tuple[Page, Section]]:
        found = self._index.ranked(query)
        return (self._sections[at] for at, _ in found if among is None or at in among)

    @cached_property
    def _sections(self) -> list[tuple[Page, Section]]:
        return [(page, s) for page in self._pages for s in page.sections if not s.furniture]

    @cached_property
    def _index(self) -> Index:
        return Index([f"{p.snapshot.title}\n{s.under}\n{s.text}" for p, s in self._sections])


# A revision is graded on the same pages, which need not be split and indexed again.
@lru_cache(maxsize=2)
def pages_of(read: tuple[Same[Snapshot], ...]) -> dict[str, Page]:
    return {one.value.address: Page(one.value) for one in read}


@lru_cache(maxsize=4)
def as_one(*pages: Page) -> Pages:
    return Pages(pages)


def _may_overrule(page: Snapshot, cited: Snapshot, query: str) -> bool:
    """Code rules out only what is plainly older. Whose page it is, the judge can tell."""
    if is_earlier_copy(page.address) or page.kind in ("tool", "report", "changes"):
        return False
    older = page.published and cited.published and page.published < cited.published
    host = page.address.split("/")[2].split(".")[:-1] if "://" in page.address else []
    return not older or page.watched or any(len(n) > 3 and n in query.lower() for n in host)


def _few(ranked: Iterable[tuple[Page, Section]]) -> list[tuple[Page, Section]]:
    chosen: list[tuple[Page, Section]] = []
    for page, section in ranked:
        if sum(page is other for other, _ in chosen) < _OTHER_SECTIONS_OF_A_PAGE:
            chosen.append((page, section))
        if len(chosen) == _OTHER_SECTIONS:
            break
    return chosen


def _sections(document: Document) -> Iterator[Section]:
    starts = [0, *accumulate(len(block.text) + 1 for block in document.blocks)]
    for run in _runs(document.blocks):
        first, start = document.blocks[run[0]], starts[run[0]]
        under = " > ".join(filter(None, (*first.headings, first.card)))
        if len(run) > 1 or first.cells:
            text = views.excerpt(document, run)
            yield Section(text, under, first.furniture, start, starts[run[-1] + 1])
            continue
        for text in pieces(views.shown(first)):
            yield Section(text, under, first.furniture, start, start + len(text))
            start += len(text) + 1


def _runs(blocks: Sequence[Block]) -> Iterator[list[int]]:
    """Positions. A heading starts a run, and a long block is a run by itself."""
    run: list[int] = []
    size = 0
    for at, block in enumerate(blocks):
        full = size + len(block.text) > _SECTION_CHARACTERS
        if run and (full or block.kind == "heading" or block.furniture != blocks[at - 1].furniture):
            yield run
            run, size = [], 0
        run.append(at)
        size += len(block.text) + 1
    if run:
        yield run
