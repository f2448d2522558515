"""An edition as HTML for mail: tables for layout, inline styles, nothing that runs or loads."""

from base64 import b64encode
from collections.abc import Callable, Iterable
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from signoff.core.draft import tree
from signoff.core.draft.words import plain_text
from signoff.editions.direction import is_right_to_left
from signoff.editions.edition import Edition, SourceMark
from signoff.editions.pictures import Picture, chart_of
from signoff.editions.sources import is_web
from signoff.editions.tables import alignments

# Gives the `src` of a chart, or None where it cannot be shown.
Embed = Callable[[Picture], str | None]

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
EMPHASIS_TAGS = {"bold": "strong", "italic": "em", "struck": "s"}
_RULE = "1px solid #dde2ea"
_MONO = "font-family:Menlo,Consolas,monospace;font-size:14px"
_STYLES = {
    "h1": "margin:0 0 16px;font-size:26px;line-height:1.25",
    "h2": "margin:28px 0 8px;font-size:19px;line-height:1.3",
    **dict.fromkeys(("h3", "h4", "h5", "h6"), "margin:20px 0 6px;font-size:16px"),
    "p": "margin:0 0 14px",
    **dict.fromkeys(("ul", "ol"), "margin:0 0 14px;padding:0 24px"),
    "li": "margin:0 0 6px",
    "blockquote": "margin:0 0 14px;padding:0 14px;border-left:3px solid #dde2ea",
    "pre": f"margin:0 0 14px;white-space:pre-wrap;{_MONO}",
    "code": _MONO,
    "a": "color:#2457d6",
    "table": "border-collapse:collapse;margin:0 0 16px;font-size:14px;line-height:1.35",
    "th": "padding:8px;border-bottom:2px solid #8a94a6;vertical-align:bottom",
    "td": f"padding:8px;border-bottom:{_RULE};vertical-align:top",
}
# On a phone, a table with more columns, or more than a few long ones, shows a row as a list.
_COLUMNS_ON_A_PHONE = 5
_LETTERS_ON_A_PHONE = 44
_LONG_WORD = 24


def as_data(picture: Picture) -> str:
    """For a file that is opened in a browser. Mail programs refuse this."""
    return f"data:image/png;base64,{b64encode(picture.content).decode()}"


def mail_html(edition: Edition, embed: Embed = as_data) -> str:
    renderer = _Renderer(edition.right_to_left, embed)
    return _TEMPLATES.get_template("mail.html").render(
        edition=edition, show=renderer.all, direction=renderer.direction
    )


class _Renderer:
    def __init__(self, right_to_left: bool, embed: Embed) -> None:
        self._right_to_left, self._embed = right_to_left, embed

    def all(self, nodes: Iterable[tree.Block | tree.Span]) -> Markup:
        return Markup().join(map(self._one, nodes))

    def direction(self, text: str) -> str:
        return "rtl" if is_right_to_left(text, self._right_to_left) else "ltr"

    def _one(self, node: tree.Block | tree.Span) -> Markup:
        match node:
            case tree.Heading():
                return self._prose(f"h{node.level}", node.children) + "\n"
            case tree.Paragraph() | tree.SourceEntry():
                return self._prose("p", node.children) + "\n"
            case tree.Quote():
                return _tag("blockquote", self.all(node.children)) + "\n"
            case tree.List():
                start = node.children[0].number
                items = Markup().join(map(self._item, node.children))
                way = self.direction(plain_text([node]))
                return _tag("ul" if start is None else "ol", items, start=start, dir=way) + "\n"
            case tree.CodeBlock():
                text = "\n".join(filter(None, [node.language, node.text]))
                return _tag("pre", text, dir="ltr") + "\n"
            case tree.Table():
                return self._chart(node) + self._table(node) + "\n"
            case tree.Rule():
                return Markup('<hr style="margin:20px 0;border:0;border-top:{}">\n').format(_RULE)
            case _:
                return self._span(node)

    def _prose(self, name: str, spans: tuple[tree.Span, ...]) -> Markup:
        words = plain_text(spans)
        # A heading that is only a Latin name still stands on the side where its report starts.
        side = "text-align:right" if self._right_to_left else ""
        return _tag(name, self.all(spans), side, dir=self.direction(words))

    def _span(self, span: tree.Span) -> Markup:
        match span:
            case tree.Text():
                return escape(span.text)
            case tree.Code():
                return _tag("code", span.text, dir="ltr")
            case tree.Break():
                return Markup("<br>")
            case tree.Emphasis():
                return _tag(EMPHASIS_TAGS[span.style], self.all(span.children))
            case SourceMark(url=str(url)):
                return _tag("a", span.text, "font-size:12px;text-decoration:none", href=url)
            case SourceMark():
                return Markup(
                    '<span class="muted" style="font-size:12px;color:#5b6575">{}</span>'
                ).format(span.text)
            case tree.Mark(url=str(url)):
                return self._span(tree.Hyperlink(url, (tree.Text(span.text),)))
            case tree.Mark():
                return escape(span.text)
            case tree.Hyperlink() if is_web(span.url):
                return _tag("a", self.all(span.children) or span.url, href=span.url)
            case tree.Hyperlink(bare=True):
                return self.all(span.children)
            case tree.Hyperlink() | tree.Image():
                return self.all(span.children) + f" ({span.url})"

    def _item(self, item: tree.Item) -> Markup:
        match item.children:
            case (tree.Paragraph() as opening, *rest):
                content = self.all(opening.children) + "\n" + self.all(rest)
            case _:
                content = self.all(item.children)
        return _tag("li", content, value=item.number)

    def _chart(self, table: tree.Table) -> Markup:
        if not (chart := chart_of(table)) or not (source := self._embed(chart)):
            return Markup()
        # Outlook reads the width attribute alone.
        style = (
            "display:block;width:100%;max-width:576px;height:auto;margin:8px 0;border-radius:6px"
        )
        image = Markup('<img src="{}" alt="{}" width="576" style="{}">\n')
        return image.format(source, chart.description, style)

    def _table(self, table: tree.Table) -> Markup:
        start = "right" if self._right_to_left else "left"
        sides = [side or start for side in alignments(table)]
        labels = [plain_text([cell]) for cell in table.header.children]
        rows = [
            Markup().join(
                self._cell("td" if at else "th", cell, side, label)
                for cell, side, label in zip(row.children, sides, labels, strict=True)
            )
            for at, row in enumerate(table.children)
        ]
        head, *body = (_tag("tr", row) + "\n" for row in rows)
        content = _tag("thead", head) + _tag("tbody", Markup().join(body))
        kind = "data" if _fits_a_phone(table) else "data stack"
        return _tag("table", content, width="100%", **{"class": kind})

    def _cell(self, name: str, cell: tree.Cell, side: str, label: str) -> Markup:
        words = plain_text([cell])
        long = any(len(word) > _LONG_WORD for word in words.split())
        style = f"text-align:{side}{';word-break:break-all' * long}"
        # With no direction of its own, -3% would be shown as 3%- in a right-to-left table.
        details = {"dir": self.direction(words), "data-label": label if name == "td" else None}
        return _tag(name, self.all(cell.children), style, **details)


def _fits_a_phone(table: tree.Table) -> bool:
    columns = zip(*(row.children for row in table.children), strict=True)
    widths = [max(map(len, plain_text(column).split()), default=0) for column in columns]
    wordy = any(len(plain_text([cell])) > 40 for row in table.rows for cell in row.children)
    most = 3 if wordy else _COLUMNS_ON_A_PHONE
    return len(widths) <= most and sum(widths) <= _LETTERS_ON_A_PHONE


def _tag(name: str, content: str, style: str = "", **attributes: object) -> Markup:
    attributes["style"] = ";".join(filter(None, [_STYLES.get(name), style])) or None
    pairs = ((key, value) for key, value in attributes.items() if value is not None)
    shown = Markup().join(Markup(' {}="{}"').format(*pair) for pair in pairs)
    return Markup("<{0}{1}>{2}</{0}>").format(name, shown, content)
