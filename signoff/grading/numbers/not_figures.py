"""Numbers that measure nothing: dates, times, versions, names and labels."""

import re
from dataclasses import replace
from itertools import takewhile

from signoff.grading.numbers.figure import Figure, is_plural
from signoff.grading.numbers.reader import fold, point_may_group, read_figures
from signoff.grading.numbers.vocabulary import FUNCTION_WORDS, PEOPLE, PERCENT, words

_MONTH = (
    r"(?:Jan(?:uary?)?|Feb(?:ruary?)?|Mar(?:ch)?|März|Apr(?:il)?|Ma[yi]|Jun[ei]?|Jul[yi]?"
    r"|Aug(?:ust)?|Sep(?:t|tember)?|O[ck]t(?:ober)?|Nov(?:ember)?|De[cz](?:ember)?)\b"
)
_DAY = r"(?:[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?"
_DAYS = rf"{_DAY}(?:(?:\ ?[-–]\ ?|\ to\ |\ and\ ){_DAY})?"
_YEAR = r"(?:1[5-9]|20)\d\d"
_WHOLE = r"(?![\d%]|[.,]\d|\ ?percent|\ [mb]illion|[kKMB]\b)"
_START = r"(?<![\d$€£])(?<!\d[.,])"
_FRAME = "(?:last|past|next|previous|coming|prior|trailing)"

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
    | \b(?:v|[Vv]ersions?:?\ |[Vv]er\.\ ?)\d+(?:\.\d+)*
    | \b(?:24\ ?[/x×]\ ?7(?:[/x]365)?|1:1|1-on-1|40[13]\(?[kb]\)?)(?![\w])
    | (?:\+?\b1[ -])?(?:\(\d{{3}}\)\ ?|\b\d{{3}}[-.])\d{{3}}[-.]\d{{4}}\b
    | \b(?:Microsoft|Office|Dynamics|Fortune|Global|Inc\.?|S&P|FTSE|Nasdaq|Russell|SOC|ISO|IEC|RFC
        |Windows|Forbes|HTTP|Wi-?Fi|FIPS)\ (?:365|[125]000?|250|\d\d?|[1-5]0\d|\d{{4,5}})\b{_WHOLE}
    )""",
    re.X,
)
# A draft's own labels and frames of reference: its usual windows, and the base of a rate.
_LABELS = re.compile(
    rf"""\#\d+\b | \btop[ -]\d{{1,3}}\b{_WHOLE}
    | \b{_FRAME}\ (?:(?:24|48|72)[ -]hour|(?:7|14|28|30|60|90)[ -]day|[24][ -]week)s?\b
    | (?:\bper[ -]|\bevery\ |(?<=[^\W\d])/)(?:100|10?0?(?:,?000){{1,2}}|10?0?[KM]|1\ million)
        \b(?![.,]\d|%)
    | \b(?:on|by|since|until|due)\ (?:1[0-2]|0?[1-9])/{_DAY}\b
    | ^\d\d?(?:\.\d\d?)+{_WHOLE}(?=\ (?-i:[A-Z][a-z]))
    | (?:(?<=[:;,]\ )|(?<=and\ )|(?<=\.\ ))\(?\d\)(?=\ ) | ^\(?\d\d?(?:\.\d\d?)*[.):](?=\ )
    | (?<=\d)(?:/|\ out\ of\ )(?:5|10|100)\b{_WHOLE} | '\d\ds?\b | \[\^?\d+\]
    | {_START}(?<!\d[ '])\b0\d{{2,}}\b | \{{\d+(?:,\d*)?\}} | \b\d\d?[ -]digits?\b
    | \b(?:\d-in-1|\d\d?-(?-i:[KQF])|7-Eleven|360-degree)\b
    | \b(?:i(?:Pad)?OS|macOS|iPhone|Android|Java|Node)\ \d\d?\b{_WHOLE}
    | \b(?:file|tool):\S+ | (?<![\w.+-])[\w.+-]{{1,60}}@[\w.-]+
    | \b\d{{1,5}}\ (?-i:(?:[A-Z][a-z]*\.?\ ){{1,3}}(?:St|Street|Ave|Avenue|Road|Rd|Blvd))\b
    """,
    re.X | re.I,
)
_WORD_BEFORE = re.compile(r"([^\W\d_][\w&.+']*) \Z")
_GLUED_BEFORE = re.compile(r"(?:[A-Za-z_]|[A-Z][A-Za-z]*[-/]|[a-z]{2}-|[a-z)\"”]\.)\Z")
_PREFIXES = re.compile(r"\b(?:sub|under|over|near|about|approx|to|plus|minus|x)[-.]?\Z", re.I)
_NEXT_WORDS = re.compile(r"\+?(?: [^\W\d_][\w-]*){1,2}")

_COUNTED = PEOPLE | words(
    "customers users employees seats companies businesses teams stores rows members subscribers "
    "reviews integrations clients workers jobs orders records locations engineers developers"
)
_BEFORE_YEARS = words("in since by the its their until during for")
_BEFORE_COUNTS = words("has have had over about than serves employs with nearly around some")
_PAST_TENSES = words("cut sold lost won paid took saw found rose fell grew hit built made bought")
# Capitalised by their place in a sentence or a title, and followed by a quantity.
_NOT_NAMES = (FUNCTION_WORDS | _COUNTED | _PAST_TENSES) | words(
    "headcount revenue total price cost score rating count average mean median minimum maximum min "
    "max nps arr mrr hits reaches tops adds cuts hires exactly fully today save get add"
)
# These name a number even in lower case.
_LABEL_WORDS = words(
    "step phase part section chapter appendix table figure fig. page line item note option action "
    "shift risk finding priority tier level stage week day rule row type no. release build port "
    "firmware status error code zip rank number"
)
# After a name such as "Claude 4", these look like plurals and are not.
_VERBS = words(
    "adds brings comes costs offers supports includes ships launches arrives runs uses lets makes "
    "gets gives takes starts replaces introduces improves drops beats remains requires scores "
    "shows needs works targets leads follows covers lacks"
)
_LARGEST_UNCHECKED_WORD = 12


def without_dates(text: str) -> str:
    """The text at the same length, with dates, times, versions and well-known names struck out."""
    return _NEVER.sub(_blank, text)


def figures_in(prose: str) -> list[Figure]:
    """The figures that a piece of a draft states, by their offsets in `fold(prose)`."""
    text = _LABELS.sub(_blank, without_dates(fold(prose)))
    figures = read_figures(text, grouping=point_may_group(text))
    return [_in_points(figure) for figure in figures if _measures(text, figure)]


def small_words_in(prose: str) -> list[Figure]:
    """Such as "five seats": too often a turn of phrase to be checked, but fit to calculate with."""
    return [f for f in read_figures(fold(prose)) if _is_small_word(f) and f.value > 1]


def is_time_frame(text: str, figure: Figure) -> bool:
    """As in "the next 12 months": the writer's own horizon, unless it is put down to a source."""
    framed = re.fullmatch(_FRAME, _word_before(text, figure), re.I)
    return bool(framed and figure.kinds & {"time", "months"})


def is_year(text: str, figure: Figure) -> bool:
    if not re.fullmatch(rf"{_YEAR}(?: (?:calendar )?year)?", text[figure.start : figure.end]):
        return False
    before = _word_before(text, figure).lower()
    if figure.counts_things and before in _BEFORE_COUNTS:
        return False
    after_verb = before.endswith("ed") or before in _PAST_TENSES
    if figure.noun in _COUNTED or figure.period or (figure.counts_things and after_verb):
        return 2010 < figure.value < 2040 or (before in _BEFORE_YEARS and figure.value % 50 > 0)
    return figure.value > 1900 or figure.value % 50 > 0


def is_glued(text: str, figure: Figure) -> bool:
    """Part of a word, as in Q3, GPT-4 and H100."""
    before = text[max(figure.start - 24, 0) : figure.start]
    if not figure.text[0].isdigit() or figure.percent or before[-1:].isspace():
        return False
    if _PREFIXES.search(before):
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
    """A number names something in "Llama 3.1 is out", and counts in "gave Globex 500 seats"."""
    word = _word_before(text, figure)
    if figure.kinds or figure.hedge or not re.fullmatch(r"\d{1,5}(?:\.\d\d?)?", figure.text):
        return False
    capitalised = word != word.lower() and not word.endswith((".", "'s", "ed", "ly"))
    if word.lower() in _NOT_NAMES or not (capitalised or word.lower() in _LABEL_WORDS):
        return False
    if text.startswith("-", figure.end) or re.match(
        r" of (?:the )?\d", text[figure.end : figure.end + 9]
    ):
        return False
    if "." in figure.text and figure.noun not in ("stars", "points"):
        return True
    following = _NEXT_WORDS.match(text, figure.end)
    after = takewhile(_may_be_counted, following[0].lower().split() if following else ())
    return not any(map(is_plural, after))


def _may_be_counted(word: str) -> bool:
    return word not in FUNCTION_WORDS and word not in _VERBS


def _in_points(figure: Figure) -> Figure:
    """The points in "up 5 points" may be those of a percentage."""
    return replace(figure, open_to=PERCENT) if figure.noun in ("point", "points", "pts") else figure


def _word_before(text: str, figure: Figure) -> str:
    found = _WORD_BEFORE.search(text, max(figure.start - 30, 0), figure.start)
    return found[1] if found else ""


def _blank(match: re.Match[str]) -> str:
    return "·" * len(match[0])
