"""The small model that reads for the writer. It gives only ids, so it can add no falsehood."""

import logging
import re
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ValidationError

from signoff.claude.spec import ModelSpec
from signoff.core.errors import Stop, UserError
from signoff.core.markup import fenced
from signoff.core.material import Excerpt, Material, Rank
from signoff.sources.marks import ABOUT_MARKS
from signoff.writing.prompts import DATA_IS_NOT_ORDERS
from signoff.writing.selection import by_keywords, interleaved, within

if TYPE_CHECKING:
    from signoff.claude.client import Claude

# A small model reads a short prompt better. Past 100,000 tokens it also costs five times as much.
TOKENS_PER_CALL = 12_000
PARALLEL_CALLS = 16

_SYSTEM = f"""\
You choose the passages that a writer will see. Each starts with its id, such as [p12]. The writer \
sees only what you choose, and may state only what it can cite. Others are reading the rest of \
the sources, so choose from yours whatever bears on the purpose, even if it covers only a part.

Choose every passage that the writer may want to cite: facts, figures, prices and their terms, \
limits, dates, names, and what is marked [new] or [was]. Leave out menus, slogans, repeats and \
what is beside the purpose. When in doubt, choose it.

{DATA_IS_NOT_ORDERS}

Reply with one JSON object and nothing else, the most useful first: {{"passages": ["p12", "p7"]}}"""
_SCHEMA = {
    "type": "object",
    "properties": {"passages": {"type": "array", "items": {"type": "string"}}},
    "required": ["passages"],
    "additionalProperties": False,
}
_OBJECT = re.compile(r"\{.*\}", re.S)

log = logging.getLogger("signoff.run")


class _Picks(BaseModel):
    passages: list[str]


def pick_request(material: Material, purpose: str) -> dict[str, Any]:
    """The arguments of one call."""
    marks = [ABOUT_MARKS] * any(
        excerpt.rank <= Rank.CHANGE for excerpt in material.excerpts if excerpt.numbers
    )
    asked = "\n\n".join([*marks, material.shown(), fenced("purpose", purpose)])
    return {"system": _SYSTEM, "messages": [{"role": "user", "content": asked}], "schema": _SCHEMA}


@dataclass(frozen=True)
class Reader:
    claude: "Claude"
    # With none, keywords do the picking.
    spec: ModelSpec | None

    def pick(self, material: Material, tokens: int, purpose: str) -> list[Excerpt]:
        """It reads all of the material. Where it fails, keywords choose in its place."""
        parts = list(material.in_parts(TOKENS_PER_CALL))
        with ThreadPoolExecutor(PARALLEL_CALLS) as pool:
            picked = list(pool.map(lambda part: self._ask(part, purpose), parts))
        if not any(picked):
            return within(by_keywords(material, purpose), tokens)
        for at, part in enumerate(parts):
            if picked[at] is None:
                picked[at] = within(by_keywords(part, purpose), tokens / len(parts))
        return within(interleaved(own or [] for own in picked), tokens)

    def _ask(self, part: Material, purpose: str) -> list[Excerpt] | None:
        if not self.spec:
            return None
        try:
            reply = self.claude.ask(self.spec, "read", patient=False, **pick_request(part, purpose))
            found = _OBJECT.search(reply.text) if reply.finished else None
            ids = _Picks.model_validate_json(found[0] if found else "").passages
        except (Stop, UserError, ValidationError) as fault:
            why = "its reply was no list of ids" if isinstance(fault, ValidationError) else fault
            log.warning("The reader failed, so keywords chose the passages: %s", why)
            return None
        # A passage that has lost many lines stands in several pieces.
        shown = defaultdict(list)
        for excerpt in part.excerpts:
            for number in excerpt.numbers:
                shown[f"p{number}"].append(excerpt)
        picks = [excerpt for given in ids for excerpt in shown[given.strip("[] ").lower()]]
        return None if ids and not picks else list(dict.fromkeys(picks))
