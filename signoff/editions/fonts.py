"""Fonts for pictures and PDFs, from those that come with matplotlib and those of the machine."""

import unicodedata
from functools import cache

from matplotlib import font_manager

from signoff.core.errors import UserError

# The last comes with matplotlib, and has Greek, Cyrillic, Hebrew and Arabic.
_PREFERRED = ("Helvetica Neue", "Arial", "Liberation Sans", "DejaVu Sans")


def families_for(text: str) -> list[str]:
    """Enough to show each character. Raises `UserError`, since empty boxes would say nothing."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    families = [name for name in _PREFERRED if name in installed]
    others = sorted(name for name in installed if not name.startswith("Last Resort"))
    shown = (c for c in set(text) if unicodedata.category(c)[0] not in "CZ" and c != "\ufe0f")
    for character in sorted(shown):
        found = (name for name in families + others if ord(character) in _characters(name))
        if not (name := next(found, None)):
            raise UserError(
                f"No font on this machine has {character}.", "Install one, such as Noto."
            )
        families += [name] * (name not in families)
    return families


def or_its_name(symbol: str) -> str:
    """A tick or a cross may be all that a cell says, so one that has no font is spelled out."""
    try:
        families_for(symbol)
    except UserError:
        return f"[{unicodedata.name(symbol, 'symbol').lower()}]"
    return symbol


@cache
def _characters(family: str) -> frozenset[int]:
    path = font_manager.findfont(font_manager.FontProperties(family=[family]))
    return frozenset(font_manager.get_font(path).get_charmap())
