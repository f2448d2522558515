"""What differs within one line or cell."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace

from rapidfuzz.distance import Levenshtein

from signoff.core.text import shortened
from signoff.sources.changes.difference import Difference
from signoff.sources.changes.pairing import ALIKE, likeness
from signoff.sources.changes.subjects import around, named
from signoff.sources.changes.tokens import Token, names_a_price, struck_in, tokens, whole_words

_LONGEST_VALUE = 300
_WORDS_AROUND = 6
# A line or cell in which more figures change is listed whole.
_MOST_FIGURES = 40
# How far before a plain number a word such as "price" may stand.
_LABEL_CHARACTERS = 12


@dataclass(frozen=True)
class Edit:
    was: str
    now: str
    # The line and the cell in each reading.
    old_at: tuple[Hashable, Hashable]
    new_at: tuple[Hashable, Hashable]
    # Its plain numbers are prices.
    money: bool

    def differences(self, whole: Difference) -> Iterator[Difference]:
        """Each figure that stands where another stood, and then the words as one."""
        went, came, figures = self._aligned()
        if alike := len(figures) <= _MOST_FIGURES and likeness(self.was, self.now) >= ALIKE:
            yield from (self._figure(whole, old, new) for old, new in figures)
            if figures and not went and not came:
                return
        else:
            went = _in_order([*went, *(old for old, _ in figures)])
            came = _in_order([*came, *(new for _, new in figures)])
        price = any(t.kind == "price" or (self.money and t.kind == "number") for t in went + came)
        # Two unrelated lines may share a word by chance.
        shared = [] if alike else [token for token in tokens(self.was) if token.kind == "word"]
        told = self._at(whole, went + shared, came)
        told = replace(told, price=price or (whole.price and not went and not came))
        struck = [text for text in struck_in(self.now) if text not in struck_in(self.was)]
        if struck and went and not came:
            yield replace(told, kind="struck", was=value(" ".join(struck)), now="", place=None)
            return
        steady = self.now[: came[0].start] + self.now[came[-1].end :] if came else self.now
        was, now = _excerpt(self.was, went, came), _excerpt(self.now, came, went)
        yield replace(told, was=was, now=now, place=(whole.place, alike and steady))

    def _aligned(self) -> tuple[list[Token], list[Token], list[tuple[Token, Token]]]:
        """What went, what came, and the figures that took each other's place."""
        old, new = tokens(self.was), tokens(self.now)
        went: list[Token] = []
        came: list[Token] = []
        figures: list[tuple[Token, Token]] = []
        for edit in Levenshtein.opcodes([t.shape for t in old], [t.shape for t in new]):
            olds, news = old[edit.src_start : edit.src_end], new[edit.dest_start : edit.dest_end]
            if edit.tag == "equal":
                figures += ((a, b) for a, b in zip(olds, news, strict=True) if a.text != b.text)
            else:
                went += olds
                came += news
        # From 10GB to 1TB is no fall from 10 to 1.
        gone, fresh = set(whole_words(went, self.was)), set(whole_words(came, self.now))
        old_units, new_units = _before_units(went), _before_units(came)
        mixed = [
            (a, b)
            for a, b in figures
            if a in gone
            or b in fresh
            or (a.kind == "number" and a.end in old_units and b.end in new_units)
        ]
        went += (a for a, _ in mixed)
        came += (b for _, b in mixed)
        return _in_order(went), _in_order(came), [pair for pair in figures if pair not in mixed]

    def _figure(self, whole: Difference, old: Token, new: Token) -> Difference:
        lead = self.now[max(0, new.start - _LABEL_CHARACTERS) : new.start]
        labelled = new.kind == "number" and (self.money or names_a_price(lead))
        return replace(
            self._at(whole, [old], [new]),
            kind="figure",
            subject=named((whole.subject, around(new, self.now))),
            was=old.text,
            now=new.text,
            price=labelled or "price" in (old.kind, new.kind),
            place=(whole.place, tokens(self.now).index(new)),
            is_moment=old.kind == new.kind == "moment",
        )

    def _at(self, whole: Difference, went: list[Token], came: list[Token]) -> Difference:
        return replace(
            whole,
            went=frozenset((*self.old_at, t.start) for t in whole_words(went, self.was)),
            came=frozenset((*self.new_at, t.start) for t in came),
        )


def _before_units(some: list[Token]) -> set[int]:
    """Where a figure would end if one of these were its unit. A month or other name is none."""
    return {t.start - 1 for t in some if t.text.isalpha() and not t.text.istitle()}


def _in_order(some: list[Token]) -> list[Token]:
    return sorted(some, key=lambda token: token.start)


def _excerpt(text: str, differing: list[Token], others: list[Token]) -> str:
    """A long line, from a few words before the first that differs."""
    if len(text) <= _LONGEST_VALUE:
        return text
    start = min((own[0].start for own in (differing, others) if own), default=0)
    lead = text[:start].rsplit(" ", _WORDS_AROUND + 1)
    return value(f"…{text[len(lead[0]) + 1 :]}" if len(lead) > _WORDS_AROUND + 1 else text)


def value(text: str) -> str:
    return shortened(text, _LONGEST_VALUE)
