"""The words and symbols that give a number its meaning. Keys are lower case."""

from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from re import escape
from typing import TypeVar

T = TypeVar("T")


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def any_of(spellings: Iterable[str]) -> str:
    """A regular expression that tries the longest spelling first.

    Grouped by first letter, most spellings are ruled out without being tried.
    """
    ordered = sorted(spellings, key=lambda word: (word[0], -len(word), word))
    return "|".join(
        f"{escape(first)}(?:{'|'.join(escape(word[1:]) for word in group)})"
        for first, group in groupby(ordered, key=itemgetter(0))
    )


def _table(rows: dict[str, T]) -> dict[str, T]:
    return {word.replace("_", " "): value for row, value in rows.items() for word in row.split()}


_DOLLARS = words("USD CAD AUD NZD SGD HKD MXN")
CODES = _DOLLARS | words("EUR GBP JPY CNY INR CHF SEK NOK DKK PLN CZK RUB BRL KRW ZAR NGN AED ILS")
PERCENT = words("%")
TIMES = words("times")

# A spelling stands for every currency that it may mean: "$" conflicts with EUR, but not with CAD.
CURRENCY_SIGNS = {code.lower(): words(code) for code in CODES} | _table(
    {
        "$": _DOLLARS,
        "us$ $us u.s.$": words("USD"),
        "c$ ca$ can$": words("CAD"),
        "a$ au$": words("AUD"),
        "nz$": words("NZD"),
        "s$": words("SGD"),
        "hk$": words("HKD"),
        "mx$": words("MXN"),
        "r$": words("BRL"),
        "€": words("EUR"),
        "£": words("GBP"),
        "¥ ￥": words("JPY CNY"),
        "rmb": words("CNY"),
        "₹ rs rs.": words("INR"),
        "₽": words("RUB"),
        "₩": words("KRW"),
        "₦": words("NGN"),
        "₪": words("ILS"),
        "zł": words("PLN"),
        "kr": words("SEK NOK DKK"),
    }
)
_CURRENCY_NAMES = _table(
    {
        "dollar dollars bucks dolarów долларов ドル": _DOLLARS,
        "us_dollar us_dollars u.s._dollars us-dollar 美元": words("USD"),
        "canadian_dollars": words("CAD"),
        "australian_dollars": words("AUD"),
        "singapore_dollar singapore_dollars singapur-dollar singapur_dollar": words("SGD"),
        "euro euros евро 欧元": words("EUR"),
        "pound pounds": words("GBP lb"),
        "yen 円": words("JPY"),
        "yuan 元": words("CNY"),
        "rupee rupees": words("INR"),
        "francs franken": words("CHF"),
        "zloty zlotys złoty złotych": words("PLN"),
        "roubles rubles руб рублей": words("RUB"),
        "naira": words("NGN"),
    }
)

_MINUTE, _HOUR, _DAY = 60, 3_600, 86_400
# What may follow a number: the kinds that it can then be, and its size in the kind's base unit.
UNITS: dict[str, tuple[frozenset[str], float]] = {
    spelling: (kinds, 1) for spelling, kinds in (CURRENCY_SIGNS | _CURRENCY_NAMES).items()
} | _table(
    {
        "¢ cent cents": (_DOLLARS | {"EUR"}, 0.01),
        "pence": (words("GBP"), 0.01),
        "% ％ percent per_cent pct prozent procent proc процентов процента": (PERCENT, 1),
        "pp percentage_point percentage_points percentage-point": (PERCENT, 1),
        "basis_points": (PERCENT, 0.01),
        "x × times fold 倍": (TIMES, 1),
        "ms millisecond milliseconds": (words("time"), 0.001),
        "sec secs second seconds": (words("time"), 1),
        "min mins minute minutes minuten": (words("time"), _MINUTE),
        "h hr hrs hour hours stunden": (words("time"), _HOUR),
        "day days tage tagen": (words("time"), _DAY),
        "week weeks wochen": (words("time"), 7 * _DAY),
        "month months monate monaten": (words("months"), 1),
        "yr yrs year years jahre jahren": (words("months"), 12),
        "kb kib kilobytes": (words("bytes"), 1e3),
        "mb mib megabytes": (words("bytes"), 1e6),
        "gb gib gigabyte gigabytes": (words("bytes"), 1e9),
        "tb tib terabyte terabytes": (words("bytes"), 1e12),
        "pb petabyte petabytes": (words("bytes"), 1e15),
        "kw kilowatt kilowatts": (words("watts"), 1e3),
        "mw megawatt megawatts": (words("watts"), 1e6),
        "gw gigawatt gigawatts": (words("watts"), 1e9),
        "kwh kilowatt-hours kilowatt_hours": (words("watt-hours"), 1e3),
        "mwh megawatt-hours megawatt_hours": (words("watt-hours"), 1e6),
        "gwh gigawatt-hours gigawatt_hours": (words("watt-hours"), 1e9),
        "mah": (words("mah"), 1),
        "mbps": (words("bitrate"), 1e6),
        "gbps": (words("bitrate"), 1e9),
        "g gram grams": (words("grams"), 1),
        "kg kilogram kilograms": (words("grams"), 1e3),
        "lb lbs": (words("lb"), 1),
        "oz ounce ounces": (words("oz"), 1),
        "ml": (words("litres"), 0.001),
        "litre litres liter liters": (words("litres"), 1),
        "mm millimetres millimeters": (words("metres"), 0.001),
        "cm": (words("metres"), 0.01),
        "metre metres meter meters": (words("metres"), 1),
        "km kilometres kilometers kilometer": (words("metres"), 1e3),
        "inch inches": (words("inches"), 1),
        "ft foot feet": (words("inches"), 12),
        "mile miles": (words("miles"), 1),
        "°c": (words("celsius"), 1),
        "°f": (words("fahrenheit"), 1),
    }
)

SCALE_WORDS = _table(
    {
        "hundred": 1e2,
        "thousand tausend tys тыс тысяч 千": 1e3,
        "万": 1e4,
        "lakh": 1e5,
        "million millions millionen millones mn mio mln млн миллионов 百万": 1e6,
        "crore 千万": 1e7,
        "億 亿": 1e8,
        "billion billions bn bln milliarde milliarden milliard milliards mrd mld млрд": 1e9,
        "trillion tn 兆 万亿": 1e12,
    }
)
SCALE_LETTERS = {"k": 1e3, "m": 1e6, "mm": 1e6, "b": 1e9, "t": 1e12}

PERIODS = _table(
    {
        "minute min": "minute",
        "hour hr h hourly stunde": "hour",
        "day daily tag": "day",
        "week wk weekly woche": "week",
        "month mo mth monthly monat monatlich mois mes 月": "month",
        "quarter quarterly": "quarter",
        "year yr annum yearly annually jahr jährlich año 年": "year",
    }
)

_UP_TO_NINETEEN = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_GERMAN = "zwei drei vier fünf sechs sieben acht neun zehn elf zwölf"
NUMBER_WORDS = (
    {word: n for n, word in enumerate(_UP_TO_NINETEEN.split())}
    | {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
    | {word: n for n, word in enumerate(_GERMAN.split(), 2)}
)
SMALL_WORDS = words("one two three four five six seven eight nine ten eleven twelve")

# Words on a page that a writer may fairly put in digits.
IDIOMS = _table(
    {
        "free kostenlos": [(0.0, CODES)],
        "no_fee no_fees no_charge no_cost no_commission": [(0.0, CODES), (0.0, PERCENT)],
        "single": [(1.0, words(""))],
        "half_an_hour": [(30.0 * _MINUTE, words("time"))],
        "half halved": [(50.0, PERCENT)],
        "a_third one_third one-third": [(100 / 3, PERCENT)],
        "two_thirds two-thirds": [(200 / 3, PERCENT)],
        "a_quarter_of one_quarter one-quarter": [(25.0, PERCENT)],
        "three_quarters three-quarters": [(75.0, PERCENT)],
        "twice doubled doubles doubling": [(2.0, TIMES), (100.0, PERCENT)],
        "tripled triples tripling": [(3.0, TIMES), (200.0, PERCENT)],
        "dozen": [(12.0, words(""))],
        "decade": [(120.0, words("months"))],
    }
)

HEDGES = _table(
    {
        "about around roughly approximately approx. some circa ~ ≈ close_to near": "about",
        "over above more_than at_least upwards_of exceeds exceeding past >": "over",
        "under below less_than fewer_than nearly almost at_most <": "under",
    }
)

# After a number, these say nothing of what it counts. Before one, they do not make it a name.
FUNCTION_WORDS = words(
    "a an the and or but nor so yet if as at by for from in into of off on onto out over per to up "
    "with within without after before since until than then that this these those its it is was "
    "are were be has had have does means plus minus versus vs across about around under only just "
    "all some nearly almost roughly approximately between each every another now also still while "
    "when which where their our his her we they more less fewer down not no perhaps thus said says"
)
PEOPLE = words("people staff children men women personnel")

# Things that no writer would call by each other's names. Any other two nouns may be synonyms.
COUNTED = _table(
    {
        "employees staff workers engineers hires": "staff",
        "customers clients subscribers": "customers",
        "countries": "countries",
        "languages": "languages",
        "offices locations stores": "places",
        "reviews ratings": "reviews",
        "integrations": "integrations",
    }
)
