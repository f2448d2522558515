"""The addresses that a page or a sitemap names. Call these by way of `run_capped`."""

import re
import zlib
from contextlib import suppress
from dataclasses import dataclass
from html import unescape
from urllib.parse import quote, urljoin, urlsplit

from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode

from signoff.sources.download import Download

MAX_LINKS = 50_000
_MAX_SITEMAP_BYTES = 50_000_000
_LONGEST_URL = 500
_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/feed+json")
_LOCATION = re.compile(r"<loc>\s*+(?:<!\[CDATA\[)?\s*+([^<\]\s]++)")


@dataclass(frozen=True)
class Link:
    url: str
    label: str = ""
    # The page declares it as one of its feeds.
    is_feed: bool = False


def links_in(page: Download) -> list[Link]:
    tree = LexborHTMLParser(html_to_unicode(page.headers.get("content-type"), page.body)[1])
    declared = tree.css_first("base[href]")
    base = (declared and plain_url(declared.attrs.get("href") or "", page.url)) or page.url
    links = []
    for node in tree.css("link[rel~=alternate][href], a[href]")[:MAX_LINKS]:
        is_feed = (node.attrs.get("type") or "").lower().startswith(_FEED_TYPES)
        if (is_feed or node.tag == "a") and (url := plain_url(node.attrs.get("href") or "", base)):
            label = node.text(separator=" ").strip() or node.attrs.get("title") or ""
            links.append(Link(url, " ".join(label[:200].split()), is_feed))
    return links


def locations_in(sitemap: Download) -> tuple[bool, list[str]]:
    """Whether it is an index of other sitemaps, and what it lists."""
    body = sitemap.body
    with suppress(zlib.error):
        body = zlib.decompressobj(wbits=31).decompress(body, _MAX_SITEMAP_BYTES)
    text = body.decode(errors="replace")
    urls = (plain_url(unescape(url), sitemap.url) for url in _LOCATION.findall(text)[:MAX_LINKS])
    return "<sitemapindex" in text, [url for url in urls if url]


def plain_url(href: str, base: str = "") -> str:
    """Fit for a deployment's file, where `${NAME}` would send a secret to the site. Or empty."""
    with suppress(ValueError):
        parts = urlsplit(urljoin(base, href.strip()))
        is_web = parts.scheme in ("http", "https") and re.fullmatch(r"[\w.:\[\]-]+", parts.netloc)
        if is_web and parts.hostname and len(href) <= _LONGEST_URL:
            path, query = (quote(p, "%/:?@!&'()*+,;=~") for p in (parts.path, parts.query))
            query = "&".join(pair for pair in query.split("&") if not pair.startswith("utm_"))
            return parts._replace(path=path, query=query, fragment="").geturl()
    return ""
