"""Edits to a page's HTML, each with what a change list should say of it.

It works on the markup alone, and uses nothing of Signoff's: what is content, what is furniture and
what a figure is about are its own judgements, and the corpus's.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random

from selectolax.lexbor import LexborHTMLParser, LexborNode

HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_UNSEEN = {"script", "style", "noscript", "template", "svg", "head", "textarea", "select"}
_NUMBER = re.compile(r"(?<![\w.,:/#-])\d+(?:,\d{3})*(?:\.\d+)?(?![\w:/-]|[.,]\d)")
_PRICE = re.compile(rf"(?<=[$€£]){_NUMBER.pattern}")
_WORD = re.compile(r"\b[a-z]{5,}\b")


@dataclass(frozen=True)
class Edit:
    kind: str
    html: str
    # Some text that the listed change must have as its old value, and as its new one.
    was: str = ""
    now: str = ""
    # For a figure: the right subject holds one of these.
    subjects: tuple[str, ...] = ()


def letters(text: str) -> str:
    return re.sub(r"\W", "", text.casefold())


class Page:
    """Each edit starts from the page as it was saved."""

    def __init__(self, html: str, main_content: str, random: Random) -> None:
        self._html, self._main, self._random = html, letters(main_content), random

    def material(self) -> Iterator[Edit]:
        return self._each(
            self._price, self._figure, self._cell, self._word, self._strike, self._add,
            self._remove, self._link,
        )  # fmt: skip

    def furniture(self) -> Iterator[Edit]:
        return self._each(self._menus)

    def _each(self, *plants: Callable[[LexborHTMLParser], Edit | None]) -> Iterator[Edit]:
        return filter(None, (plant(LexborHTMLParser(self._html)) for plant in plants))

    def _pick(
        self, tree: LexborHTMLParser, fits: Callable[[LexborNode], object]
    ) -> LexborNode | None:
        """A text that the corpus counts as content, and that stands on the page only once."""
        texts = [node for node in _texts(tree) if fits(node)]
        self._random.shuffle(texts)
        everything = letters(" ".join(_own(node) for node in _texts(tree)))
        for node in texts[:200]:
            holder = next((up for up in _above(node) if len(letters(up.text()[:400])) >= 16), node)
            words = letters(holder.text())
            if words and words in self._main and everything.count(words) == 1 and _shown(node):
                return node
        return None

    def _price(self, tree: LexborHTMLParser) -> Edit | None:
        return self._number(tree, "price", _PRICE, lambda node: True)

    def _figure(self, tree: LexborHTMLParser) -> Edit | None:
        return self._number(tree, "figure", _NUMBER, lambda node: not _inside(node, "td"))

    def _cell(self, tree: LexborHTMLParser) -> Edit | None:
        return self._number(tree, "cell", _NUMBER, lambda node: _inside(node, "td"))

    def _number(
        self,
        tree: LexborHTMLParser,
        kind: str,
        pattern: re.Pattern[str],
        fits: Callable[[LexborNode], object],
    ) -> Edit | None:
        if not (node := self._pick(tree, lambda n: pattern.search(_own(n)) and fits(n))):
            return None
        text, subjects = _own(node), _subjects(tree, node)
        found = self._random.choice(list(pattern.finditer(text)))
        at = self._random.choice([n for n, c in enumerate(found[0]) if c.isdigit()][:2])
        digit = self._random.choice([d for d in "123456789" if d != found[0][at]])
        now = f"{found[0][:at]}{digit}{found[0][at + 1 :]}"
        node.replace_with(f"{text[: found.start()]}{now}{text[found.end() :]}")
        return Edit(kind, tree.html or "", found[0], now, subjects)

    def _word(self, tree: LexborHTMLParser) -> Edit | None:
        if not (node := self._pick(tree, lambda n: _WORD.search(_own(n)))):
            return None
        text = _own(node)
        found = self._random.choice(list(_WORD.finditer(text)))
        node.replace_with(f"{text[: found.start()]}discontinued{text[found.end() :]}")
        return Edit("word", tree.html or "", found[0], "discontinued")

    def _strike(self, tree: LexborHTMLParser) -> Edit | None:
        if (
            not (node := self._pick(tree, lambda n: _is_whole(n, "li", "p", "td")))
            or not node.parent
        ):
            return None
        node.parent.attrs["style"] = "text-decoration: line-through"
        return Edit("struck", tree.html or "", was=_own(node).strip()[:40])

    def _add(self, tree: LexborHTMLParser) -> Edit | None:
        if not (node := self._pick(tree, lambda n: _is_whole(n, "li", "p"))) or not node.parent:
            return None
        text, tag = "Single sign-on now comes with every account", node.parent.tag
        [added] = LexborHTMLParser(f"<{tag}>{text}</{tag}>").css(f"{tag}")
        node.parent.insert_after(added)
        return Edit("added", tree.html or "", now=text)

    def _remove(self, tree: LexborHTMLParser) -> Edit | None:
        if not (node := self._pick(tree, lambda n: _is_whole(n, "li", "p"))) or not node.parent:
            return None
        text = _own(node).strip()
        node.parent.decompose()
        return Edit("removed", tree.html or "", was=text[:40])

    def _link(self, tree: LexborHTMLParser) -> Edit | None:
        def leads_away(node: LexborNode) -> bool:
            href = node.parent and node.parent.attributes.get("href")
            return _is_whole(node, "a") and (href or "").startswith(("http", "/"))

        if not (node := self._pick(tree, leads_away)) or not node.parent:
            return None
        node.parent.attrs["href"] = target = "https://example.com/elsewhere"
        return Edit("link", tree.html or "", now=target)

    def _menus(self, tree: LexborHTMLParser) -> Edit | None:
        """In the menus and footer: one item renamed, one removed, a link and a year moved."""
        own = [
            node
            for node in _texts(tree)
            if _inside(node, "nav", "footer")
            and not _inside(node, "main", "article")
            and letters(_own(node)) not in self._main
            and not _PRICE.search(_own(node))
        ]
        items = [node for node in own if node.parent and node.parent.tag == "a"]
        if len(items) < 3:
            return None
        renamed, removed, moved = self._random.sample(items, 3)
        for node in own:
            if node.mem_id not in {n.mem_id for n in items} and re.search(r"20\d\d", _own(node)):
                node.replace_with(re.sub(r"20\d\d", "2031", _own(node)))
        assert moved.parent
        moved.parent.attrs["href"] = "/moved"
        renamed.replace_with("Solutions hub")
        removed.replace_with("")
        return Edit("furniture", tree.html or "")


def _texts(tree: LexborHTMLParser) -> Iterator[LexborNode]:
    for node in tree.body.traverse(include_text=True) if tree.body else ():
        if node.tag == "-text" and node.parent and node.parent.tag not in _UNSEEN:
            yield from [node] if _own(node).strip() else []


def _own(node: LexborNode) -> str:
    return node.text_content or ""


def _above(node: LexborNode) -> Iterator[LexborNode]:
    while node.parent is not None and node.parent.tag != "html":
        yield (node := node.parent)


def _inside(node: LexborNode, *tags: str) -> bool:
    return any(up.tag in tags for up in _above(node))


def _shown(node: LexborNode) -> bool:
    def hides(up: LexborNode) -> bool:
        style = (up.attributes.get("style") or "").replace(" ", "")
        return up.tag in _UNSEEN or "hidden" in up.attributes or "display:none" in style

    return not any(map(hides, _above(node)))


def _is_whole(node: LexborNode, *tags: str) -> bool:
    parent = node.parent
    whole = (
        parent is not None and parent.tag in tags and parent.text().strip() == _own(node).strip()
    )
    return whole and len(letters(_own(node))) >= 4


def _subjects(tree: LexborHTMLParser, node: LexborNode) -> tuple[str, ...]:
    """A cell's is the first cell of its row. Any other figure's is the heading before it."""
    row = next((up for up in _above(node) if up.tag == "tr"), None)
    cells = [cell for cell in row.iter() if cell.text().strip()] if row else []
    ancestors = {up.mem_id for up in _above(node)}
    if len(cells) > 1 and cells[0].mem_id not in ancestors:
        return (cells[0].text(),)
    heading = ""
    for other in tree.body.traverse(include_text=True) if tree.body else ():
        if other.mem_id == node.mem_id:
            break
        if other.tag in HEADINGS and other.mem_id not in ancestors and other.text().strip():
            heading = other.text()
    # A figure in a heading has no heading before it that must be its own.
    return () if _inside(node, *HEADINGS) or not heading else (heading,)
