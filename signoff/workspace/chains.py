"""Which deployments build on which."""

from graphlib import CycleError, TopologicalSorter

from signoff.core.errors import UserError, suggest
from signoff.core.text import read_text
from signoff.workspace import yaml_file
from signoff.workspace.folder import Workspace


def followers(workspace: Workspace, name: str) -> list[str]:
    """The deployments that run when this one delivers."""
    others = workspace.deployment_files()
    return [other for other in others if _links(workspace, other, "after").get(("after",)) == name]


def check_chain(workspace: Workspace, name: str) -> None:
    """Refuse a deployment that waits on one that does not exist, or on itself."""
    files = workspace.deployment_files()

    def error(at: yaml_file.Location, cause: str, fix: str) -> UserError:
        text = read_text(workspace.root / files[name], files[name])
        return yaml_file.error_at(text, files[name], at, cause, fix)

    for at, upstream in _links(workspace, name).items():
        if upstream not in files:
            raise error(at, f'no deployment is called "{upstream}".', suggest(upstream, files))
        graph, unread = {name: {upstream}}, [upstream]
        while unread:
            if (current := unread.pop()) in files and current not in graph:
                graph[current] = set(_links(workspace, current).values())
                unread += graph[current]
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as cycle:
            cause = f"these deployments form a cycle: {' -> '.join(cycle.args[1])}."
            raise error(at, cause, "Remove one `after` or `report`.") from None


def _links(workspace: Workspace, name: str, word: str = "") -> dict[tuple[str | int, ...], str]:
    """Where a file names other deployments. It is only skimmed, so its own faults stay its own."""
    file = workspace.deployment_file(name)
    try:
        text = read_text(workspace.root / file, file)
        tree = yaml_file.load(text, file) if word in text else {}
        found: dict[tuple[str | int, ...], object] = {("after",): tree.get("after")}
        for owner, at in [(tree, ())] + [
            (member, ("specialists", n)) for n, member in enumerate(tree.get("specialists") or ())
        ]:
            for n, source in enumerate(owner.get("sources") or ()):
                found[*at, "sources", n] = source.get("report")
    except (UserError, AttributeError, TypeError):
        return {}
    return {at: str(upstream) for at, upstream in found.items() if upstream}
