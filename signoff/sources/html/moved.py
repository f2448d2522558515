"""A page that says, in its markup, that it has moved."""

import re
from contextlib import suppress
from urllib.parse import urldefrag, urljoin

from selectolax.lexbor import LexborHTMLParser

from signoff.sources.download import Unreadable

_REFRESH = re.compile(r"""\s*(\d{1,9})[\d.]*\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)""", re.I)
# After a longer wait, a refresh ends a session. It does not say that the page has moved.
_LONGEST_WAIT = 30


class Moved(Unreadable):
    """Its one argument is where the page sends its reader."""


def refuse_refresh(tree: LexborHTMLParser, base: str, url: str) -> None:
    meta = tree.css_first("meta[http-equiv=refresh i][content]:not(noscript *)")
    found = _REFRESH.match(meta.attrs["content"] or "") if meta else None
    if found and int(found[1]) <= _LONGEST_WAIT:
        with suppress(ValueError):
            target = urldefrag(urljoin(base, found[2].strip())).url
            if target.startswith(("http://", "https://")) and target != urldefrag(url).url:
                raise Moved(target)
