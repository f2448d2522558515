"""A scripted judge."""

import json
import re
from collections.abc import Callable

from signoff.core.draft.sentences import split
from signoff.core.passages import ranked
from signoff.core.quotes import count_words
from signoff.testing.replies import Block, fenced_in, prompt_of

# What a model proposes when it is asked to draft a rubric.
PROPOSED = {"id": "specific", "judge": "Names the company that it is about."}
# No more words than this, with no full stop, are taken for a heading that states nothing.
_LABEL_WORDS = 4


def judge(failing: Callable[[str, str], bool] = lambda id, draft: False) -> Callable[[Block], str]:
    """Answers whatever it is asked on real evidence, and passes all but what `failing` picks.

    `failing` gets a criterion's id and what is judged: the draft, one sentence, or the tool calls.
    """

    def reply(request: Block) -> str:
        if fenced_in(request, "feedback"):
            return json.dumps({"why": "Scripted to find no lesson.", "instruction": None})
        if prompt_of(request).startswith("You write rubric criteria"):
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
        criterion, subject, quotes = _case(request, name, question)
        failed = failing(criterion, subject)
        finding = {
            "id": name,
            "evidence": quotes,
            "reason": f"Scripted to {'fail' if failed else 'pass'}.",
            "passed": not failed,
            "score": 2 if failed else 5,
        }
        findings.append(finding if quotes else finding | {"opinion": True})
    return findings


def _case(request: Block, name: str, question: str) -> tuple[str, str, list[str]]:
    """The criterion's id, what is judged, and the evidence for it."""
    for kind in ("draft", "call", "rubric"):
        if text := "\n".join(fenced_in(request, kind)):
            return name, text, [_opening(max(text.splitlines(), key=len), 12)]
    claim, _, addresses = question.rpartition(" (cites: ")
    claim = claim.partition(" (under: ")[0]
    shown = re.findall(
        r'<(passage-\w{8}) address="([^"]*)"[^>]*>\n(.*?)\n</\1>', prompt_of(request), re.S
    )
    lines = [
        line[start:end]
        for _, address, text in shown
        if f" {address} " in f" {addresses[:-1]} "
        for line in text.splitlines()
        for start, end in split(line)
        if count_words(line[start:end]) > 2 or any(map(str.isdigit, line[start:end]))
    ]
    is_label = count_words(claim) <= _LABEL_WORDS and claim[-1].isalpha()
    best = [lines[at] for at, _ in ranked(claim, lines)] or sorted(lines, key=len, reverse=True)
    return name.rpartition(".")[0], claim, [] if is_label else [_opening(b, 20) for b in best[:1]]


def _opening(line: str, words: int) -> str:
    return " ".join(line.split()[:words])
