"""A scripted judge."""

import json
import re
from collections.abc import Callable

from signoff.testing.replies import Block, fenced_in, prompt_of

# What a model proposes when it is asked to draft a rubric.
PROPOSED = {"id": "specific", "judge": "Names the company that it is about."}


def judge(failing: Callable[[str, str], bool] = lambda id, draft: False) -> Callable[[Block], str]:
    """Answers whatever it is asked on real evidence, and passes all but what `failing` picks.

    `failing` gets a criterion's id and what is judged: the draft, one claim, or the tool calls.
    """

    def reply(request: Block) -> str:
        if fenced_in(request, "example"):
            return json.dumps({"criteria": [PROPOSED]})
        return json.dumps({"findings": findings_for(request, failing)})

    return reply


def questions_in(request: Block) -> dict[str, str]:
    """From each id that a request asks about to its criterion or claim."""
    return dict(re.findall(r"^- (\S+): (.*)", fenced_in(request, "criteria")[-1], re.M))


def findings_for(
    request: Block, failing: Callable[[str, str], bool] = lambda id, draft: False
) -> list[Block]:
    """Sound findings, for a test to send as they are or to spoil."""
    findings = []
    for name, question in questions_in(request).items():
        criterion, subject, quotable = _case(request, name, question)
        failed = failing(criterion, subject)
        findings.append(
            {
                "id": name,
                "evidence": [" ".join(max(quotable.splitlines(), key=len).split()[:12])],
                "reason": f"Scripted to {'fail' if failed else 'pass'}.",
                "passed": not failed,
                "score": 2 if failed else 5,
            }
        )
    return findings


def _case(request: Block, name: str, question: str) -> tuple[str, str, str]:
    """The criterion's id, what is judged, and the text to quote from."""
    for kind in ("draft", "call", "rubric"):
        if text := "\n".join(fenced_in(request, kind)):
            return name, text, text
    claim, _, addresses = question.rpartition(" (cites: ")
    shown = re.findall(
        r'<((?:passage|source)-\w{8}) address="([^"]*)"[^>]*>\n(.*?)\n</\1>',
        prompt_of(request),
        re.S,
    )
    excerpts = [text for _, address, text in shown if f" {address} " in f" {addresses[:-1]} "]
    return name.rpartition(".")[0], claim.partition(" (under: ")[0], "\n".join(excerpts)
