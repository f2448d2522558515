"""Wikipedia's sentences against the pages that they cite, checked by code alone.

python -m benchmarks.cited_claims CORPUS/cited_claims [--half tuning] [--list]

The article's title stands in for the task. The data set gives a page as sentences, with its title
and date among them.
"""

import gzip
import json
import re
import sys
from datetime import date
from pathlib import Path

from benchmarks.claims import gaps, measure_halves, share
from signoff.core.document import Document
from signoff.core.snapshot import Snapshot

MIN_CAUGHT, MAX_BOUNCED = 0.35, 0.05


def page_of(case: dict) -> Snapshot:
    text = "\n".join(case["evidence"])
    dated = re.search(r"PUBLISHED DATETIME: (\d{4}-\d\d-\d\d)", text)
    return Snapshot(
        address="https://corpus.example/page",
        document=Document.from_text(text),
        published=date.fromisoformat(dated[1]) if dated else None,
    )


def measure(cases: list[dict], listing: bool) -> bool:
    failed: dict[bool, list[bool]] = {True: [], False: []}
    for case in cases:
        found = gaps(case["claim"], page_of(case), f"Write about {case['meta']['claim_title']}.")
        supported = case["label"] == "supported"
        failed[supported].append(bool(found))
        if listing and supported and found:
            print(f"  {case['meta']['id']}: {case['claim']}", *found, sep="\n    ")
    bounced, caught = ((sum(failed[label]), len(failed[label])) for label in (True, False))
    print(f"  Not fully supported, and caught: {share(*caught)}")
    print(f"  Supported, and bounced: {share(*bounced)}")
    return caught[0] >= MIN_CAUGHT * caught[1] and bounced[0] <= MAX_BOUNCED * bounced[1]


def load(corpus: Path) -> list[dict]:
    lines = gzip.decompress((corpus / "cases.jsonl.gz").read_bytes()).splitlines()
    return [json.loads(line) for line in lines]


if __name__ == "__main__":
    sys.exit(measure_halves(__doc__, load, measure))
