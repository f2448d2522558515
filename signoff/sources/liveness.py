"""Is what came back the page that the address names, or something standing in for it?

A phrase alone never condemns a page. It must open a sentence or be the page's title, and the page
must have little else to say, so that an article about paywalls or 404s is live.
"""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser

from signoff.core.quotes import count_words
from signoff.sources.visible import visible_text

# In words of running prose, outside menus and footers.
_THIN = 100
_TEASER = 400
_SENTENCE = 10

_FURNITURE = (
    "nav, footer, aside:not([class*=paywall]), blockquote, pre, "
    "[role=navigation], [role=contentinfo], [role=banner], "
    "header:has(nav):not(:has(h1)), "
    "[id*=cookie i]:not(html, body), [id*=consent i]:not(html, body)"
)
_MOUNTS = "#root, #app, #__next, #__nuxt, #___gatsby, #svelte, app-root, [data-reactroot]"
_LOCALE = r"[a-z]{2}[-_][a-z]{2}|en|us|uk|gb|de|fr|es|it|pt|br|nl|pl|ru|ja|jp|zh|cn|ko|sv|ca|au"
_HOME = re.compile(rf"(?:/(?:{_LOCALE}))?(?:/(?:index|default|home)(?:\.\w+)?)?/?", re.I)
# "auth" and "sso" also name pages of documentation, but those carry no address to return to.
_LOGIN_URL = re.compile(
    r"/(?:(?:wp-|service)?log[-_]?in|sign[-_]?(?:in|on|up)|authwall|sessions?/new)[/.?]"
    r"|[/.](?:auth|authorize|sso|accounts?|login)\b[^?]{0,200}\?.{0,500}?(?:next|return|redirect)",
    re.I,
)
_ERROR_URL = re.compile(r"/(?:404|(?:page-?)?not-?found|error)(?:\.\w+)?/?$", re.I)
_BREAKS = re.compile(r"\n|(?<=[.!?…。！])\s+|\s[-–—·•:]+\s|:\s")


def _opening(*phrases: str) -> re.Pattern[str]:
    polite = (
        r"(?:(?:oops|whoops|hmm+|uh.oh|sorry|we'?re sorry|unfortunately|please|but)\W{1,3}){0,3}"
    )
    return re.compile(rf"{polite}(?:{'|'.join(phrases)})", re.I)


_THING = r"(?:page|article|post|content|story|url|resource|file|document|product|listing)"
_MISSING = _opening(
    rf"(?:(?:http |error )?(?:404|410)(?: error)?\W{{0,3}})?(?:{_THING} )?not found\W*(?:404\W*)?$",
    r"(?:(?:http|error) 404|404 error)(?: \(not found\).{0,3})?\W*$",
    rf"(?:(?:it )?(?:looks like|seems) )?(?:the|this|that) (?:requested )?{_THING}"
    r"(?: (?:that )?you.{0,30}?| /\S+)? (?:(?:could|can|was|is) ?(?:not|n?'t)(?: be)? "
    r"(?:found|available)|(?:does ?n[o']t|no longer) (?:seem to )?exist|is no longer (?:available"
    r"|here)|(?:has been|was|may have been|might have been) (?:removed|deleted|moved)"
    r"|(?:is|seems to be|has gone) missing)",
    rf"{_THING} (?:does ?n[o']t exist|unavailable|not available|no longer (?:available|exists))",
    rf"(?:(?:it )?looks like )?we (?:could|can) ?(?:not|n?'t) (?:seem to )?find (?:th\w+ {_THING}"
    r"|what you|it\W*$)",
    r"nothing (?:was )?found(?: at this location)?\W*$|there'?s nothing here",
    r"(?:die )?seite (?:wurde |konnte )?(?:leider )?nicht gefunden",
    r"page (?:introuvable|non trouvée)",
    r"página n(?:o|ão) encontrada|pagina non trovata|nie znaleziono strony|страница не найдена",
    r"(?:お探しの)?ページ[がは]見つかりません|(?:您访问的)?页面(?:不存在|未找到)",
)
_BROKEN = _opening(
    r"(?:50\d )?(?:internal server error|service (?:temporarily )?unavailable|bad gateway)\W*$",
    r"something went wrong\W*$|(?:this )?account has been suspended|welcome to nginx",
    r"an (?:unexpected )?error (?:has )?occurred\W*$",
    r"we'll be (?:right )?back(?: soon| shortly)?\W*$",
    r"(?:(?:this |the )?(?:web)?site (?:is )?)?(?:down for|under) maintenance\W*$",
)
_PARKED = _opening(
    r"(?:(?:this|the) (?:domain|web ?page|website)(?: name)?(?: \S+\.\w+)?|domain)"
    r" (?:(?:is|may be|might be) (?:for sale|(?:registered and )?parked"
    r"|available for (?:sale|purchase))"
    r"|has expired|was recently registered)",
    r"\S+\.\w+ (?:is|may be) (?:for sale\W*$|parked\b)",
    r"buy this domain|(?:parked domain|domain (?:for sale|parked))\W*$|diese domain steht zum",
)
_BLOCKED = _opening(
    r"(?:just a moment|attention required|access denied|(?:403 )?forbidden|security check"
    r"|pardon our interruption|too many requests|human verification|robot check)\W*$",
    r"checking (?:your browser|if the site connection)|are you a (?:robot|human)\W*$",
    r"(?:verify(?:ing)?|confirm|prove) (?:that )?you(?: are|'re) "
    r"(?:a )?(?:human|not a (?:ro)?bot)",
    r"you have been blocked|access to this page has been denied|press (?:&|and) hold",
    r"(?:our systems have|we(?:'ve| have)?) detected unusual|request unsuccessful",
    r"enable javascript and cookies to continue",
    r"(?:complete|solve) th\w+ (?:security check|captcha)",
    r"(?:making|we (?:just )?need to make) sure you're not a (?:ro)?bot",
    r"enable js and disable any ad blocker",
)
_JOIN = r"(?:subscribe|sign (?:in|up)|log ?in|register|upgrade|become a|create (?:a free|an) acc)"
_PAYWALL = _opening(
    rf"{_JOIN}.{{0,40}} to (?:(?:continue|keep) reading|(?:read|unlock|view|access)"
    r" (?:th(?:is|e) (?:full |whole )?(?:article|story|post|content|report|page)|the rest))",
    rf"to (?:(?:continue|keep) reading|read (?:the|this) (?:full|rest|art|story)).{{0,40}}{_JOIN}",
    rf"(?:this|the rest of this) {_THING} is (?:only |exclusively )?(?:for|(?:available|reserved"
    r"|exclusive) (?:only )?(?:to|for)) (?:our )?(?:pa\w+ |premium )?(?:subscribers|members)",
    r"you(?:'ve| have) (?:reached|read|used) .{0,30}(?:free (?:articles?|stories)|article limit)",
    r"(?:continue|keep) reading with a|subscribers?[ -]only (?:content|article|story)\W*$",
    r"already a subscriber\?|subscribe (?:now )?to (?:read|continue|unlock)(?: more| on)?\W*$",
    r"(?:a )?subscription (?:is )?required(?: to (?:read|continue).*)?\W*$",
    r"you need a subscription to (?:read|continue)|(?:log|sign) ?in to continue\W*$",
    r"jetzt abonnieren und weiterlesen|(?:cet )?article (?:est )?réservé aux abonnés",
)
_SIGN_IN = _opening(
    r"(?:log ?in|sign ?in|anmelden|welcome back)\b", r"you (?:must|need to) (?:be )?(?:log|sign)"
)
_NEEDS_SCRIPTS = re.compile(
    r"(?:enable|turn on|requires?|needs?|without|activate) javascript"
    r"|^(?:loading|redirecting)\b.{0,20}$"
    r"|javascript (?:is |must be |seems to be )?(?:required|disabled|enabled|not available)"
    r"|^please (?:wait|enable it)|^skip to (?:main )?content$",
    re.I,
)
_NOT_FREE = re.compile(r'"isAccessibleForFree"\s*:\s*"?false', re.I)
_SHELL = (
    "the page is an empty shell until JavaScript runs; try the site's feed, its JSON API, "
    "a print or docs version, or another page that reports the same"
)


@dataclass(frozen=True)
class _Content:
    """What a page says, apart from its menus and footer."""

    # The parts of its title and main heading.
    names: list[str]
    sentences: list[str]
    prose_words: int

    def says(self, phrases: re.Pattern[str]) -> bool:
        """A notice has little before it or after it, unless the page is named for it."""
        if named := [name for name in self.names if phrases.match(name)]:
            # Named "Page not found" twice over, it is that, whatever else it recommends.
            certain = len(named) > 1 and "page" in named[0].lower()
            return self.prose_words < (_TEASER if certain else _THIN)
        # Further down, a word or two may be a label in a list.
        notices = self.sentences[:8] + [s for s in self.sentences[8:] if s.count(" ") > 1]
        return self.prose_words < _THIN / 2 and any(map(phrases.match, notices))


def why_not_live(address: str, landed: str, tree: LexborHTMLParser, title: str) -> str | None:
    """`landed` is where redirects ended. The tree loses its menus and footer."""
    if problem := _redirected_away(address, landed):
        return problem
    for node in reversed(tree.css(_FURNITURE)):
        if node.tag in ("pre", "blockquote"):  # It counts as content, but is not the page's voice.
            node.replace_with(f"“{' '.join(node.text().split())[:4000].replace('.', '')}”")
        else:
            node.decompose()
    content = _content(tree, title)
    if content.says(_BLOCKED):
        return "the site shows a bot check instead of the page"
    if content.says(_MISSING) or ("404" in content.names and content.prose_words < _THIN / 2):
        return 'the site shows a "not found" page (a soft 404)'
    if content.says(_BROKEN):
        return "the site shows an error page"
    if content.prose_words < _THIN and any(map(_PARKED.match, content.names + content.sentences)):
        return "the domain is parked or for sale"
    if _paywalled(tree, content):
        return "the page is behind a paywall or a login"
    if _asks_to_sign_in(tree, content):
        return "the site shows a login page instead"
    return _SHELL if _is_shell(tree, content) else None


def _redirected_away(address: str, landed: str) -> str | None:
    asked, got = urlsplit(address), urlsplit(landed)
    if _LOGIN_URL.search(f"{landed}?") and not _LOGIN_URL.search(f"{address}?"):
        return "it redirects to a login page"
    if _ERROR_URL.search(got.path) and not _ERROR_URL.search(asked.path):
        return 'it redirects to a "not found" page'
    if _HOME.fullmatch(got.path) and not _HOME.fullmatch(asked.path):
        # example.com/blog may have become blog.example.com, and /post/7 may be /?p=7.
        name = asked.path.strip("/").rpartition("/")[2].lower()
        kept = name in (got.hostname or "").split(".") or re.search(r"\b(?:p|id)=\d", got.query)
        return None if kept else "it redirects to the home page"
    return None


def _content(tree: LexborHTMLParser, title: str) -> _Content:
    text = visible_text(tree.body) if tree.body else ""
    heading = tree.css_first("h1")
    names = f"{title}\n{visible_text(heading) if heading else ''}"
    lines = text[:50_000].split("\n")
    return _Content(
        _sentences(names.replace("|", "-")), _sentences(text[:50_000]), _prose_words(lines)
    )


def _sentences(text: str) -> list[str]:
    return [part[:300] for part in _BREAKS.split(text.replace("’", "'")) if part]


def _prose_words(lines: list[str]) -> int:
    counts = (count_words(line) for line in lines if len(line) > 2 * _SENTENCE)
    return sum(count for count in counts if count >= _SENTENCE)


def _paywalled(tree: LexborHTMLParser, content: _Content) -> bool:
    """A teaser, and then an offer where the rest of the text should be."""
    if content.prose_words >= _TEASER:
        return False
    offers = [at for at, sentence in enumerate(content.sentences) if _PAYWALL.match(sentence)]
    if offers and _prose_words(content.sentences[offers[-1] + 1 :]) < _THIN / 2:
        return True
    metadata = (script.text() for script in tree.css('script[type="application/ld+json"]'))
    return content.prose_words < _THIN and any(map(_NOT_FREE.search, metadata))


def _asks_to_sign_in(tree: LexborHTMLParser, content: _Content) -> bool:
    if not tree.css_first("input[type=password], input[type=email], input[name=email]"):
        return False
    # Above a heading, "Log in" is only a link to elsewhere.
    opening = [] if tree.css_first("h1") else content.sentences[:1]
    named = any(map(_SIGN_IN.match, content.names + opening))
    return named and count_words(" ".join(content.sentences)) < _THIN


def _is_shell(tree: LexborHTMLParser, content: _Content) -> bool:
    if content.prose_words >= _THIN:
        return False
    own = [s for s in content.sentences if not _NEEDS_SCRIPTS.search(s)]
    waits = len(own) < len(content.sentences)
    unfilled = any(
        not (text := visible_text(mount)) or _NEEDS_SCRIPTS.match(text)
        for mount in tree.css(_MOUNTS)
    )
    words = count_words(" ".join(s for s in own if s not in content.names))
    if unfilled:
        written = tree.css_first("h1 ~ p") or any(char.isdigit() for s in own for char in s)
        return not words or (words < _SENTENCE and not written)
    return (waits and not words) or (not own and bool(tree.css_first("script")))
