"""What share of the passages that a writer with everything cites does the reader pick?

python -m benchmarks.reader_recall CORPUS/pages FOLDER writer
python -m benchmarks.reader_recall CORPUS/pages FOLDER reader

Each asks whatever ANTHROPIC_API_KEY and ANTHROPIC_BASE_URL reach, and leaves its answers in FOLDER.
Once both are there, the shares are printed. Pages are the corpus's saved copies.
"""

import argparse
import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.natural_reports import WRITTEN_ON, lines_of, read_pages
from signoff.claude.client import Claude
from signoff.claude.spec import DEFAULT_WRITER, ModelSpec
from signoff.core.clock import Deadline
from signoff.core.draft import Draft
from signoff.core.meter import Tally
from signoff.core.settings import Settings
from signoff.core.snapshot import Snapshot
from signoff.core.text import estimate_tokens
from signoff.grading.checks.citations import Citations
from signoff.grading.checks.passages import passage_gaps
from signoff.grading.evidence import Evidence
from signoff.grading.pointers import resolve
from signoff.sources.layout import lay_out
from signoff.sources.library import Library
from signoff.sources.memory import Reading
from signoff.sources.passages import Numbering
from signoff.workspace.deployment import Deployment
from signoff.writing import prompts
from signoff.writing.reader import Reader
from signoff.writing.selection import select
from signoff.writing.writer import Assignment

TASKS = {
    "Recommend accounting software for our network of freelancers: prices, limits and who each "
    "suits, and whether they need a website builder too. One page.": "4251 4252 4858 4605 4607",
    "Brief our CTO on real-time analytics platforms and service firms: which to shortlist for a "
    "team of five, what they cost, and their weak points. One page.": "0301 0314 0170 1054 4292",
    "Write a one-page brief for our HR lead on a staff wellness programme: what the evidence "
    "says on meditation, and which fitness offers are growing.": "0348 0033 0228 0084 0263 4874",
    "We are planning a customer conference for 300. Write a one-page brief on this year's event "
    "trends, catering quantities and the mistakes to avoid.": "0051 0202 0172 0361 0319 2301",
    "Write this week's one-page digest of AI engineering news for our platform team, with the "
    "measured results and what we should try.": "0386 0390 0444 0472 0438 0451 0446 3016",
}
SOURCE_TOKENS = Deployment.model_fields["source_tokens"].default


def answer(role: str, task: str, pages: list[Snapshot]) -> str:
    """The writer's draft, or what the writer is shown once the reader has picked."""
    material = lay_out([Reading(page) for page in pages], Numbering(pages))
    claude, assignment = (
        Claude(Settings(), Tally(), Deadline(3600)),
        Assignment(task, "", WRITTEN_ON),
    )
    if role == "reader":
        pick = partial(Reader(claude, ModelSpec()).pick, purpose=assignment.request)
        return select(material, SOURCE_TOKENS, pick)
    opening = prompts.opening(Assignment(task, "", WRITTEN_ON, sources=material.shown()))
    asked = {"system": prompts.system(), "messages": [{"role": "user", "content": opening}]}
    return claude.ask(ModelSpec(model=DEFAULT_WRITER), "write", **asked).text


def compare(jobs: dict[str, list[Snapshot]], drafts: list[str], shown: list[str]) -> None:
    print("| Task | Tokens | Shown | Passages cited | Of them picked | Citation gaps |")
    print("|---|---|---|---|---|---|")
    all_cited = all_picked = 0
    for (task, pages), written, text in zip(jobs.items(), drafts, shown, strict=True):
        done = resolve(written, pages)
        draft = Draft.parse(done.text)
        evidence = Evidence(Library(None, pages).view(), task, passages=done.marks)
        gaps = [*passage_gaps(draft, evidence), *Citations(id="c").run(draft, evidence).gaps]
        cited = {passage.number for passage in done.marks.values()}
        picked = sum(f"[p{number}] " in text for number in cited)
        all_cited, all_picked = all_cited + len(cited), all_picked + picked
        whole = lay_out([Reading(page) for page in pages], Numbering(pages)).tokens
        row = [task[:40], f"{whole:,}", f"{estimate_tokens(text):,}", len(cited), picked, gaps or 0]
        print(f"| {' | '.join(map(str, row))} |")
    print(f"Picked: {all_picked} of {all_cited} ({all_picked / all_cited:.0%})")


def main(corpus: Path, folder: Path, role: str) -> None:
    rows = {row["page"].partition(".")[0]: row for row in lines_of(corpus / "truth.jsonl")}
    jobs = {}
    for task, names in TASKS.items():
        pages = read_pages(corpus, [rows[name] for name in names.split()]).values()
        jobs[task] = list(map(Numbering().give, pages))
    folder.mkdir(parents=True, exist_ok=True)
    files = {name: folder / f"{name}.json" for name in ("writer", "reader")}
    if not files[role].exists():
        with ThreadPoolExecutor(len(jobs)) as pool:
            answers = list(pool.map(partial(answer, role), jobs, jobs.values()))
        files[role].write_text(json.dumps(answers))
    if all(file.exists() for file in files.values()):
        compare(jobs, *(json.loads(file.read_text()) for file in files.values()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("role", choices=["writer", "reader"])
    given = parser.parse_args()
    main(given.corpus, given.folder, given.role)
