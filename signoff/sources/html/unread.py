"""What a page holds that its markup does not show."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from signoff.core.snapshot import Unread
from signoff.sources.html.hiding import is_answer
from signoff.sources.html.runs import NUMBER, Line
from signoff.sources.html.styles import pixels
from signoff.sources.html.walk import FRAMES, Walked

MOUNTS = {"root", "app", "__next", "__nuxt", "___gatsby", "svelte", "app-root"}

_MOST = 5
_MOST_OFFERS = 50
_NO_TEXT = re.compile(
    r"youtu|vimeo|wistia|player|video|spotify|soundcloud|captcha|doubleclick|googletagmanager"
    r"|googlesyndication|/maps/|facebook\.com/plugins|\.(?:svg|png|gif|jpe?g|swf|mp\d)\b"
)
_HOLDS_FIGURES = re.compile(r"pric(?:e|ing)|plans?\b|rates?\b|tarif|table\b", re.I)
_NO_AMOUNT = re.compile(r"[$€£] ?(?:/|per )[a-z /]{1,24}")
_IN_DATA = " (in the page's data, not on its face)"
_WAITING = re.compile(r"loading\b.{0,30}(?:\.\.\.|…)", re.I)


def unread_parts(tree: LexborHTMLParser, page: Walked, url: str, rendered: bool) -> list[Unread]:
    lines, found = page.lines, []
    scripts = [] if rendered else tree.css("script:not([type*=json])")
    builds_shadows = b"attachShadow" in tree.raw_html and any(
        "attachShadow" in s.text() for s in scripts
    )
    # Beside prices, an empty #pricing is only a place to link to.
    priced = any(line.priced for line in lines if not line.furniture)
    for at, node in page.holes:
        if lines and all(line.furniture for line in lines[max(at - 1, 0) : at + 1]):
            continue
        tag, name = node.tag or "", node.id or ""
        if tag in FRAMES:
            if address := _framed(node, url):
                found.append(Unread(kind="frame", what=f"a frame that shows {address}"))
        elif is_answer(node.attributes):
            if not any(
                line.text.endswith(_IN_DATA) for line in lines[-_MOST_OFFERS:] if line.collapsed
            ):
                found.append(Unread(kind="script", what="closed answers, which a script fills"))
        elif builds_shadows or (
            scripts and ("-" in tag or not priced) and _HOLDS_FIGURES.search(f"{tag} {name}")
        ):
            kind: Any = "shadow" if builds_shadows or "-" in tag else "script"
            element = f"<{tag}>" if "-" in tag else f"#{name}"
            found.append(Unread(kind=kind, what=f"{element[:60]}, which a script fills"))
        elif scripts and name in MOUNTS:
            found.append(Unread(kind="script", what=f"#{name}, which a script fills"))
    for line in lines:
        if line.furniture or line.collapsed:
            continue
        if line.unsure:
            digits = line.text[line.unsure[0][0] : line.unsure[-1][1]][:40]
            found.append(Unread(kind="unsure", what=f'digits that styles arrange ("{digits}")'))
        elif scripts and _is_placeholder(line.text):
            found.append(Unread(kind="script", what=f'what replaces "{line.text}"'))
    return list(dict.fromkeys(found))[:_MOST]


def _is_placeholder(text: str) -> bool:
    return bool(
        _NO_AMOUNT.fullmatch(text) or (_WAITING.fullmatch(text) and _HOLDS_FIGURES.search(text))
    )


def _framed(frame: LexborNode, base: str) -> str | None:
    """Its address, unless it is a player, an advertisement or too small to read."""
    attributes = frame.attributes
    given = attributes.get("data-src") or attributes.get("src") or attributes.get("data") or ""
    sizes = (attributes.get(side) or "" for side in ("width", "height"))
    if any(size.isdecimal() and (pixels(size) or 0) < 20 for size in sizes):
        return None
    try:
        url = urlsplit(urljoin(base, given.strip()))
    except ValueError:
        return None
    if not given or not url.scheme.startswith("http") or _NO_TEXT.search(given.lower()):
        return None
    # Its query may hold a token, and differ on every visit.
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"[:200]


def only_in_data(tree: LexborHTMLParser, lines: list[Line]) -> list[Line]:
    """The prices and answers that the page gives to search engines, and does not show."""
    things: list[tuple[str, dict[str, Any]]] = []
    for node in tree.css('script[type="application/ld+json"], meta[itemprop=price]'):
        if node.tag == "meta":
            sign = node.parent and node.parent.css_first("meta[itemprop=priceCurrency]")
            currency = sign and sign.attrs.get("content")
            things.append(("", {"price": node.attrs.get("content"), "priceCurrency": currency}))
        elif "rice" in (data := node.text()) or "acceptedAnswer" in data:
            with suppress(ValueError, RecursionError):
                things += list(_things(json.loads(data, strict=False), ""))
    offers = [offer for name, thing in things for offer in _offers(name, thing)]
    return _unshown_answers(things, lines) + _unshown_offers(offers, lines)


def _unshown_answers(things: list[tuple[str, dict[str, Any]]], lines: list[Line]) -> list[Line]:
    """Those to the questions that the page shows with nothing beneath but the next one."""
    answers = {
        name: answer["text"]
        for name, thing in things
        if isinstance(answer := thing.get("acceptedAnswer"), dict)
        and isinstance(answer.get("text"), str)
    }
    asked = [at for at, line in enumerate(lines) if line.text[:120] in answers] if answers else []
    if not asked or asked[-1] - asked[0] >= len(asked):
        return []
    shown, found = "\n".join(line.text for line in lines), []
    for question in (lines[at].text for at in asked[:_MOST_OFFERS]):
        answer = " ".join(LexborHTMLParser(answers[question[:120]]).text().split())
        if answer[:30] not in shown:
            found.append(Line(f"{question} {answer}{_IN_DATA}", collapsed=True))
    return found


def _unshown_offers(offers: list[tuple[str, str, str]], lines: list[Line]) -> list[Line]:
    """Beside shown prices they may be stale."""
    if not offers:
        return []
    shown = {_digits(number) for line in lines for number in NUMBER.findall(line.text)}
    doubtful = any(line.priced for line in lines)
    found = []
    for name, price, currency in list(dict.fromkeys(offers))[:_MOST_OFFERS]:
        if NUMBER.fullmatch(price) and _digits(price) not in {*shown, "0"}:
            start = f"{name or 'Price'}: "
            text = f"{start}{price} {currency}".strip() + _IN_DATA
            unsure = ((len(start), len(start) + len(price)),) if doubtful else ()
            found.append(Line(text, card=name, unsure=unsure, added=((0, len(text)),)))
    return found


def _things(data: Any, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Every object in JSON-LD, with its name or that of the nearest around it."""
    if isinstance(data, list):
        for item in data:
            yield from _things(item, name)
    elif isinstance(data, dict):
        if isinstance(own := data.get("name"), str):
            name = " ".join(own.split())[:120]
        yield name, data
        for value in data.values():
            yield from _things(value, name)


def _offers(name: str, thing: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    for key, prefix in (("price", ""), ("lowPrice", ", lowest"), ("highPrice", ", highest")):
        if isinstance(price := thing.get(key), str | int | float):
            currency = "".join(str(thing.get("priceCurrency") or "").split())[:3]
            yield f"{name}{prefix}".lstrip(", "), str(price).strip(" $€£"), currency


def _digits(number: str) -> str:
    """The same for 1299.5, 1,299.50 and 1.299,50."""
    return re.sub(r"[.,](?=\d{3})|[.,]0+$|(?<=[.,]\d)0$", "", number).replace(",", ".")
