"""The scripted writer and graders. Each reads its request, and answers in its side's own format."""

import json
import re
from typing import Literal

from benchmarks.peer.brief import CRITERIA, Brief, Fact
from benchmarks.peer.cases import Case
from benchmarks.peer.pages import CHARACTERS_A_TOKEN
from signoff.testing import replies
from signoff.testing.judge import findings_for, questions_in
from signoff.testing.replies import Block, Says, fenced_in, prompt_of, text, tool_use

# Assumed sizes, in tokens.
SEARCH_RESULTS = 5000
THOUGHT_BEFORE_DRAFT, THOUGHT_BEFORE_REVISION, THOUGHT_BEFORE_GRADING = 2000, 300, 150

_FILE = "/brief.md"
_QUERY_WORDS = 3
_EVIDENCE_WORDS = 12
_WORD = re.compile(r"[a-z]{4,}")


class Starved(AssertionError):
    """The brief needs text that the writer was not shown and could not get."""


class Models:
    """One run's writer and grader. The writer mends one fault in each revision."""

    def __init__(self, case: Case, brief: Brief, way: Literal["edits", "rewrites", "edits a file"]):
        self.case, self.brief, self.way = case, brief, way
        self.faults = brief.faults[: case.revisions]
        self.drafts = 0
        self.starved: Starved | None = None
        self._ways_to_look = (
            list(dict.fromkeys([case.looks_up_by, "fetch"])) if way == "edits" else []
        )
        self._saved = False

    def write(self, request: Block) -> Says:
        if self._saved:
            self._saved = False
            return Says([text(f"The brief is in {_FILE}.")])
        shown = prompt_of(request)
        if missing := [f for f in self.brief.facts if not _shows(shown, f)]:
            return self._look_up(missing, shown)
        self.drafts += 1
        if self.drafts == 1:
            before = [*self._thought(THOUGHT_BEFORE_DRAFT), *self._searches()]
            last = self._whole()
        else:
            before, last = self._thought(THOUGHT_BEFORE_REVISION), self._revision(request)
        self._saved = self.way == "edits a file"
        return Says([*before, last], "tool_use" if last["type"] == "tool_use" else "end_turn")

    def _whole(self) -> Block:
        draft = self.brief.with_faults(self.faults)
        if self.way == "edits a file":
            return tool_use("write_file", file_path=_FILE, content=draft)
        return text(draft)

    def _revision(self, request: Block) -> Block:
        fault = self.faults.pop(0)
        feedback = prompt_of({"messages": request["messages"][-1:]})
        assert fault.gap in feedback or fault.breaks[0] in feedback, feedback
        if self.way == "edits":
            return tool_use("edit_draft", edits=[{"old": fault.wrong, "new": fault.right}])
        if self.way == "edits a file":
            change = {"old_string": fault.wrong, "new_string": fault.right}
            return tool_use("edit_file", file_path=_FILE, **change)
        return self._whole()

    def _look_up(self, missing: list[Fact], shown: str) -> Says:
        """A search for each fact, and then the whole page for any that was not found."""
        if not self._ways_to_look:
            self.starved = Starved(f"The writer never saw: {missing[0].sentence}")
            return Says([], "refusal")
        if self._ways_to_look.pop(0) == "fetch":
            urls = dict.fromkeys(fact.page.url for fact in missing)
            return Says([tool_use("fetch", url=url) for url in urls], "tool_use")
        known = set(_WORD.findall(shown.lower()))
        uses = [
            tool_use("search_sources", query=_query(fact, known), address=fact.page.url)
            for fact in missing
        ]
        return Says(uses, "tool_use")

    def _searches(self) -> list[Block]:
        blocks = []
        for fact in self.brief.facts[: self.case.searches]:
            use, result = replies.search(f"{fact.page.name} news this week", fact.page.url)
            result["content"][0]["encrypted_content"] = _filler(SEARCH_RESULTS)
            blocks += [use, result]
        return blocks

    def _thought(self, tokens: int) -> list[Block]:
        return [replies.thinking(_filler(tokens))] if self.case.thinks else []

    def judge_for_signoff(self, request: Block) -> Says:
        """It quotes only what its request shows, and Signoff's code looks for every quote."""
        findings, questions = findings_for(request), questions_in(request)
        for finding in findings:
            question = questions[finding["id"]]
            finding |= {
                "score": None,
                "reason": "The draft does this, as the quoted passage shows.",
            }
            if finding["id"].startswith("support."):
                finding |= self._on_a_claim(question, "\n".join(fenced_in(request, "passage")))
        answer = text(json.dumps({"findings": findings}, ensure_ascii=False))
        return Says([*self._thought(THOUGHT_BEFORE_GRADING), answer])

    def _on_a_claim(self, question: str, shown: str) -> Block:
        claim = question.partition(" (under: ")[0]
        for fault in self.faults:
            if fault.wrong.removeprefix("** ") in claim:
                return {"passed": False, "reason": fault.gap}
        fact = next((f for f in self.brief.facts if claim in f"{f.page.name}: {f.sentence}"), None)
        if not fact or "Findings" not in question.removeprefix(claim):
            return {"evidence": [], "reason": "It states no fact.", "opinion": True}
        evidence = " ".join(fact.sentence.split()[:_EVIDENCE_WORDS])
        assert evidence in shown, f"The judge was not shown the page's words for: {claim}"
        return {
            "evidence": [evidence],
            "opinion": False,
            "reason": "The page states this in the same terms.",
        }

    def grade_for_peer(self, request: Block) -> Says:
        """It is told the faults: the peer cuts each message to 4,000 characters, which hides them.

        It never thinks, since the peer forces its tool call.
        """
        gaps = {name: fault.gap for fault in self.faults for name in fault.breaks}
        criteria = [
            {"name": name, "passed": spec["id"] not in gaps}
            | ({"gap": gaps[spec["id"]]} if spec["id"] in gaps else {})
            for name, spec in CRITERIA.items()
        ]
        return replies.calls(
            request["tools"][0]["name"],
            result="needs_revision" if gaps else "satisfied",
            explanation="The brief departs from its sources." if gaps else "All criteria are met.",
            criteria=criteria,
        )


def _shows(prompt: str, fact: Fact) -> bool:
    """Under its own address: the same words from another page could not be cited."""
    sources = re.finditer(
        rf'<(source\S*) address="{re.escape(fact.page.url)}"[^>]*>\n(.*?)\n</\1>', prompt, re.S
    )
    return any(fact.sentence in source[2] for source in sources)


def _query(fact: Fact, known: set[str]) -> str:
    """The fact's subject, in words that the writer has already been shown."""
    words = [word for word in dict.fromkeys(_WORD.findall(fact.sentence.lower())) if word in known]
    return " ".join(sorted(words, key=len, reverse=True)[:_QUERY_WORDS])


def _filler(tokens: int) -> str:
    return "x" * tokens * CHARACTERS_A_TOKEN
