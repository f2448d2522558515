import click

from signoff.cli.output import json_option, print_json, say, show_progress
from signoff.control.discovery import is_serving, named_server
from signoff.control.schedules import set_paused, upcoming
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan
from signoff.workspace.ticks import local


@click.command()
@click.argument("name")
@json_option
def pause(name: str, as_json: bool) -> None:
    """Stop the schedule of NAME until it is unpaused. Run-now still works."""
    show_progress()
    set_paused(Workspace(), name, True)
    if as_json:
        print_json({"deployment": name, "paused": True, "next_run": None})
    else:
        say(f"{name} is paused. `signoff unpause {name}` starts it again.")


@click.command()
@click.argument("name")
@json_option
def unpause(name: str, as_json: bool) -> None:
    """Start the schedule of NAME. Ticks that fell during the pause are not made up."""
    show_progress()
    workspace = Workspace()
    set_paused(workspace, name, False)
    tick = upcoming(plan := Plan.load(workspace, name))
    if as_json:
        print_json({"deployment": name, "paused": False, "next_run": tick and tick.isoformat()})
        return
    schedule = plan.deployment.schedule
    say(f"{name} is active.{f' Next run: {local(schedule, tick)}.' if tick else ''}")
    if tick and not is_serving(workspace) and not named_server():
        say("Nothing is serving it yet: run `signoff serve`.", "yellow")
