"""The scripted models. Each reads its request, and answers in its side's own format."""

import json
import re
from collections.abc import Sequence
from itertools import chain
from random import Random
from typing import Literal

from benchmarks.peer.brief import CRITERIA, Brief, Fact, with_faults
from benchmarks.peer.cases import Case
from benchmarks.peer.pages import CHARACTERS_A_TOKEN, Page
from signoff.testing import replies
from signoff.testing.judge import findings_for, questions_in
from signoff.testing.replies import Block, Says, fenced_in, passages_in, prompt_of, text, tool_use

# Assumed sizes, in tokens.
SEARCH_RESULTS = 5000
THOUGHT_BEFORE_DRAFT, THOUGHT_BEFORE_REVISION, THOUGHT_OF_THE_SMALL_MODEL = 2000, 300, 150

HITS_A_SEARCH = 3

Way = Literal["points", "rewrites", "edits a file"]

_MISSES_ONE_IN = 10
_MOST_PARTS = 9
_FILE = "/brief.md"
_QUERY_WORDS = 3
_EVIDENCE_WORDS = 12
_WORD = re.compile(r"[a-z]{4,}")


class Starved(AssertionError):
    """The brief needs text that the writer was not shown and could not get."""


class Models:
    """One run's writer, reader and grader. The writer mends one fault in each revision."""

    def __init__(self, case: Case, brief: Brief, way: Way, hits: Sequence[Page] = ()) -> None:
        self.case, self.brief, self.way, self.hits = case, brief, way, hits
        self.faults = brief.faults[: case.revisions]
        self.drafts = 0
        self.starved: Starved | None = None
        self._to_find = [fact for fact in brief.facts if fact.by_search]
        self._ways_to_look = []
        if way == "points":
            looks = dict.fromkeys([case.looks_up_by, "fetch"])
            self._ways_to_look = ["research"] * bool(self._to_find) + list(looks)
        self._parts_fetched = 0
        self._saved = False

    def write(self, request: Block) -> Says:
        if self._saved:
            self._saved = False
            return Says([text(f"The brief is in {_FILE}.")])
        shown = prompt_of(request)
        # The peer's own searches bring it these.
        needed = [f for f in self.brief.facts if self.way == "points" or not f.by_search]
        if missing := [fact for fact in needed if _place(shown, fact) is None]:
            if not (uses := self._look_up(missing, shown)):
                self.starved = Starved(f"The writer never saw: {missing[0].sentence}")
                return Says([], "refusal")
            return Says(uses, "tool_use")
        self.drafts += 1
        if self.drafts == 1:
            own = [] if self.way == "points" else [self._search(fact) for fact in self._to_find]
            before = [*self._thought(THOUGHT_BEFORE_DRAFT), *chain(*own)]
            last = self._whole(shown)
        else:
            before, last = self._thought(THOUGHT_BEFORE_REVISION), self._revision(request)
        self._saved = self.way == "edits a file"
        return Says([*before, last], "tool_use" if last["type"] == "tool_use" else "end_turn")

    def _whole(self, shown: str = "") -> Block:
        ids = (str(_place(shown, fact)) for fact in self.brief.facts)
        draft = self.brief.citing(ids) if self.way == "points" else self.brief.text
        draft = with_faults(draft, self.faults)
        if self.way == "edits a file":
            return tool_use("write_file", file_path=_FILE, content=draft)
        return text(draft)

    def _revision(self, request: Block) -> Block:
        fault = self.faults.pop(0)
        feedback = prompt_of({"messages": request["messages"][-1:]})
        assert fault.gap in feedback or "8,317" in feedback, feedback
        if self.way == "points":
            return tool_use("edit_draft", edits=[{"old": fault.wrong, "new": fault.right}])
        if self.way == "edits a file":
            change = {"old_string": fault.wrong, "new_string": fault.right}
            return tool_use("edit_file", file_path=_FILE, **change)
        return self._whole()

    def _look_up(self, missing: list[Fact], shown: str) -> list[Block]:
        """A search for each fact, and then the whole page, part by part, for any not found."""
        way = self._ways_to_look[0] if self._ways_to_look else None
        if way == "fetch":
            self._parts_fetched += 1
            urls = dict.fromkeys(f.page.url for f in missing if self._parts_fetched <= _MOST_PARTS)
            return [tool_use("fetch", url=url, part=self._parts_fetched) for url in urls]
        del self._ways_to_look[:1]
        if way == "research":
            return [tool_use("research", question=_question(fact)) for fact in self._to_find]
        known = set(_WORD.findall(shown.lower()))
        return [
            tool_use("search_sources", query=_query(fact, known), address=fact.page.url)
            for fact in (missing if way else ())
        ]

    def pick(self, request: Block) -> Says:
        """Of what its request shows, twice what the brief needs. It misses one fact in ten."""
        shown, prompt = list(passages_in(request)), prompt_of(request)
        needed = [(n, _place(prompt, fact)) for n, fact in enumerate(self.brief.facts)]
        needed = [(n, name) for n, name in needed if name]
        missed = {name for n, name in needed if n % _MISSES_ONE_IN == _MISSES_ONE_IN // 2}
        wanted = list(dict.fromkeys(name for _, name in needed))
        others = [name for name in shown if name not in wanted]
        others = Random(len(shown)).sample(others, min(len(wanted) + len(missed), len(others)))
        picks = [name for name in wanted if name not in missed] + others
        answer = text(json.dumps({"passages": picks}))
        return Says([*self._thought(THOUGHT_OF_THE_SMALL_MODEL), answer])

    def search(self, request: Block) -> Says:
        """The reader's search for one question. It has all of the hits read."""
        at, fact = next(
            p for p in enumerate(self._to_find) if _question(p[1]) in prompt_of(request)
        )
        urls = [hit.url for hit in self.hits[at * HITS_A_SEARCH :][:HITS_A_SEARCH]]
        thought = self._thought(THOUGHT_OF_THE_SMALL_MODEL)
        return Says([*thought, *self._search(fact, urls), text("\n".join(urls))])

    def _search(self, fact: Fact, urls: Sequence[str] = ()) -> list[Block]:
        use, result = replies.search(f"{fact.page.name} news this week", *(urls or [fact.page.url]))
        for hit in result["content"]:
            hit["encrypted_content"] = _filler(SEARCH_RESULTS // len(result["content"]))
        return [use, result]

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
        return Says([*self._thought(THOUGHT_OF_THE_SMALL_MODEL), answer])

    def _on_a_claim(self, question: str, shown: str) -> Block:
        claim = question.partition(" (under: ")[0]
        for fault in self.faults:
            if "8,317" in claim and claim in fault.wrong:
                return {"passed": False, "reason": fault.gap}
        fact = next((f for f in self.brief.facts if claim in f.sentence), None)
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
        gaps = dict.fromkeys(("figures", "support"), " ".join(f.gap for f in self.faults))
        gaps = gaps if self.faults else {}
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


def _place(prompt: str, fact: Fact) -> str | None:
    """The id before it, if there are ids. None unless it is shown under its own address."""
    sources = re.finditer(
        rf'<(source\S*) address="{re.escape(fact.page.url)}"[^>]*>\n(.*?)\n</\1>', prompt, re.S
    )
    for source in sources:
        before, found, _ = source[2].partition(fact.sentence)
        if found:
            return "".join(re.findall(r"\[(p\d+)\] ", before)[-1:])
    return None


def _question(fact: Fact) -> str:
    return f"What has {fact.page.name} announced this week?"


def _query(fact: Fact, known: set[str]) -> str:
    """The fact's subject, in words that the writer has already been shown."""
    words = [word for word in dict.fromkeys(_WORD.findall(fact.sentence.lower())) if word in known]
    return " ".join(sorted(words, key=len, reverse=True)[:_QUERY_WORDS])


def _filler(tokens: int) -> str:
    return "x" * tokens * CHARACTERS_A_TOKEN
