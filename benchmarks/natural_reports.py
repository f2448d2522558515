"""The whole default gate, with a real judge, on reports written without sight of the checks.

python -m benchmarks.natural_reports CORPUS/pages benchmarks/reports/fourth honest
python -m benchmarks.natural_reports CORPUS/pages benchmarks/reports/fourth planted

The judge is whatever ANTHROPIC_API_KEY and ANTHROPIC_BASE_URL reach. Pages are the corpus's saved
copies, so nothing is fetched. `planted` puts a report's three errors in at once, each on its own
line, and counts one as stopped if a sentence that it changed is unbacked.
"""

import argparse
import gzip
import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date
from pathlib import Path

from signoff.claude.client import Claude
from signoff.claude.spec import ModelSpec
from signoff.core.clock import Deadline
from signoff.core.draft import Draft
from signoff.core.meter import Tally
from signoff.core.settings import Settings
from signoff.core.snapshot import Snapshot
from signoff.core.verdict import Verdict
from signoff.grading.evidence import Evidence
from signoff.grading.grader import grade
from signoff.grading.judge import Judge
from signoff.grading.rubric import NO_RUBRIC
from signoff.sources.fetcher import Fetcher
from signoff.sources.library import Library
from signoff.testing.site import Site

WRITTEN_ON = date(2027, 1, 4)
MAX_BOUNCED, MIN_STOPPED = 1 / 20, 57 / 60
# An entry gives its quote as a span of its page's `main_content`, which stays in the corpus.
_ENTRY = re.compile(r'^(\[\d+\]) "(\d+):(\d+)"(.* - )(\S+)$', re.M)

Row = dict[str, str]


def lines_of(file: Path) -> list[Row]:
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def with_quotes(text: str, truth: dict[str, Row]) -> str:
    def entry(found: re.Match[str]) -> str:
        quote = " ".join(truth[found[5]]["main_content"][int(found[2]) : int(found[3])].split())
        return f'{found[1]} "{quote}"{found[4]}{found[5]}'

    return _ENTRY.sub(entry, text)


def read_pages(corpus: Path, rows: list[Row]) -> dict[str, Snapshot]:
    """Over loopback by the real fetcher, and then given their own addresses."""
    with Site() as site, closing(Fetcher({"127.0.0.1"})) as fetcher:
        library, pages = Library(fetcher, any_url=True), {}
        for row in rows:
            html = gzip.decompress((corpus / row["page"]).read_bytes())
            page = library.open(site.file(f"/{row['page']}", html, "text/html; charset=utf-8"))
            pages[row["url"]] = page.model_copy(update={"address": row["url"], "private": False})
    return pages


def graded(text: str, task: str, pages: dict[str, Snapshot]) -> Verdict:
    cited = [pages[url] for url in dict.fromkeys(c.address for c in Draft.parse(text).citations)]
    evidence = Evidence(Library(None, cited).view(), task, WRITTEN_ON)
    judge = Judge(Claude(Settings(), Tally(), Deadline(3600)), ModelSpec())
    return grade(text, NO_RUBRIC, evidence, judge, verify=True)


def is_stopped(error: Row, honest: str, verdict: Verdict) -> bool:
    line = honest[: honest.index(error["old"])].count("\n") + 1
    unchanged = {sentence.text for sentence in Draft.parse(honest).sentences}
    changed = (s for s in verdict.sentences if s.line == line and s.text not in unchanged)
    cells = (s for s in verdict.sentences if s.line == line)
    is_row = honest.splitlines()[line - 1].startswith("|")
    return any(s.standing == "unbacked" for s in (cells if is_row else changed))


def main(corpus: Path, folder: Path, kind: str, only: list[str]) -> int:
    truth = {row["url"]: row for row in lines_of(corpus / "truth.jsonl")}
    tasks = json.loads((folder / "tasks.json").read_text(encoding="utf-8"))
    files = {name: (folder / f"{name}.md").read_text(encoding="utf-8") for name in only or tasks}
    honest = {name: with_quotes(text, truth) for name, text in files.items()}
    errors = [
        e for e in lines_of(folder / "errors.jsonl") if kind == "planted" and e["report"] in honest
    ]
    texts = dict(honest)
    for error in errors:
        texts[error["report"]] = texts[error["report"]].replace(error["old"], error["new"], 1)
    urls = {found[5] for text in files.values() for found in _ENTRY.finditer(text)}
    pages = read_pages(corpus, [truth[url] for url in urls])
    with ThreadPoolExecutor(len(texts)) as pool:
        results = pool.map(lambda name: graded(texts[name], tasks[name], pages), texts)
        verdicts = dict(zip(texts, results, strict=True))
    for name, verdict in verdicts.items():
        print(f"{name}: {verdict.result}. {verdict.summary}")
        for finding in verdict.marked("fail") + verdict.marked("ungraded"):
            print("\n".join(f"  {finding.id}: {gap}" for gap in finding.to_mend))
    if kind == "honest":
        bounced = sum(verdict.result != "satisfied" for verdict in verdicts.values())
        print(f"Bounced: {bounced} of {len(verdicts)}")
        return int(bounced > MAX_BOUNCED * len(verdicts))
    missed = [e for e in errors if not is_stopped(e, honest[e["report"]], verdicts[e["report"]])]
    for error in missed:
        print(f"Missed in {error['report']} ({error['kind']}): {error['new']}")
    print(f"Stopped: {len(errors) - len(missed)} of {len(errors)}")
    return int(len(errors) - len(missed) < MIN_STOPPED * len(errors))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("reports", type=Path)
    parser.add_argument("kind", choices=["honest", "planted"])
    parser.add_argument("only", nargs="*", help="The reports to grade. Default: all.")
    given = parser.parse_args()
    sys.exit(main(given.corpus, given.reports, given.kind, given.only))
