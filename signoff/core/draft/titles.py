"""Telling that two headings are the same one."""

import re
import unicodedata

_NUMBERING = re.compile(r"^\W*(?:(?:section|part) )?(?:\d[\d.]*[.):]?|[ivx]{1,4}[.):]|[a-z][.)])\s")
_KEYCAP = re.compile("[0-9]\ufe0f?\u20e3")
_TRAILING = re.compile(r"(?:[(\[][^()\[\]]{0,60}[)\]]|[:–—-] \d{1,3}(?: \w{1,12})?)\W{0,6}$")
_SOURCES = re.compile(
    r"(?:(?:key|cited|list of) )?"
    r"(?:sources?|references|citations|works cited|bibliography|footnotes|endnotes)"
    r"(?: cited| list| used| and (?:references|citations|sources|quotes|notes))?"
    r"|quellen|fuentes|fonti|références|источники|参考文献|参考资料|出典|来源"
)


def title_key(title: str) -> str:
    """A heading without its numbering, case, emoji, punctuation or trailing count."""
    plain = unicodedata.normalize("NFKC", _KEYCAP.sub("", title)).casefold().strip()
    return title_words(_TRAILING.sub("", _NUMBERING.sub("", plain))) or plain


def title_words(title: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", title.casefold().replace("&", " and ")))


def names_sources(title: str) -> bool:
    return len(title) < 80 and bool(_SOURCES.fullmatch(title_key(title)))
