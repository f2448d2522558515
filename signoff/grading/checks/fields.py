"""Each item is a filled-in form, such as ACTION | OWNER | DEADLINE."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from signoff.core.draft import Draft
from signoff.core.spec import Words
from signoff.core.text import plural
from signoff.core.verdict import Finding
from signoff.grading import outline
from signoff.grading.evidence import Evidence

_UNFILLED = {"", "tbd", "tba", "tbc", "todo", "n a", "na", "none", "unknown", "to be determined"}


def _split(value: Any) -> Any:
    return value.strip(" |").split("|") if isinstance(value, str) else value


class Fields(outline.ItemCheck):
    """Every item fills in every field: by label, by table column, or in order between bars."""

    check: Literal["fields"] = "fields"
    fields: Annotated[tuple[Words, ...], BeforeValidator(_split)] = Field(
        min_length=1, description="Their names, such as `[ACTION, OWNER, DEADLINE]`."
    )

    def describe(self) -> str:
        return f"Every item{self.where} reads `{self._form}`, all filled in (no TBD or N/A)."

    def run(self, draft: Draft, evidence: Evidence) -> Finding:
        items, gaps = self.items(draft)
        # A line that only names the fields is the list's header.
        names = _key(" ".join(self.fields))
        items = [item for item in items if _key(item.text) != names]
        for item in items:
            values = self._values(item)
            if empty := [
                f for f in self.fields if _key(values.get(_key(f), "")) in {*_UNFILLED, _key(f)}
            ]:
                gaps.append(f"{item.place} gives no {', '.join(empty)}. Fill in `{self._form}`.")
        if not items and not gaps and not any(map(outline.says_nothing_found, self.claims(draft))):
            gaps.append(f"There is no item{self.where}. Add some, as `{self._form}`.")
        return self.conclude(gaps, f"{plural(len(items), 'item')} with every field filled in.")

    @property
    def _form(self) -> str:
        return " | ".join(f"{name}: ..." for name in self.fields)

    def _values(self, item: outline.Item) -> dict[str, str]:
        first = item.claims[0]
        if first.cells:
            headed = [
                (_key(column), cell)
                for column, cell in zip(first.columns, first.cells, strict=False)
            ]
            return {
                key: next((cell for column, cell in headed if f" {key} " in f" {column} "), "")
                for key in map(_key, self.fields)
            }
        names = "|".join(re.escape(f) for f in sorted(self.fields, key=len, reverse=True))
        lead, *rest = re.split(rf"(?<!\w)({names})(?: ?[:=]| [-–—] )", item.text, flags=re.I)
        if not rest:
            parts = lead.strip().strip("|").split("|")
            return dict(zip(map(_key, self.fields), parts, strict=False))
        # The first field is often the item's opening words, with no label.
        labelled = {
            _key(name): value.split("|")[0]
            for name, value in zip(rest[::2], rest[1::2], strict=True)
        }
        return dict(zip(map(_key, self.fields), lead.split("|"), strict=False)) | labelled


def _key(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))
