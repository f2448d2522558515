"""CPU time of the code checks on drafts built from saved pages, and how it grows with the draft.

python -m benchmarks.grading_speed CORPUS/quotes

Pages are fetched first, and that time is reported apart. Every timing starts with cold caches.
"""

import argparse
import gc
import random
import sys
import time
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path

from benchmarks.quotes import read_cases, serve_pages
from signoff.core.verdict import Verdict
from signoff.grading.evidence import Evidence
from signoff.grading.grader import grade
from signoff.grading.rubric import Rubric
from signoff.sources.fetcher import Fetcher
from signoff.sources.library import Library
from signoff.testing.site import Site

CITATIONS = 30
MAX_SECONDS = 0.5
MAX_GROWTH = 12
REPEATS = 5

CRITERIA = [
    {"check": "citations"},
    {"check": "figures"},
    {"check": "freshness", "days": 14, "share": 0.6},
    {"check": "source_mix", "primary": ["127.0.0.1"]},
    {"check": "banned_phrases", "phrases": ["might", "seems"]},
    {"check": "cited", "sections": ["Findings"]},
]


def draft_of(quotes: list[tuple[str, str]]) -> str:
    """Each claim restates its quote, so its figures have to be looked up too."""
    claims = "".join(f"- It reads: {quote} [{n}]\n" for n, (quote, _) in enumerate(quotes, 1))
    sources = "".join(f'[{n}] "{q}" - Page - {url}\n' for n, (q, url) in enumerate(quotes, 1))
    return f"# Brief\n\n## Findings\n{claims}\n## Sources\n{sources}"


def pick(cases: list[dict[str, str]], urls: dict[str, str], count: int) -> list[tuple[str, str]]:
    """Quotes from the same 30 pages in turn, so that only the draft grows."""
    chance = random.Random(0)
    by_page = {name: [c["quote"] for c in cases if c["page"] == name] for name in sorted(urls)}
    names = chance.sample([name for name, quotes in by_page.items() if quotes], CITATIONS)
    return [(chance.choice(by_page[name]), urls[name]) for name in islice(cycle(names), count)]


def clear_caches() -> None:
    modules = [module for name, module in sys.modules.items() if name.startswith("signoff.")]
    for value in (value for module in modules for value in vars(module).values()):
        if hasattr(value, "cache_clear"):
            value.cache_clear()


def timed(text: str, rubric: Rubric, evidence: Evidence) -> tuple[float, Verdict]:
    """The median of several gradings."""
    seconds = []
    for _ in range(REPEATS):
        clear_caches()
        gc.collect()
        start = time.process_time()
        verdict = grade(text, rubric, evidence)
        seconds.append(time.process_time() - start)
    return sorted(seconds)[REPEATS // 2], verdict


def main(folder: Path) -> int:
    rubric = Rubric.model_validate({"criteria": [{"id": c["check"], **c} for c in CRITERIA]})
    cases = read_cases(folder)
    true, false = ([c for c in cases if (c["expect"] == "match") is kind] for kind in (True, False))
    with Site() as site, closing(Fetcher({"127.0.0.1"})) as fetcher:
        urls = serve_pages(site, folder, cases)
        evidence = Evidence(Library(fetcher, any_url=True).view())
        start = time.process_time()
        evidence.library.open_all(url for _, url in pick(true, urls, CITATIONS))
        reading = time.process_time() - start
        small, verdict = timed(draft_of(pick(true, urls, CITATIONS)), rubric, evidence)
        large, _ = timed(draft_of(pick(true, urls, 10 * CITATIONS)), rubric, evidence)
        wrong, _ = timed(draft_of(pick(false, urls, CITATIONS)), rubric, evidence)
        most = max(site.hits(f"/{name}") for name in urls)
    print(f"Serving, fetching and reading {CITATIONS} pages: {reading:.2f} s of CPU")
    print(f"{CITATIONS} citations: {small:.2f} s of CPU. {verdict.summary}")
    print(f"{CITATIONS} false quotes: {wrong:.2f} s of CPU, {wrong / small:.1f} times that")
    print(f"{10 * CITATIONS} citations: {large / small:.1f} times that")
    print(f"Most requests for one URL: {most}")
    broke = verdict.marked("ungraded")
    return int(bool(broke) or small >= MAX_SECONDS or large > MAX_GROWTH * small or most > 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    sys.exit(main(parser.parse_args().folder))
