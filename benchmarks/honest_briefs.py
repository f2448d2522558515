"""False alarms of the code checks on briefs that were written without sight of them.

python -m benchmarks.honest_briefs CORPUS/quotes BRIEFS

Each Markdown file in BRIEFS cites `https://corpus.example/<page file name>`. Those addresses are
answered from the corpus, so nothing is fetched from the web. Every gap is listed, since only a
reader can tell a false alarm from a writer's real mistake. There is no judge, so an open figure,
date or name fails its brief. A contradicted one is worse: no judge could have passed it.
"""

import argparse
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

from benchmarks.quotes import read_cases, serve_pages
from signoff.core.draft import Draft
from signoff.core.snapshot import Snapshot
from signoff.core.text import read_text
from signoff.grading.evidence import Evidence
from signoff.grading.facts.audit import audit
from signoff.grading.grader import grade
from signoff.grading.rubric import Rubric
from signoff.sources.fetcher import Fetcher
from signoff.sources.library import Library
from signoff.testing.site import Site

HOST = "https://corpus.example"
CRITERIA = [{"id": name, "check": name} for name in ("citations", "figures", "names")]


def corpus_snapshots(corpus: Path) -> list[Snapshot]:
    """Read over loopback by the real fetcher, and then given the addresses that briefs cite."""
    with Site() as site, closing(Fetcher({"127.0.0.1"})) as fetcher:
        urls = serve_pages(site, corpus, read_cases(corpus))
        pages = Library(fetcher, any_url=True).open_all(urls.values())
    return [
        pages[url].model_copy(update={"address": f"{HOST}/{name}"}) for name, url in urls.items()
    ]


def main(corpus: Path, folder: Path, task: str, exempt: list[str]) -> int:
    if not (briefs := sorted(folder.glob("*.md"))):
        sys.exit(f"{folder} holds no Markdown files.")
    criteria = [CRITERIA[0], *(criterion | {"exempt": exempt} for criterion in CRITERIA[1:])]
    rubric = Rubric.model_validate({"criteria": criteria})
    evidence = Evidence(Library(None, corpus_snapshots(corpus)).view(), task=task)
    failed, states = 0, Counter[str]()
    for brief in briefs:
        verdict = grade(read_text(brief), rubric, evidence)
        failed += verdict.result != "satisfied"
        draft = Draft.parse(read_text(brief))
        found = audit(draft, evidence)
        states.update(fact.state for each in draft.sentences for fact in found.facts(each))
        print(f"{brief.name}: {verdict.result}")
        for finding in verdict.marked("fail") + verdict.marked("ungraded"):
            print("\n".join(f"  {finding.id}: {gap}" for gap in finding.to_mend))
    print(", ".join(f"{states[state]} {state}" for state in ("proved", "open", "contradicted")))
    print(f"Briefs failed: {failed}/{len(briefs)}")
    return int(states["contradicted"] > 0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("briefs", type=Path)
    parser.add_argument("--task", default="", help="The task that the writers were given.")
    parser.add_argument("--exempt", action="append", default=[], help="A section of advice.")
    given = parser.parse_args()
    sys.exit(main(given.corpus, given.briefs, given.task, given.exempt))
