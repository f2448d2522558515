import click

from signoff.cli.output import json_option, print_json
from signoff.grading.verify import in_words
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan
from signoff.writing.managed.outcome import define_outcome


@click.command()
@click.argument("name")
@json_option
def outcome(name: str, as_json: bool) -> None:
    """Print NAME's task and rubric as a `user.define_outcome` event, for use elsewhere."""
    plan = Plan.load(Workspace(), name, sending=False)
    deployment = plan.deployment
    rubric = in_words(plan.rubric_file.rubric, deployment.verify)
    print_json(define_outcome(deployment.task, rubric, deployment.writer.outcome_iterations))
