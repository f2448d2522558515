"""Whether NA stands for no value, or for North America or Namibia."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from signoff.sources.tables.column import Column
from signoff.sources.tables.conventions import count
from signoff.sources.tables.options import TableOptions
from signoff.sources.tables.words import folded

NA = "NA"

_NAMES_A_PLACE = re.compile(r"region|continent|market|territory|geo")


def sure_markers(options: TableOptions) -> tuple[str, ...]:
    """The text that is an empty cell wherever it stands."""
    if "missing" in options.model_fields_set:
        return options.missing
    return tuple(marker for marker in options.missing if marker != NA)


def without_na(cells: pa.ChunkedArray, marked: bool) -> pa.ChunkedArray | None:
    """None if the column holds none."""
    if not pa.types.is_string(cells.type) or not count(found := pc.equal(cells, NA)):
        return None
    if marked:
        # Its letters go too, like those of the reader's other marks: stored checksums lack them.
        return cells.filter(
            pc.if_else(found.fill_null(True), None, True), null_selection_behavior="emit_null"
        )
    return pc.if_else(found, None, cells)


def may_name_something(others: Column, options: TableOptions, is_the_custom: bool) -> bool:
    """`others` is the column without NA. `is_the_custom`: the file has NA for missing numbers."""
    if others.type not in ("text", "empty"):
        return False
    name = folded(others.name)
    if any(NA in rule.one_of for rule in options.rules if folded(rule.column) == name):
        return True
    # Among EU and AF it is a code in any file. MALE and FEMALE are in capitals too.
    codes = r"[A-Z]{2}" if is_the_custom else r"[A-Z]{2,5}"
    if others.type == "text" and others.values.dropna().str.fullmatch(codes).mean() >= 0.5:
        return True
    return not is_the_custom and bool(_NAMES_A_PLACE.search(name))
