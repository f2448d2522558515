"""Which way text runs. Apps go by the first letter, which a Latin name in Hebrew misleads."""

import regex

_RIGHT_TO_LEFT = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_ADDRESS = regex.compile(r"https?://\S+")


def is_right_to_left(text: str, within: bool = False) -> bool:
    """By most of its words. `within` a right-to-left report one is enough: the rest are names."""
    if not _RIGHT_TO_LEFT.search(text):
        return False
    words = _WORD.findall(_ADDRESS.sub("", text))
    votes = [bool(_RIGHT_TO_LEFT.match(word)) for word in words]
    # The first word breaks a tie.
    return within or 2 * sum(votes) + sum(votes[:1]) > len(votes)


def direction_mark(text: str, within: bool = False) -> str:
    """The invisible letter to put first where nothing else can set the direction, if needed."""
    if not _RIGHT_TO_LEFT.search(text) or not (first := _WORD.search(text)):
        return ""
    runs = is_right_to_left(text, within)
    return "" if runs == bool(_RIGHT_TO_LEFT.match(first[0])) else "\u200f" if runs else "\u200e"
