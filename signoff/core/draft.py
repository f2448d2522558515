"""A Markdown draft, read into sections, claims and citations."""

import re
from dataclasses import dataclass
from typing import Literal

from markdown_it import MarkdownIt

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
_MARK = re.compile(r"\[(\d{1,3})\]")
_ENTRY = re.compile(
    r'^\[(\d{1,3})\]\s*(?:["“](.*)["”]\s*-\s*)?(?:(.*?)\s+-\s+)?((?:https?://|file:|tool:).*)$'
)


@dataclass(frozen=True)
class Citation:
    """One entry under Sources."""

    n: int
    address: str
    quote: str | None
    title: str
    line: int


@dataclass(frozen=True)
class Claim:
    """A paragraph, list item or table row: what one mark covers."""

    # As a reader sees it, without Markdown syntax or marks.
    text: str
    line: int
    kind: Literal["paragraph", "item", "row"]
    # The headings that it stands under, outermost first.
    headings: tuple[str, ...]
    marks: tuple[int, ...]


@dataclass(frozen=True)
class Draft:
    text: str
    headings: tuple[str, ...]
    claims: tuple[Claim, ...]
    citations: tuple[Citation, ...]

    @classmethod
    def parse(cls, text: str) -> "Draft":
        headings: list[str] = []
        path: dict[int, str] = {}
        claims: list[Claim] = []
        citations: list[Citation] = []
        tokens = _MARKDOWN.parse(text)
        for index, token in enumerate(tokens):
            if token.type != "inline" or not token.map:
                continue
            opener, line = tokens[index - 1], token.map[0] + 1
            if opener.type == "heading_open":
                level = int(opener.tag[1])
                path = {k: v for k, v in path.items() if k < level} | {level: token.content}
                headings.append(token.content)
            elif headings and headings[-1].lower() == "sources":
                for offset, entry in enumerate(token.content.splitlines()):
                    if match := _ENTRY.match(entry.strip()):
                        n, quote, title, address = match.groups()
                        citations.append(
                            Citation(int(n), address, quote, title or "", line + offset)
                        )
            else:
                shown = "".join(child.content or " " for child in token.children or ())
                claims.append(
                    Claim(
                        " ".join(_MARK.sub("", shown).split()),
                        line,
                        "item" if opener.level else "paragraph",
                        tuple(path.values()),
                        tuple(int(n) for n in _MARK.findall(shown)),
                    )
                )
        return cls(text, tuple(headings), tuple(claims), tuple(citations))

    def cited_by(self, claim: Claim) -> list[Citation]:
        return [citation for citation in self.citations if citation.n in claim.marks]

    def claims_under(self, heading: str) -> list[Claim]:
        wanted = heading.casefold()
        return [c for c in self.claims if wanted in (h.casefold() for h in c.headings)]
