"""The day on which a page says that it was published."""

import json
import re
from collections.abc import Iterator
from datetime import date, timedelta
from html import escape
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from signoff.core.clock import now

_PUBLISHED = re.compile(r"publish|pub.?date|publication|created|issued|posted|(?:^|[._:])date$")
_CHANGED = re.compile(r"modif|updat", re.I)
# Site builders date every page. Such a date on a pricing page is not an article's date.
_NOT_ARTICLES = re.compile(r"Page|WebSite|Product|Organization|Application|Image|Book|Movie")
# A year or a month alone would be completed by guessing.
_WHOLE_DATE = re.compile(r"\d{8}|\d\D{1,12}\d{1,2}\D{1,12}\d|\d{1,2}\D{1,14}\d{4}")


def published_on(tree: LexborHTMLParser) -> date | None:
    """From the page's metadata alone. Left to search the text, htmldate finds copyright years."""
    stated = [*_in_meta(tree), *_in_json_ld(tree), *_in_markup(tree)]
    whole = [value for value in stated if _WHOLE_DATE.search(value[:60])][:5]
    if not whole:
        return None
    from htmldate import find_date

    tags = "".join(f'<meta name="date" content="{escape(value[:60])}">' for value in whole)
    found = find_date(
        f"<html><head>{tags}</head><body></body></html>",
        extensive_search=False,
        original_date=True,
        max_date=(now() + timedelta(days=2)).date().isoformat(),
    )
    return date.fromisoformat(found) if found else None


def _in_meta(tree: LexborHTMLParser) -> Iterator[str]:
    for meta in tree.css("meta[name][content], meta[property][content]"):
        name = (meta.attrs.get("property") or meta.attrs.get("name") or "").lower()
        if _PUBLISHED.search(name) and not _CHANGED.search(name) and "publisher" not in name:
            yield meta.attrs["content"] or ""


def _in_json_ld(tree: LexborHTMLParser) -> Iterator[str]:
    for script in tree.css('script[type="application/ld+json"]'):
        try:
            things = list(_things(json.loads(script.text(), strict=False)))
        except (ValueError, RecursionError):
            continue
        for thing in things:
            if "datePublished" in thing and not _NOT_ARTICLES.search(str(thing.get("@type"))):
                yield str(thing["datePublished"])


def _things(data: Any) -> Iterator[dict[str, Any]]:
    """What the page is about, but not the reviews or other articles that it lists."""
    for item in data if isinstance(data, list) else [data]:
        if isinstance(item, dict):
            yield item
            yield from _things(item.get("@graph") or item.get("mainEntity"))


def _in_markup(tree: LexborHTMLParser) -> Iterator[str]:
    """Several dates of equal rank make a listing, which has no date of its own."""
    own = ":not(aside *, nav *, body > footer *, [itemprop=review] *, [itemprop=comment] *)"
    marked = tree.css(f':is([itemprop~="datePublished"], time[pubdate]){own}')
    times = tree.css(f"time[datetime]{own}")
    articles = tree.css(f"article:not(article *){own}")
    in_article = articles[0].css("time[datetime]")[:1] if len(articles) == 1 else []
    for nodes in (marked, in_article, times):
        dates = {_stated_by(node) for node in nodes if not _is_update(node)}
        if len(dates) == 1:
            yield from dates


def _stated_by(node: LexborNode) -> str:
    names = ("datetime", "content", "title") if node.tag == "abbr" else ("datetime", "content")
    return next(filter(None, map(node.attrs.get, names)), None) or node.text(strip=True)


def _is_update(node: LexborNode) -> bool:
    label = f"{node.attrs.get('class')} {node.attrs.get('itemprop')}".lower()
    return bool(_CHANGED.search(label)) and "publish" not in label
