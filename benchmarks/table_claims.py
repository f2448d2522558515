"""True and false claims about real financial tables, checked by code alone.

python -m benchmarks.table_claims CORPUS/table_claims [--half tuning] [--list]

Each table is served inside a page on loopback, and read by the real fetcher.
"""

import json
import sys
from contextlib import closing
from pathlib import Path

from benchmarks.claims import gaps, measure_halves, share
from signoff.sources.fetcher import Fetcher
from signoff.sources.library import Library
from signoff.testing.site import Site

MAX_TRUE_BOUNCED, MAX_FALSE_PASSED = 0.02, 0.05


def measure(cases: list[dict], listing: bool) -> bool:
    with Site() as site, closing(Fetcher({"127.0.0.1"})) as fetcher:
        urls = [site.page(f"/{case['id']}", case["html"], "Annual report") for case in cases]
        pages = Library(fetcher, any_url=True).open_all(urls)
    wrong: dict[bool, list[bool]] = {True: [], False: []}
    for case, url in zip(cases, urls, strict=True):
        for claim in case["claims"]:
            found = gaps(claim["text"], pages[url])
            wrong[claim["true"]].append(bool(found) == claim["true"])
            if listing and wrong[claim["true"]][-1]:
                print(f"  {case['id']}, {claim['kind']}: {claim['text']}", *found)
    bounced, passed = ((sum(wrong[true]), len(wrong[true])) for true in (True, False))
    print(f"  True claims bounced: {share(*bounced)}\n  False claims passed: {share(*passed)}")
    return bounced[0] <= MAX_TRUE_BOUNCED * bounced[1] and passed[0] <= MAX_FALSE_PASSED * passed[1]


def load(corpus: Path) -> list[dict]:
    return [json.loads(line) for line in (corpus / "cases.jsonl").read_bytes().splitlines()]


if __name__ == "__main__":
    sys.exit(measure_halves(__doc__, load, measure))
