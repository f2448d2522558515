"""A deployment file: one recurring report."""

from contextlib import suppress
from typing import Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError
from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    TypeAdapter,
    ValidationInfo,
    field_validator,
    model_validator,
)

from signoff.claude.spec import ModelSpec
from signoff.core.clock import now
from signoff.core.period import PeriodLength
from signoff.core.spec import Spec, Words, mistake
from signoff.delivery.kinds import AnyChannel
from signoff.delivery.message import FileKind
from signoff.evals.spec import AlertBelow, Value
from signoff.sources.download import Unreadable
from signoff.sources.kinds import AnySource
from signoff.sources.source import Source
from signoff.sources.sql import SqlSource
from signoff.workspace.category import Category
from signoff.writing.guardrails import Guardrails
from signoff.writing.spec import Specialist, WriterSpec

FOR_SENDING = ("deliver", "escalate", "owners", "heartbeat_url")
# Text that a model reads is never filled in from the environment.
TAKE_VARIABLES = ("sources", "tools", *FOR_SENDING)


class Schedule(Spec):
    """When it runs."""

    cron: str = Field(description="Five fields, such as `0 7 * * MON`.")
    timezone: str = Field("UTC", description="An IANA name, such as `Europe/Berlin`.")
    active: bool = Field(True, description="`false` pauses it, as `signoff pause` does.")

    @field_validator("cron")
    @classmethod
    def _is_cron(cls, cron: str) -> str:
        try:
            if len(cron.split()) != 5:
                raise CronSimError("it needs five fields")
            CronSim(cron, now())
        except CronSimError as error:
            raise ValueError(
                f'"{cron}" is not a cron schedule ({str(error).lower()}). '
                'Write minute, hour, day, month and weekday, such as "0 7 * * MON".'
            ) from None
        return cron

    @field_validator("timezone")
    @classmethod
    def _is_zone(cls, name: str) -> str:
        try:
            return ZoneInfo(name).key
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(
                f'no time zone is called "{name}". Use a name such as Europe/Berlin.'
            ) from None


class Budget(Spec):
    """Checked before each model call."""

    run_usd: NonNegativeFloat = Field(10, description="For one run, and again for each Retry.")
    month_usd: NonNegativeFloat = Field(20, description="For a calendar month, in UTC.")
    run_minutes: PositiveFloat = Field(30, description="The time limit of one run.")


class Deployment(Spec):
    """A file in `deployments/`, whose name is the deployment's name."""

    task: Words = Field(description="What to write. The writer and the grader both see it.")
    rubric: Words | None = Field(
        None, description="The path of a YAML or Markdown rubric, for what `verify` does not check."
    )
    verify: bool = Field(
        True,
        description="Where a run reads anything, add the blocking checks `citations`, `figures`, "
        "`names` and `support`, unless the rubric lists them. `false` grades by the rubric alone.",
    )
    schedule: Schedule | None = Field(None, description="Without one, it runs only when asked.")
    after: str | None = Field(None, description="Run whenever this other deployment delivers.")
    period: PeriodLength | None = Field(
        None, description="Report on the last complete one, in the schedule's time zone."
    )
    sources: tuple[AnySource, ...] = Field((), max_length=500, description="What to read first.")
    source_tokens: PositiveInt = Field(
        16_000, description="Sources up to this size are sent whole. Of more, the reader picks."
    )
    reader: ModelSpec | Literal[False] = Field(
        default_factory=ModelSpec,
        description="The small model that picks passages from long sources and runs web searches. "
        "With `false`, the writer gets all that is new, and searches by itself.",
    )
    when_unchanged: Literal["write", "skip", "silent"] = Field(
        "write",
        description="If every source was read and none changed, `skip` calls no model and sends "
        "one line, and `silent` sends nothing.",
    )
    writer: WriterSpec = Field(default_factory=WriterSpec, description="Who writes.")
    specialists: tuple[Specialist, ...] = Field(
        (), max_length=25, description="Sub-writers whose notes the writer composes from."
    )
    grader: ModelSpec = Field(default_factory=ModelSpec, description="The judge's model.")
    max_iterations: int = Field(5, ge=1, le=20, description="Graded drafts.")
    budget: Budget = Field(default_factory=Budget, description="Money and time.")
    approval: Literal["none", "required"] = Field(
        "none", description="`required` holds even a passing report for Approve or Reject."
    )
    deliver: tuple[AnyChannel, ...] = Field((), description="The readers.")
    escalate: tuple[AnyChannel, ...] = Field((), description="Who hears when it goes wrong.")
    owners: tuple[int, ...] = Field(
        (),
        description="Telegram user ids that may command and decide. "
        "Default: the private chats under `escalate`.",
    )
    value: Value | None = Field(None, description="What the same work takes a person.")
    categories: dict[str, Category] = Field(
        default_factory=dict, description="Kinds of work. Each run is routed to one."
    )
    alert_below: AlertBelow | None = Field(
        None, description="Tell the owner when the recent score or hit rate drops."
    )
    guardrails: Guardrails = Field(
        default_factory=Guardrails, description="What the writer's tools and fetches may do."
    )
    attach: tuple[FileKind, ...] = Field(
        (),
        description="Files that go with a delivery: the report as `pdf`, its tables as `csv`, "
        "and the `proof` page.",
    )
    attach_proof: bool = Field(False, description="The same as `proof` under `attach`.")
    heartbeat_url: str | None = Field(
        None, pattern=r"^https?://\S+$", description="Pinged after each run."
    )

    @property
    def files(self) -> list[FileKind]:
        proof: list[FileKind] = ["proof"] if self.attach_proof else []
        return list(dict.fromkeys([*self.attach, *proof]))

    @property
    def team(self) -> dict[str, Specialist]:
        """The specialists by name."""
        return {s.name or f"specialist-{n}": s for n, s in enumerate(self.specialists, 1)}

    @property
    def all_sources(self) -> tuple[Source, ...]:
        """The writer's and the specialists', each once."""
        listed = self.sources + tuple(s for member in self.specialists for s in member.sources)
        return tuple({source.model_dump_json(): source for source in listed}.values())

    @field_validator("reader", mode="wrap")
    @classmethod
    def _is_off_or_a_model(cls, given: object, _: object) -> ModelSpec | Literal[False]:
        """Checked as one or the other, so that a mistake gets one message."""
        if isinstance(given, dict | ModelSpec):
            return ModelSpec.model_validate(given)
        with suppress(ValueError):
            return TypeAdapter(bool).validate_python(given) and ModelSpec()
        raise ValueError("reader should be false, or name a model as {model: claude-haiku-5-5}.")

    @model_validator(mode="after")
    def _queries_have_their_period(self) -> Self:
        queries = (s for s in self.all_sources if isinstance(s, SqlSource) and not self.period)
        for source in queries:
            # A query that cannot be read says so when it is run.
            with suppress(Unreadable):
                if names := source.parameters:
                    cause = f"{source.title} uses :{names[0]}. Add a period, as in `period: week`."
                    raise mistake(cause, at=("sources",))
        return self

    @model_validator(mode="after")
    def _specialists_can_be_told_apart(self) -> Self:
        if len(self.team) < len(self.specialists):
            raise mistake("two specialists have the same name. Rename one.", at=("specialists",))
        return self

    @model_validator(mode="after")
    def _something_is_checked(self) -> Self:
        if not self.verify and not self.rubric:
            raise mistake(
                "nothing would be checked. Add a `rubric`, or remove this.", at=("verify",)
            )
        return self

    @model_validator(mode="after")
    def _someone_hears_of_failure(self, info: ValidationInfo) -> Self:
        is_named = self.escalate or "escalate" in (info.context or {}).get("left_out", ())
        if self.schedule and self.schedule.active and not is_named:
            raise mistake(
                "an active schedule needs someone to tell when a run fails. "
                "Run `signoff connect`, add `escalate`, or set `active: false`.",
                at=("schedule",),
            )
        return self
