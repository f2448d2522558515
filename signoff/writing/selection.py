"""Which of the material a writer is shown, when there is more than it should read."""

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, chain, zip_longest

from signoff.core.material import Excerpt, Material, Rank
from signoff.core.passages import ranked

# With no reader, new text is not held to `source_tokens`. It must leave the model room to answer.
MAX_NEW_TOKENS = 200_000
# The shares of `source_tokens` that outlines take, and that changes may take with no reader's word.
_OUTLINES, _CHANGES = 0.1, 0.25

# The excerpts that a purpose needs, best first, within about this many tokens.
Picker = Callable[[Material, int], Iterable[Excerpt]]


def select(material: Material, source_tokens: int, pick: Picker | None = None) -> str:
    """Changed figures always go in. With nobody to pick, so does all that is new."""
    if material.tokens <= source_tokens:
        return material.shown()
    # Once a reader has been through all of it, an outline has less to tell.
    outlines = source_tokens * _OUTLINES / (2 if pick else 1)
    tags = material.tokens - _tokens(material.excerpts)
    room = max(int(source_tokens - outlines - tags), source_tokens // 4)
    by_rank = {rank: _in_turns(material, rank) for rank in Rank}
    sure = by_rank[Rank.FIGURE]
    if not pick:
        sure += by_rank[Rank.CHANGE] + by_rank[Rank.FIRST_READ]
    elif _tokens(by_rank[Rank.CHANGE]) <= source_tokens * _CHANGES:
        sure += by_rank[Rank.CHANGE]
    chosen = set(within(sure, max(room, MAX_NEW_TOKENS)))
    left = room - _tokens(chosen)
    if pick:
        left = max(left, room // 2)
    # A reader picks what is in already too, which must not use up its share.
    most = left + _tokens(chosen)
    wanted = pick(material, most) if pick else by_rank[Rank.CITED] + by_rank[Rank.REST]
    chosen.update(within((excerpt for excerpt in wanted if excerpt not in chosen), left))
    return material.shown(chosen, outlines)


def by_keywords(material: Material, purpose: str) -> list[Excerpt]:
    """All of it: what has changed, then what has the purpose's words, then each source's top."""
    excerpts = material.excerpts
    matches = ranked(purpose, [f"{excerpt.lead}\n{excerpt.text}" for excerpt in excerpts])
    found = [*(excerpts[at] for at, _ in matches), *_in_turns(material, *Rank)]
    return sorted(dict.fromkeys(found), key=lambda excerpt: excerpt.rank > Rank.CHANGE)


def within(excerpts: Iterable[Excerpt], tokens: float) -> list[Excerpt]:
    """The first of them, as far as they fit."""
    kept = []
    for excerpt in excerpts:
        if (tokens := tokens - excerpt.tokens) < 0:
            break
        kept.append(excerpt)
    return kept


def interleaved(lists: Iterable[Sequence[Excerpt]]) -> list[Excerpt]:
    return list(filter(None, chain.from_iterable(zip_longest(*lists))))


def _in_turns(material: Material, *ranks: Rank) -> list[Excerpt]:
    """The sources take turns from the top, so a long one crowds out no short one."""
    queue: list[tuple[int, Excerpt]] = []
    for sheet in material.sheets:
        own = [excerpt for excerpt in sheet.excerpts if excerpt.rank in ranks]
        queue += zip(accumulate(excerpt.tokens for excerpt in own), own, strict=True)
    return [excerpt for _, excerpt in sorted(queue, key=lambda turn: turn[0])]


def _tokens(excerpts: Iterable[Excerpt]) -> int:
    return sum(excerpt.tokens for excerpt in excerpts)
