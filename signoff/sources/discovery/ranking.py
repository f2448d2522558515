"""Which of a site's links lead to its pricing page, its changelog, its blog and its feeds."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from ipaddress import ip_address
from urllib.parse import unquote, urlsplit

from publicsuffixlist import PublicSuffixList

from signoff.sources.discovery.links import Link

# What sites call each kind of page, the surest name first. A name must be all of a link's label,
# of its last path segment or of its subdomain: "pricing-strategy" is an article.
NAMES = {
    "pricing": "pricing, plans pricing, pricing plans, plans, prices, preise, tarifs, precios, "
    "prezzi, precos, prijzen",
    "changelog": "changelog, change log, release notes, whats new, releases, product updates, "
    "updates",
    "blog": "blog, blogs, newsroom, news, press releases, press",
}
_NAMES = {kind: names.split(", ") for kind, names in NAMES.items()}
_FEED = re.compile(r"(?:^|/)(?:feed|rss|atom)(?:\.(?:xml|json))?/?$|\.(?:rss|atom)$", re.I)
_LANGUAGE = re.compile(r"[a-z]{2}(?:[-_][a-z]{2})?", re.I)
_PAGE_ENDING = re.compile(r"(?:/index)?\.(?:html?|php|aspx?)$")
# Under these, a name is a subject that articles are filed by.
_ARCHIVES = {"tag", "tags", "category", "categories", "topic", "topics", "author", "blog"}
# Real suffixes, which in a task are far more often the endings of files.
_FILE_ENDINGS = (".md", ".py", ".rs", ".zip")
_ADDRESS = re.compile(
    r"""https?://[^\s<>"`]+|(?<![\w.@/-])(?:[a-z\d][a-z\d-]{0,62}\.){1,5}[a-z]{2,24}"""
    r"""(?![\w@-])(?:/[^\s<>"`]*)?""",
    re.I,
)


def addresses_in(task: str) -> list[str]:
    """URLs, and bare names such as example.com/pricing."""
    found = []
    for address in _ADDRESS.findall(task):
        address = address.partition("](")[0].rstrip(".,;:!?]'’”")
        while address.endswith(")") and address.count(")") > address.count("("):
            address = address[:-1].rstrip(".,;:!?")
        name = address.partition("/")[0].lower()
        if "://" in address:
            found.append(address)
        elif _suffixes().privatesuffix(name) and not address.lower().endswith(_FILE_ENDINGS):
            found.append(f"https://{name}{address[len(name) :]}")
    return found


def ranked(kind: str, links: Iterable[Link], start: str) -> list[str]:
    """The likeliest first. `start` is the page that the user named."""
    times = Counter(link for link in links if _site(link.url) == _site(start))
    scores: dict[str, float] = {}
    for link, count in times.items():
        if (score := _score(kind, link, start)) > 0:
            # What a menu and a footer both link to is a main page.
            scores[link.url] = max(scores.get(link.url, 0), score + min(count, 3) / 10)
    return sorted(scores, key=lambda url: -scores[url])


def feeds_among(links: Iterable[Link], start: str) -> list[str]:
    """Those that a page declares, wherever they are, and then what looks like one on its site."""
    wanted = [link for link in links if "comment" not in f"{link.url} {link.label}".lower()]
    alike = (
        link.url
        for link in wanted
        if _FEED.search(urlsplit(link.url).path) and _site(link.url) == _site(start)
    )
    return list(dict.fromkeys([*(link.url for link in wanted if link.is_feed), *alike]))


def kind_of(url: str) -> str | None:
    return next((kind for kind in NAMES if _score(kind, Link(url), url) > 0), None)


def is_under(url: str, start: str) -> bool:
    return url.startswith(f"{start.partition('?')[0].rstrip('/')}/")


def _score(kind: str, link: Link, start: str) -> float:
    parts, names = urlsplit(link.url), _NAMES[kind]
    language, segments = _segments(parts.path)
    own = segments[-1] if segments else parts.netloc.partition(".")[0]
    if not segments and parts.hostname == _site(link.url):
        own = ""
    by_address, by_label = (
        1 - names.index(words) / len(names) / 2 if words in names else 0
        for words in (_words(own), _words(link.label))
    )
    if not (by_address or by_label) or _FEED.search(parts.path):
        return 0
    if _ARCHIVES.intersection(segments[:-1]):
        return 0
    start_language, start_segments = _segments(urlsplit(start).path)
    # On a host that many share, what lies below the user's page is no deeper for that.
    depth = len(segments) - (len(start_segments) if is_under(link.url, start) else 0)
    return (
        4 * by_address
        + 2 * by_label
        - max(depth - 1, 0)
        - bool(parts.query)
        - (language != start_language) * (0.5 if language.startswith("en") else 1)
    )


def _segments(path: str) -> tuple[str, list[str]]:
    """A path's language, and its other segments."""
    segments = [part for part in _PAGE_ENDING.sub("", unquote(path).lower()).split("/") if part]
    if segments and _LANGUAGE.fullmatch(segments[0]):
        return segments[0], segments[1:]
    return "", segments


def _words(text: str) -> str:
    words = re.findall(r"[^\W_]+", re.sub("['’]", "", text.lower()))
    return " ".join(word for word in words if word not in ("and", "our", "the"))


def _site(url: str) -> str:
    return _registered(urlsplit(url).hostname or "")


@lru_cache(1024)
def _registered(host: str) -> str:
    try:
        return str(ip_address(host))
    except ValueError:
        return str(_suffixes().privatesuffix(host, accept_unknown=True) or host)


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList(accept_unknown=False)
