"""An HTML page as a reader sees it."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError
from w3lib.encoding import html_to_unicode

from signoff.core.document import Document
from signoff.core.snapshot import Snapshot
from signoff.sources.capped import step
from signoff.sources.download import Download, Unreadable
from signoff.sources.html.cards import mend_prices, name_cards
from signoff.sources.html.furniture import mark_copies, mark_furniture
from signoff.sources.html.moved import refuse_refresh
from signoff.sources.html.outline import outlined
from signoff.sources.html.unread import only_in_data, unread_parts
from signoff.sources.html.walk import Walked, walk
from signoff.sources.liveness import Shell, refuse_redirect, refuse_stand_in
from signoff.sources.published import published_on
from signoff.sources.visible import visible_text

_WEB = ("http://", "https://")
_LONGEST_LABEL = 100
_PLAIN_PATH = re.compile(r"(?:/[\w%-][\w%.-]*+)++/?(?:\?[\w%=&.+-]+)?")


def read_page(
    address: str,
    download: Download,
    select: str | None = None,
    ignore: Sequence[str] = (),
    rendered: bool = False,
) -> Snapshot:
    """Raises `Unreadable` if what came back is not the page that the address names.

    `select` and `ignore` are CSS selectors for the parts to keep and to leave out. A `rendered`
    page comes from a browser, with each element's computed styles in its `style`.
    """
    refuse_redirect(address, download.url)
    tree = _parsed(download)
    base = tree.css_first("base[href]")
    base_url = next(_absolute(download.url, [base] if base else []), download.url)
    if not rendered:
        refuse_refresh(tree, base_url, download.url)
    title_tag = tree.css_first("title:not(svg *)")
    title = " ".join(title_tag.text().split()) if title_tag else ""
    published = published_on(tree)
    roots = tree.css("body, html > frameset")
    page = _read(tree, roots, rendered, whole=True)
    refuse_stand_in(tree, page, title)
    if select or ignore:
        roots = _chosen_parts(tree, select, ignore)
        page = _read(tree, roots, rendered, whole=not select)
    if not select:
        mark_copies(page.lines)
    document = outlined(page)
    if not document.blocks:
        raise (Shell if tree.css_first("script") else Unreadable)(
            f'`select: "{select}"` finds no text on the page' if select else "the page is blank"
        )
    links = _absolute(base_url, [link for root in roots for link in root.css("a[href]")])
    return Snapshot(
        address=address,
        title=title,
        document=document,
        unread=tuple(unread_parts(tree, page, base_url, rendered)),
        published=published,
        links=tuple(dict.fromkeys(links)),
        facts={"structured": True, "targets": list(_targets(page, base_url))},
    )


def read_fragment(html: str) -> Document:
    """Markup that is no page of its own, such as a feed's entry. None of it is furniture."""
    tree = LexborHTMLParser(html)
    return outlined(_read(tree, tree.css("body"), rendered=False, whole=False))


def flat_text(download: Download, select: str | None = None, ignore: Sequence[str] = ()) -> str:
    """The page as ledger format 0001 stored it, to compare with a baseline from then."""
    roots = _chosen_parts(_parsed(download), select, ignore)
    return "\n".join(filter(None, map(visible_text, roots)))


def _parsed(download: Download) -> LexborHTMLParser:
    _, html = html_to_unicode(download.headers.get("content-type"), download.body)
    # Honest markup of any allowed size takes a fraction of this.
    with step("its markup", seconds=2):
        return LexborHTMLParser(html)


def _read(tree: LexborHTMLParser, roots: list[LexborNode], rendered: bool, whole: bool) -> Walked:
    page = walk(tree, roots, rendered=rendered)
    mend_prices(page.lines)
    page.cards = name_cards(page.lines, page.parts)
    if whole:
        mark_furniture(page.lines, page.parts)
        page.lines += only_in_data(tree, page.lines)
    return page


def _targets(page: Walked, base: str) -> Iterator[list[str]]:
    """The words and the address of each link in the content, which the text alone does not show."""
    for at, link in page.links:
        in_content = any(line.doubtful or not line.furniture for line in page.lines[at : at + 1])
        if in_content and (href := link.attrs.get("href")):
            label = " ".join(link.text(separator=" ").split())[:_LONGEST_LABEL]
            if label and (url := _address(base, href)):
                yield [label, url]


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
    hrefs = dict.fromkeys([link.attrs["href"] or "" for link in links])
    return filter(None, [_address(base, href) for href in hrefs])


@lru_cache(maxsize=4096)
def _address(base: str, href: str) -> str:
    """Empty unless it leads to another page on the web."""
    href = href.strip()
    if href.startswith((*_WEB, "#")):
        return "" if href[0] == "#" else href
    # Most are plain paths, and `urljoin` is slow.
    if _PLAIN_PATH.fullmatch(href) and (root := _address(base, "/")):
        return root + href[1:]
    try:
        url = urljoin(base, href)
    except ValueError:
        return ""
    return url if url.startswith(_WEB) else ""
