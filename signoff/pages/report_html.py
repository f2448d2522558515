"""A draft as HTML in which nothing runs or loads, and each sentence and mark opens its proof."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from markupsafe import Markup, escape

from signoff.core.draft import Citation, Draft, tree
from signoff.core.draft.words import plain_text
from signoff.core.verdict import SentenceProof
from signoff.editions.direction import is_right_to_left
from signoff.editions.mail import EMPHASIS_TAGS, as_data
from signoff.editions.pictures import chart_of
from signoff.editions.sources import is_web, page_of
from signoff.pages.proof import Panel
from signoff.pages.render import render
from signoff.pages.sentences import Placer, Spans, by_figure

# A table with more columns would hide its last, which tends to hold the marks, on a phone.
_COLUMNS_ON_A_PHONE = 3
# Only a cell with such a word may break within words, or narrow columns would break short ones.
_LONG_WORD = re.compile(r"\S{15}")


@dataclass(frozen=True)
class Report:
    html: Markup
    panels: Mapping[int, Panel]
    # Those that no mark leads to, such as a plain link's.
    unmarked: list[Panel]
    # Sentences that are not shown as such, with their evidence.
    unplaced: list[Markup]


def report_html(
    text: str,
    panels: Mapping[int, Panel],
    sentences: Sequence[SentenceProof] = (),
    named: Callable[[str], str] = str,
) -> Report:
    """`named` puts names in place of the addresses that readers should not learn."""
    draft = Draft.parse(text)
    renderer = _Renderer(draft, panels, sentences, named)
    html = renderer.all(draft.tree)
    unmarked = [panel for n, panel in panels.items() if n not in renderer.marked]
    return Report(html, panels, unmarked, renderer.unplaced())


class _Renderer:
    def __init__(
        self,
        draft: Draft,
        panels: Mapping[int, Panel],
        sentences: Sequence[SentenceProof],
        named: Callable[[str], str],
    ) -> None:
        self._named, self._right_to_left = named, is_right_to_left(plain_text(draft.tree))
        self._remarks = {claim.line: named(claim.text) for claim in draft.claims}
        # By line, the entries that are not shown as they were typed.
        citations = (p.citation for panel in panels.values() for p in panel.proofs if p.renamed)
        self._renamed = {c.line: c for c in citations if not c.inline}
        self.marked: set[int] = set()
        self._panels = panels
        self._sentences = sentences
        self._placer = Placer(sentences)

    def unplaced(self) -> list[Markup]:
        return [
            self._sentence((tree.Text(self._sentences[n].text),), n) + self._evidence(n)
            for n in self._placer.unplaced
        ]

    def all(self, nodes: Iterable[tree.Block | tree.Span]) -> Markup:
        return Markup().join(map(self._one, nodes))

    def _one(self, node: tree.Block | tree.Span) -> Markup:
        match node:
            case tree.Heading():
                return _tag(f"h{node.level}", self._prose(node), self._way(node)) + "\n"
            case tree.Paragraph():
                return _tag("p", self._prose(node), self._way(node)) + "\n"
            case tree.SourceEntry() if node.line in self._renamed:
                return self._renamed_entry(self._renamed[node.line])
            case tree.SourceEntry():
                return self._entry(node.citation, self.all(node.children))
            case tree.Quote():
                return _tag("blockquote", self.all(node.children), self._way(node)) + "\n"
            case tree.List():
                name = "ul" if node.children[0].number is None else "ol"
                return (
                    _tag(name, Markup().join(map(self._item, node.children)), self._way(node))
                    + "\n"
                )
            case tree.CodeBlock():
                language = _tag("small", node.language) + "\n" if node.language else Markup()
                return _tag("pre", language + _tag("code", self._named(node.text))) + "\n"
            case tree.Table():
                rows = tuple(row for row in node.children if row.line not in self._renamed)
                entries = filter(None, (self._renamed.get(row.line) for row in node.rows))
                listed = Markup().join(map(self._renamed_entry, entries))
                if listed and len(rows) < 2:
                    return listed
                return _chart(node) + self._table(replace(node, children=rows)) + "\n" + listed
            case tree.Rule():
                return Markup("<hr>\n")
            case _:
                return self._span(node)

    def _renamed_entry(self, entry: Citation) -> Markup:
        url = page_of(entry.address)
        link = url and self._span(tree.Hyperlink(url, (tree.Text(url),), bare=True))
        quote = entry.quote and f'"{entry.quote}"'
        words = filter(None, [quote, entry.title, link, self._remarks.get(entry.line)])
        return self._entry(entry, self._cite(entry.n) + " " + Markup(" - ").join(words))

    def _entry(self, entry: Citation, content: Markup) -> Markup:
        said = entry.quote or entry.title
        return _tag("p", content, {"class": "entry"} | self._way(tree.Text(said))) + "\n"

    def _isolated(self, cell: tree.Cell, content: Markup) -> Markup:
        """Its words run their own way, while the cell lines up with the rest of its table."""
        return (
            _tag("span", content, way) if content and (way := self._way(cell))["dir"] else content
        )

    def _way(self, node: tree.Node) -> dict[str, str | None]:
        runs = is_right_to_left(plain_text([node]), self._right_to_left)
        return {"dir": "rtl" if runs else "ltr" if self._right_to_left else None}

    def _prose(self, node: tree.Heading | tree.Paragraph) -> Markup:
        parts = self._placer.divide(node.children, node.line)
        return Markup().join(self._sentence(spans, n) + self._evidence(n) for spans, n in parts)

    def _sentence(self, spans: Spans, n: int | None) -> Markup:
        if n is None:
            return self.all(spans)
        words = Markup().join(
            _tag("span", self.all(part), {"class": f"fact {fact.state}"})
            if fact
            else self.all(part)
            for part, fact in by_figure(spans, self._sentences[n])
        )
        standing = self._sentences[n].standing
        return _tag("label", words, {"for": f"sentence-{n}", "class": f"sentence {standing}"})

    def _evidence(self, n: int | None, *, named: bool = False) -> Markup:
        """A popover, which needs no script, closes on Escape and adds nothing to the history."""
        if n is None:
            return Markup()
        return Markup(render("evidence.html", sentence=self._sentences[n], n=n, named=named))

    def _span(self, span: tree.Span) -> Markup:
        match span:
            case tree.Text():
                return escape(self._named(span.text))
            case tree.Code():
                return _tag("code", self._named(span.text), self._way(span))
            case tree.Break():
                return Markup("<br>")
            case tree.Emphasis():
                return _tag(EMPHASIS_TAGS[span.style], self.all(span.children))
            case tree.Mark() if all(n in self._panels for n in span.numbers):
                # `[2](URL)` counts for each entry with that address, and means the second.
                typed = [n for n in span.numbers if span.text == f"[{n}]"]
                return Markup().join(map(self._cite, typed or span.numbers))
            case tree.Mark():
                return escape(span.text)
            case tree.Hyperlink() if is_web(span.url):
                label = self.all(span.children) or span.url
                way = {"dir": "ltr"} if span.bare else {}
                return _tag("a", label, {"href": span.url, "rel": "noreferrer"} | way)
            case tree.Hyperlink(bare=True):
                return self.all(span.children)
            case tree.Hyperlink() | tree.Image():
                return self.all(span.children) + f" ({self._named(span.url)})"

    def _cite(self, n: int) -> Markup:
        self.marked.add(n)
        opens = {"popovertarget": f"proof-{n}", "aria-label": f"Proof of citation {n}"}
        return _tag("button", str(n), {"class": f"cite {self._panels[n].tone}", **opens})

    def _item(self, item: tree.Item) -> Markup:
        match item.children:
            case (tree.Paragraph() as opening, *rest):
                content = self._prose(opening) + "\n" + self.all(rest)
            case _:
                content = self.all(item.children)
        return _tag("li", content, {"value": item.number})

    def _table(self, table: tree.Table) -> Markup:
        """Each cell is named after its column, so that a phone can show a wide row as a list."""
        labels = [plain_text([cell]) for cell in table.header.children]
        head = _tag("thead", self._row("th", table.header, [None] * len(labels)))
        body = _tag("tbody", Markup().join(self._row("td", row, labels) for row in table.rows))
        stack = "stack" if len(labels) > _COLUMNS_ON_A_PHONE else None
        return _tag(
            "div",
            _tag("table", head + body, {"class": stack} | self._way(table)),
            {"class": "scroll"},
        )

    def _row(self, name: str, row: tree.Row, labels: Iterable[str | None]) -> Markup:
        """A cell is too narrow for its evidence, which opens in a row below."""
        divided = [list(self._placer.divide(cell.children, row.line)) for cell in row.children]
        cells = (
            _tag(
                name,
                self._isolated(cell, Markup().join(self._sentence(spans, n) for spans, n in parts)),
                {"style": f"text-align:{cell.align}" if cell.align else None, "data-label": label}
                | {"class": "long" if _LONG_WORD.search(plain_text([cell])) else None},
            )
            for cell, parts, label in zip(row.children, divided, labels, strict=True)
        )
        evidence = Markup().join(self._evidence(n, named=True) for its in divided for _, n in its)
        below = _tag("tr", _tag("td", evidence, {"colspan": len(divided)}), {"class": "below"})
        return _tag("tr", Markup("\n").join(cells)) + (below if evidence else "") + "\n"


def _chart(table: tree.Table) -> Markup:
    if not (chart := chart_of(table)):
        return Markup()
    return Markup('<img class="drawn" src="{}" alt="{}">').format(as_data(chart), chart.description)


def _tag(name: str, content: str, attributes: Mapping[str, object] | None = None) -> Markup:
    pairs = ((key, value) for key, value in (attributes or {}).items() if value is not None)
    shown = Markup().join(Markup(' {}="{}"').format(*pair) for pair in pairs)
    return Markup("<{0}{1}>{2}</{0}>").format(name, shown, content)
