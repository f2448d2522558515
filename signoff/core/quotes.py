"""Is this quote in that text, word for word?"""

import re

_FOLDS = str.maketrans("‘’“”–—", "''\"\"--", "\u00ad")


def locate(quote: str, text: str) -> tuple[int, int] | None:
    """Where the quote stands in the text, as offsets into the text."""
    words = quote.translate(_FOLDS).split()
    pattern = r"(?<!\w)" + r"\s+".join(map(re.escape, words)) + r"(?!\w|[.,]\d)"
    found = re.search(pattern, text.translate(_FOLDS), re.I) if words else None
    return found.span() if found else None
