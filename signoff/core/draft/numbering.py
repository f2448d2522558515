"""Gives each citation of a draft its number, and notes every address."""

from collections import defaultdict
from collections.abc import Collection
from itertools import count

from signoff.core.draft.notation import CITABLE, Label
from signoff.core.draft.parts import Citation, Link


class Numbering:
    def __init__(self, labels: Collection[Label] = (), typed: Collection[int] = ()) -> None:
        """`labels` are those of the entries, and `typed` the numbers in the draft's marks."""
        self.labels = frozenset(labels)
        self.citations: list[Citation] = []
        self.links: list[Link] = []
        shown = [label for label in labels if isinstance(label, int)]
        # A number that is allotted must not answer to a mark that has no entry.
        self._free = count(max([*shown, *typed], default=0) + 1)
        self._named: defaultdict[str, int] = defaultdict(lambda: next(self._free))
        self._by_address: defaultdict[str, list[int]] = defaultdict(list)

    def number(self, label: Label | None) -> int:
        if label is None:
            return next(self._free)
        return label if isinstance(label, int) else self._named[label]

    def add(self, citation: Citation) -> Citation:
        self.citations.append(citation)
        self._by_address[citation.address].append(citation.n)
        return citation

    def note(self, url: str, line: int) -> None:
        """An address that cites nothing, such as an image's."""
        self.links.append(Link(url, line))

    def follow(self, url: str, title: str, line: int) -> tuple[int, ...]:
        """The citations that a link counts as. A link to a page with no entry becomes one."""
        self.note(url, line)
        if not url.lower().startswith(CITABLE):
            return ()
        if url not in self._by_address:
            self.add(Citation(self.number(None), url, None, title, line, False, inline=True))
        return tuple(self._by_address[url])
