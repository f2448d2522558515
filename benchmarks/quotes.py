"""False accepts and false rejects of the quote check, on saved pages served over loopback.

python -m benchmarks.quotes CORPUS/quotes

The folder holds `pages/` and `cases.jsonl`, whose lines have `page`, `content_type`, `quote`,
`expect` (`match` or `not_found`) and `kind`.
"""

import argparse
import json
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

from signoff.core.draft import Draft
from signoff.grading.checks.citations import Citations, proofs
from signoff.grading.evidence import Evidence
from signoff.sources.fetcher import Fetcher
from signoff.sources.library import Library
from signoff.testing.site import Site

MAX_FALSE_REJECTS = 0.01


def read_cases(folder: Path) -> list[dict[str, str]]:
    with (folder / "cases.jsonl").open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def serve_pages(site: Site, folder: Path, cases: list[dict[str, str]]) -> dict[str, str]:
    """From each page's name to its URL."""
    types = {case["page"]: case["content_type"] for case in cases}
    return {
        name: site.file(f"/{name}", (folder / "pages" / name).read_bytes(), content_type)
        for name, content_type in types.items()
    }


def accepted(quote: str, url: str, evidence: Evidence) -> bool:
    """Through the draft parser too, as a real citation goes."""
    draft = Draft.parse(f'A claim [1].\n\n## Sources\n[1] "{quote}" - Title - {url}\n')
    return proofs(draft, evidence, [Citations(id="citations")])[0].quote == "match"


def main(folder: Path) -> int:
    cases = read_cases(folder)
    with Site() as site, closing(Fetcher({"127.0.0.1"})) as fetcher:
        urls = serve_pages(site, folder, cases)
        evidence = Evidence(Library(fetcher, any_url=True).view())
        dead = [page for page in evidence.library.open_all(urls.values()).values() if not page.live]
        wrong = [
            case
            for case in cases
            if accepted(case["quote"], urls[case["page"]], evidence) != (case["expect"] == "match")
        ]
    for page in dead:
        print(f"not live: {page.address}: {page.problem}")
    for case in wrong:
        print(f"expected {case['expect']} ({case['kind']}, {case['page']}): {case['quote']}")
    total, missed = Counter(c["expect"] for c in cases), Counter(c["expect"] for c in wrong)
    print(f"Pages judged live: {len(urls) - len(dead)}/{len(urls)}")
    print(f"False accepts: {missed['not_found']}/{total['not_found']}")
    print(f"False rejects: {missed['match']}/{total['match']}")
    return int(
        bool(dead or missed["not_found"]) or missed["match"] > MAX_FALSE_REJECTS * total["match"]
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    sys.exit(main(parser.parse_args().folder))
