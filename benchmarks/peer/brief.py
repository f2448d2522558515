"""The job that both sides are given, and the drafts that both writers hand in."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from random import Random

from benchmarks.peer.pages import Page
from signoff.testing.prompt_cache import count_tokens

BRIEF_TOKENS = 2400
TASK = "Write this week's brief on the watched pages for our founders, with three next steps."

# What the peer is told of each criterion, and how Signoff holds a draft to it.
CRITERIA = {
    "Has Summary, Findings and Next steps": {
        "id": "sections",
        "check": "sections",
        "sections": ["Summary", "Findings", "Next steps"],
    },
    "Every finding has a citation": {"id": "cited", "check": "cited", "section": "Findings"},
    "Every quote is verbatim on its page": {"id": "citations", "check": "citations"},
    "Every figure is on the cited page": {"id": "figures", "check": "figures"},
    "The cited page backs each claim": {"id": "support", "check": "support"},
    **{
        sentence: {"id": name, "judge": sentence}
        for name, sentence in {
            "lead": "The summary says what matters most",
            "whole": "Every finding stands by itself",
            "small-steps": "One person can do each next step",
        }.items()
    },
}

_SUMMARY = """\
The watched pages differ most in how openly they state their terms. Those that give exact figures \
are the easiest for a buyer to compare with us, so our own pricing page needs attention first."""
_NEXT_STEPS = """\
- Set our pricing page beside the findings above, and mark each place where ours says less.
- Send the sales team the findings that buyers are likeliest to raise, with a short answer to each.
- Ask support which of these subjects customers brought up this week, and add them to the list."""

_QUOTE_WORDS = 12
_FIGURE = re.compile(r"(?<= )\$?[1-9]\d{1,2}%?(?= [a-z])")


@dataclass(frozen=True)
class Fact:
    page: Page
    sentence: str
    # Its page is no source, but a hit of one of the searches.
    by_search: bool = False

    @property
    def quote(self) -> str:
        return " ".join(self.sentence.split()[:_QUOTE_WORDS]).rstrip(",;:")


@dataclass(frozen=True)
class Fault:
    """A finding with a wrong figure."""

    wrong: str
    right: str

    @property
    def gap(self) -> str:
        return f'The page has another figure than the finding "{self.wrong[:60]}".'


@dataclass(frozen=True)
class Brief:
    facts: Sequence[Fact]

    @property
    def text(self) -> str:
        entries = (
            f'[{n}] "{f.quote}" - {f.page.name} - {f.page.url}' for n, f in enumerate(self.facts, 1)
        )
        body = self.citing(map(str, range(1, len(self.facts) + 1)))
        return "\n".join([body, "", "## Sources", *entries])

    def citing(self, marks: Iterable[str]) -> str:
        """All but the Sources section, with one of these after each finding."""
        marked = zip(self.facts, marks, strict=True)
        findings = "\n".join(f"- {fact.sentence} [{mark}]" for fact, mark in marked)
        return (
            f"# Weekly brief\n\n## Summary\n{_SUMMARY}\n\n## Findings\n{findings}\n\n"
            f"## Next steps\n{_NEXT_STEPS}"
        )

    @property
    def faults(self) -> list[Fault]:
        """A wrong figure in each of two findings. Signoff's writer could not misquote."""
        findings = [f"- {fact.sentence}" for fact in self.facts if _FIGURE.search(fact.sentence)]
        return [Fault(_FIGURE.sub(_another, right, count=1), right) for right in findings[:2]]


def with_faults(text: str, faults: Iterable[Fault]) -> str:
    for fault in faults:
        text = text.replace(fault.right, fault.wrong)
    return text


def _another(figure: re.Match[str]) -> str:
    return re.sub(r"\d+", "8,317", figure[0])


def first_brief(pages: list[Page], seed: int, hits: Sequence[Page] = ()) -> Brief:
    """With one finding from each of `hits`."""
    found = [replace(_facts([hit], seed)[-1], by_search=True) for hit in hits]
    return _filled([*found, *_facts(pages, seed)])


def later_brief(pages: list[Page], before: list[Page], last: Brief, seed: int) -> Brief:
    """Two findings in three are news. The rest did not change, and half of those were not cited."""
    old = {page.url: page.text for page in before}
    said = {fact.sentence for fact in last.facts}
    facts = _facts(pages, seed + 1)
    standing = [fact for fact in facts if fact.sentence in old[fact.page.url]]
    news = (fact for fact in facts if fact.sentence not in old[fact.page.url])
    again = (fact for fact in standing if fact.sentence in said)
    background = (fact for fact in standing if fact.sentence not in said)
    turns = zip_longest(news, news, again, news, news, background)
    return _filled(filter(None, chain.from_iterable(turns)))


def _facts(pages: list[Page], seed: int) -> list[Fact]:
    facts = list({s: Fact(page, s) for page in pages for s in page.findings}.values())
    Random(seed).shuffle(facts)
    # A brief favours figures, and one is needed for a fault.
    figures = [fact for fact in facts if _FIGURE.search(fact.sentence)]
    others = [fact for fact in facts if not _FIGURE.search(fact.sentence)]
    return list(filter(None, chain.from_iterable(zip_longest(figures, others))))


def _filled(facts: Iterable[Fact]) -> Brief:
    briefs = [Brief([])]
    for fact in facts:
        briefs.append(Brief([*briefs[-1].facts, fact]))
        if count_tokens(briefs[-1].text) >= BRIEF_TOKENS:
            return min(briefs, key=lambda brief: abs(count_tokens(brief.text) - BRIEF_TOKENS))
    raise ValueError("These pages have too few plain sentences for a brief.")
