"""Telling news from what differs on every visit. In doubt, a difference is news."""

import re
from itertools import pairwise

_NUMBER = r"(?<![\d.,])\d(?:[\d.,]{0,24}\d)?"
_CURRENCY = (
    r"(?:[$¢-¥₠-₿฿円元]|\b(?:usd|eur|gbp|chf|jpy|cad|aud)\b"
    r"|(?<!\S)(?:nzd|cny|inr|brl|mxn|zar|sgd|hkd|sek|nok|dkk|pln|czk|huf|kr|zł|kč|rs|rp)\b)"
)
_PRICE = re.compile(
    rf"""(?:{_CURRENCY}\s?|(?:price|cost|amount|\bfee)["':=\s]{{1,4}})({_NUMBER})"""
    rf"|({_NUMBER})\s?(?:{_CURRENCY}|dollars|euros|cents)",
    re.I,
)

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_DATE = (
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},?\s)?"
    r"(?:\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[./]\d\d?[./](?:\d{4}|\d\d)"
    rf"|{_MONTH}\s\s?{_DAY}(?:,?\s\d{{4}})?|{_DAY}\s{_MONTH}(?:,?\s\d{{4}})?)"
)
_TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:\s?[ap]m)?(?:z|\s?[+-]\d\d:?\d\d)?"
_MOMENT = re.compile(
    rf"\b(?:{_DATE}(?:(?:t|,?\s(?:at\s)?){_TIME})?|{_TIME}|1\d{{9}}(?:\d{{3}}|\.\d{{1,9}})?)(?!\w)",
    re.I,
)
_TO_THE_SECOND = re.compile(r"\d:\d\d:\d\d")
_STAMPED = re.compile(
    r"updated|generated|modified|rendered|refreshed|retrieved|fetched|checked|cached|served"
    r"|synced|built|as.of|timestamp|today|(?:current|server|local).?(?:time|date)"
    r'|"(?:ts|time|now)"',
    re.I,
)
_APPOINTED = re.compile(
    r"(?<![a-z])(?:ends?|until|due|starts?|begins?|expir|effective|deadline|launch|sunset|schedul)",
    re.I,
)
_LABEL = r"(?<![a-z])(?:csrf|nonce|token|session|request|trace|ray|correlation|build)"
_THEN = r"""["':=#\s]{1,4}"""
_TOKEN = (
    r"(?:(?=[\w-]{0,64}(?:\d[_-]?[a-z]|[a-z][_-]?\d|(?-i:[a-z][A-Z])))[\w+/=-]{6,}|[\w+/=-]{20,})"
)
_ROTATING = re.compile(
    r"\b(?:(?:\d{1,4}|an?|a few)\s?(?:s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?"
    r"|w|weeks?|months?|years?)\sago|just now)\b"
    r"|\b(?:generated|rendered|loaded|served)\s(?:by\s\S{1,40}\s)?in\s[\d.]{1,12}"
    r'|"(?:took|elapsed|(?:request|response|query)_?time)(?:_?ms)?": [\d.]{1,24}'
    r"|(?:©|copyright)\s?(?:\d{4}\s?[-–]\s?)?\d{4}"
    r"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
    # Digits alone are a token only after a label that says so: `per session 150000` is a price.
    rf"|{_LABEL}(?:[ _-]?(?:id|token))?{_THEN}{_TOKEN}"
    rf"|(?:{_LABEL}[ _-]?(?:id|token)|csrf|nonce){_THEN}[\d-]{{4,}}",
    re.I,
)
_LONG_WORD = re.compile(r"[A-Za-z0-9_-]{12,}")
_HEX = re.compile(r"(?=\d*[a-f])[0-9a-f]+", re.I)

_COUNTED = (
    r"(?:(?:page\s?)?views?|visit(?:or)?s?|hits|likes?|comments?|shares|followers?|subscribers?"
    r"|stars|upvotes?|votes?|reads|downloads?|replies|reviews)"
)
# Whole numbers, so that a rating of 4.6 stars stays news.
_COUNT = r"(?<![\d.,])(?:\d{1,3}(?:[.,]\d{3}){1,4}|\d{1,3}(?:\.\d)?[km]|\d{1,12})(?![.,]?\d)"
_COUNTER = re.compile(
    rf"{_COUNT}\s(?:{_COUNTED}\b|(?:(?:people|users|members|others)\s)?(?:(?:are|have)\s)?"
    rf"(?:online|viewing|watching|viewed)\b)"
    rf"|\b(?:{_COUNTED}|online|viewed|counter)(?:\s(?:today|now|count|number|no\.|so far))?"
    rf":?\s?#?{_COUNT}",
    re.I,
)
_ALLOWANCE = re.compile(r"\bper\b|/\s?mo|a month|monthly|up to|includ|limit|\bplan\b|\bmax", re.I)
_ROUND = re.compile(r"[\d,.]000\b|(?<![.,\d])\d{1,3}[km]\b", re.I)
_DIGIT = re.compile(r"\d")
# Most lines have none of these, which spares them the patterns above.
_MAY_ROTATE = re.compile(r"\d| ago|ust now|[\w-]{20}|[a-z][A-Z]")
_STAND_IN = "\0"


def steady(line: str, before: str = "", *, counters: bool = True) -> str:
    """The line without its timestamps, tokens and counters. `before` is the line above it."""
    if not _MAY_ROTATE.search(line):
        return line
    prices = ["".join(groups) for groups in _PRICE.findall(line)]
    text = _ROTATING.sub(_STAND_IN, line)
    text = _LONG_WORD.sub(lambda word: _STAND_IN if _is_random(word[0]) else word[0], text)
    text = _MOMENT.sub(lambda found: _STAND_IN if _is_stamp(found, before) else found[0], text)
    if counters and not prices and not _ALLOWANCE.search(line):
        text = _COUNTER.sub(_STAND_IN, text)
    # Whatever a pattern above took for noise, the prices still count.
    return " ".join([text, *prices])


def quota_moved(old: str, new: str) -> bool:
    """From 10,000 views to 5,000 is a plan's allowance: a live counter is not round twice."""
    pairs = zip(_COUNTER.findall(old), _COUNTER.findall(new), strict=False)
    return any(was != now and _ROUND.search(was) and _ROUND.search(now) for was, now in pairs)


def _is_stamp(found: re.Match[str], line_above: str) -> bool:
    """It says when the page was made, not when something will happen."""
    lead = found.string[max(0, found.start() - 30) : found.start()] or line_above[-30:]
    if _APPOINTED.search(lead):
        return False
    return bool(_STAMPED.search(lead) or _TO_THE_SECOND.search(found[0]))


def _is_random(word: str) -> bool:
    """Names such as `model-4-5-20250929` keep their letters and digits apart; tokens mix them."""
    if _HEX.fullmatch(word):
        return True
    switches = sum(
        a.isalnum() and b.isalnum() and (a.isdigit(), a.isupper()) != (b.isdigit(), b.isupper())
        for a, b in pairwise(word)
    )
    return len(word) >= 16 and switches >= len(word) / 4 and bool(_DIGIT.search(word))
