"""Faults planted in drafts made from saved pages, graded with a judge that approves everything.

python -m benchmarks.planted_faults CORPUS/quotes [--seed N] [--drafts N]

A clean draft restates passages that hold figures, half of them respelled ("40%" as "40 percent").
Each faulty draft is a clean one with one change. Whether code could see a fault is decided here,
by plain search and without the checks: a changed figure that also stands on the cited page, or a
swapped citation whose new page has the claim's numbers too, is left to the `support` judge. Those
are counted apart.
"""

import argparse
import os
import random
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from pathlib import Path

from benchmarks.quotes import read_cases, serve_pages
from signoff.claude.client import Claude
from signoff.claude.spec import ModelSpec
from signoff.core.clock import Deadline
from signoff.core.draft import Draft
from signoff.core.markup import literal
from signoff.core.meter import Tally
from signoff.core.settings import Settings
from signoff.core.snapshot import Snapshot
from signoff.grading.evidence import Evidence
from signoff.grading.grader import grade
from signoff.grading.judge import Judge
from signoff.grading.mutations import PLANTERS, Fault
from signoff.grading.rubric import Rubric
from signoff.sources.fetcher import Fetcher
from signoff.sources.library import Library
from signoff.testing.messages import MessagesApi
from signoff.testing.site import Site

MIN_FAULTS = 500
MAX_CLEAN_FAILED = 0.02
SECTIONS = ("Findings", "Background")
RUBRIC = {
    "criteria": [
        {"id": "sections", "check": "sections", "sections": SECTIONS},
        {"id": "cited", "check": "cited"},
        {"id": "citations", "check": "citations"},
        {"id": "figures", "check": "figures"},
        {"id": "hedges", "check": "banned_phrases", "phrases": ["it seems that this"]},
        {"id": "useful", "judge": "A founder could act on it."},
    ]
}

# Plain search cannot tell whether code could see these.
_FOR_THE_JUDGE = (
    *("swapped subject", "wrong date", "lost qualifier"),
    *("uncited invention", "overstated headline"),
)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_FIGURE = re.compile(r"[$€£]\d|\d ?(?:%|€|Euro\b)|\b\d{2,3}(?:,\d{3})* [a-z]{3,}s\b")
_PRICE = re.compile(r"\$(\d+(?:,\d{3})*(?:\.\d\d)?)(?![\w,.]?\d|\w| [mb]illion)")
_RESPELLINGS = (
    (_PRICE, r"USD \1"),
    (r"(?<=\d) ?%", " percent"),
    (r"/(?:mo|[Mm]onth)\b", " a month"),
)
# From each fault's name to what it looks for in a claim, and what it puts there.
_SWAPS = {
    "wrong currency": (_PRICE, r"£\1"),
    "wrong scale": (_PRICE, r"$\1 billion"),
    "wrong period": (r"(\$[\d,.]+)(?:/| per | a )(?:mo|[Mm]onth|[Hh]our|hr)\b", r"\1 per week"),
    "percent as price": (r"(?<![\w.,-])(\d+\.\d+|\d\d)(?:%| percent)", r"£\1"),
    "one digit changed": (r"(?<=\$)[1-8](?=\d)", lambda found: str(int(found[0]) + 1)),
    "invented figure": (r"(?= \[\d+\]$)", ", and it has 73,519 customers"),
    "wrong arithmetic": (_PRICE, r"$\1 (or $8,642.13 a year)"),
    "dropped mark": (r" \[\d+\]$", ""),
    "dangling mark": (r"(?<= \[)\d+(?=\]$)", "77"),
}


def passages(page: Snapshot) -> list[str]:
    """Sentences and price-card lines that hold a figure and are short enough to quote."""
    # A clean draft does not give struck text as current, nor digits that need a browser to read.
    blocks = [block for block in page.document.blocks if not (block.unsure or block.struck)]
    lines = [block.text for block in blocks]
    pairs = (pair for pair in pairwise(blocks) if pair[0].card == pair[1].card)
    cards = [f"{a.text} {b.text}" for a, b in pairs if len(b.text.split()) < 4]
    sentences = [part for line in lines for part in re.split(r"(?<=[a-z]{3}[.!?]) (?=[A-Z])", line)]
    return [
        text
        for text in dict.fromkeys(sentences + cards)
        if _FIGURE.search(text) and 4 <= len(text.split()) <= 40 and not re.search(r'["\[\]]', text)
    ]


def clean_draft(chance: random.Random, material: dict[str, list[str]]) -> str:
    body, entries = ["# Brief"], []
    for n, url in enumerate(chance.sample(sorted(material), 4), 1):
        claim = quote = chance.choice(material[url])
        for old, new in _RESPELLINGS if chance.random() < 0.5 else ():
            claim = re.sub(old, new, claim)
        body += [f"\n## {SECTIONS[n // 2]}"] if n % 2 else []
        body.append(f"- It says: {literal(claim)} [{n}]".replace(r"\$", "$"))
        entries.append(f'[{n}] "{quote}" - Title - {url}')
    return "\n".join([*body, "\n## Sources", *entries])


def faults_in(draft: Draft) -> Iterator[tuple[str, list[Fault]]]:
    planters = ((name, planter) for name, planter in PLANTERS.items() if name not in _FOR_THE_JUDGE)
    yield from ((name, list(planter(draft))) for name, planter in planters)
    claims = list(re.finditer(r"^- .*", draft.text, re.M))
    for name, (old, new) in _SWAPS.items():
        changed = ((claim, re.sub(old, new, claim[0], count=1)) for claim in claims)
        yield (
            name,
            [
                Fault(draft.text.count("\n", 0, claim.start()) + 1, claim[0], text, claim.start())
                for claim, text in changed
                if text != claim[0]
            ],
        )


def code_can_see(kind: str, fault: Fault, faulty: Draft, library: Library) -> bool:
    """False if every number of the changed claim is also on the page that it cites."""
    if kind not in ("changed figure", "one digit changed", "swapped citation"):
        return True
    claim = next(claim for claim in faulty.claims if claim.line == fault.line)
    page = " ".join(library.open(citation.address).text for citation in faulty.cited_by(claim))
    # Rounding is accepted, so $24.99 on the page also stands for $25.
    rounded = {str(round(float(found))) for found in re.findall(r"(?<=\$)\d+\.\d\d\b", page)}
    return not _numbers(claim.text) <= _numbers(page) | rounded


def _numbers(text: str) -> set[str]:
    return {found.removesuffix(".00").replace(",", "") for found in _NUMBER.findall(text)}


def measure(evidence: Evidence, approver: Judge, urls: list[str], seed: int, drafts: int) -> int:
    chance, rubric = random.Random(seed), Rubric.model_validate(RUBRIC)
    pages = evidence.library.open_all(urls)
    material = {url: found for url, page in pages.items() if (found := passages(page))}
    planted, passed, bounced = Counter[str](), Counter[str](), 0
    for _ in range(drafts):
        text = clean_draft(chance, material)
        if (verdict := grade(text, rubric, evidence, approver)).result != "satisfied":
            bounced += 1
            print(
                "clean draft failed:", *(f.reason for f in verdict.findings if f.status != "pass")
            )
            continue
        kinds = [(kind, faults) for kind, faults in faults_in(Draft.parse(text)) if faults]
        for kind, faults in chance.sample(kinds, min(len(kinds), 5)):
            faulty = (fault := chance.choice(faults)).planted_in(text)
            visible = code_can_see(kind, fault, Draft.parse(faulty), evidence.library)
            kind = kind if visible else "(numbers also on the page)"
            planted[kind] += 1
            if grade(faulty, rubric, evidence, approver).result == "satisfied":
                passed[kind] += 1
                if visible:
                    print(f"{kind} passed: {faulty.splitlines()[fault.line - 1]}")
    for kind, count in sorted(planted.items()):
        print(f"{kind:28} {passed[kind]:3} of {count:3} passed")
    seen, missed = (sum(n for k, n in c.items() if k[0] != "(") for c in (planted, passed))
    print(f"Faults that code can see and that passed: {missed}/{seen}")
    print(f"Clean drafts failed: {bounced}/{drafts}, from {len(material)} pages")
    return int(missed > 0 or seen < MIN_FAULTS or bounced > MAX_CLEAN_FAILED * drafts)


def main(folder: Path, seed: int, drafts: int) -> int:
    with Site() as site, MessagesApi() as api, closing(Fetcher({"127.0.0.1"})) as fetcher:
        os.environ.update(api.environment)
        approver = Judge(Claude(Settings.load(folder), Tally(), Deadline(3600)), ModelSpec())
        urls = serve_pages(site, folder, read_cases(folder))
        evidence = Evidence(Library(fetcher, any_url=True).view())
        return measure(evidence, approver, list(urls.values()), seed, drafts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--drafts", type=int, default=200, help="Each gets five faults.")
    given = parser.parse_args()
    sys.exit(main(given.folder, given.seed, given.drafts))
