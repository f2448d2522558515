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


def table(rows: dict[str, T]) -> dict[str, T]:
    return {word.replace("_", " "): value for row, value in rows.items() for word in row.split()}


_DOLLARS = words("USD CAD AUD NZD SGD HKD MXN")
CODES = _DOLLARS | words("EUR GBP JPY CNY INR CHF SEK NOK DKK PLN CZK RUB BRL KRW ZAR NGN AED ILS")
PERCENT = words("%")
TIMES = words("times")

# A spelling stands for every currency that it may mean: "$" conflicts with EUR, but not with CAD.
CURRENCY_SIGNS = {code.lower(): words(code) for code in CODES} | table(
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
_CURRENCY_NAMES = table(
    {
        "dollar dollars bucks dólares dollari dolarów долларов ドル": _DOLLARS,
        "us_dollar us_dollars u.s._dollars us-dollar dollars_us 美元": words("USD"),
        "canadian_dollars": words("CAD"),
        "australian_dollars": words("AUD"),
        "singapore_dollar singapore_dollars singapur-dollar singapur_dollar": words("SGD"),
        "euro euros евро 欧元 ユーロ": words("EUR"),
        "pound pounds": words("GBP"),
        "yen 円": words("JPY"),
        "yuan 元": words("CNY"),
        "rupee rupees": words("INR"),
        "francs franken": words("CHF"),
        "zloty zlotys złoty złotych": words("PLN"),
        "roubles rubles руб рублей": words("RUB"),
        "naira": words("NGN"),
    }
)
CURRENCY_WORDS = CURRENCY_SIGNS | _CURRENCY_NAMES

_MINUTE, _HOUR, _DAY = 60, 3_600, 86_400
# What may follow a number: the kinds that it can then be, and its size in the kind's base unit.
UNITS: dict[str, tuple[frozenset[str], float]] = {
    spelling: (kinds, 1) for spelling, kinds in CURRENCY_WORDS.items()
} | table(
    {
        "¢ cent cents": (_DOLLARS | {"EUR"}, 0.01),
        "pence": (words("GBP"), 0.01),
        "% ％ percent per_cent pct prozent procent proc процентов процента": (PERCENT, 1),
        "pour_cent por_ciento per_cento por_cento": (PERCENT, 1),
        "pp percentage_point percentage_points percentage-point prozentpunkte": (PERCENT, 1),
        "thirds": (PERCENT, 100 / 3),
        "quarters_of": (PERCENT, 25),
        "fifths": (PERCENT, 20),
        "basis_points bps": (PERCENT, 0.01),
        "x × times fold 倍": (TIMES, 1),
        "ms millisecond milliseconds": (words("time"), 0.001),
        "sec secs second seconds": (words("time"), 1),
        "min mins minute minutes minuten minutos minuti": (words("time"), _MINUTE),
        "h hr hrs hour hours stunden heures horas 時間": (words("time"), _HOUR),
        "day days tage tagen jours días dias giorni 日間": (words("time"), _DAY),
        "week weeks wochen semaines semanas": (words("time"), 7 * _DAY),
        "month months monate monaten mois meses mesi": (words("months"), 1),
        "yr yrs year years jahre jahren ans años anos anni": (words("months"), 12),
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
        "mg milligram milligrams": (words("grams"), 1e-3),
        "g gram grams": (words("grams"), 1),
        "kg kilo kilos kilogram kilograms kilogramm": (words("grams"), 1e3),
        "lb lbs": (words("grams"), 453.59237),
        "oz ounce ounces": (words("grams"), 28.349523),
        "ml": (words("litres"), 0.001),
        "litre litres liter liters litro litros litri": (words("litres"), 1),
        "mm millimetres millimeters": (words("metres"), 0.001),
        "cm": (words("metres"), 0.01),
        "metre metres meter meters": (words("metres"), 1),
        "km kilometres kilometers kilometer": (words("metres"), 1e3),
        "inch inches": (words("metres"), 0.0254),
        "ft foot feet": (words("metres"), 0.3048),
        "mile miles": (words("metres"), 1609.344),
        "°c": (words("celsius"), 1),
        "°f": (words("fahrenheit"), 1),
    }
)

SCALE_WORDS = table(
    {
        "hundred": 1e2,
        "thousand thousands tausend tsd mille tys тыс тысяч 千": 1e3,
        "万": 1e4,
        "lakh": 1e5,
        "million millions millionen millones millón milioni milhões miljoen": 1e6,
        "mn mio mln млн миллионов 百万": 1e6,
        "crore 千万": 1e7,
        "億 亿": 1e8,
        "billion billions bn bln milliarde milliarden milliard milliards miliardi": 1e9,
        "mil_millones bilhões miljard md mds mrd mld млрд": 1e9,
        "trillion billionen tn 兆 万亿": 1e12,
    }
)
SCALE_LETTERS = {"k": 1e3, "m": 1e6, "mm": 1e6, "b": 1e9, "t": 1e12}

PERIODS = table(
    {
        "minute min": "minute",
        "hour hr h hourly stunde heure hora": "hour",
        "day daily tag jour día": "day",
        "week wk weekly woche semaine semana": "week",
        "month mo mth monthly monat monatlich mois mes mese mês maand 月": "month",
        "quarter quarterly": "quarter",
        "year yr annum yearly annually jahr jährlich año ano anno jaar 年": "year",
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

_PLACES = "first second third fourth fifth sixth seventh eighth ninth tenth"
ORDINALS = {word: n for n, word in enumerate(_PLACES.split(), 1)} | {"quarter": 4}

# Words on a page that a writer may fairly put in digits.
IDIOMS = table(
    {
        "free kostenlos": [(0.0, CODES)],
        "no_fee no_fees no_charge no_cost no_commission": [(0.0, CODES), (0.0, PERCENT)],
        "single": [(1.0, words(""))],
        "both": [(2.0, words(""))],
        "half halved": [(50.0, PERCENT)],
        "twice doubled doubles doubling": [(2.0, TIMES), (100.0, PERCENT)],
        "tripled triples tripling": [(3.0, TIMES), (200.0, PERCENT)],
        "half_an_hour": [(1_800.0, words("time"))],
        "fortnight fortnightly biweekly": [(14.0 * _DAY, words("time"))],
        "decade": [(120.0, words("months"))],
        "century": [(1_200.0, words("months"))],
    }
)

HEDGES = table(
    {
        "about around roughly approximately approx. some circa ca. ~ ≈ close_to near": "about",
        "rund etwa environ unos unas cerca_de alrededor_de około около 約": "about",
        "over above more_than upwards_of exceeds exceeding past > über mehr_als": "over",
        "plus_de más_de mais_de oltre ponad более": "over",
        "under below less_than fewer_than < unter weniger_als moins_de menos_de": "under",
        "nearly almost knapp fast près_de presque casi quasi почти": "under",
        "at_least minimum_of no_less_than mindestens au_moins al_menos almeno": "at least",
        "up_to at_most as_much_as as_many_as maximum_of no_more_than": "up to",
        "bis_zu jusqu'à hasta fino_a até 最大": "up to",
    }
)

# Verbs and nouns of movement, which say which way a change went.
DIRECTIONS = table(
    {
        "rise rises rose risen rising raise raises raised increase increases increased": 1,
        "increasing grow grows grew grown growing growth gain gains gained up climbed": 1,
        "jump jumped surged hike hiked stieg stiegen gestiegen anstieg wuchs erhöht hausse": 1,
        "soared advanced rebounded climbs jumps gaining climbing": 1,
        "augmenté progressé subió aumentó aumento creció subida": 1,
        "fall falls fell fallen falling drop drops dropped decline declines declined down": -1,
        "decrease decreases decreased decreasing cut cuts reduced reduction lowered shrank": -1,
        "slipped dipped plunged sank sanken gesunken fiel fielen rückgang baisse baissé": -1,
        "slid eased tumbled slumped dip dips slips slides contracted softened weakened": -1,
        "shrinks shrinking dropping declining slipping": -1,
        "reculé diminué chuté bajó cayó caída disminuyó": -1,
    }
)

# These also compare two things, so a source may fairly put the same figure the other way round.
WAYS = DIRECTIONS | table(
    {
        "higher more above ahead larger bigger dearer premium markup added adds adding ▲ ↑": 1,
        "lower less fewer below behind smaller cheaper discount off saves saving lost shed ▼ ↓": -1,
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
COUNTED = table(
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

# By their stems, the sums of money that no writer would call by each other's names.
MEASURES = table(
    {
        "revenue": words("revenue"),
        "profit ebitda loss margin": words("profit"),
        "incom earning": words("revenue profit"),
        "expens expenditur": words("expenses"),
    }
)

_MONTHS = (
    "january jan januar jänner janvier enero gennaio janeiro januari stycznia января",
    "february feb februar février febrero febbraio fevereiro februari lutego февраля",
    "march mar märz mars marzo março maart marca марта",
    "april apr avril abril aprile kwietnia апреля",
    "may mai mayo maggio maio mei maja мая",
    "june jun juni juin junio giugno junho czerwca июня",
    "july jul juli juillet julio luglio julho lipca июля",
    "august aug août agosto augustus sierpnia августа",
    "september sep sept septembre septiembre settembre setembro września сентября",
    "october oct oktober okt octobre octubre ottobre outubro października октября",
    "november nov novembre noviembre novembro listopada ноября",
    "december dec dezember dez décembre diciembre dicembre dezembro grudnia декабря",
)
MONTHS = table({names: number for number, names in enumerate(_MONTHS, 1)})
