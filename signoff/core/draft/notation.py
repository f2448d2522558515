"""How marks and bare addresses are typed."""

import re
from collections.abc import Iterator

# A number, or a footnote's name.
Label = int | str

CITABLE = ("http://", "https://", "file:", "tool:")
_RANGE = r"\^?[1-9]\d{0,2}(?: ?[-–—] ?\d{1,3})?"
MARK = re.compile(
    rf"(?:<sup>)?[\[【] ?({_RANGE}(?: ?[,;，] ?{_RANGE})*|\^[\w-]{{1,40}}) ?[\]】](?:</sup>)?"
    rf"|<sup>({_RANGE}(?:, ?{_RANGE})*)</sup>"
)
# Exports from word processors flatten superscripts: "as was shown.12 Next".
BARE_MARK = re.compile(r"(?:(?<=[^\d\s.][.!?])|(?<=[.!?][\"”)])|(?<=\d{4}\.))(\d{1,3})(?=\s|$)")
_URL = re.compile(
    r"(?:https?://(?:\[[\da-f:]+\]|(?=\w|\$\{))|(?<![\w/.@-])www\.[\w.-]{1,200}/)"
    r"(?:[^\s<>\"“”`\[\]|。，、；（）「」【】]|\[(?!\^?\d)\w{0,30}\])*",
    re.I,
)


def urls_in(text: str) -> Iterator[tuple[str, tuple[int, int]]]:
    """Bare addresses and where they stand, without the sentence's own punctuation."""
    for match in _URL.finditer(text):
        url, end = match[0], len(match[0])
        unopened = url.count(")") - url.count("(")
        while url[end - 1] in ".,;:!?'’*" or (url[end - 1] == ")" and unopened > 0):
            unopened -= url[end - 1] == ")"
            end -= 1
        scheme = "https://" if url[0] in "wW" else ""
        yield scheme + url[:end], (match.start(), match.start() + end)


def label_of(written: str) -> Label:
    label = written.strip().removeprefix("^")
    return int(label) if label.isdecimal() and len(label) < 10 else label


def marks_in(mark: re.Match[str]) -> list[Label]:
    """The labels of one match of `MARK`, with its ranges spelled out."""
    labels: list[Label] = []
    for part in re.split("[,;，]", mark[1] or mark[2]):
        if span := re.fullmatch(r" ?\^?(\d{1,3}) ?[-–—] ?(\d{1,3}) ?", part):
            low, high = sorted(map(int, span.groups()))
            labels += range(low, high + 1)
        else:
            labels.append(label_of(part))
    return labels
