"""The user's own check."""

import inspect
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from pathlib import Path
from threading import Thread
from typing import Any, Literal, Self

from pydantic import Field, PositiveFloat, PrivateAttr, ValidationInfo, model_validator

from signoff.core.draft import Draft
from signoff.core.errors import UserError
from signoff.core.secrets import describe, redact
from signoff.core.spec import mistake
from signoff.core.user_code import load_function
from signoff.core.verdict import Finding
from signoff.grading.criterion import Check
from signoff.grading.evidence import Evidence


class Python(Check):
    """A function in the workspace takes the draft, and returns what is wrong with it."""

    check: Literal["python"] = "python"
    function: str = Field(description="A file and a function, such as `checks/mine.py:my_check`.")
    options: dict[str, Any] = Field(default_factory=dict, description="Its keyword arguments.")
    seconds: PositiveFloat = Field(30, description="After this long, the criterion is ungraded.")

    _docstring: str = PrivateAttr("")

    @model_validator(mode="after")
    def _can_be_called(self, info: ValidationInfo) -> Self:
        """So that a mistake is found before any money is spent."""
        if root := (info.context or {}).get("root"):
            try:
                function = load_function(self.function, Path(root))
                inspect.signature(function).bind(None, **self._arguments(function, None))
            except UserError as error:
                raise mistake(str(error).replace("\n", " "), at=("function",)) from None
            except TypeError as error:
                cause = f"{self.function} cannot be called ({error})"
                fix = "It takes the draft, then `evidence` if it likes, then its `options`."
                raise mistake(f"{cause}. {fix}", at=("function",)) from None
            self._docstring = " ".join((inspect.getdoc(function) or "").split("\n\n")[0].split())
        return self

    def describe(self) -> str:
        return self._docstring or f"Passes the check {self.function.rpartition(':')[2]}."

    def run(self, draft: Draft, evidence: Evidence) -> Finding:
        answer: Future[list[str]] = Future()

        def call() -> None:
            try:
                function = load_function(self.function, evidence.root)
                answer.set_result(
                    self._gaps(function(draft, **self._arguments(function, evidence)))
                )
            except (Exception, SystemExit) as error:
                answer.set_exception(error)

        # A thread cannot be killed, but a daemon does not hold up the run or its exit.
        (thread := Thread(target=call, daemon=True)).start()
        thread.join(self.seconds)
        if not answer.done():
            return self.finding("ungraded", f"{self.function} took over {self.seconds:g} seconds.")
        if error := answer.exception():
            return self.finding("ungraded", f"{self.function} broke: {describe(error)}")
        return self.conclude(answer.result(), self.describe())

    def _arguments(self, function: Callable[..., Any], evidence: Evidence | None) -> dict[str, Any]:
        asks = "evidence" in inspect.signature(function).parameters
        return self.options | ({"evidence": evidence} if asks else {})

    def _gaps(self, returned: object) -> list[str]:
        """None is refused, since a forgotten `return` must not pass a draft."""
        if isinstance(returned, bool):
            return [] if returned else [f"This is not met: {self.describe()}"]
        if isinstance(returned, str):
            returned = [returned] if returned else []
        if isinstance(returned, list | tuple | Iterator):
            gaps = list(returned)
            if all(isinstance(gap, str) for gap in gaps):
                return [redact(gap) for gap in gaps]
        raise TypeError(f"it must return True, False or a list of gaps, not {returned!r:.60}")
