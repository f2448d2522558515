"""What is wrong with a quote, in words that say how to mend it."""

import re
from collections.abc import Iterator, Sequence

from signoff.core.draft import Claim
from signoff.core.folding import fold
from signoff.core.quotes import count_words, locate, nearest
from signoff.core.snapshot import Snapshot

MIN_WORDS = 2
MAX_WORDS = 60
# Fewer words in quote marks are a name or a turn of phrase, unless someone is said to say them.
_QUOTATION_WORDS = 5
_ATTRIBUTED_WORDS = 3
# This close to the page's words, a phrase in quote marks was meant as the page's.
_MISQUOTE = 85
_ECHO_WORDS = 4

_ELLIPSIS = re.compile(r"\.{3}|…")
_OMISSION = re.compile(r"\.{3}|…|\[[^\[\]]{0,40}\]")
_IN_QUOTE_MARKS = re.compile(r"(?<![\w\"])\"(?=\S)([^\"]{1,600})\"|“([^“”]{1,600})”")
_ATTRIBUTED = re.compile(
    r"\b(?:says|(?<=\w )(?<!ould )(?<! to )(?<! can )(?:say|write|state)|said|writes|wrote"
    r"|state[sd]|told \w+|own words|describes \w+ as|calls \w+|called (?:it|them)"
    r"|according to [^.,;]{1,30})\W{0,3}$",
    re.I,
)
_SPEAKER_FOLLOWS = re.compile(
    r"(?:(?<=,.)|,) (?:[\w.'’-]+ ){0,4}(?:sa(?:ys|id)|wr(?:ote|ites)|told)\b"
)
_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")


def on_page(quote: str, page: Snapshot) -> bool:
    """A tool's title is its name, and what it repeats of its input is the writer's own word."""
    if page.kind == "tool":
        return bool(locate(quote, page.document)) and not echoes_input(quote, page)
    return bool(locate(quote, page.document) or (page.kind == "page" and locate(quote, page.title)))


def echoes_input(quote: str, result: Snapshot) -> bool:
    """Does the quote rest on words that the writer handed to the tool?"""
    given = _words(" ".join(_leaves(result.facts.get("input", ""))))
    quoted = _words(quote)
    new = set(quoted).difference(given)
    if any(word[0].isdigit() for word in new):
        return False
    # 'No results for "..."' adds words, but no fact.
    return not new or not _runs(quoted).isdisjoint(_runs(given))


def why_not_found(quote: str, page: Snapshot, others: Sequence[Snapshot]) -> str:
    if locate(quote, page.document):
        return "The quote repeats the tool's input, which proves nothing. Quote what it found."
    missing = f"The quote is not on {page.address}."
    if home := next((other for other in others if other.live and on_page(quote, other)), None):
        return f"{missing} It is on {home.address}: cite that, or quote this page."
    if _ELLIPSIS.search(quote.strip(" .…")):
        missing += " A quote is one unbroken run of words, with nothing left out."
    if near := nearest(quote, page.text):
        return f'{missing} The page says: "{near}". Copy its words, and check the claim by them.'
    return f"{missing} Nothing there is like it. Copy the page's words, or drop the claim."


def misquotes(claim: Claim, pages: Sequence[Snapshot]) -> Iterator[str]:
    """Words that the claim itself puts in a source's mouth must be that source's."""
    for match in _IN_QUOTE_MARKS.finditer(claim.text):
        attributed = (
            claim.quoted
            or _ATTRIBUTED.search(claim.text, max(match.start() - 50, 0), match.start())
            or _SPEAKER_FOLLOWS.match(claim.text, match.end())
        )
        fewest = _ATTRIBUTED_WORDS if attributed else _QUOTATION_WORDS
        for part in _OMISSION.split(match[1] or match[2]):
            if count_words(part) < fewest or any(on_page(part, p) for p in pages):
                continue
            near = next(filter(None, (nearest(part, p.text, _MISQUOTE) for p in pages)), None)
            if near or attributed:
                mend = f'The page says: "{near}". Copy that' if near else "Copy the page's words"
                yield (
                    f'Line {claim.line}: "{part.strip()}" is in quote marks, but not on a page '
                    f"that this claim cites. {mend}, or drop the quote marks."
                )


def _leaves(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list | tuple):
        for item in value:
            yield from _leaves(item)
    else:
        yield str(value)


def _words(text: str) -> list[str]:
    return [word for part in text.split() for word in _WORD.findall(fold(part))]


def _runs(words: list[str]) -> set[tuple[str, ...]]:
    return {tuple(words[at : at + _ECHO_WORDS]) for at in range(len(words) - _ECHO_WORDS + 1)}
