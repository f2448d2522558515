"""Numbers that measure nothing: dates, times, versions, names and labels."""

import re
from dataclasses import replace

from signoff.grading.numbers.figure import Figure, is_plural
from signoff.grading.numbers.reader import fold, point_may_group, read_figures
from signoff.grading.numbers.vocabulary import FUNCTION_WORDS, PEOPLE, words

_MONTH = (
    r"(?:Jan(?:uary?)?|Feb(?:ruary?)?|Mar(?:ch)?|März|Apr(?:il)?|Ma[yi]|Jun[ei]?|Jul[yi]?"
    r"|Aug(?:ust)?|Sep(?:t|tember)?|O[ck]t(?:ober)?|Nov(?:ember)?|De[cz](?:ember)?)\b"
)
_DAY = r"(?:[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?"
_DAYS = rf"{_DAY}(?:(?:\ ?[-–]\ ?|\ to\ |\ and\ ){_DAY})?"
_YEAR = r"(?:1[5-9]|20)\d\d"
_WHOLE = r"(?![\d%]|[.,]\d|\ ?percent|\ [mb]illion|[kKMB]\b)"
_START = r"(?<![\d$€£])(?<!\d[.,])"

# These ground nothing on a page, and need no ground in a draft.
_NEVER = re.compile(
    rf"""(?=[\dA-Zhvw(+])(?:
      \b(?:https?://|www\.)\S+
    | \b{_MONTH}\.?\ {_DAYS}\b{_WHOLE}(?:,?\ {_YEAR}\b)?
    | {_START}\b{_DAYS}(?:\.?\ |\ of\ |-){_MONTH}(?:[,.]?[ -]{_YEAR}\b)?
    | {_START}{_YEAR}[-/.]\d\d?[-/.]\d\d?(?!\d)(?:T[\d:.]+)?
    | {_START}{_YEAR}\ ?[-–/]\ ?(?:{_YEAR}|W?\d\d)\b{_WHOLE}
    | {_START}\d\d?(?P<mark>[-/.])\d\d?(?P=mark)(?:{_YEAR}|\d\d)\b{_WHOLE}
    | {_START}\d\d?/{_YEAR}\b | \d{{1,4}}[年月日]
    | {_START}\d\d?:\d\d(?::\d\d)?(?!\d)
    | {_START}\d\d?(?:\.\d\d)?(?:(?:\ ?[-–]\ ?|\ to\ )\d\d?)?\ ?(?i:[ap]\.?m\b|Uhr\b|o'clock)
    | {_START}(?!\d{{1,3}}(?:\.\d{{3}}){{2,6}}(?!\.?\d))\d{{1,5}}(?:\.(?:\d{{1,5}}|x\b)){{2,5}}
    | \b(?:v|[Vv]ersions?\ |[Vv]er\.\ ?)\d+(?:\.\d+)*
    | \b(?:24\ ?[/x×]\ ?7(?:[/x]365)?|1:1|1-on-1|40[13]\(?[kb]\)?)(?![\w])
    | (?:\+?\b1[ -])?(?:\(\d{{3}}\)\ ?|\b\d{{3}}[-.])\d{{3}}[-.]\d{{4}}\b
    | \b(?:Microsoft|Office|Dynamics|Fortune|Global|Inc\.?|S&P|FTSE|Nasdaq|Russell|SOC|ISO|IEC|RFC
        |Windows|Forbes|HTTP|Wi-?Fi|FIPS)\ (?:365|[125]000?|250|\d\d?|[1-5]0\d|\d{{4,5}})\b{_WHOLE}
    )""",
    re.X,
)
# A draft's own labels and frames of reference.
_LABELS = re.compile(
    rf"""\b(?:step|phase|part|section|chapter|appendix|table|figure|fig\.|page|line|item|note|option
        |action|shift|risk|finding|priority|tier|level|stage|week|day|rule|row|type|no\.
        )\ \#?\d{{1,3}}(?:\.\d\d?)?\b{_WHOLE}(?!\ [a-z]{{2,}}s\b(?<!has)(?<!was))
    | \#\d+\b | \btop[ -]\d{{1,3}}\b{_WHOLE}
    | \b(?:last|past|next|previous|coming|prior|trailing)\ \d{{1,3}}
        [ -](?:hour|day|week|month|quarter|year)s?\b
    | \b(?:on|by|since|until|due)\ (?:1[0-2]|0?[1-9])/{_DAY}\b
    | \b(?:python|java|node|release|build|firmware|port|status|error|code|zip)\ \d+(?:\.\d+)?\b
        {_WHOLE}(?!\ [a-z]{{2,}}s\b)
    | (?:(?<=[:;,]\ )|(?<=and\ )|(?<=\.\ ))\(?\d\)(?=\ ) | ^\(?\d\d?(?:\.\d\d?)*[.):](?=\ )
    | (?<=\d)(?:/|\ out\ of\ )(?:5|10|100)\b{_WHOLE} | '\d\ds?\b | \[\^?\d+\]
    | \b(?:file|tool):\S+ | (?<![\w.+-])[\w.+-]{{1,60}}@[\w.-]+
    | \b\d{{1,5}}\ (?-i:(?:[A-Z][a-z]*\.?\ ){{1,3}}(?:St|Street|Ave|Avenue|Road|Rd|Blvd))\b
    """,
    re.X | re.I,
)
_WORD_BEFORE = re.compile(r"([^\W\d_][\w&.+']*) \Z")
_GLUED_BEFORE = re.compile(r"(?:[A-Za-z_]|[A-Z][A-Za-z]*[-/]|[a-z]{2}-|[a-z)\"”]\.)\Z")
_PREFIXES = re.compile(r"\b(?:sub|under|over|near|about|approx|to|plus|minus|x)[-.]?\Z", re.I)
_NEXT_WORDS = re.compile(r"\+?(?: [^\W\d_][\w-]*){1,3}")

_COUNTED = PEOPLE | words(
    "customers users employees seats companies businesses teams stores rows members subscribers "
    "reviews integrations clients workers jobs orders records locations engineers developers"
)
_BEFORE_YEARS = words("in since by the its their until during for")
_BEFORE_COUNTS = words("has have had over about than serves employs with nearly around some")
# Capitalised by their place in a sentence or a title, and followed by a quantity.
_NOT_NAMES = FUNCTION_WORDS | words(
    "headcount revenue total price cost score rating count average mean median minimum maximum min "
    "max nps arr mrr staff hits reaches tops adds cuts hires exactly fully today save get add cut "
    "sold lost won paid took saw found rose fell grew hit"
)
_LARGEST_UNCHECKED_WORD = 12


def without_dates(text: str) -> str:
    """The text at the same length, with dates, times, versions and well-known names struck out."""
    return _NEVER.sub(_blank, text)


def figures_in(prose: str) -> list[Figure]:
    """The figures that a piece of a draft states, by their offsets in `fold(prose)`."""
    text = _LABELS.sub(_blank, without_dates(fold(prose)))
    figures = read_figures(text, grouping=point_may_group(text))
    return [_as_written(text, figure) for figure in figures if _measures(text, figure)]


def small_words_in(prose: str) -> list[Figure]:
    """Such as "five seats": too often a turn of phrase to be checked, but fit to calculate with."""
    return [f for f in read_figures(fold(prose)) if _is_small_word(f) and f.value > 1]


def is_year(text: str, figure: Figure) -> bool:
    written = text[figure.start : figure.end]
    if not re.fullmatch(_YEAR, written) or figure.kinds or figure.period:
        return False
    before = _word_before(text, figure).lower()
    if figure.noun in _COUNTED:
        return before in _BEFORE_YEARS and bool(figure.value % 100)
    if figure.value < 1900:
        return not figure.counts_things and before not in _BEFORE_COUNTS | {"to", "of", "is"}
    return not (figure.counts_things and before in _BEFORE_COUNTS)


def is_glued(text: str, figure: Figure) -> bool:
    """Part of a word, as in Q3, GPT-4 and H100."""
    before = text[max(figure.start - 24, 0) : figure.start]
    if not figure.text[0].isdigit() or figure.percent or _PREFIXES.search(before):
        return False
    return bool(_GLUED_BEFORE.search(before)) and not re.search(r"\d\w*-\Z", before)


def _measures(text: str, figure: Figure) -> bool:
    if figure.money or figure.percent:
        return True
    if _is_small_word(figure) or is_glued(text, figure) or is_year(text, figure):
        return False
    # 3rd, 1990s, 2FA, 1Password, 5G and 4K.
    if re.match("[A-Za-z_]", text[figure.end : figure.end + 1]) or re.match(
        r"[3-6]G\b", figure.text
    ):
        return False
    if re.fullmatch("[458]K|3M", figure.text) and not figure.counts_things:
        return False
    return not _is_name(text, figure)


def _is_small_word(figure: Figure) -> bool:
    plain = not (figure.money or figure.percent or figure.text[0].isdigit())
    return plain and figure.value <= _LARGEST_UNCHECKED_WORD


def _is_name(text: str, figure: Figure) -> bool:
    """ "Llama 3.1 is out" names something; "gave Globex 500 seats" counts something."""
    word = _word_before(text, figure)
    if figure.kinds or figure.hedge or not re.fullmatch(r"\d{1,5}(?:\.\d\d?)?", figure.text):
        return False
    if word.islower() or not word or word.endswith((".", "'s")) or word.lower() in _NOT_NAMES:
        return False
    if word.endswith(("ed", "ly")) or text.startswith((" of ", "-"), figure.end):
        return False
    following = _NEXT_WORDS.match(text, figure.end)
    nouns = following[0].lower().split() if following and figure.noun else []
    if _COUNTED.intersection(nouns[:2]):
        return False
    opens_sentence = re.search(
        r"(?:^|[.:!?|] )\S+ \Z", text[max(figure.start - 40, 0) : figure.start]
    )
    if opens_sentence and word.endswith("s") and any(map(is_plural, nouns)):
        return False
    # In "Claude 4 adds" the word that looks plural is a verb.
    return not figure.counts_things or bool(opens_sentence) or figure.value < 20


def _as_written(text: str, figure: Figure) -> Figure:
    """In "49 per seat" or "up 5 points", the unit goes without saying."""
    if figure.noun in ("point", "points", "pts"):
        return replace(figure, open_to=words("%"))
    return figure


def _word_before(text: str, figure: Figure) -> str:
    found = _WORD_BEFORE.search(text, max(figure.start - 30, 0), figure.start)
    return found[1] if found else ""


def _blank(match: re.Match[str]) -> str:
    return "·" * len(match[0])
