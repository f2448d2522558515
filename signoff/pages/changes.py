"""What changed from one draft to the next."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

# Each piece is `same`, `del` or `ins`, with its text.
Passage = list[tuple[str, str]]

# Comparing words is quadratic, and a rewrite this long reads better whole anyway.
_MAX_WORDS = 1500


def changed_passages(before: str, after: str) -> list[Passage]:
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    return [
        list(_by_word("".join(old[a:b]).rstrip(), "".join(new[c:d]).rstrip()))
        for tag, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes()
        if tag != "equal"
    ]


def _by_word(before: str, after: str) -> Iterator[tuple[str, str]]:
    old, new = re.findall(r"\s*\S+", before), re.findall(r"\s*\S+", after)
    if len(old) + len(new) > _MAX_WORDS:
        old, new = [before], [after]
    for tag, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag == "equal":
            yield "same", "".join(old[a:b])
        else:
            for kind, text in (("del", "".join(old[a:b])), ("ins", "".join(new[c:d]))):
                if words := text.lstrip():
                    yield from (("same", text.removesuffix(words)), (kind, words))
