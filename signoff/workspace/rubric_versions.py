"""The rubric that a run is held to, which the ledger keeps under its hash."""

from signoff.grading.rubric import Rubric
from signoff.workspace.plan import Plan
from signoff.workspace.rubric_file import RubricFile


def todays_rubric(plan: Plan, category: str | None) -> str:
    """Store the rubric as its file now has it, with a category's criteria, and return its hash."""
    file = plan.rubric_file
    with_category = keep_category_rubric(plan, category, file.rubric)
    return with_category or plan.workspace.ledger.keep_rubric(file.path, file.text)


def keep_category_rubric(plan: Plan, name: str | None, rubric: Rubric) -> str | None:
    """Store the rubric with the category's criteria and return its hash. None if it adds none."""
    category = plan.deployment.categories.get(name or "")
    if not category or not category.criteria:
        return None
    return plan.workspace.ledger.keep_rubric(plan.file.as_posix(), category.rubric_text(rubric))


def stored_rubric(plan: Plan, rubric_hash: str) -> Rubric:
    version = plan.workspace.ledger.rubric(rubric_hash)
    if version.text == plan.rubric_file.text:
        return plan.rubric_file.rubric
    return RubricFile.parse(version.path, version.text, plan.workspace.root).rubric
