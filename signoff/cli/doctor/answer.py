"""One line of the doctor's report."""

from dataclasses import dataclass
from functools import partial
from typing import Literal


@dataclass(frozen=True)
class Answer:
    check: str
    # A deployment, key, model or chat.
    subject: str
    status: Literal["ok", "warn", "fail"]
    detail: str


def _answer(
    status: Literal["ok", "warn", "fail"], check: str, subject: str, detail: object
) -> Answer:
    return Answer(check, subject, status, " ".join(str(detail).splitlines()))


ok, warn, fail = partial(_answer, "ok"), partial(_answer, "warn"), partial(_answer, "fail")
