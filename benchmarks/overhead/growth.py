"""Each command on a large input, over the same on a small one. Start-up is part of both."""

import json
import time
from collections.abc import Iterable, Iterator
from random import Random

from benchmarks.history import seed, seed_changes
from benchmarks.overhead.stage import REFERENCE, WATCH_LIST, Stage
from benchmarks.overhead.stopwatch import Rows, Timing
from benchmarks.peer.brief import Brief, first_brief, later_brief
from benchmarks.peer.cases import Case
from benchmarks.peer.models import HITS_A_SEARCH
from benchmarks.peer.pages import serve
from signoff.ledger.lessons import Lesson, State, listed
from tests.sandbox import OWN_SEARCH, PRICING

Timings = Iterator[tuple[str, Timing]]

_PATIENCE_SECONDS = 60
_REGIONS = ("North", "South", "East", "West")


def grading(stage: Stage) -> Rows:
    yield from _compared(_drafts(stage, 1), _drafts(stage, 10), "ten briefs over one", "12x")
    yield from _compared(_orders(stage, 300), _orders(stage, 30_000), "30,000 rows over 300")


def new(stage: Stage) -> Rows:
    yield from _compared(_site(stage, 20), _site(stage, 20_000), "a site of 20,000 pages over 20")


def weeks(stage: Stage) -> Rows:
    small, large = _weeks(stage, "reference", REFERENCE), _weeks(stage, "watch", WATCH_LIST)
    yield from _compared(small, large, "150,000 tokens over 22,000", "300 MB for the smaller")
    yield from _compared(_research(stage, 1), _research(stage, 8), "eight searches over one")


def reports(stage: Stage) -> Rows:
    small, large = _a_report(stage, "short"), _a_report(stage, "long")
    yield from _compared(small, large, "a watch list over one sentence")


def history(stage: Stage) -> Rows:
    rows = _compared(_past(stage, 1000), _past(stage, 9000), "10,000 runs over 1,000")
    for title, figure, _ in rows:
        yield title, figure, "1x" if title.startswith("`run ") else "12x"


def _compared(small: Timings, large: Timings, sizes: str, target: str = "") -> Rows:
    for (title, base), (_, timing) in zip(list(small), large, strict=True):
        yield f"{title}, {sizes}", timing.over(base), target


def _drafts(stage: Stage, count: int) -> Timings:
    briefs, write, rubric = stage.briefs[:count], stage.sandbox.write, "rubrics/code.yaml"
    joined = write("joined.md", Brief([fact for brief in briefs for fact in brief.facts]).text)
    files = [str(write(f"brief-{n}.md", brief.text)) for n, brief in enumerate(briefs)]
    yield "`grade`, in one file", stage.signoff("grade", str(joined), "--rubric", rubric).time()
    yield "`grade`, a file each", stage.signoff("grade", *files, "--rubric", rubric).time()
    call = f"signoff.grade(open('joined.md').read(), '{rubric}').result == 'satisfied'"
    yield "`signoff.grade`", stage.python(f"import signoff; assert {call}").time()


def _orders(stage: Stage, count: int) -> Timings:
    chance = Random(stage.seed)
    orders = [(n, chance.choice(_REGIONS), chance.randrange(5, 500)) for n in range(count)]
    rows = (",".join(map(str, row)) for row in [("order_id", "region", "amount"), *orders])
    stage.sandbox.write("orders.csv", "\n".join(rows))
    total = sum(amount for *_, amount in orders)
    stage.sandbox.write("orders.md", f"# Orders\n\nThe total amount is {total:,}.")
    command = stage.signoff("grade", "orders.md", "--source", "orders.csv", "--code-only")
    yield "`grade --source`", command.time()


def _site(stage: Stage, count: int) -> Timings:
    """No saved page, since `new` would follow its links to real hosts."""
    site, paths = stage.sandbox.site, [f"/docs/topic-{n}" for n in range(count)]
    for path in ("/blog", "/changelog"):
        site.page(path, PRICING)
    entries = (f"<url><loc>{site.url}{path}</loc></url>" for path in [*paths, "/changelog"])
    site.file("/sitemap.xml", f"<urlset>{''.join(entries)}</urlset>", "text/xml")
    links = (f'<a href="{path}">More</a>' for path in ["/pricing", "/blog", *paths[::10]])
    home = site.page("/", f"{PRICING}<nav>{''.join(links)}</nav>")
    timing = stage.signoff(
        "new", f"site-{count}", "Say what changed.", "--url", home, "--json"
    ).time()
    assert len(json.loads(timing.output)["sources"]) == 4
    yield "`new`", timing


def _weeks(stage: Stage, name: str, size: tuple[int, int]) -> Timings:
    """Through the reader, with pointers and up to two revisions."""
    stage.add_job(name, pages := stage.pages(name, size))
    brief, case = first_brief(pages, stage.seed), Case(name)
    yield "`run`, first week", stage.play(name, case, brief)
    for title, share in {"10%": 0.1, "all": 1}.items():
        before, pages = pages, stage.corpus.a_week_later(pages, share, stage.seed)
        brief = later_brief(pages, before, brief, stage.seed)
        serve(stage.sandbox.site, pages)
        yield f"`run`, {title} changed", stage.play(name, case, brief)


def _research(stage: Stage, searches: int) -> Timings:
    name, site = f"research-{searches}", stage.sandbox.site
    pages = stage.pages(name, REFERENCE)
    serve(site, hits := stage.corpus.hits(site, searches * HITS_A_SEARCH, besides=pages))
    # Loopback is private, so the writer may ask only if the guardrails say so.
    stage.add_job(name, pages, writer={"web_search": searches}, guardrails=OWN_SEARCH["guardrails"])
    brief = first_brief(pages, stage.seed, hits[::HITS_A_SEARCH])
    yield "`run` with research", stage.play(name, Case(name, revisions=0), brief, hits)


def _a_report(stage: Stage, name: str) -> Timings:
    """From a held report to a lesson that is tried and accepted."""
    run, draft = stage.run(name), (stage.root / f"{name}.md").read_text()
    stage.sandbox.write("edited.md", draft.replace(" brief\n", " report\n", 1))
    lines = (
        *("sources NAME", "doctor --live NAME", "show RUN", "report RUN", "regrade RUN"),
        *("edit RUN edited.md", "approve RUN", "guardrails NAME", "cases add RUN"),
        "mark RUN wrong --note Outdated",
    )
    yield from _each(stage, lines, NAME=name, RUN=run)
    lines = ("eval NAME --trials 1 --versus LESSON", "accept LESSON")
    yield from _each(stage, lines, NAME=name, LESSON=_offered(stage, run))


def _offered(stage: Stage, run: str) -> str:
    """`serve` may have taken the lesson up before `mark` did, and still be at work on it."""
    for _ in range(_PATIENCE_SECONDS):
        for lesson in listed(stage.sandbox.ledger, Lesson.run_id == run):
            if lesson.state is State.OFFERED:
                return lesson.id
        time.sleep(1)
    raise AssertionError("No lesson was offered.")


def _past(stage: Stage, more: int) -> Timings:
    seed(stage.sandbox.ledger, more, ("brief",), days=365)
    seed_changes(stage.sandbox.ledger, "brief", more)
    lines = ("run brief", "runs", "scorecard", "export", "lessons", "history brief")
    yield from _each(stage, (*lines, "history brief --csv", "backup copy.db --force", "prune"))


def _each(stage: Stage, lines: Iterable[str], **names: str) -> Timings:
    """A report that waits for approval exits with 1."""
    for line in lines:
        words = (names.get(word, word) for word in line.split())
        yield f"`{line}`", stage.signoff(*words, exits=(0, 1) if "edit" in line else (0,)).time()
