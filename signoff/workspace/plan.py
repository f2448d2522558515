"""A deployment with everything that it names, read and checked."""

from dataclasses import dataclass, field, replace
from datetime import date, datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from signoff.claude import prices
from signoff.claude.platforms import Feature, platform_of
from signoff.claude.sign_in import require_credentials
from signoff.claude.spec import ModelSpec
from signoff.core.clock import now
from signoff.core.errors import UserError
from signoff.core.period import Period
from signoff.core.text import read_text
from signoff.editions.pdf import NO_PDF_EXTRA, has_pdf_extra
from signoff.ledger.account import Cap
from signoff.sources.reports import ReportSource
from signoff.workspace import lessons_file, yaml_file
from signoff.workspace.category import Category
from signoff.workspace.chains import check_chain
from signoff.workspace.deployment import FOR_SENDING, TAKE_VARIABLES, Deployment
from signoff.workspace.folder import Workspace
from signoff.workspace.lessons_file import Lessons
from signoff.workspace.rubric_file import RubricFile


@dataclass(frozen=True)
class Plan:
    workspace: Workspace
    name: str
    file: Path
    deployment: Deployment
    rubric_file: RubricFile
    runbook: str
    # These are in `deployment` and `rubric_file` already.
    lessons: Lessons = field(default_factory=Lessons)
    # For a version that an eval tries, the plan that is live.
    version_of: "Plan | None" = None

    @classmethod
    def load(
        cls, workspace: Workspace, name: str, *, sending: bool = True, file: Path | None = None
    ) -> "Plan":
        """Work that sends nothing needs none of the variables under `deliver` and its like."""
        root, file = workspace.root, file or workspace.deployment_file(name)
        text = read_text(root / file, file)
        unneeded = () if sending else FOR_SENDING
        deployment = yaml_file.parse(Deployment, text, file, root, TAKE_VARIABLES, unneeded)
        if deployment.after or any(isinstance(s, ReportSource) for s in deployment.all_sources):
            check_chain(workspace, name)

        def existing(path: str, *at: str | int) -> str:
            if not (root / path).is_file():
                fix = "Paths start from the workspace's folder."
                raise yaml_file.error_at(text, file, at, f"there is no file {path}.", fix)
            return path

        rubric_file = RubricFile.read(
            deployment.rubric and existing(deployment.rubric, "rubric"), root
        )
        runbook = "\n\n".join(
            read_text(root / existing(path, "writer", "runbook", index), path)
            for index, path in enumerate(deployment.writer.runbook)
        )
        lessons = lessons_file.read(workspace, name)
        return cls(workspace, name, file, deployment, rubric_file, runbook, lessons).taught(lessons)

    def taught(self, lessons: Lessons) -> "Plan":
        """Instructions join the writer's own, and criteria the rubric."""
        writer, rubric_file = self.deployment.writer, self.rubric_file
        told = "\n\n".join(filter(None, [writer.instructions, *lessons.instructions]))
        writer = writer.model_copy(update={"instructions": told})
        path, taken = self.workspace.lessons_file(self.name).as_posix(), self.criterion_ids
        for criterion in lessons.criteria:
            if criterion.id in taken:
                raise UserError(f'the id "{criterion.id}" is taken.', "Rename one.", file=path)
            taken.add(criterion.id)
        if lessons.criteria:
            text = Category(criteria=lessons.criteria).rubric_text(rubric_file.rubric)
            rubric_file = RubricFile.parse(path, text, self.workspace.root)
        deployment = self.deployment.model_copy(update={"writer": writer})
        return replace(self, deployment=deployment, rubric_file=rubric_file)

    @property
    def criterion_ids(self) -> set[str]:
        own = (c for kind in self.deployment.categories.values() for c in kind.criteria)
        return {criterion.id for criterion in (*self.rubric_file.rubric.all_criteria, *own)}

    @property
    def month_cap(self) -> Cap:
        return Cap.on_month(self.name, self.deployment.budget.month_usd)

    @property
    def today(self) -> date:
        return self.day_at(now())

    def day_at(self, moment: datetime) -> date:
        """The date where the schedule's owner is."""
        schedule = self.deployment.schedule
        return moment.astimezone(ZoneInfo(schedule.timezone if schedule else "UTC")).date()

    def period_before(self, day: date) -> Period | None:
        return Period.before(day, length) if (length := self.deployment.period) else None

    def dated(self, as_of: date) -> dict[str, Any]:
        """The fields of a run that is counted from this day. Raises `UserError`."""
        if not (period := self.period_before(as_of)):
            raise UserError(
                f"{self.name} has no period to count from {as_of}.",
                "Leave the date out, or add one, as in `period: week`.",
            )
        return {"as_of": as_of, "period": period.stored()}

    def check_ready(self, *, sending: bool) -> None:
        """Catch what would stop a run half-way, before any money is spent."""
        deployment, rubric = self.deployment, self.rubric_file.rubric
        if rubric.needed_score > rubric.max_score:
            cause = f"pass_score is {rubric.needed_score:g}, but the most is {rubric.max_score:g}."
            fix = "Lower it, or give criteria more weight."
            own = RubricFile.read(deployment.rubric, self.workspace.root)
            raise yaml_file.error_at(own.text, own.path, ["pass_score"], cause, fix)
        for name, category in deployment.categories.items():
            if clash := category.clash(rubric):
                cause = f'"{clash}" is also in the rubric.'
                raise self.error_at(["categories", name, "criteria"], cause, "Rename one.")
        weighted = any(c.weight for kind in deployment.categories.values() for c in kind.criteria)
        floors = deployment.alert_below
        if floors and floors.score and not (rubric.max_score or weighted):
            fix = "Give criteria a `weight`, or use `hit_rate`."
            raise self.error_at(["alert_below", "score"], "the rubric gives no score.", fix)
        models: list[tuple[yaml_file.Location, ModelSpec]] = [
            (["writer"], deployment.writer),
            (["grader"], deployment.grader),
            *([(["reader"], deployment.reader)] if deployment.reader else []),
            *((("specialists", n), member) for n, member in enumerate(deployment.specialists)),
        ]
        for at, spec in models:
            try:
                prices.ceiling(spec, 0)
            except UserError as error:
                raise self.error_at([*at, "model"], str(error)) from None
        if "pdf" in deployment.files and not has_pdf_extra():
            raise self.error_at(["attach"], *NO_PDF_EXTRA)
        self._check_platform()
        require_credentials(self.workspace.settings)
        for channel in deployment.deliver + deployment.escalate if sending else ():
            channel.check(self.workspace.settings)

    def _check_platform(self) -> None:
        platform, writer = platform_of(self.workspace.settings), self.deployment.writer
        needs: list[tuple[yaml_file.Location, Feature, object]] = [
            (["writer", "backend"], Feature.MANAGED_AGENTS, writer.backend == "managed"),
            (["writer", "web_search"], Feature.WEB_SEARCH, writer.web_search),
            *(
                (("specialists", n, "web_search"), Feature.WEB_SEARCH, member.web_search)
                for n, member in enumerate(self.deployment.specialists)
            ),
        ]
        for at, feature, used in needs:
            if used and feature in platform.lacks:
                cause = f"{platform.name} does not offer {feature}."
                raise self.error_at(at, cause, "Remove this key, or change SIGNOFF_PLATFORM.")

    def error_at(self, at: yaml_file.Location, cause: str, fix: str = "") -> UserError:
        text = read_text(self.workspace.root / self.file, self.file)
        return yaml_file.error_at(text, self.file, at, cause, fix)
