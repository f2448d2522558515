"""Is what came back the page that the address names, or something standing in for it?

Redirects, markup and the last good copy decide where they can. Words are the last resort: they
count only on a page that has little else to say, so an article about paywalls or 404s is live.
"""

import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser

from signoff.core.quotes import count_words
from signoff.core.snapshot import Snapshot
from signoff.sources.download import Unreadable
from signoff.sources.html.runs import PRICE, has_price
from signoff.sources.html.unread import MOUNTS
from signoff.sources.html.walk import Walked

# In words of running prose, outside menus and footers.
_NOTICE, _THIN, _TEASER = 50, 100, 400
_SENTENCE = 10
# A page that keeps less than this share of what it said has been replaced, not edited.
_KEPT = 0.2

_LOCALE = r"[a-z]{2}[-_][a-z]{2}|en|us|uk|gb|de|fr|es|it|pt|br|nl|pl|ru|ja|jp|zh|cn|ko|sv|ca|au"
_HOME = re.compile(rf"(?:/(?:{_LOCALE}))?(?:/(?:index|default|home)(?:\.\w+)?)?/?", re.I)
# "auth" and "sso" also name pages of documentation, but those carry no address to return to.
_LOGIN_URL = re.compile(
    r"/(?:(?:wp-|service)?log[-_]?in|sign[-_]?(?:in|on|up)|authwall|sessions?/new)[/.?]"
    r"|[/.](?:auth|authorize|sso|accounts?|login)\b[^?]{0,200}\?.{0,500}?(?:next|return|redirect)",
    re.I,
)
_ERROR_URL = re.compile(r"/(?:404|(?:page-?)?not-?found|error)(?:\.\w+)?/?$", re.I)
_CHALLENGE = (
    "#challenge-form, #challenge-running, #px-captcha, #anubis_challenge, form[action*=captcha i], "
    "iframe[src*=captcha-delivery], iframe[src*=_Incapsula_], script[src*=captcha-delivery]"
)
_NOT_FREE = re.compile(r'"isAccessibleForFree"\s*:\s*"?false', re.I)

_BREAKS = re.compile(r"\n|(?<=[.!?…。！])\s+|\s[-–—·•:|]+\s|:\s")
_THING = r"(?:page|article|post|content|story|url|resource|file|document|product|listing)"
_JOIN = r"(?:subscri|sign (?:in|up)|log ?in|register|upgrade|become a|create an? )"
_NOTICES = {
    "the site shows a bot check instead of the page": (
        r"^(?:just a moment|attention required|access denied|(?:403 )?forbidden|too many requests"
        r"|pardon our interruption)\W*$|you(?: are|'re)? (?:not )?(?:a )?(?:human|(?:ro)?bot)\b"
        r"|checking your browser|(?:the|this) captcha|you have been blocked|unusual traffic"
    ),
    'the site shows a "not found" page (a soft 404)': (
        rf"^(?:\W*(?:error|http|404|410|{_THING}|not found)){{2,}}\W*$|^(?:not|nothing) found\W*$"
        rf"|(?:^|th\w+ |requested ){_THING}\b.{{0,40}}(?:(?:not|n't|no longer) (?:\w+ ){{0,2}}"
        r"(?:found|exist|available)|missing|removed|deleted)|we c\w+ ?(?:not|'t) (?:seem to )?find"
        r"|nicht gefunden|introuvable|n[oã]o? encontrada|non trovata|не найдена"
        r"|見つかりません|页面不存在"
    ),
    "the site shows an error page": (
        r"^(?:50\d )?(?:internal server error|service (?:\w+ )?unavailable|bad gateway"
        r"|something went wrong|an (?:\w+ )?error (?:has )?occurred|we'll be (?:right )?back.{0,9}"
        r"|.{0,20}(?:down for|under) maintenance|welcome to nginx|.{0,20}been suspended)\W*$"
    ),
    "the domain is parked or for sale": (
        r"^(?:th\w+ )?domain\b.{0,50}(?:for sale|parked|expired)|^buy this domain"
        r"|^\S+\.\w+ (?:is|may be) (?:for sale\W*$|parked)"
    ),
}
_WALL = re.compile(
    rf"^(?:please |you need a )?{_JOIN}.{{0,40}} to (?:\w+ reading|read|unlock (?:th|\W*$))"
    rf"|^to (?:\w+ reading|read th).{{0,40}}{_JOIN}|^you.{{0,40}}(?:free articles?|article limit)"
    rf"|^th.{{0,16}} {_THING} is .{{0,40}}(?:subscribers|members)"
    r"|und weiterlesen|réservé aux abonnés",
    re.I,
)
_SIGN_IN = re.compile(
    r"(?:please |you \w+ (?:to )?(?:be )?)?(?:log|sign)\w* ?in\b|welcome back", re.I
)
_CONSENT = re.compile(
    r"cookie|consent|privacy|tracking|datenschutz|traceur|クッキー|eväste|kakor", re.I
)
_ACCEPT = re.compile(r"accept|agree|allow|akzeptier|zustimm|acept|accett", re.I)
_WAITS = re.compile(r"javascript|^(?:loading|redirecting|please (?:wait|enable)|skip to)\b", re.I)


class Shell(Unreadable):
    """The page has nothing to read until its scripts have run."""


class _Said:
    """What a page says in its own voice, apart from its furniture."""

    def __init__(self, page: Walked, title: str) -> None:
        quoted = [part for part in page.parts if part.tag in ("blockquote", "pre")]
        others = {at for part in quoted for at in range(part.start, part.end)}
        self.lines = [line for line in page.lines if not line.furniture]
        self.prose = _prose_words(line.text for line in self.lines)
        self.priced = any(line.priced for line in self.lines)
        own = [ln for at, ln in enumerate(page.lines) if at not in others and not ln.furniture]
        self.heading = next((line.text for line in own if line.level == 1), "")
        self.names = _sentences([title, self.heading])
        self.sentences = _sentences([ln.text for ln in own if not ln.cells])


def refuse_stand_in(tree: LexborHTMLParser, page: Walked, title: str) -> None:
    """Raises `Unreadable`, or `Shell` if a browser would do better."""
    if _prose_words(line.text for line in page.lines if not line.furniture) >= _TEASER:
        return
    said = _Said(page, title)
    if said.prose < _NOTICE and not said.priced and tree.css_first(_CHALLENGE):
        raise Unreadable(next(iter(_NOTICES)))
    if problem := _notice(said):
        raise Unreadable(problem)
    if _is_paywall(tree, page, said):
        raise Unreadable("the page is behind a paywall or a login")
    if _is_login(tree, said):
        raise Unreadable("the site shows a login page instead")
    if _is_shell(tree, said):
        raise Shell(
            "the page is an empty shell until JavaScript runs; try the site's feed, its JSON API, "
            "a print or docs version, or another page that reports the same"
        )
    if _is_cookie_wall(tree, page, said):
        raise Unreadable("the site shows a cookie notice instead of the page")


def refuse_redirect(address: str, landed: str) -> None:
    """`landed` is where redirects ended."""
    asked, got = urlsplit(address), urlsplit(landed)
    if _LOGIN_URL.search(f"{landed}?") and not _LOGIN_URL.search(f"{address}?"):
        raise Unreadable("it redirects to a login page")
    if _ERROR_URL.search(got.path) and not _ERROR_URL.search(asked.path):
        raise Unreadable('it redirects to a "not found" page')
    if _HOME.fullmatch(got.path) and not _HOME.fullmatch(asked.path):
        # example.com/blog may have become blog.example.com, and /post/7 may be /?p=7.
        name = asked.path.strip("/").rpartition("/")[2].lower()
        if not (name in (got.hostname or "").split(".") or re.search(r"\b(?:p|id)=\d", got.query)):
            raise Unreadable("it redirects to the home page")


def refuse_replacement(baseline: Snapshot, page: Snapshot) -> None:
    """A short text in place of all that the page said is a notice, in any words or language."""
    was, now = ([b.text for b in s.document.blocks if not b.furniture] for s in (baseline, page))
    before, after = " ".join(was), " ".join(now)
    words = count_words(after)
    # Such a wall may be long, and may name a price for doing without advertisements.
    asks_consent = words < 2 * _TEASER and len(_CONSENT.findall(after)) > 1
    # A page about privacy may have been rewritten.
    asks_consent = asks_consent and bool(_ACCEPT.search(after) or not _CONSENT.search(before))
    if not was or not (asks_consent or (words < 2 * _THIN and not has_price(after))):
        return
    lines = set(page.text.split("\n"))
    kept = sum(line in lines for line in was) / len(was)
    shrunk = count_words(before) >= max(_THIN, 5 * words)
    if kept < _KEPT and (asks_consent or shrunk or len(PRICE.findall(before)) > 1):
        raise Unreadable(
            f'a notice came back in place of the usual page ("{after[:200]}"); '
            "if that is to stay, add #new to the url to start afresh"
        )


def _sentences(lines: list[str]) -> list[str]:
    text = "\n".join(lines)[:50_000].replace("’", "'")
    return [part[:300] for part in _BREAKS.split(text) if part]


def _prose_words(lines: Iterable[str]) -> int:
    """Counted only as far as it matters."""
    total = 0
    for line in lines:
        if len(line) > 2 * _SENTENCE and (count := count_words(line)) >= _SENTENCE:
            total += count
            if total >= _TEASER:
                break
    return total


def _notice(said: _Said) -> str | None:
    """A notice has little before it or after it, unless the page is named for it."""
    # Further down, a word or two may be a label in a list.
    opening = said.sentences[:8] + [s for s in said.sentences[8:] if s.count(" ") > 1]
    bare = said.prose < _NOTICE and not said.priced
    for problem, words in _NOTICES.items():
        phrase = re.compile(words, re.I)
        named = [name for name in said.names if len(name) < 60 and phrase.search(name)]
        named += ["404"] if "404" in problem and "404" in said.names and bare else []
        # Named "Page not found" twice over, it is that, whatever else it recommends.
        certain = len(named) > 1 and "page" in named[0].lower()
        if certain or (named and said.prose < _THIN) or (bare and any(map(phrase.search, opening))):
            return problem
    return None


def _is_paywall(tree: LexborHTMLParser, page: Walked, said: _Said) -> bool:
    """A teaser, and then an offer where the rest of the text should be."""
    offers = [at for at, sentence in enumerate(said.sentences) if _WALL.search(sentence)]
    # A price list may well invite its reader to subscribe, but it has no teaser.
    listed = said.priced and not _prose_words(said.sentences[: offers[0]] if offers else [])
    if offers and not listed and _prose_words(said.sentences[offers[-1] + 1 :]) < _NOTICE:
        return True
    if said.priced:
        return False
    walls = [part for part in page.parts if "paywall" in part.names.lower()]
    texts = (line.text for part in walls for line in page.lines[part.start : part.end])
    if any(re.search(_JOIN, text, re.I) for text in texts):
        return True
    metadata = (script.text() for script in tree.css('script[type="application/ld+json"]'))
    return said.prose < _THIN and any(map(_NOT_FREE.search, metadata))


def _is_login(tree: LexborHTMLParser, said: _Said) -> bool:
    if said.priced or count_words(" ".join(said.sentences)) >= _THIN:
        return False
    if any(_SIGN_IN.match(s) and re.search(" to (?:continue|view)", s) for s in said.sentences):
        return True
    # Above a heading, "Log in" is only a link to elsewhere.
    named = any(map(_SIGN_IN.match, said.names + ([] if said.heading else said.sentences[:1])))
    fields = "input[type=password], input[type=email], input[name=email]"
    return named and bool(tree.css_first(fields))


def _is_cookie_wall(tree: LexborHTMLParser, page: Walked, said: _Said) -> bool:
    """It asks for consent, and says next to nothing else."""
    accepts = any(line.linked and _ACCEPT.search(line.text) for line in page.lines)
    # In any language, a short notice ends in the button that answers it.
    ends_in_button = said.lines and said.lines[-1].linked and tree.css_first("button:not(nav *)")
    if not (accepts or (ends_in_button and said.prose < _NOTICE)):
        return False
    texts = [
        line.text for line in said.lines if not line.level and line.linked < len(line.text) / 2
    ]
    if not texts:
        few = accepts and len(said.lines) < _SENTENCE
        return few and any(_CONSENT.search(line.text) for line in page.lines)
    rest = " ".join(text for text in texts if not (_CONSENT.search(text) or "©" in text))
    return len(rest) * 2 < sum(map(len, texts)) and not said.priced and not re.search(r"\d", rest)


def _is_shell(tree: LexborHTMLParser, said: _Said) -> bool:
    if said.prose >= _THIN:
        return False
    own = [s for s in _sentences([line.text for line in said.lines]) if not _WAITS.search(s)]
    words = count_words(" ".join(s for s in own if s not in said.names))
    mounts = tree.css(", ".join(f"#{name}" for name in MOUNTS) + ", app-root, [data-reactroot]")
    if any(not (text := mount.text(strip=True)) or _WAITS.match(text) for mount in mounts):
        written = tree.css_first("h1 ~ p") or any(char.isdigit() for s in own for char in s)
        return not words or (words < _SENTENCE and not written)
    waits = any(map(_WAITS.search, said.sentences))
    return (waits and not words) or (not own and bool(tree.css_first("script, iframe, frame")))
