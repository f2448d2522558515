"""What a draft says has changed, or has not, against the list that code made."""

import re
from calendar import day_name, month_abbr, month_name
from collections.abc import Iterator, Sequence
from typing import Literal

from signoff.core.change import HISTORY_ADDRESS, LIST_ADDRESS, WITHIN, Change, amount
from signoff.core.draft import Draft, Sentence
from signoff.core.snapshot import Snapshot
from signoff.core.text import plural
from signoff.core.verdict import Finding
from signoff.grading.criterion import Check
from signoff.grading.evidence import Evidence
from signoff.sources.addresses import without_as_of
from signoff.sources.changes.tokens import tokens

# Code rules only on English that it is sure of. The judge is shown the list for all the rest.
_STEADY = re.compile(
    r"\b(?:un(?:changed|moved|altered|touched)|no(?:thing)?(?: \w+){0,3} (?:changes?|changed|"
    r"moves?|moved|movement|updates?|new)|(?:h[eo]lds?|holding|stay(?:s|ed)?|remain(?:s|ed)?|kept|"
    r"are|is|were|was)(?: \w+){0,2} (?:steady|stable|flat|firm|constant|put|the same|identical)|"
    r"(?P<rise>(?:not|n['’]t) (?:raised?|risen?|increased?|go(?:ne)? up)|"
    r"no(?: \w+){0,2} (?:rises?|increases?|hikes?))|(?:stay|remain)(?:s|ed)?(?= [$€£]\d)|"
    r"(?:not|n['’]t) (?:changed?|moved?|budged?)|(?:stay(?:s|ed)?|remain(?:s|ed)?|h[eo]lds?) at|"
    r"still (?:costs?|charges?)|same as before)\b",
    re.I,
)
_UP = re.compile(r"\b(?:rose|risen|raised|increased|hiked|(?:went|is|are|gone) up)\b", re.I)
_DOWN = re.compile(r"\b(?:fell|fallen|cut|lowered|reduced|dropped|(?:went|is|are) down)\b", re.I)
_UNSURE = re.compile(
    r"\b(?:if|unless|whether|should|would|could|(?-i:may)|might|will|must|expects?|says?|said|claims?|"
    r"until|had|never|no longer|(?:not|n['’]t) (?:hold|stay|remain|stable|steady|the same)\w*)\b",
    re.I,
)
_CLAUSES = re.compile(r";|,? (?:but|while|whereas|although|though|so)\b|, (?:and|which)\b", re.I)
# After a claim, these start words that do not say what it is about.
_ASIDE = re.compile(
    r"\b(?:as|because|despite|after|amid|compared|versus|with|and|w(?:as|ere)|ha(?:s|ve))\b", re.I
)
_EITHER = re.compile(r",|\b(?:and|n?or)\b", re.I)
_THE_REST = re.compile(r"\b(?:others?|otherwise|else|rest|remaining|further)\b", re.I)
_EXCEPTION = re.compile(
    r"\b(?:except(?:ion)?|apart from|aside from|besides|other than)\b[^,]*", re.I
)
_MONEY_WORDS = {"price", "pricing", "priced", "cost", "fee", "rate", "charge"}
# Words that do not narrow what a claim is about.
_GENERAL = _MONEY_WORDS | {name.lower() for name in (*month_name, *month_abbr, *day_name)}
_GENERAL |= set(
    "a an the thi that it their our all any every each both of in on at to for from since over "  # noqa: SIM905
    "acros and or i are wa were be been ha have do doe did there we saw see seen found made "
    "remain remained stay stayed left kept still again also overall entirely completely largely "
    "week month quarter year day today last past previou latest report period time scan check "
    "source page site list listed published public plan tier competitor vendor product per seat "
    "material significant notable meaningful major quiet with subscription no not go gone "
    "user monthly other otherwise else rest remaining further change new anything summary s".split()
)
_CHANGES_IN_A_GAP = 3


class Changes(Check):
    """No sentence says that something held steady when it changed, or moved when it did not.

    It is held to the change list that code makes. A run that has a list gets this check with
    `verify`. Code reads plain English claims, and `support` puts any others to the judge.
    """

    check: Literal["changes"] = "changes"

    def describe(self) -> str:
        return "What is said to have changed, or not to have changed, agrees with the change list."

    def run(self, draft: Draft, evidence: Evidence) -> Finding:
        if not (listed := evidence.library.get(LIST_ADDRESS)):
            return self.finding("pass", "There is no earlier reading to compare with.")
        record = _Record(draft, evidence, listed)
        gaps = [
            f'Line {sentence.line} says "{clause.strip(" .")}", but {fault}'
            for sentence in draft.sentences
            for clause in _CLAUSES.split(sentence.text)
            if not _UNSURE.search(clause) and not clause.endswith("?")
            for fault in record.faults(clause, sentence)
        ]
        return self.conclude(gaps, f"Nothing contradicts {plural(len(record.changes), 'change')}.")


class _Record:
    def __init__(self, draft: Draft, evidence: Evidence, listed: Snapshot) -> None:
        self._draft, self._library = draft, evidence.library
        self.changes = _changes_in(listed)
        self._past = _changes_in(evidence.library.get(HISTORY_ADDRESS))
        self._compared: dict[str, str] = listed.facts["of"]
        pages = filter(None, map(evidence.library.get, self._compared))
        self._pages = {page.address: page for page in pages}
        self._names = {a: _words(f"{p.title} {a}") - _GENERAL for a, p in self._pages.items()}

    def faults(self, clause: str, sentence: Sentence) -> Iterator[str]:
        if _STEADY.search(clause):
            if against := self._moved(clause, sentence):
                told = "; ".join(f"{c.told} ({c.source})" for c in against[:_CHANGES_IN_A_GAP])
                yield f"the change list has: {told}. Report that, or say only what did not change."
        elif way := bool(_UP.search(clause)) - bool(_DOWN.search(clause)):
            yield from self._did_not_move(clause, sentence, way)

    def _moved(self, clause: str, sentence: Sentence) -> list[Change]:
        """The changes that a claim of no change covers."""
        claim = _EXCEPTION.sub("", clause)
        if not (steady := _STEADY.search(claim)):
            return []
        tail = _ASIDE.split(claim[steady.end() :])[0]
        about = " ".join([claim[: steady.start()], *steady[0].split()[1:-1], tail])
        prices = _prices(claim)
        about_money = bool(prices or _words(f"{about} {steady[0]}") & _MONEY_WORDS)
        # "Team and Pro" is a claim about each.
        things = (_words(one) - _GENERAL for one in _EITHER.split(about))
        narrowing = list(filter(None, things))
        sources = self._sources(sentence)
        # Under "## Globex", or in a row for the Pro plan, "No change" is about that alone.
        around = _words(" ".join([*sentence.claim.headings[1:], sentence.claim.text]))
        sources = {a for a in sources if self._telling(a) & around} or sources
        topic = _words(" ".join(sentence.claim.headings[1:][-1:])) - _GENERAL
        if not (narrowing or about_money):
            whole = sentence.claim.cells[0] if sentence.claim.cells else sentence.text
            rest = _STEADY.sub("", whole.replace(clause, "") if whole == sentence.text else whole)
            narrowing = [topic | (_words(rest) - _GENERAL)]
            about_money = bool(_words(" ".join(sentence.claim.headings[1:])) & _MONEY_WORDS)
        excepted = _THE_REST.search(claim) or claim != clause
        stated = _prices(" ".join(one.text for one in self._draft.visible)) if excepted else set()

        def covers(change: Change) -> bool:
            names = self._names.get(change.source, set())
            # The source's name, with more said beside it, is not a thing of its own.
            own = [one - names for one in narrowing if one - names]
            is_named = not own or any(one <= _words(change.subject) for one in own)
            if change.source not in sources or not is_named:
                return False
            if steady["rise"] and (change.direction <= 0 or not (own or about_money)):
                return False
            if about_money:
                values = _prices(f"{change.was} {change.now}") or {amount(change.was)}
                moved = change.price and change.is_a_value
                told = excepted and _prices(change.now) <= stated
                return moved and not told and (not prices or bool(prices & values))
            return not excepted and (not own or change.kind in ("figure", "struck"))

        return list(filter(covers, self.changes))

    def _did_not_move(self, clause: str, sentence: Sentence, way: int) -> Iterator[str]:
        """Only for a price that watched pages give, with no word of their own on a move."""
        prices, sources = _prices(clause), self._sources(sentence)
        cited = [self._library.get(c.address) for c in self._draft.cited_by(sentence.claim)]
        if not prices or not cited or not all(page and self._source(page) for page in cited):
            return
        lines = [
            block
            for address in sources
            for block in self._pages[address].document.blocks
            if any(map(str.isdigit, block.text)) and prices & _prices(block.text)
        ]
        pages = [self._pages[address] for address in sources]
        speaks = any(_UP.search(page.text) or _DOWN.search(page.text) for page in pages)
        if not lines or speaks or any(b.struck or len(_prices(b.text)) > 1 for b in lines):
            return
        known = [c for c in (*self.changes, *self._past) if c.source in sources]
        moves = [c for c in known if prices & _prices(f"{c.was} {c.now}")]
        if not moves and not any(change.price for change in self.changes if change in known):
            yield "the change list has no such change. Give the price without saying that it moved."
        elif moves and all(change.direction == -way for change in moves):
            yield f"the change list has: {moves[0].told}. Say which way it went."

    def _sources(self, sentence: Sentence) -> set[str]:
        """The compared sources that it cites. With no citation, or one of the list, all of them."""
        cited = [self._library.get(c.address) for c in self._draft.cited_by(sentence.claim)]
        own = {self._source(page) for page in cited if page}
        return set(self._pages) if not cited or LIST_ADDRESS in own else own & self._pages.keys()

    def _source(self, page: Snapshot) -> str:
        address = without_as_of(page.address)
        return LIST_ADDRESS if page.kind == "changes" else address * (address in self._pages)

    def _telling(self, address: str) -> set[str]:
        """The words of its title and address that no other source has."""
        others = (names for other, names in self._names.items() if other != address)
        return self._names[address].difference(*others)


def _changes_in(listed: Snapshot | None) -> Sequence[Change]:
    return [Change.model_validate(one) for one in listed.facts["changes"]] if listed else []


def _prices(text: str) -> set[float | None]:
    return {amount(token.text) for token in tokens(text) if token.kind == "price"}


def _words(text: str) -> set[str]:
    words = re.findall(r"[^\W\d_]+", text.replace(WITHIN, " ").casefold())
    return {word.removesuffix("s") or word for word in words}
