"""Finds the names in a sentence, and looks for them in the sources."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from signoff.core.document import Span
from signoff.core.folding import CJK
from signoff.core.quotes import count_words
from signoff.grading.facts import vocabulary as known
from signoff.grading.facts.source import Quote, Source
from signoff.grading.facts.statement import Statement
from signoff.grading.facts.value import Ruling
from signoff.grading.facts.words import capitalised, stem, stems

_LONGEST_NAME = 12
# In percent: how alike two spellings of one name are, as from another alphabet.
_ALIKE = 70
_WORD = re.compile(rf"[^\W_{CJK}]+(?:(?:[&+]|\.(?=\w\b)|[-.](?=\d))[^\W_{CJK}]+)*")
_VERSION = re.compile(r"v\d[\d.]*|\d+(?:\.\d+){2,}")
_OPENS = re.compile(r"(?:^|[.!?:;|—–]\s|\s-\s|[\"“„«(‘]|\s')\W*\Z")
# "Expected impact:" and "OWNER:" head a field.
_LABEL = re.compile(r"(?:^|(?<=[|;.] ))(?:[A-Z]\w*[ -]?){1,3}(?=:)")
_JOINS = re.compile(r"[ -]| of (?:the )?")
_ARTICLE = re.compile(r"\b(?:an?|our|your|any|no|each|per) \Z", re.I)
# What makes one capitalised word a party to the news, or its place.
_DEALS = "acquired|bought|launched|announced|released|hired|sued|joined|unveiled|introduced"
_ACTS = re.compile(
    rf"'s\b| (?:has |also )?(?:{_DEALS}|acquires|buys|invested|partnered|merged|sells|owns|competes"
    r"|employs|(?:charges|raised)(?= \W\d)|is (?:an?|the|its|our) (?:\w+ ){0,2}"
    r"(?:rival|competitor|company|startup|vendor|maker|firm|leader))\b"
)
_ACTED_ON = re.compile(
    rf"\b(?:{_DEALS}|by|with|than|against|from|rivals?|competitors?|its"
    r"|(?:expand|mov|sold|sell|switch)\w* (?:in)?to"
    r"|(?:offices?|based|headquarter\w+|open\w+|launch\w+|available|stores?|cent[er]+s?|plant)"
    r"(?: \w+){0,2} in),? \Z"
)
# Where a word says only where something is, or of what kind.
_IN_PASSING = re.compile(r"(?:\b(?i:in|at|of|on|to|across|the|an?|his|her)|[A-Z]\w+,) \Z")
_OF_A_PEOPLE = re.compile(r"\w+(?:an|ish|ese|ch|ic)s?")
# Capitalised, but no person, company, product or place.
_NO_NAMES = {*known.FUNCTION_WORDS, *known.MONTHS, *known.UNITS, *known.SCALE_WORDS} | known.words(
    "sie ihr ihre ihren ihrer ihrem ihnen "
    "neither either both none everyone "
    "i you who what nobody there here let today monday tuesday wednesday thursday friday saturday "
    "sunday mr mrs ms dr prof jr sr st inc ltd gmbh ceo cfo cto coo vp hr it pr ai ml api ui ux "
    "crm erp saas b2b b2c smb sme sso mfa sla kpi roi arr mrr nps cagr yoy mom qoq ytd fy h1 h2 "
    "cpc cpm ctr seo faq pdf csv sql url id vat gdp ipo r&d m&a q&a tv ok tl tbd eps ebitda utc "
    "wow aov"
)
_CLAUSE = re.compile(r"[;:—]|\b(?:but|while|though|although|because|since|so|aber|mais|pero|ma)\b")
_SOURCE = (
    r"(?:source|page|article|post|site|guide|review|announcement|quelle|seite|beitrag|artikel"
    r"|fuente|página|artículo|font[ei]|pagina|articolo|artigo|bron)[ns]?\b"
)
_OMITS = re.compile(
    rf"(?=.*\b{_SOURCE})(?=.*(?:n't|\b(?:no|not|nothing|never|neither|none|omits?|silent|nichts?"
    r"|kein\w*|pas|rien|aucune?|nada|ni|non|não|niet|geen))\b)",
    re.I,
)
_DEPARTMENTS = known.words("sales marketing product engineering finance legal support operations")
_SAME = [stems(names) for names in ("US USA America States", "UK Britain Kingdom", "EU Europe")]


def names_in(statement: Statement, *, german: bool) -> Iterator[Span]:
    """Runs of capitalised words. German gives every noun a capital, so one shows nothing."""
    text = statement.dateless
    runs: list[list[re.Match[str]]] = []
    for word in _capitalised(statement):
        if runs and _JOINS.fullmatch(text, runs[-1][-1].end(), word.start()):
            runs[-1].append(word)
        else:
            runs.append([word])
    for run in runs:
        if all(word[0].lower() in _DEPARTMENTS for word in run):
            continue
        if not german or len(run) > 1 or _is_shaped(run[0][0]):
            yield run[0].start(), run[-1].end()


def hold_name(name: str, sources: Sequence[Source], *, german: bool) -> Ruling:
    """A source must have both words of a short name, and one of a long one, which writers vary."""
    wanted = [word for word in _WORD.findall(name) if word not in ("of", "the")]
    homes = {word: home for word in wanted if (home := _home(word, sources))}
    if len(homes) < (len(set(wanted)) if name.count(" ") == 1 and not german else 1):
        return Ruling("open", "is not named in {sources}. Use the source's name, or remove it.")
    for text, source in [*((name, source) for source in sources), *homes.items()]:
        if (at := source.text.find(text)) >= 0:
            return Ruling("proved", proofs=(source.proof(at, at + len(text)),))
    return Ruling("proved")


def verify_name(name: str, statement: Statement, quotes: Sequence[Quote]) -> Ruling | None:
    """The source's own form of it: shorter, spelled otherwise, or in another language."""
    for quote in quotes:
        translated = not (statement.english and quote.source.english)
        # A translation is a name that the sentence lacks, or any words for an acronym such as AVC.
        unused = capitalised(quote.text) - stems(statement.text) or not quote.text.isascii()
        is_form = _is_like(name, quote.text.title()) or (translated and (unused or name.isupper()))
        is_form = is_form or _shortens(name, quote.text) or _shortens(quote.text, name)
        if is_form and count_words(quote.text) <= _LONGEST_NAME:
            return Ruling("proved", proofs=(quote.proof,))
    return None


def _shortens(name: str, text: str) -> bool:
    """Whether the text has its initials. A Defense Department is a Department of Defense."""
    initials = [word[0] for word in _WORD.findall(name) if word[0].isupper()]
    forms = (r"\.?[a-z&]?".join(initials), f"{''.join(initials[-1:])}[oO]{''.join(initials[:-1])}")
    return len(initials) > 1 and bool(re.search(rf"\b(?:{'|'.join(forms)})\b", text))


def is_omitted(statement: Statement, span: Span) -> bool:
    """Whether its clause says what a source leaves out, and it is no party or publisher."""
    before, after = statement.text[: span[0]], statement.text[span[1] :]
    clause = f"{_CLAUSE.split(before)[-1]} {_CLAUSE.split(after)[0]}"
    publishes = re.match(rf"[ -]{_SOURCE}", after, re.I)
    return bool(_OMITS.match(clause)) and not (publishes or is_party(statement, span))


def _is_like(name: str, text: str) -> bool:
    """Whether the text may have one of its words in another spelling."""
    from rapidfuzz.fuzz import ratio

    theirs = capitalised(text)
    return any(ratio(word, other) >= _ALIKE for word in stems(name) for other in theirs)


def is_abbreviated(statement: Statement, span: Span, sources: Sequence[Source]) -> bool:
    """A table may have NA for North America, and LATAM for Latin America."""
    words = re.findall(r"\w+", statement.text[: span[1]].upper())[-2:]
    cuts = product((1, 2, 3), repeat=2) if words[1:] else ()
    short = "|".join(words[0][:one] + words[1][:other] for one, other in cuts)
    return any(s.is_data and short and re.search(rf"\b(?:{short})\b", s.text) for s in sources)


def is_party(statement: Statement, span: Span) -> bool:
    """Whether something is reported of it."""
    text, (start, end) = statement.text, span
    return bool(_ACTS.match(text, end) or _ACTED_ON.search(text, max(start - 40, 0), start))


def is_background(statement: Statement, span: Span, sources: Sequence[Source]) -> bool:
    """A word or a title that a cited page may only imply, as it does "England" by "London".

    Code cannot tell, so it is the judge's to find evidence for, with the rest of the sentence.
    """
    text, (start, end) = statement.text, span
    name = text[start:end]
    if not statement.sentence.claim.marks or (" " in name and " of " not in name):
        return False
    # A first name may open the sentence, where its capital showed nothing.
    surname = text[:start].istitle() and text[:start].strip().lower() not in known.FUNCTION_WORDS
    if surname or is_party(statement, span) or re.search(r"\d|[a-z][A-Z]", name):
        return False
    in_passing = " " in name or _IN_PASSING.search(text, 0, start) or _OF_A_PEOPLE.fullmatch(name)
    if statement.english and not (in_passing or any(_is_like(name, s.text) for s in sources)):
        return False
    # A source has the same words, and then another name.
    lead = re.search(r"\w+ \w+ \Z", text[:start])
    swapped = lead and re.compile(rf"{re.escape(lead[0])}[A-Z]")
    return not (swapped and any(swapped.search(source.text) for source in sources))


def _capitalised(statement: Statement) -> Iterator[re.Match[str]]:
    """Without those whose capital is explained by their place in a sentence or a title."""
    text, figures = statement.dateless, [mention.figure for mention in statement.mentions]
    found = [
        w for w in _WORD.finditer(text) if not any(f.start <= w.start() < f.end for f in figures)
    ]
    long = [word[0] for word in found if len(word[0]) > 3]
    is_label = statement.sentence.claim.kind == "heading" or statement.sentence.column is not None
    is_label |= text.endswith(":") or len(found) < 5
    title_case = is_label and len(long) > 1 and all(word[0].isupper() for word in long)
    for word in found:
        name, start = word[0], word.start()
        if name.lower() == name and not _VERSION.fullmatch(name):
            continue
        if len(name) < 2 or name.lower().replace(".", "").removesuffix("s") in _NO_NAMES:
            continue
        # Things that are counted, such as SSDs, are a kind and not a name.
        if name[-1] == "s" and name[:-1].isupper() and name[1:-1]:
            continue
        if name.lower() in _NO_NAMES or (name.isupper() and _ARTICLE.search(text, 0, start)):
            continue
        if any(start in range(*label.span()) for label in _LABEL.finditer(text)):
            continue
        opens = _OPENS.search(text, max(start - 6, 0), start)
        if _is_shaped(name) or not (title_case or opens) or _ACTS.match(text, word.end()):
            yield word


def _is_shaped(word: str) -> bool:
    """As in GitHub, IBM and H100."""
    shouted = word.isupper() and len(word) > 5
    return (word[1:] != word[1:].lower() and not shouted) or not word.isalpha()


def _home(word: str, sources: Sequence[Source]) -> Source | None:
    """Most names stand in a source just as they are, which is much the quicker search."""
    whole = re.compile(rf"{re.escape(word)}(?<![A-Za-z]{re.escape(word)})(?![A-Za-z0-9])")
    as_it_is = (source for source in sources if whole.search(source.text))
    return next(as_it_is, None) or next((source for source in sources if _has(source, word)), None)


def _has(source: Source, word: str) -> bool:
    if any(map(str.isdigit, word)):
        parts = map(re.escape, re.findall(r"[^\W\d]+|[\d.]+", word.removeprefix("v")))
        return bool(re.search(rf"(?<!\d){'[ -]?'.join(parts)}(?!\d)", source.text, re.I))
    bare = word.replace(".", "")
    root = stem(bare)
    if stems(word) <= source.words or root in source.words:
        return True
    if any(root in same and same & source.words for same in _SAME):
        return True
    if bare.isupper():  # Its initials, with dots or spelled out.
        spelled = r"(?:\.|[a-z]+(?: (?:of|and|the|for))* )".join(map(re.escape, bare))
        return bool(re.search(rf"\b{spelled}", source.text))
    # Canada and Canadian, or a name that another language inflects.
    start = root[: max(len(root) - 3, 5)]
    return len(root) > 4 and any(
        other.startswith(start) and abs(len(other) - len(root)) < 4 for other in source.words
    )
