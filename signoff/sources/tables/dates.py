"""Text as dates, in any of the ways that people write them."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from signoff.sources.tables.conventions import (
    Ambiguous,
    Conventions,
    Order,
    count,
    matching,
)
from signoff.sources.tables.words import folded

Dates = NDArray[np.datetime64]

_YEAR = r"(?:\d{4}|\d\d)"
_DAY = (
    rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/]{_YEAR}|\d\d?\. ?\d\d?\. ?\d{{4}}"
    rf"|\d\d\.\d\d\.\d\d|\d\d?(?:st|nd|rd|th|\.)?[ -][A-Za-z]{{3,9}}[.,]?[ -]{_YEAR}"
    r"|[A-Za-z]{3,9}\.? \d\d?(?:st|nd|rd|th)?,? \d{4}"
)
_WEEKDAY = r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6}[.,]? "
_TIME = r"\d\d?:\d\d[\d:.+ APMZUTCGapm-]{0,22}"
_MOMENT = rf"^(?:{_WEEKDAY})?(?P<day>{_DAY})(?:(?:T|,? )(?P<time>{_TIME}))?$"
# From the shape of a day, with its parts set off by spaces, to its formats. `{}` is day and month.
_FORMATS = {
    r"\d{4} \d+ \d+": ("%Y %m %d",),
    r"\d\d? \d+ \d{4}": ("{} %Y",),
    r"\d\d? \d+ \d\d": ("{} %y",),
    r"\d+ \D+ \d{4}": ("%d %b %Y", "%d %B %Y"),
    r"\d+ \D+ \d\d": ("%d %b %y", "%d %B %y"),
    r"\D+ \d+ \d{4}": ("%b %d %Y", "%B %d %Y"),
}
_ORDERS: dict[Order, str] = {"day_first": "%d %m", "month_first": "%m %d"}

# Spreadsheets count days from here. The range is the years 1970 to 2099.
_SERIAL_ZERO = np.datetime64("1899-12-30", "us")
_SERIALS = (25_569, 73_050)
_COMPACT = (1900_01_01, 2099_12_31)
_NAMES_A_DATE = re.compile(r"\b(date|datum)\b|^\w+ed (on|at)$")


def read_dates(
    cells: pa.ChunkedArray, sample: pa.ChunkedArray, conventions: Conventions
) -> Dates | None:
    """The values, NaT where a cell holds none. None unless most cells hold one."""
    if count(matching(sample, _MOMENT)) * 2 <= len(sample):
        return None
    for iso in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        with suppress(pa.ArrowInvalid):
            sample.cast(iso)
            return np.asarray(cells.cast(iso).to_numpy())
    # Even a million moments hold few days and few times of day, so each is parsed once.
    spelled, cell_at = _distinct(cells)
    parts = pc.extract_regex(spelled, _MOMENT)
    days, day_at = _distinct(pc.struct_field(parts, "day"))
    times, time_at = _distinct(pc.struct_field(parts, "time"))
    values = (_days(days.to_pandas(), conventions)[day_at] + _times(times)[time_at])[cell_at]
    return values if (~np.isnat(values)).sum() * 2 > len(cells) - cells.null_count else None


def from_numbers(name: str, values: NDArray[np.float64]) -> Dates | None:
    """A spreadsheet's day numbers, or 20260114, in a column that is named as dates."""
    if not _NAMES_A_DATE.search(folded(name)) or np.isnan(values).all():
        return None
    least, greatest = np.nanmin(values), np.nanmax(values)
    if _COMPACT[0] <= least <= greatest <= _COMPACT[1]:
        days, day_at = np.unique(values, return_inverse=True)
        dates = pd.to_datetime([f"{day:.0f}" for day in days], format="%Y%m%d", errors="coerce")
        return np.asarray(dates.to_numpy("datetime64[us]")[day_at])
    if not _SERIALS[0] <= least <= greatest <= _SERIALS[1]:
        return None
    return np.asarray(_SERIAL_ZERO + np.round(values * 86_400).astype("timedelta64[s]"))


def _distinct(cells: Any) -> tuple[pa.Array, NDArray[np.int32]]:
    encoded = pa.chunked_array(cells if isinstance(cells, pa.ChunkedArray) else [cells])
    encoded = encoded.fill_null("").dictionary_encode().combine_chunks()
    return encoded.dictionary, encoded.indices.to_numpy()


def _days(days: "pd.Series[str]", conventions: Conventions) -> Dates:
    words = days.str.replace(r"(\d)(?:st|nd|rd|th)\b", r"\1", regex=True)
    words = words.str.replace(r"[-/., ]+", " ", regex=True).str.replace("Sept ", "Sep ")
    read = {order: _parse(words, parts) for order, parts in _ORDERS.items()}
    if conventions.order:
        return read[conventions.order]
    day_first, month_first = (~np.isnat(dates) for dates in read.values())
    only_day, only_month = (day_first & ~month_first).any(), (month_first & ~day_first).any()
    if only_day != only_month:
        conventions.order_hint = "day_first" if only_day else "month_first"
        return read[conventions.order_hint]
    unclear = day_first & (read["day_first"] != read["month_first"])
    if not unclear.any() or (conventions.order_hint and not only_day):
        return read[conventions.order_hint or "day_first"]
    why = "day and month " + ("come in both orders" if only_day else "could be either way round")
    raise Ambiguous(days[unclear].iloc[0], why, "`dates: day_first` or `dates: month_first`")


def _parse(words: "pd.Series[str]", day_and_month: str) -> Dates:
    dates = np.full(len(words), "NaT", "datetime64[us]")
    for shape, formats in _FORMATS.items():
        fits = words.str.fullmatch(shape).to_numpy()
        for spelling in (pattern.format(day_and_month) for pattern in formats):
            if (left := fits & np.isnat(dates)).any():
                parsed = pd.to_datetime(words[left], format=spelling, errors="coerce")
                dates[left] = parsed.to_numpy()
    return dates


def _times(times: pa.Array) -> NDArray[np.timedelta64]:
    texts = "1970-01-01 " + times.to_pandas().replace("", "00:00")
    moments = pd.to_datetime(texts, format="mixed", utc=True, errors="coerce").dt.tz_localize(None)
    return np.asarray(moments.to_numpy("datetime64[us]") - np.datetime64(0, "us"))
