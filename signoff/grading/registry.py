"""Finds the checks, so that adding one is a class and nothing else."""

import pkgutil
from functools import cache
from importlib import import_module

from signoff.grading import checks
from signoff.grading.criterion import Criterion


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
    }
