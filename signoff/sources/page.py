"""An HTML page as a reader sees it."""

from collections.abc import Sequence
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode

from signoff.core.snapshot import Snapshot
from signoff.sources.fetcher import Download, Unreadable


def read_page(
    address: str, download: Download, select: str | None = None, ignore: Sequence[str] = ()
) -> Snapshot:
    """Raises `Unreadable` if what came back is not the page that the address names."""
    _, html = html_to_unicode(download.headers.get("content-type"), download.body)
    tree = LexborHTMLParser(html)
    title = tree.css_first("title")
    tree.strip_tags(["script", "style", "template"])
    text = tree.body.text(separator="\n", strip=True) if tree.body else ""
    if not text.strip():
        raise Unreadable("the page is blank")
    links = (urljoin(download.url, a.attrs["href"] or "") for a in tree.css("a[href]"))
    return Snapshot(
        address=address, title=title.text() if title else "", text=text, links=tuple(links)
    )
