"""An HTML page as a reader sees it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError
from w3lib.encoding import html_to_unicode

from signoff.core.document import Document
from signoff.core.snapshot import Snapshot
from signoff.sources.fetcher import Download, Unreadable
from signoff.sources.liveness import why_not_live
from signoff.sources.published import published_on
from signoff.sources.visible import visible_text


def read_page(
    address: str, download: Download, select: str | None = None, ignore: Sequence[str] = ()
) -> Snapshot:
    """Raises `Unreadable` if what came back is not the page that the address names.

    `select` and `ignore` are CSS selectors for the parts to keep and to leave out.
    """
    _, html = html_to_unicode(download.headers.get("content-type"), download.body)
    tree = LexborHTMLParser(html)
    title_tag = tree.css_first("title:not(svg *)")
    title = " ".join(title_tag.text().split()) if title_tag else ""
    if problem := why_not_live(address, download.url, tree.clone(), title):
        raise Unreadable(problem)
    published = published_on(tree)
    base = tree.css_first("base[href]")
    base_url = next(_absolute(download.url, [base] if base else []), download.url)
    parts = _chosen_parts(tree, select, ignore)
    text = "\n".join(filter(None, map(visible_text, parts)))
    if not text:
        raise Unreadable(
            f'`select: "{select}"` finds no text on the page' if select else "the page is blank"
        )
    links = _absolute(base_url, [link for part in parts for link in part.css("a[href]")])
    return Snapshot(
        address=address,
        title=title,
        document=Document.from_text(text),
        published=published,
        links=tuple(dict.fromkeys(links)),
    )


def _chosen_parts(
    tree: LexborHTMLParser, select: str | None, ignore: Sequence[str]
) -> list[LexborNode]:
    for selector in ignore:
        for node in _outermost(tree, selector):
            if node.tag == "html":
                return []
            node.decompose()
    return _outermost(tree, select or "body")


def _outermost(tree: LexborHTMLParser, selector: str) -> list[LexborNode]:
    try:
        nodes = {node.mem_id: node for node in tree.css(selector)}
    except SelectolaxError:
        raise Unreadable(f'"{selector}" is not a CSS selector') from None
    return [node for node in nodes.values() if nodes.keys().isdisjoint(_ancestors(node))]


def _ancestors(node: LexborNode) -> Iterator[int]:
    parent = node.parent
    while parent is not None:
        yield parent.mem_id
        parent = parent.parent


def _absolute(base: str, links: list[LexborNode]) -> Iterator[str]:
    for href in dict.fromkeys((link.attrs["href"] or "").strip() for link in links):
        with suppress(ValueError):
            url = urljoin(base, href)
            if url.startswith(("http://", "https://")) and not href.startswith("#"):
                yield url
