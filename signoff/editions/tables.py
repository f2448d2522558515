"""What every format needs to know about a table, and the table as CSV."""

import csv
import re
from collections.abc import Iterable, Iterator
from io import StringIO

from signoff.core.draft import tree
from signoff.core.draft.words import plain_text
from signoff.core.spreadsheet import safe_cell
from signoff.editions.edition import Edition

_FIGURE = re.compile(
    r"[-+−–(~]?\s?[^\W\d]{0,3}[^\w\s]?\s?[-+−]?\d[\d.,\s]*[\w%)€£ ]{0,8}|[-–—]?|n/a"
)
# A spreadsheet reads this as a number, and can read it as nothing else.
_SIGNED = re.compile(r"[-+][$€£]?\d[\d,.]*%?")


def tables_in(blocks: Iterable[tree.Block]) -> list[tree.Table]:
    return [node for node in tree.walk(blocks) if isinstance(node, tree.Table)]


def alignments(table: tree.Table) -> list[str]:
    """As the writer set them. Otherwise figures go to the right, where their digits line up."""
    columns = zip(*(row.children for row in table.children), strict=True)
    return [
        header.align or ("right" if at and _are_figures(cells) else "")
        for at, (header, *cells) in enumerate(columns)
    ]


def _are_figures(cells: list[tree.Cell]) -> bool:
    texts = [plain_text([cell]) for cell in cells]
    return any(texts) and all(len(text) < 40 and _FIGURE.fullmatch(text) for text in texts)


def as_csv(edition: Edition) -> list[str]:
    """One file's text for each table. Excel takes it for UTF-8 only after a byte-order mark."""
    names = {n: source.name or source.place for source in edition.sources for n in source.numbers}
    files = []
    for table in tables_in(edition.body):
        out = StringIO("\ufeff")
        out.seek(1)
        rows = ([_value(cell, names) for cell in row.children] for row in table.children)
        csv.writer(out, quoting=csv.QUOTE_ALL).writerows(rows)
        files.append(out.getvalue())
    return files


def _value(cell: tree.Cell, names: dict[int, str]) -> object:
    """Marks would keep a figure from being a number. A cell of marks alone names their sources."""
    marks = (node for node in cell.children if isinstance(node, tree.Mark))
    cited = dict.fromkeys(names.get(n, "") for mark in marks for n in mark.numbers)
    text = plain_text(struck_in_words(cell.children)) or "; ".join(cited)
    return text if _SIGNED.fullmatch(text) else safe_cell(text)


def struck_in_words(spans: Iterable[tree.Span]) -> Iterator[tree.Span]:
    """A place with no formatting must still show which words do not hold."""
    for span in spans:
        if isinstance(span, tree.Emphasis | tree.Hyperlink):
            tildes = [tree.Text("~~")] * (getattr(span, "style", "") == "struck")
            yield from (*tildes, *struck_in_words(span.children), *tildes)
        else:
            yield span
