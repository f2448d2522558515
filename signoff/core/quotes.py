"""Is this quote in that text, word for word?"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from signoff.core.document import Document
from signoff.core.folding import CJK, LETTER, RAISED, THAI, Squeezed, fold, squeeze
from signoff.core.views import unmarked

# Below this similarity, the nearest text would mislead more than help.
_NEAR = 60
_CONTEXT = 24

_LEADING_ELLIPSIS = re.compile(r"^(?:\.{3}|…|\[(?:\.{3}|…)\])")
_BROKEN_WORD = re.compile(r"-\n(?<=[^\W\d]-\n)(?=[^\W\d])")
_SOFT_HYPHEN = re.compile(r"\u00ad(?<=[^\W\d]\u00ad)(?=[^\W\d])")
_INVISIBLE = re.compile("[\u00ad\u200c-\u200f\u2060\ufeff]")
_WORD = re.compile(r"[^\W_]\S*")
_CJK, _THAI = re.compile(f"[{CJK}]"), re.compile(f"[{THAI}]")

_MONEY = "[$€£¥₹₩₽]"
_SCALE = (
    r"(?:thousand|[mb]illion(?:en|s)?|trillion|milliarden?|mio|mrd|mln|mld|bn|lakh|crore"
    r"|тыс|млн|млрд)\b|[十百千万萬亿億兆]"
)
_RAISED = re.compile(f"[{RAISED}]+(?:, ?[{RAISED}]+)*")
# Raised digits are a power after 10, 2 or a unit, and may be cents after a whole price.
_BASE = re.compile(rf"(?<![\w.,{_MONEY[1:-1]}])(?:10|\d|[a-z]|[kcm]m|ft)$")
_WHOLE_PRICE = re.compile(rf"{_MONEY} ?[\d,]+$")
# Each is a text's end, a NUL where the quote begins or ends, and what follows.
_CUTS = re.compile(
    "|".join(
        (
            rf"{LETTER}\0{LETTER}",  # $49|9
            r"n\0['’]t\b|\b(?:non|un|anti)-\0\w",  # can|'t, non-|profit
            r"\d\0[.,:/'’٫٬]\d|\d[.,:/'’٫٬]\0\d|(?<![\w.)\"”])\.\0\d",  # $2|.49
            r"(?<![\d.,])\d{1,3}(?:\0 | \0)\d{3}(?![\d,])",  # 1| 200
            rf"\d\0(?: ?(?:[%‰]|{_SCALE})|\+)",  # $2| million
            rf"\d[%kmb]?(?:\0 ?[-–~〜] ?| ?[-–~〜] ?\0){_MONEY}?\d",  # $5|-$10
            rf"[-−–±<>≤≥]{_MONEY}?\0{_MONEY}?\d",  # -|5%
            r"[a-z]\0\$\d",  # A|$49
        )
    ),
    re.I,
)


def locate(quote: str, source: Document | str) -> tuple[int, int] | None:
    """Where the quote stands in the text, as offsets into the text.

    Typography is folded, and punctuation that closes the quote is the quoter's own. A quote
    that starts or stops inside a word or a number is not there. It may leave out footnote
    marks, and of a document what `Document.as_copied` does.
    """
    texts = (source,) if isinstance(source, str) else source.as_copied
    for typed in dict.fromkeys((quote, unmarked(quote))):
        for text in texts:
            if span := _locate(typed, text):
                return span
    return None


def _locate(quote: str, text: str) -> tuple[int, int] | None:
    whole = _LEADING_ELLIPSIS.sub("", quote.strip())
    words = whole.removesuffix("[...]").removesuffix("[…]").rstrip(" .,;:…。，、")
    if not squeeze(words):
        return None
    span = next(filter(None, (_find(words, spelling) for spelling in _spellings(text))), None)
    if span and text.startswith(closing := whole[len(words) :], span[1]):
        return span[0], span[1] + len(closing)
    return span


def nearest(quote: str, text: str, at_least: float = _NEAR) -> str | None:
    """The real text that is most like the quote. It is for messages: nothing passes on it."""
    from rapidfuzz.fuzz import partial_ratio_alignment

    page = _squeezed(text)
    found = partial_ratio_alignment(squeeze(quote)[:400], page.text, score_cutoff=at_least)
    if not found or found.dest_end <= found.dest_start:
        return None
    start, end = page.span(found.dest_start, found.dest_end)
    start = next((at for at in range(start, start - _CONTEXT, -1) if _parts(text, at)), start)
    end = next((at for at in range(end, end + _CONTEXT) if _parts(text, at)), end)
    return " ".join(text[start:end].split())


def count_words(text: str) -> int:
    """Where a script has no spaces, two characters make a word; in Thai and its like, four."""
    text, cjk = _CJK.subn(" ", text)
    text, thai = _THAI.subn(" ", text)
    return len(_WORD.findall(text)) + cjk // 2 + thai // 4


@lru_cache(maxsize=512)
def _squeezed(text: str) -> Squeezed:
    return Squeezed(text)


def _spellings(text: str) -> Iterator[str]:
    """The ways in which the text may be typed out. The length stays, for the offsets."""
    yield text
    yield from _other_spellings(text)


@lru_cache(maxsize=128)
def _other_spellings(text: str) -> tuple[str, ...]:
    def left_out(mark: re.Match[str]) -> str:
        before = text[max(0, mark.start() - 16) : mark.start()]
        counts = _BASE.search(before) or (len(mark[0]) == 2 and _WHOLE_PRICE.search(before))
        return mark[0] if counts else "\u00ad" * len(mark[0])

    def lowered(mark: re.Match[str]) -> str:
        after_digit = text[max(0, mark.start() - 2) : mark.start()].rstrip(".,")[-1:].isdigit()
        return mark[0] if after_digit else unicodedata.normalize("NFKC", mark[0])

    marked = (text, _RAISED.sub(left_out, text), _RAISED.sub(lowered, text))
    # Hyphenation in a PDF.
    mended = (_BROKEN_WORD.sub("\u00ad\u00ad", one) for one in marked)
    hyphenated = (_SOFT_HYPHEN.sub("-", one) for one in marked if "\u00ad" in text)
    return tuple(dict.fromkeys((*marked, *mended, *hyphenated)))[1:]


def _find(quote: str, text: str) -> tuple[int, int] | None:
    wanted = fold(quote)
    for start, end in _squeezed(text).find_all(squeeze(quote)):
        if fold(text[start:end]) == wanted and not _cuts(text, start) and not _cuts(text, end):
            return start, end
    return None


def _cuts(text: str, at: int) -> bool:
    """Would a quote that begins or ends here change the word or number at its edge?"""
    around = f"{text[max(0, at - _CONTEXT) : at]}\0{text[at : at + _CONTEXT]}".replace("™", " ")
    return bool(_CUTS.search(unicodedata.normalize("NFKC", _INVISIBLE.sub("", around))))


def _parts(text: str, at: int) -> bool:
    if not 0 < at < len(text):
        return True
    at_gap = text[at].isspace() or text[at - 1].isspace() or bool(_CJK.match(text[at]))
    return at_gap and not _cuts(text, at)
