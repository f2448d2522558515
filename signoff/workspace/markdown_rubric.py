"""A rubric written as plain Markdown, as for Anthropic's Outcomes."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

from signoff.core.errors import UserError
from signoff.grading.judged import Judged
from signoff.grading.rubric import MAX_CRITERIA, Rubric
from signoff.workspace.typed_lists import as_markdown

_LISTS = ("bullet_list", "ordered_list")
_CHECKBOX = re.compile(r"^\[[ xX]?\]\s+")
# Only titles that cannot be about the report: reading a bar as guidance would let drafts through.
_SETS_NO_BAR = re.compile(
    r"optional|nice[ -]to[ -]haves?|out[ -]of[ -]scope|(what to )?ignore( .*)?"
    r"|(do not|don't) (flag|penali[sz]e|grade)( .*)?|how to (grade|score|judge)"
    r"|(notes?|instructions|guidance|tips|context) (for|to) (the )?(grader|judge|reviewer)s?"
    r"|(grader|judge|reviewer|grading) (notes?|instructions|guidance)"
    r"|(feedback|verdict) format|(scoring|rating|grading) (scale|guide)"
)
# These may also name a part of the report, as "Guidance" does in one on earnings.
_SELDOM_SETS_A_BAR = re.compile(
    r"(general |additional )?(notes?|tips?|guidance|examples?|background|context|scoring)"
)
_NOT_FOR_THE_JUDGE = r"(?!.*\b(grader|judge|reviewer)\b|.*\byou\b.*\b(grad|scor|judg|strict))"
_DEMAND = r".*\b(must|shall|should|required|needs? to|ha(s|ve) to|at least|at most|no more than)\b"
_DEMANDS = re.compile(_NOT_FOR_THE_JUDGE + _DEMAND, re.I)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])")
_WORDED_AS_A_BAR = re.compile(
    rf"{_NOT_FOR_THE_JUDGE}({_DEMAND}"
    r"|(the \w+ )?(each|every|all|no|never|has|(giv|stat|includ|provid|nam|cit|us|compar|describ)es"
    r"|(contain|list|explain|show|cover|report|mention|present)s)\b)",
    re.I,
)
_SCALE_COLUMNS = ("score", "rating", "grade", "level", "points")


def parse(text: str, file: Path | str) -> Rubric:
    reader = _Reader(as_markdown(text, file))
    if not reader.criteria:
        fix = "Write each thing that the report must do as a list item or a table row."
        raise UserError("this rubric sets no bar.", fix, file=file, line=1)
    if len(reader.criteria) > MAX_CRITERIA:
        cause = f"has {len(reader.criteria)} criteria, over the limit of {MAX_CRITERIA}."
        raise UserError(cause, "Is it the right file?", file=file)
    return Rubric(criteria=tuple(reader.criteria), guidance="\n\n".join(reader.guidance))


class _Reader:
    def __init__(self, text: str) -> None:
        self.criteria: list[Judged] = []
        self.guidance: list[str] = []
        self._lines = text.split("\n")
        self._headings: dict[int, str] = {}
        self._guided_under = ""
        self._counts: Counter[str] = Counter()
        self._read(
            Node(MarkdownIt("commonmark", {"html": False}).enable("table").parse(text)).children
        )

    @property
    def _heading(self) -> str:
        return next(reversed(self._headings.values()), "")

    def _read(self, blocks: Sequence[Node]) -> None:
        lead_in = ""
        for block, following in zip(blocks, [*blocks[1:], None], strict=False):
            if block.type == "heading":
                level = int(block.tag[1])
                self._headings = {k: v for k, v in self._headings.items() if k < level}
                self._headings[level] = _words(block)
            elif following and _leads_into(block, following):
                lead_in = _words(block)
                continue
            elif block.type == "blockquote":
                self._read(block.children)
            elif block.type in (*_LISTS, "table") and self._sets_bars(block, lead_in):
                read = self._read_table if block.type == "table" else self._read_list
                read(block, [lead_in])
            elif block.type != "hr":
                self._guide(block, lead_in)
                if _is_prose(block) and self._sets_bars(block, lead_in):
                    self._read_demands(block)
            lead_in = ""

    def _sets_bars(self, block: Node, lead_in: str) -> bool:
        if block.type == "table" and _rows(block)[0][0].strip("*").lower() in _SCALE_COLUMNS:
            return False
        return not any(_titled(_SETS_NO_BAR, title) for title in (self._heading, lead_in))

    def _read_list(self, items: Node, context: list[str]) -> None:
        doubtful = any(_titled(_SELDOM_SETS_A_BAR, title) for title in (self._heading, *context))
        for item in items.children:
            own = " ".join(_words(part) for part in item.children if part.type not in _LISTS)
            own = _CHECKBOX.sub("", own)
            nested = [part for part in item.children if part.type in _LISTS]
            if (
                _titled(_SETS_NO_BAR, own)
                if nested
                else doubtful and not _WORDED_AS_A_BAR.match(own)
            ):
                self._guide(item)
                continue
            if own and not (nested and _is_label(own)):
                self._add(own, context)
            for inner in nested:
                self._read_list(inner, [*context, own])

    def _read_demands(self, prose: Node) -> None:
        for sentence in filter(_DEMANDS.match, _SENTENCE_END.split(_words(prose))):
            # Counted apart, so that rewording a paragraph does not renumber the list items.
            self._add(sentence, [], suffix="-text")

    def _read_table(self, table: Node, context: list[str]) -> None:
        header, *rows = _rows(table)
        for row in rows:
            cells = [f"{h}: {c}" if h else c for h, c in zip(header, row, strict=False) if c]
            if cells:
                self._add("; ".join(cells), context)

    def _add(self, bar: str, context: list[str], suffix: str = "") -> None:
        name = "-".join(re.findall(r"[^\W\d_]+", self._heading.lower()))[:40].strip("-") or "item"
        name += suffix
        self._counts[name] += 1
        # The first of several headings is the rubric's title.
        headings = list(self._headings.values())
        path = [part.strip("*_: ") for part in (*(headings[1:] or headings), *context) if part]
        if headings[1:] and 1 not in self._headings:
            path.insert(0, headings[0])
        self.criteria.append(
            Judged(id=f"{name}-{self._counts[name]}", judge=bar, context=" > ".join(path))
        )

    def _guide(self, block: Node, lead_in: str = "") -> None:
        text = "\n".join(self._lines[slice(*block.map or (0, 0))]).strip()
        if self._heading != self._guided_under:
            self._guided_under = self._heading
            self.guidance.append(f"{self._heading}:")
        self.guidance.append(f"{lead_in}\n{text}".strip())


def _words(node: Node) -> str:
    return " ".join(" ".join(n.content for n in node.walk() if _holds_text(n)).split())


def _is_prose(block: Node) -> bool:
    """An indented paragraph is a code block to Markdown, but seldom to its writer."""
    return block.type in ("paragraph", "code_block")


def _holds_text(node: Node) -> bool:
    return node.type in ("inline", "fence", "code_block")


def _rows(table: Node) -> list[list[str]]:
    return [[_words(cell) for cell in row.children] for row in table.walk() if row.type == "tr"]


def _leads_into(block: Node, following: Node) -> bool:
    """As "The report must not:" does, without which its items would say the opposite."""
    introduces = block.type == "paragraph" and following.type in (*_LISTS, "table")
    return introduces and _is_label(_words(block))


def _is_label(words: str) -> bool:
    short = len(words.split()) <= 4 and not words.endswith(".")
    return short or words.rstrip("*_").endswith((":", "...", "…", "："))


def _titled(titles: re.Pattern[str], title: str) -> bool:
    return bool(titles.fullmatch(title.lower().strip("0123456789.*_: ")))
