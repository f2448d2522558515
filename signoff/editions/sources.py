"""Sources as readers see them: a name for each, and a link to each quote."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from pathlib import PureWindowsPath
from urllib.parse import quote

from signoff.core.draft import Citation
from signoff.core.draft.inline import visible
from signoff.core.quotes import locate
from signoff.core.secrets import MASK, without_password
from signoff.core.snapshot import Snapshot
from signoff.core.variables import VARIABLE

_MAX_NAME = 90
_MAX_SHOWN_ADDRESS = 40
_ENDS_OF_A_QUOTE = 4
# What our plain text puts between runs of a page's own words. A browser matches across none.
_NOT_THE_PAGES = re.compile(r"\n| \| |~~")
_AS_OF = re.compile(r" \(as of [^()]*\)$")
_REPORT = re.compile(r"out/([^/]+)/latest\.md")


@dataclass(frozen=True)
class Source:
    """One line of the list of sources, however many entries cite it."""

    name: str
    url: str | None
    numbers: tuple[int, ...]
    quotes: tuple[str, ...]
    # What its entries say besides, which was graded like any sentence.
    remarks: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        """Such as "[1–3, 7]"."""
        runs = groupby(enumerate(self.numbers), lambda pair: pair[1] - pair[0])
        parts: list[str] = []
        for run in ([n for _, n in pairs] for _, pairs in runs):
            parts += [f"{run[0]}–{run[-1]}"] if len(run) > 2 else map(str, run)
        return f"[{', '.join(parts)}]" if parts else ""

    @property
    def place(self) -> str:
        """Where its link leads, in short. A page may give itself any title, but not this."""
        short = re.sub(r"^https?://(www\.)?|/?([?#].*)?$", "", self.url or "", flags=re.I)
        return short if len(short) <= _MAX_SHOWN_ADDRESS else short.partition("/")[0]


def is_web(address: str) -> bool:
    """One that had a secret struck from it leads nowhere."""
    struck = MASK in address or VARIABLE.search(address)
    return address.lower().startswith(("http://", "https://")) and not struck


def is_local(address: str) -> bool:
    """Readers get a name for it, and never the address."""
    return address.startswith(("file:", "tool:"))


def page_of(address: str) -> str | None:
    """What readers can open, if anything."""
    url = without_password(address.partition(" ")[0])
    return url if is_web(url) else None


def name_of(address: str, saved: Snapshot | None) -> str:
    """Never a folder, a query's text or a tool's id. A page goes by its own title, if any."""
    as_of = found[0] if (found := _AS_OF.search(address)) else ""
    scheme, _, rest = address.removesuffix(as_of).partition(":")
    title = saved.title if saved else ""
    if scheme == "file" and (report := _REPORT.fullmatch(rest)):
        caveat = " that did not pass its checks" if saved and saved.facts.get("overruled") else ""
        name = f"{_in_words(report[1])} (report{caveat})"
    elif scheme == "file":
        path, _, sheet = rest.partition("#")
        stem = _in_words(PureWindowsPath(path).stem)
        name = f"{', '.join(filter(None, [stem, sheet]))} (file)"
    elif scheme == "tool" and saved and saved.kind == "tool":
        name = f"{_in_words(title)} (tool)"
    elif saved and saved.kind == "changes":
        name = title
    elif scheme == "tool":
        unnamed = re.fullmatch(r"(?:sql-)?[0-9a-f]{6}", rest)
        name = "Database query" if unnamed else f"{_in_words(rest)} (query)"
    else:
        name = title or ("" if page_of(address) else without_password(address))
    name = " ".join(visible(name).split())
    return (name if len(name) <= _MAX_NAME else f"{name[: _MAX_NAME - 1]}…") + as_of


def link_to(citation: Citation, saved: Snapshot | None) -> str | None:
    """Opens at the quote in a page, and at its page in a PDF."""
    url = page_of(citation.address)
    # An earlier reading's words may have left the page.
    if not url or not saved or not citation.quote or _AS_OF.search(citation.address):
        return url
    if not (span := locate(citation.quote, saved.document)):
        return url
    if pages := saved.document.pages_of(span):
        return f"{url.partition('#')[0]}#page={pages[0]}"
    if saved.kind != "page" or ":~:" in url:
        return url
    words = max(_NOT_THE_PAGES.split(saved.text[slice(*span)]), key=len).split()
    return f"{url}{'' if '#' in url else '#'}:~:text={_directive(words, saved.text)}"


def _directive(words: list[str], page: str) -> str:
    """A long quote is named by its ends, if its start is nowhere else."""
    ends: Iterable[list[str]] = (words[:_ENDS_OF_A_QUOTE], words[-_ENDS_OF_A_QUOTE:])
    start = " ".join(words[:_ENDS_OF_A_QUOTE]).casefold()
    if len(words) <= 2 * _ENDS_OF_A_QUOTE or page.casefold().count(start) > 1:
        ends = [words]
    return ",".join(quote(" ".join(end), safe="").replace("-", "%2D") for end in ends)


def _in_words(name: str) -> str:
    words = " ".join(re.sub(r"_|(?<!\d)-|-(?!\d)", " ", name).split())
    return words[:1].upper() + words[1:]
