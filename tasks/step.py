"""What every step of a run has in common."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from prefect import Task, task
from prefect.cache_policies import NO_CACHE

from signoff.core.secrets import describe, redact

P = ParamSpec("P")
R = TypeVar("R")


def step(run_name: str) -> Callable[[Callable[P, R]], Task[P, R]]:
    """Make a function a Prefect task. The ledger is its only cache, and nothing retries it."""

    def decorate(function: Callable[P, R]) -> Task[P, R]:
        as_task = task(task_run_name=run_name, cache_policy=NO_CACHE, persist_result=False)
        return as_task(redacting_errors(function))

    return decorate


def redacting_errors(function: Callable[P, R]) -> Callable[P, R]:
    """Prefect stores the text of an exception, so that text must hold no secret."""

    @wraps(function)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return function(*args, **kwargs)
        except Exception as error:
            if redact(str(error)) == str(error):
                raise
            raise RuntimeError(describe(error)).with_traceback(error.__traceback__) from None

    return guarded
