"""What the judge is shown for a sentence, and what judging a whole report costs.

python -m benchmarks.sentences CORPUS

`cited_claims` gives, for each supported claim, the sets of its page's sentences that suffice. The
claim is graded with no quote from a writer to point the way, and counts if one whole set is in the
judge's request. The report has 40 sentences on 12 of `pages`, drawn anew for each seed. Its judge
is scripted, and is billed and timed as in `benchmarks.peer`, so thinking is not counted.
"""

import argparse
import gzip
import json
import os
import random
import sys
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks.peer.meter import Bill, Meter
from signoff.claude.client import Claude
from signoff.claude.spec import ModelSpec
from signoff.core.clock import Deadline
from signoff.core.draft.sentences import split
from signoff.core.markup import literal
from signoff.core.meter import Tally
from signoff.core.settings import Settings
from signoff.core.snapshot import Snapshot
from signoff.grading.evidence import Evidence
from signoff.grading.grader import grade
from signoff.grading.judge import Judge, Scratchpad
from signoff.grading.rubric import NO_RUBRIC, Rubric
from signoff.sources.fetcher import Fetcher
from signoff.sources.library import Library
from signoff.testing.judge import questions_in
from signoff.testing.messages import MessagesApi
from signoff.testing.replies import fenced_in
from signoff.testing.site import Site

MIN_SHOWN = 0.98
SENTENCES, PAGES = 40, 12
MAX_USD, MAX_SECONDS = 0.02, 15


def judge_at(api: MessagesApi) -> Judge:
    os.environ.update(api.environment)
    return Judge(Claude(Settings(), Tally(), Deadline(3600)), ModelSpec(), memory=Scratchpad())


def share_shown(corpus: Path) -> float:
    with gzip.open(corpus / "cited_claims" / "cases.jsonl.gz", "rt", encoding="utf-8") as file:
        cases = [case for case in map(json.loads, file) if case["label"] == "supported"]
    rubric = Rubric.model_validate({"criteria": [{"id": "support", "check": "support"}]})
    enough = 0
    with MessagesApi() as api:
        judge = judge_at(api)
        for case in cases:
            page = Snapshot.model_validate(
                {"address": "file:p", "text": "\n".join(case["evidence"])}
            )
            evidence = Evidence(Library(None, [page]).view(), case["meta"]["claim_title"])
            api.judge.requests.clear()
            grade(f"{literal(case['claim'])} [1]\n\n[1]: file:p", rubric, evidence, judge)
            passages = (text for r in api.judge.requests for text in fenced_in(r, "passage"))
            shown = "".join("".join(passages).split())
            seen = ["".join(line.split()) in shown for line in case["evidence"]]
            enough += any(all(seen[at] for at in one) for one in case["supporting_sentences"])
    print(f"Shown a sufficient set: {enough}/{len(cases)} supported claims")
    return enough / len(cases)


def sentences_of(page: Snapshot) -> list[str]:
    blocks = (block.text for block in page.document.blocks if not block.furniture)
    found = (text[start:end] for text in blocks for start, end in split(text))
    plain = (s for s in found if s.endswith(".") and not set(s) & set('"“”[]|/'))
    return [sentence for sentence in dict.fromkeys(plain) if 10 <= len(sentence.split()) <= 35]


def report_on(pages: list[Snapshot], chance: random.Random) -> str:
    """A section to a page. One sentence in ten is in an uncited summary."""
    own = [chance.sample(sentences_of(page), 3) for page in pages]
    summary = [sentences[0] for sentences in own[: SENTENCES - 3 * PAGES]]
    lines = ["# Brief", literal(" ".join(summary))]
    for n, sentences in enumerate(own, 1):
        lines += [f"## Part {'abcdefghijkl'[n - 1]}", f"{literal(' '.join(sentences))} [{n}]"]
    entries = (f'[{n}] "{own[n - 1][0]}" - Page - {p.address}' for n, p in enumerate(pages, 1))
    return "\n\n".join([*lines, "## Sources", *entries])


def draw_pages(corpus: Path, chance: random.Random) -> list[Snapshot]:
    files = sorted((corpus / "pages").glob("*.html.gz"))
    pages: list[Snapshot] = []
    with Site() as site, closing(Fetcher({"127.0.0.1"})) as fetcher:
        library = Library(fetcher, any_url=True)
        for file in chance.sample(files, len(files)):
            html = gzip.decompress(file.read_bytes())
            page = library.open(site.file(f"/{file.stem}", html, "text/html"))
            pages += [page] if page.live and len(sentences_of(page)) >= 3 else []
            if len(pages) == PAGES:
                break
    return pages


def bill_for(corpus: Path, seed: int) -> tuple[Bill, int]:
    """The first grading's bill, and how many sentences are judged after one is edited."""
    chance = random.Random(seed)
    pages = draw_pages(corpus, chance)
    text, evidence = report_on(pages, chance), Evidence(Library(None, pages).view(), "Brief us.")
    with Meter(settle=1) as api:
        judge = judge_at(api)
        verdict = grade(text, NO_RUBRIC, evidence, judge, verify=True)
        bill = Bill(list(api.calls), 0)
        api.judge.requests.clear()
        grade(text.replace(". [12]", ", it says. [12]"), NO_RUBRIC, evidence, judge, verify=True)
        again = len({name for request in api.judge.requests for name in questions_in(request)})
    print(
        f"Seed {seed}: ${bill.cost:.4f}, {bill.seconds:.1f} modelled s, {len(bill.calls)} calls; "
        f"{again} judged again. {verdict.summary}"
    )
    return bill, again


def main(corpus: Path, reports: int) -> int:
    shown = share_shown(corpus)
    bills, again = zip(*(bill_for(corpus, seed) for seed in range(reports)), strict=True)
    costs, seconds = [bill.cost for bill in bills], [bill.seconds for bill in bills]
    print(f"Cost: median ${median(costs):.4f}, most ${max(costs):.4f}")
    print(f"Modelled seconds: median {median(seconds):.1f}, most {max(seconds):.1f}")
    too_much = max(costs) >= MAX_USD or max(seconds) >= MAX_SECONDS or max(again) > 1
    return int(shown < MIN_SHOWN or too_much)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--reports", type=int, default=5)
    given = parser.parse_args()
    sys.exit(main(given.corpus, given.reports))
