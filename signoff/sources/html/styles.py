"""What the page's own style sheets say of an element, on a desktop screen.

Pages carry up to a megabyte of CSS, and a full parser takes many times longer over it than all the
rest of the reading. So rules are only split apart here, and the HTML parser matches selectors.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

SCREEN_WIDTH = 1280
FONT_SIZE = 16.0

Attributes = Mapping[str, str | None]
Style = Mapping[str, str]

# The others matter only within a line.
_OF_BLOCKS = re.compile(r"display|visibility|text-decoration(?:-line)?|font-size|(?:column-)?gap")
_PROPERTIES = (
    rf"{_OF_BLOCKS.pattern}|vertical-align|position|top|bottom|float|font|transform|translate"
    r"|opacity|(?:margin|padding)(?:-left|-right|-inline(?:-start|-end)?)?"
)
_DECLARATION = re.compile(rf"(?:^|;)\s*({_PROPERTIES})\s*:\s*([^;!]*)(!\s*important)?")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.S)
_BRACE = re.compile(r"([{}])")
_COMMA = re.compile(r",(?![^()\[\]]{0,200}[)\]])")
_BRACKETED = re.compile(r"\([^()]*\)|(?<!\\)\[[^\]]*\]")
_NAME = re.compile(r"[.#](?:[\w-]|\\.)+|(?<![\w:\\-])[a-zA-Z][\w-]*")
_CLASS = re.compile(r"\.([\w-]+)")
_LAST_PART = re.compile(r"[\s>+~]")
# Text that a sheet adds, and states that only a visitor brings about.
_NOT_THE_ELEMENT = re.compile(r"::|(?<!\\):(?:before|after|hover|focus|active|first-l)")
_WIDTH = re.compile(r"\(\s*(?:(min|max)-width\s*:|width\s*([<>])=?)\s*([\d.]+r?(?:px|em))\s*\)")
_LENGTH = re.compile(r"(-?(?:\d+\.?\d*|\.\d+))(px|pt|r?em|ex|%)?")
_ESCAPE = re.compile(r"\\(.)")


class _Rule(NamedTuple):
    specificity: tuple[int, ...]
    order: int
    body: str
    # The elements that it is for. None is every one with the tag, class or id that it names.
    only: set[int] | None


class Styles:
    def __init__(self, tree: LexborHTMLParser, *, rendered: bool = False) -> None:
        """In a `rendered` page, each element's own `style` already holds all that applies."""
        self._tree = tree
        # By the last tag, class or id that the selector names.
        self._rules: defaultdict[str, list[tuple[int, str, str]]] = defaultdict(list)
        self._resolved: dict[tuple[str, bool], list[_Rule]] = {}
        self._matches: dict[str, set[int]] = {}
        self._candidates: dict[tuple[str, str, str], list[_Rule]] = {}
        self.rendered = rendered
        sheets = [] if rendered else tree.css("style")
        css = "\n".join(s.text() for s in sheets if _applies(s.attrs.get("media") or ""))
        # Nothing that we cannot see may restyle the page.
        self.complete = rendered or not (
            "@import" in css or tree.css_first("link[rel*=stylesheet i], link[as=style], script")
        )
        for order, (selector, body) in enumerate(_rules(css, self._classes) if css else ()):
            last = _LAST_PART.split(_BRACKETED.sub("", selector))[-1]
            names = _NAME.findall(last)
            key = _ESCAPE.sub(r"\1", names[-1]) if names else "*"
            self._rules[key if key[0] in ".#" else key.lower()].append((order, selector, body))

    def of(
        self, node: LexborNode, tag: str, classes: str, given: Attributes, block: bool
    ) -> tuple[str, ...]:
        """The declarations for this element itself, from the weakest to the strongest."""
        own = (style,) if (style := given.get("style")) else ()
        if not self._rules:
            return own
        name = f"#{given['id']}" if "id" in given else ""
        key = (tag, classes, name if name in self._rules else "")
        if (rules := self._candidates.get(key)) is None:
            keys = self._rules.keys() & ["*", tag, key[2], *[f".{one}" for one in classes.split()]]
            found = [rule for one in keys for rule in self._rules_for(one, block)]
            rules = self._candidates[key] = sorted(found)
        if not rules:
            return own
        at = node.mem_id
        return (*[rule.body for rule in rules if rule.only is None or at in rule.only], *own)

    def _rules_for(self, key: str, block: bool) -> list[_Rule]:
        if (key, block) not in self._resolved:
            rules = self._resolved[key, block] = []
            for order, selector, body in self._rules[key]:
                if block and not _OF_BLOCKS.search(body):
                    continue
                only = None if selector == key else self._matching(selector)
                if only is None or only:
                    rules.append(_Rule(_specificity(selector), order, body, only))
        return self._resolved[key, block]

    def _matching(self, selector: str) -> set[int]:
        if selector not in self._matches:
            try:
                self._matches[selector] = {node.mem_id for node in self._tree.css(selector)}
            except SelectolaxError:  # A browser skips what it does not know, too.
                self._matches[selector] = set()
        return self._matches[selector]

    @cached_property
    def _classes(self) -> set[str]:
        lists = {node.attrs["class"] or "" for node in self._tree.css("[class]")}
        return set(" ".join(lists).split())


def pixels(length: str, font_size: float = FONT_SIZE) -> float | None:
    if not (found := _LENGTH.fullmatch(length)):
        return {"smaller": font_size * 0.75, "x-small": 10.0}.get(length)
    each = {"pt": 4 / 3, "rem": FONT_SIZE, "em": font_size, "ex": font_size / 2}
    return float(found[1]) * (font_size / 100 if found[2] == "%" else each.get(found[2], 1))


def _rules(css: str, classes: set[str]) -> Iterator[tuple[str, str]]:
    """Each selector that may apply to a page with these classes, with its declarations."""
    parts = _BRACE.split(_COMMENT.sub("", css))
    # What opened each block that we are in, and whether it applies.
    inside: list[tuple[str, bool]] = [("", True)]
    for text, brace in zip(parts[::2], parts[1::2], strict=False):
        opener, applies = inside[-1]
        if applies and opener and opener[0] != "@":
            # Most of a site's rules are for its other pages.
            used = [
                selector.strip()
                for selector in (_COMMA.split(opener) if "," in opener else (opener,))
                if classes.issuperset(_CLASS.findall(selector.partition("(")[0].partition("[")[0]))
                or "\\" in selector
            ]
            if used and _DECLARATION.search(body := text.lower()):
                yield from ((one, body) for one in used if one and not _NOT_THE_ELEMENT.search(one))
        if brace == "{":
            head = text.rpartition(";")[2].strip()
            if opener[:1] not in ("", "@"):
                head = head.replace("&", f":is({opener})") if "&" in head else f"{opener} {head}"
            grouping = head.startswith(("@supports", "@layer")) or head[:1] != "@"
            in_force = _applies(head[6:]) if head.startswith("@media") else grouping
            inside.append((head, applies and in_force and len(head) < 100_000))
        elif len(inside) > 1:
            inside.pop()


@lru_cache(maxsize=512)
def _applies(media: str) -> bool:
    def holds(query: str) -> bool:
        for bound, sign, length in _WIDTH.findall(query):
            if (bound == "min" or sign == ">") != ((pixels(length) or 0) <= SCREEN_WIDTH):
                return False
        return set(_WIDTH.sub(" ", query).split()) <= {"only", "screen", "all", "and"}

    return any(map(holds, media.lower().split(",")))


@lru_cache(maxsize=4096)
def _specificity(selector: str) -> tuple[int, ...]:
    names = [name[0] for name in _NAME.findall(selector)]
    ids, classes = names.count("#"), names.count(".")
    return ids, classes + selector.count("[") + selector.count(":"), len(names) - ids - classes


@lru_cache(maxsize=4096)
def cascaded(bodies: tuple[str, ...]) -> Style:
    """`bodies` run from the weakest to the strongest."""
    found = [one for body in bodies for one in _DECLARATION.findall(body.lower())]
    found.sort(key=lambda one: bool(one[2]))
    return {name.removesuffix("-line"): value.strip() for name, value, _ in found}
