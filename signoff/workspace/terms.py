"""What the scorecard needs from the deployments' files."""

from dataclasses import replace

from pydantic import BaseModel, Field

from signoff.core.errors import UserError
from signoff.core.text import read_text
from signoff.evals.spec import Terms, Value
from signoff.workspace import lessons_file, yaml_file
from signoff.workspace.category import Category
from signoff.workspace.deployment import FOR_SENDING, TAKE_VARIABLES, Budget, Deployment
from signoff.workspace.folder import Workspace
from signoff.workspace.rubric_file import RubricFile


def collect_terms(workspace: Workspace) -> dict[str, Terms]:
    """A broken file is named in its own terms, and hides nobody's history."""
    return {name: _terms(workspace, name) for name in workspace.deployment_files()}


class _Worth(BaseModel, defer_build=True):
    """The keys that value history. They hold although another key has a mistake."""

    value: Value | None = None
    categories: dict[str, Category] = Field(default_factory=dict)
    budget: Budget = Field(default_factory=Budget)


def _terms(workspace: Workspace, name: str) -> Terms:
    root, file = workspace.root, workspace.deployment_file(name)
    terms = Terms()
    try:
        text = read_text(root / file, file)
        worth = yaml_file.parse(_Worth, text, file, root)
        terms = Terms(
            value=worth.value,
            categories={kind: category.value for kind, category in worth.categories.items()},
            tags={kind: category.tags for kind, category in worth.categories.items()},
            month_usd=worth.budget.month_usd,
        )
        deployment = yaml_file.parse(Deployment, text, file, root, TAKE_VARIABLES, FOR_SENDING)
        lessons_file.read(workspace, name)
    except UserError as mistake:
        return replace(terms, problem=str(mistake))
    try:
        RubricFile.read(deployment.rubric, root)
    except UserError as mistake:
        return replace(terms, has_criteria=False, problem=str(mistake))
    return terms
