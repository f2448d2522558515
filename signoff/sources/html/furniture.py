"""Which lines are the site's and not the page's: menus, footers, notices. In doubt, content."""

import re
from functools import lru_cache
from itertools import accumulate, pairwise

from signoff.sources.html.classes import CAMEL
from signoff.sources.html.parts import Part
from signoff.sources.html.runs import Line

_LANDMARKS = {
    "complementary",
    "navigation",
    "banner",
    "contentinfo",
    "search",
    "menu",
    "menubar",
    "dialog",
}
_NAMED = re.compile(
    r"(?<![a-z])(?:nav(?:bar|igation)?|(?:mega|sub)?menu|footer|masthead|breadcrumbs?|cookies?"
    r"|consent|gdpr|onetrust|share|sharing|social|related|newsletter|pagination|skip|filters?"
    r"|modal|signature|language-(?:select|switch|pick)\w*)(?![a-z])"
)
_CONSENT = re.compile(r"(?:cookie|consent)s?[-_]?(?:banner|bar|notice|\s|$)", re.I)
# A class such as `has-menu` tells of the element's state, not of what it is.
_STATES = ("has-", "with-", "no-", "is-", "tag-", "category-")
_TAGS = ("nav", "header", "footer")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_SECTIONS = ("main", "article")
# A part that holds this share of the page's prose is its content, whatever it is called.
_MOST = 0.4
# Links are a menu when they are this many, and this share of their part's text.
_FEWEST_LINKS, _LINKED = 4, 0.8
# On a page with no <main>, they must also be this short, or they may be a list of articles.
_LABEL = 25
# A longer list to choose from is of countries, languages or the like.
_CHOICES = 20
_IN_MAIN = 0.7
# A shorter line may be a feature that two plans share.
_SHORTEST_COPY = 70


def mark_furniture(lines: list[Line], parts: list[Part]) -> None:
    size = list(accumulate((len(line.text) for line in lines), initial=0))
    linked = list(accumulate((line.linked for line in lines), initial=0))
    prices = list(accumulate((bool(ln.card or ln.priced) for ln in lines), initial=0))
    titles = [at for at, line in enumerate(lines) if line.level == 1 and not line.linked][:1]
    mains = {part for part in parts if part.tag == "main" or part.attributes.get("role") == "main"}
    starts = {*titles, *(part.start for part in mains if part.end - part.start > 3)}
    kept = list(accumulate((at in starts for at in range(len(lines))), initial=0))
    in_content: set[Part | None] = set()
    marked: set[Part | None] = set()
    guessed: set[int] = set()
    for part in reversed(parts):
        start, end = part.start, part.end
        if part.parent in marked:
            marked.add(part)
            continue
        inner = part.parent in in_content
        if inner or part.tag in _SECTIONS or part in mains:
            in_content.add(part)
        length, links = size[end] - size[start], linked[end] - linked[start]
        if kept[end] > kept[start] or part.tag == "body":
            continue
        if not part.attributes and end - start < _FEWEST_LINKS and part.tag not in _TAGS:
            continue
        small = length - links <= max(_MOST * (size[-1] - linked[-1]), 0)
        priced = prices[end] > prices[start]
        is_menu = end - start >= _FEWEST_LINKS and links >= _LINKED * length
        # A heading's class tells how it sits beside the furniture, as "below-navbar" does.
        names = part.names.split() if small and part.tag not in _HEADINGS else []
        named = list(filter(_is_named, names))
        # A card or a section has a footer too.
        is_own = inner or _is_in_an_item(part) if named else False
        sure = (
            (_is_landmark(part, inner=inner) and (small or part.tag in ("nav", "footer")))
            or (not priced and any(not is_own or "footer" not in name.lower() for name in named))
            or (
                not small and not priced and _CONSENT.search(part.names) and _says_more(lines, part)
            )
            or (is_menu and not priced and end - start > _CHOICES and _is_choice(part))
        )
        like_a_menu = is_menu and not inner and (bool(mains) or length <= _LABEL * (end - start))
        if sure or (not priced and (named or like_a_menu)):
            marked.update([part] if sure else ())
            (guessed.difference_update if sure else guessed.update)(range(start, end))
            for at in range(start, end):
                lines[at].furniture = prices[at + 1] == prices[at]
    _mark_links_around(lines, max(mains, key=lambda m: (m.end - m.start, m.start), default=None))
    content = [at for at, line in enumerate(lines) if not line.furniture]
    for at in guessed if content else ():
        lines[at].doubtful = min(starts, default=content[0]) < at < content[-1]
    if all(line.furniture for line in lines):
        for line in lines:
            line.furniture = False


def _mark_links_around(lines: list[Line], main: Part | None) -> None:
    """Where <main> holds nearly all of the prose, a bare link outside it is the site's."""

    def prose(some: list[Line]) -> int:
        return sum(len(line.text) - line.linked for line in some if not line.furniture)

    if main and prose(lines[main.start : main.end]) > _IN_MAIN * prose(lines):
        for line in lines[: main.start] + lines[main.end :]:
            if line.linked >= _LINKED * len(line.text) and line.level != 1 and _is_plain(line):
                line.furniture = True


def mark_copies(lines: list[Line]) -> None:
    """Carousels and layouts for phones say a thing twice. Under another heading it is news."""
    seen: set[tuple[str, str, bool]] = set()
    heading = ""
    for above, line in pairwise([Line(), *lines]):
        if line.text == above.text:  # One straight after the other is meant, as a refrain is.
            continue
        if line.level:
            heading = line.text
        elif len(line.text) >= _SHORTEST_COPY and not line.furniture and _is_plain(line):
            said = (heading, line.text, line.collapsed)
            line.furniture = said in seen
            seen.add(said)


def _is_plain(line: Line) -> bool:
    return not (line.priced or line.card or line.struck or line.kind in ("row", "code"))


def _is_landmark(part: Part, *, inner: bool) -> bool:
    if part.tag == "nav" or part.attributes.get("role") in _LANDMARKS:
        return True
    if inner or (part.parent and part.parent.tag in ("section", "blockquote", "figure", "li")):
        return False
    return part.tag == "footer" or (part.tag == "header" and any(part.find("nav", "ul")))


def _is_in_an_item(part: Part | None) -> bool:
    while part and part.tag != "li":
        part = part.parent
    return part is not None


def _is_choice(part: Part) -> bool:
    return sum(child.tag == "option" for child in part.children) > _CHOICES


def _says_more(lines: list[Line], notice: Part) -> bool:
    """On a short page, a notice may well be longer than the content."""
    others = lines[: notice.start] + lines[notice.end :]
    short = notice.end - notice.start < 10
    return short and any(not line.level and not line.linked for line in others)


@lru_cache(maxsize=4096)
def _is_named(name: str) -> bool:
    words = CAMEL.sub("-", name).lower()
    return not words.startswith(_STATES) and bool(_NAMED.search(words))
