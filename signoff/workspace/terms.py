"""What the scorecard needs from the deployments' files."""

from dataclasses import replace

from signoff.core.errors import UserError
from signoff.core.text import read_text
from signoff.evals.spec import Terms
from signoff.workspace import yaml_file
from signoff.workspace.deployment import TAKE_VARIABLES, Deployment
from signoff.workspace.folder import Workspace
from signoff.workspace.rubric_file import RubricFile


def collect_terms(workspace: Workspace) -> dict[str, Terms]:
    """A broken file is named in its own terms, and hides nobody's history."""
    return {name: _terms(workspace, name) for name in workspace.deployment_files()}


def _terms(workspace: Workspace, name: str) -> Terms:
    root, file = workspace.root, workspace.deployment_file(name)
    try:
        text = read_text(root / file, file)
        deployment = yaml_file.parse(Deployment, text, file, root, TAKE_VARIABLES)
    except UserError as mistake:
        return Terms(problem=str(mistake))
    terms = Terms(
        value=deployment.value,
        categories={kind: category.value for kind, category in deployment.categories.items()},
        tags={kind: category.tags for kind, category in deployment.categories.items()},
        month_usd=deployment.budget.month_usd,
    )
    try:
        RubricFile.read(deployment.rubric, root)
    except UserError as mistake:
        return replace(terms, has_criteria=False, problem=str(mistake))
    return terms
