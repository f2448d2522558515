"""What our own code read, and when."""

from datetime import date, datetime
from typing import Any, Literal

from pydantic import BaseModel, Field, field_serializer, field_validator, model_validator

from signoff.core.change import Change
from signoff.core.clock import now
from signoff.core.document import Document
from signoff.core.material import Material
from signoff.core.secrets import redact
from signoff.core.text import clean

Kind = Literal["page", "feed", "pdf", "json", "text", "table", "tool", "report", "changes"]


class Unread(BaseModel, frozen=True):
    """A part of a source that was not read. Of a page, a browser may be able to read it."""

    # "browser" is no part, but why none could read them.
    kind: Literal["frame", "shadow", "script", "unsure", "browser", "scan", "comments"]
    what: str = ""
    # The cause and its mend, for the owner alone.
    why: str = ""

    def __str__(self) -> str:
        return f"{self.what} ({self.why})" if self.why else self.what


class Snapshot(BaseModel, frozen=True):
    """One reading of one address. The writer reads it, and quotes are checked against it."""

    # A URL, `URL (as of DATE)`, `file:PATH` or `tool:ID`.
    address: str
    kind: Kind = "page"
    title: str = ""
    document: Document = Document()
    # Why it cannot be cited. None means that it is live.
    problem: str | None = None
    # A page that was only partly read says so, and is never taken to be unchanged.
    unread: tuple[Unread, ...] = ()
    published: date | None = None
    fetched_at: datetime = Field(default_factory=now)
    # Listed in the deployment's own sources.
    watched: bool = False
    # Not on the open web: readers may see quotes from it and nothing more.
    private: bool = False
    links: tuple[str, ...] = ()
    # Its passages are numbered from this one on, and no other source of the run shares a number.
    first_passage: int = 0
    passage_count: int = 0
    # How a browser showed it, as WebP images in base 64. For people, never for a model.
    screenshots: tuple[str, ...] = Field((), repr=False)
    # What only one kind has, such as a table's profile or a tool's input.
    facts: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _from_plain_text(cls, given: Any) -> Any:
        """`text` stands in for a document that has no structure, as in ledger format 0001."""
        if isinstance(given, dict) and "text" in given:
            return {"document": Document.from_text(_safe(given["text"])), **given}
        return given

    @field_validator("address", "title", "problem")
    @classmethod
    def _safe_to_show(cls, value: str | None) -> str | None:
        return value and _safe(value)

    @field_validator("document")
    @classmethod
    def _safe_document(cls, document: Document) -> Document:
        return document.rewritten(_safe)

    @field_validator("unread")
    @classmethod
    def _safe_parts(cls, parts: tuple[Unread, ...]) -> tuple[Unread, ...]:
        return tuple(Unread(kind=p.kind, what=_safe(p.what), why=_safe(p.why)) for p in parts)

    @field_serializer("document")
    def _without_defaults(self, document: Document) -> dict[str, Any]:
        return document.model_dump(mode="json", exclude_defaults=True)

    @property
    def text(self) -> str:
        return self.document.text

    @property
    def passage_numbers(self) -> range:
        return range(self.first_passage, self.first_passage + self.passage_count)

    @property
    def confidential(self) -> bool:
        """Private, and not merely a page that anyone on the office's network can open."""
        followed = (
            self.address.startswith("http") and not self.watched and "source" not in self.facts
        )
        return self.private and not self.facts.get("needs_no_login", followed)

    @property
    def not_read(self) -> str:
        """What a partly read page leaves out, in words. Unsure digits were read, and marked."""
        parts = [part.what for part in self.unread if part.what and part.kind != "unsure"]
        # Readers are told of this, and a private page's frames may have secret addresses.
        if parts and self.private and self.kind == "page":
            return "a frame, or what a script fills in"
        return "; ".join(parts)

    @property
    def why_not_read(self) -> str:
        """`not_read` with its causes and their mends, which no reader or model gets."""
        causes = dict.fromkeys(part.why for part in self.unread if part.why)
        return self.not_read and "; ".join([self.not_read, *causes])

    @property
    def query(self) -> str:
        """For a result of SQL: the statement, what was bound to it, and the tables that it read."""
        bound = [f"-- :{name} = {day}" for name, day in self.facts.get("parameters", {}).items()]
        tables = [f"-- {line}" for line in self.facts.get("schema", "").splitlines()]
        return "\n".join([sql, *bound, *tables]) if (sql := self.facts.get("sql")) else ""

    @property
    def live(self) -> bool:
        return self.problem is None

    @property
    def cause(self) -> str | None:
        """The problem for the owner, with what a database said, which no reader or model gets."""
        return self.facts.get("cause", self.problem)


class Gathered(BaseModel, frozen=True):
    """What gathering found, for the writer and for the message."""

    # All that the writer, under "", and each specialist could be shown.
    material: dict[str, Material] = Field(default_factory=dict)
    # What the writer is shown of it, and each specialist, once that has been chosen.
    text: str = ""
    for_specialists: dict[str, str] = Field(default_factory=dict)
    # From each source that could not be read to the reason.
    failed: dict[str, str] = Field(default_factory=dict)
    # From each source that was only partly read to what was left out.
    partly_read: dict[str, str] = Field(default_factory=dict)
    # The addresses that hold something new since the last delivered report.
    changed: tuple[str, ...] = ()
    # What is new in them.
    changes: tuple[Change, ...] = ()
    # Every source was read, and none has changed.
    quiet: bool = False

    @property
    def selected(self) -> bool:
        return bool(self.text or self.for_specialists)

    @property
    def has_ids(self) -> bool:
        """A frozen case of release 0.1.0 holds only the text that its writer was shown."""
        return bool(self.material) or not self.selected


class ToolUse(BaseModel, frozen=True):
    """One call that the writer made, and what it observed."""

    name: str
    input: dict[str, Any]
    output: str
    failed: bool = False


def _safe(text: str) -> str:
    return redact(clean(text))
