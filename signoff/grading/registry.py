"""Finds the checks, so that adding one is a class and nothing else."""

import pkgutil
from functools import cache
from importlib import import_module

from signoff.core.errors import suggest
from signoff.core.plugins import Plugins
from signoff.grading import checks
from signoff.grading.criterion import Check, Criterion

PLUGINS = Plugins[Check]("signoff.checks", Check)


def check_called(name: str) -> type[Criterion]:
    """Our own, or else another package's. Raises `ValueError`."""
    if name in known_checks():
        return known_checks()[name]
    if name in PLUGINS.names:
        return PLUGINS.load(name)
    known = [*known_checks(), *PLUGINS.names]
    raise ValueError(f'no check is called "{name}". {suggest(name, known)}')


@cache
def known_checks() -> dict[str, type[Criterion]]:
    modules = pkgutil.iter_modules(checks.__path__, f"{checks.__name__}.")
    classes = (value for found in modules for value in vars(import_module(found.name)).values())
    return {
        kind.model_fields["check"].default: kind
        for kind in classes
        if isinstance(kind, type)
        and issubclass(kind, Criterion)
        and "check" in kind.model_fields
        and not kind.model_fields["check"].is_required()
        and kind.model_fields["check"].default
    }
