"""The day on which a page says that it was published."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from functools import partial
from itertools import islice
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from signoff.core.clock import now
from signoff.sources.dates import UPDATED, moment_in

_PUBLISHED = re.compile(r"publish|pub.?date|publication|created|issued|posted|(?:^|[._:])date$")
# Site builders date every page. Such a date on a pricing page is not an article's date.
_NOT_ARTICLES = re.compile(r"Page|WebSite|Product|Organization|Application|Image|Book|Movie")
# A year or a month alone would be completed by guessing.
_WHOLE_DATE = re.compile(r"\d{8}|\d\D{1,12}\d{1,2}\D{1,12}\d|\d{1,2}\D{1,14}\d{4}")
_DATE_IN_TEXT = re.compile(
    r"(?<![\w./-])(?:\d{4} ?[-/.年] ?\d\d? ?[-/.月] ?\d\d?日?|\d\d?[./]\d\d?[./]\d{4}"
    r"|\d\d?(?:\.|st|nd|rd|th|er)? (?:de |of )?[^\W\d]{3,12}\.?,? (?:de )?\d{4}"
    r"|[^\W\d]{3,9}\.? \d\d?(?:st|nd|rd|th)?,? \d{4})(?![\w/])"
)
# In a byline a date stands alone or follows these. After "Offer ends" it is about something else.
_BEFORE_A_BYLINE_DATE = re.compile(
    r"(?:^|[|·•»/–—-]|\b(?:publi|post|written|asked|veröffentlicht|by )[^.]*|^date:?|^on|^am|^le)"
    r" ?(?:\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?$",
    re.I,
)
_OWN = ":not(aside *, nav *, body > footer *, [itemprop=review] *, [itemprop=comment] *)"
_NOT_READ = {"script", "style", "noscript", "svg", "template", "aside", "nav", "footer", "select"}
_LONGEST_BYLINE = 120
# How far from the title a byline is looked for, in characters.
_BELOW_TITLE, _ABOVE_TITLE = 700, 80
_FIRST_DAY = date(1991, 1, 1)


def published_on(tree: LexborHTMLParser) -> date | None:
    """From its metadata or its byline. Any other date in the text may be about anything."""
    root = tree.css_first("html[lang]")
    language = (root and root.attrs["lang"]) or ""

    days = partial(_days, language=language)
    stated = days(_in_meta(tree))[:1] + days(_in_json_ld(tree))[:1] or days(_in_markup(tree))[:1]
    byline = days(_in_byline(tree))
    # Older dates below the first make a list of articles. Newer ones are replies.
    if len({day for day in byline if day < byline[0]}) > 1:
        byline = []
    if byline and not stated:
        updates = (_stated_by(node) for node in tree.css("time")[:10] if _is_update(node))
        updated = days(updates)
        byline = [day for day in byline if day not in updated]
    # A page that was moved or rebuilt is stamped anew, so the earliest statement is the true one.
    return min(stated + byline[:1], default=None)


def dateline(lines: list[str]) -> date | None:
    """The day that these opening lines of a document give as its own. Several make a list."""
    days = set(_days(_in_lines(lines)))
    return days.pop() if len(days) == 1 else None


def _days(written: Iterable[str], language: str = "") -> list[date]:
    whole = (value for value in written if _WHOLE_DATE.search(value[:60]))
    moments = filter(None, (moment_in(value, language) for value in islice(whole, 6)))
    latest = (now() + timedelta(days=2)).date()
    return [moment.date() for moment in moments if _FIRST_DAY <= moment.date() <= latest]


def _in_meta(tree: LexborHTMLParser) -> Iterator[str]:
    for meta in tree.css('meta:is([name], [property], head > [itemprop^="date"])[content]'):
        name = next(filter(None, map(meta.attrs.get, ("property", "name", "itemprop"))), "").lower()
        if _PUBLISHED.search(name) and not UPDATED.search(name) and "publisher" not in name:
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
    marked = tree.css(f':is([itemprop~="datePublished"], time[pubdate]){_OWN}')
    created = tree.css(f'[itemprop~="dateCreated"]{_OWN}')[:1]
    times = tree.css(f"time[datetime]{_OWN}")
    articles = tree.css(f"article:not(article *){_OWN}")
    in_article = articles[0].css("time[datetime]")[:3] if len(articles) == 1 else []
    first = [node for node in in_article if not _is_update(node)][:1]
    for nodes in (marked, created, first, times):
        dates = {_stated_by(node) for node in nodes[:50] if not _is_update(node)}
        if len(dates) == 1:
            yield from dates


def _stated_by(node: LexborNode) -> str:
    names = ("datetime", "content", "title") if node.tag == "abbr" else ("datetime", "content")
    return next(filter(None, map(node.attrs.get, names)), None) or node.text(strip=True)


def _is_update(node: LexborNode) -> bool:
    """By its own name or its wrapper's, or by the words next to it or in it."""
    label = f"{node.attrs.get('class')} {node.attrs.get('itemprop')}".lower()
    if node.parent and len(node.parent.css("time")) == 1:
        label += f" {node.parent.attrs.get('class')}".lower()
    if UPDATED.search(label) and "publish" not in label:
        return True
    after = next(_texts(node, "next"), "")
    if re.fullmatch(r"\(\D{,20}\)", after) and UPDATED.search(after):
        return True
    before, earlier = [*islice(_texts(node, "prev"), 2), "", ""][:2]
    if len(before) <= 3 and before != "·":  # As in `<b>Updated</b> on`.
        before = f"{earlier} {before}"
    since_last_date = _DATE_IN_TEXT.split(before[-60:])[-1][-30:]
    return bool(UPDATED.search(since_last_date) or UPDATED.search(node.text()[:20]))


def _in_byline(tree: LexborHTMLParser) -> Iterator[str]:
    """The dates that stand near the title, in lines of their own."""
    title = tree.css_first(f":is(article, main) h1{_OWN}") or tree.css_first(f"h1{_OWN}")
    if not title:
        return
    above, below = _near(title, "prev", _ABOVE_TITLE), _near(title, "next", _BELOW_TITLE)
    yield from _in_lines(below)
    yield from _in_lines(above[::-1])


def _in_lines(texts: list[str]) -> Iterator[str]:
    for label, text in zip(["", *texts], texts, strict=False):
        start = 0
        for found in _DATE_IN_TEXT.finditer(text if len(text) <= _LONGEST_BYLINE else ""):
            before, start = text[start : found.start()], found.end()
            if not before.strip(": ") and not _DATE_IN_TEXT.search(label):
                # Its label may be in an element of its own.
                labelled = label.endswith(":") or before or UPDATED.search(label[-30:])
                before = label[-30:] if labelled else ""
            if _BEFORE_A_BYLINE_DATE.search(before) and not UPDATED.search(before):
                yield found[0]


def _near(node: LexborNode, side: str, characters: int) -> list[str]:
    texts = []
    for text in _texts(node, side):
        if (characters := characters - len(text)) < 0:
            break
        texts.append(text)
    return texts


def _texts(start: LexborNode, side: str) -> Iterator[str]:
    """The page's texts from this element on, towards "next" or "prev"."""
    inner = "child" if side == "next" else "last_child"
    node, enter = start, False
    for _ in range(2000):
        if enter and node.tag not in _NOT_READ and (child := getattr(node, inner)):
            node = child
        elif sibling := getattr(node, side):
            node, enter = sibling, True
        elif (parent := node.parent) and parent.tag != "body":
            node, enter = parent, False
            continue
        else:
            return
        if node.tag == "-text" and (text := " ".join(node.text().split())):
            yield text
        elif node.tag == "time" and not node.child:
            # A script fills it in, and the label before it is its own.
            yield "·"
