"""Another version of a deployment, to try beside the one that is live."""

from dataclasses import replace
from pathlib import Path

from sqlmodel import col

from signoff.core.errors import UserError
from signoff.ledger import lessons
from signoff.ledger.lessons import Lesson
from signoff.workspace.lessons_file import Lessons
from signoff.workspace.plan import Plan


def version_of(live: Plan, version: str) -> Plan:
    """`version` is a deployment file's path, or a proposed lesson's id. The name stays."""
    workspace = live.workspace
    if (file := Path(version).expanduser()).is_file():
        file = file.resolve()
        file = file.relative_to(workspace.root) if file.is_relative_to(workspace.root) else file
        plan = Plan.load(workspace, live.name, sending=False, file=file)
        return replace(plan, version_of=live)
    proposed = (Lesson.id == version, Lesson.deployment == live.name, col(Lesson.text) != "")
    for lesson in lessons.listed(workspace.ledger, *proposed):
        if lesson.text in live.lessons.texts:
            raise UserError(f"{live.name} follows lesson {version} already.", "Leave out --versus.")
        return replace(live.taught(Lessons.of(lesson)), version_of=live)
    raise UserError(
        f'"{version}" is neither a file nor a lesson of {live.name}.',
        f"Copy {live.file} to a folder other than deployments/, edit the copy, and give its path.",
    )
