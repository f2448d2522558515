"""An edition as a PDF, set by Typst. The report reaches it as data, and never as markup."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import regex

from signoff.core.draft import tree
from signoff.core.draft.words import plain_text
from signoff.core.errors import UserError
from signoff.editions.direction import is_right_to_left
from signoff.editions.edition import Edition, SourceMark
from signoff.editions.pictures import chart_of
from signoff.editions.sources import is_web
from signoff.editions.tables import alignments

Json = dict[str, Any]

NO_PDF_EXTRA = ("a PDF needs the pdf extra.", "Install it with `pip install 'signoff[pdf]'`.")

_TEMPLATE = Path(__file__).with_name("templates") / "report.typ"
_DEEPEST = 8
# A word this long, such as an address, may be broken so that it stays on the page.
_UNBROKEN = regex.compile(r"\S{28}(?=\S{4})")
_EMOJI = regex.compile(r"\p{Extended_Pictographic}")


def has_pdf_extra() -> bool:
    return bool(find_spec("typst"))


def as_pdf(edition: Edition) -> bytes:
    """Raises `UserError` for letters that it could show only as boxes."""
    if not has_pdf_extra():
        raise UserError(*NO_PDF_EXTRA)
    import matplotlib
    import typst

    from signoff.editions.fonts import families_for, or_its_name

    nodes = _Nodes(edition.right_to_left)
    report = {
        "title": edition.title,
        "rtl": edition.right_to_left,
        "preface": nodes.all(_shallow(edition.preface)),
        "dateline": edition.dateline,
        "body": nodes.all(_shallow(edition.body)),
        "notes": [_breakable(note) for note in edition.notes],
        "sources": [
            {"label": s.label, "name": _breakable(s.name), "url": s.url, "place": s.place}
            | {"quotes": list(map(_breakable, s.quotes)), "remarks": s.remarks}
            for s in edition.sources
        ],
        "stamp": edition.stamp,
        "fonts": families_for("".join(filter(str.isalpha, plain_text(edition.body)))),
    }
    fonts = typst.Fonts(font_paths=[str(Path(matplotlib.get_data_path(), "fonts", "ttf"))])
    data = json.dumps(report, ensure_ascii=False)
    if not _has_emoji(fonts):
        data = _EMOJI.sub(lambda found: or_its_name(found[0]), data)
    return typst.compile(str(_TEMPLATE), font_paths=fonts, sys_inputs={"report": data})


def _has_emoji(fonts: Any) -> bool:
    return any("Emoji" in family for family in fonts.families())


class _Nodes:
    """The tree as the template reads it. A text is a string, and all else names its `kind`."""

    def __init__(self, right_to_left: bool) -> None:
        self._right_to_left = right_to_left

    def all(self, nodes: Iterable[tree.Node]) -> list[Json | str]:
        return [self._one(node) for node in nodes]

    def _one(self, node: tree.Node) -> Json | str:
        match node:
            case tree.Text():
                return _breakable(node.text)
            case tree.Code():
                return {"kind": "code", "text": _breakable(node.text)}
            case tree.CodeBlock():
                text = "\n".join(filter(None, [node.language, node.text]))
                return {"kind": "pre", "text": _breakable(text)}
            case tree.Break() | tree.Rule():
                return {"kind": type(node).__name__}
            case SourceMark():
                return {"kind": "mark", "text": node.text, "url": node.url}
            case tree.Mark():
                return node.text
            case tree.Hyperlink() if is_web(node.url):
                label = self.all(node.children or [tree.Text(node.url)])
                return {"kind": "link", "url": node.url, "children": label}
            case tree.Hyperlink() | tree.Image():
                address = [] if getattr(node, "bare", False) else [tree.Text(f" ({node.url})")]
                return {"kind": "Item", "children": self.all([*node.children, *address])}
            case tree.Emphasis():
                return {"kind": node.style, "children": self.all(node.children)}
        return {"kind": type(node).__name__, "children": self.all(node.children)} | self._more(node)

    def _more(self, node: tree.Node) -> Json:
        more: Json = {"rtl": is_right_to_left(plain_text([node]), self._right_to_left)}
        match node:
            case tree.Heading():
                more["level"] = node.level
            case tree.Item():
                more["number"] = node.number
            case tree.Table():
                chart = chart_of(node, "svg")
                more["chart"] = chart and {"svg": chart.content.decode(), "alt": chart.description}
                more["sides"] = alignments(node)
        return more


def _shallow(nodes: Iterable[Any], depth: int = 0) -> Iterator[Any]:
    """Typst refuses deep nesting, so past a depth that no report needs, only the words are kept."""
    for node in nodes:
        inside = tuple(_shallow(getattr(node, "children", ()), depth + 1))
        if depth >= _DEEPEST and isinstance(node, tree.Quote | tree.List):
            yield from inside
        elif depth > _DEEPEST and isinstance(node, tree.Item):
            yield from (tree.Text("• " if node.number is None else f"{node.number}. "), *inside)
        elif depth > _DEEPEST and isinstance(node, tree.Emphasis) and node.style != "struck":
            yield from inside
        else:
            yield replace(node, children=inside) if inside else node


def _breakable(text: str) -> str:
    return _UNBROKEN.sub("\\g<0>\u200b", text)
