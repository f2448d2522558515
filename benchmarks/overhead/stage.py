"""The workspace, the stand-ins and the jobs that are timed."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.overhead.stopwatch import SIGNOFF, Command, Timing
from benchmarks.peer.brief import CRITERIA, TASK, Brief, first_brief
from benchmarks.peer.cases import Case
from benchmarks.peer.models import Models
from benchmarks.peer.pages import Corpus, Page, serve
from signoff.control.discovery import PASSWORD, SERVED_AT
from signoff.control.prefect_api import PrefectApi
from signoff.core.quotes import locate
from signoff.core.telemetry import NO_PHONING_HOME
from signoff.testing.judge import judge
from signoff.testing.messages import MessagesApi
from signoff.testing.replies import Block, Scripted, fenced_in, prompt_of
from signoff.testing.site import Site
from signoff.testing.telegram import TelegramApi
from tests.sandbox import CITATIONS, MADE_UP, Sandbox

# Pages, and their tokens. With fewer pages, some seeds draw no watch list that is long enough.
REFERENCE, WATCH_LIST = (6, 22_000), (36, 150_000)

_SETTINGS = ("PREFECT_", "SIGNOFF_", "ANTHROPIC_", "TELEGRAM_", "PYTHONDONTWRITEBYTECODE")
_FAILING_TASK = "Write a brief that flatters Acme."
_EMPTY_FLOW = "from prefect import flow\n\n@flow\ndef empty():\n    pass\n\nempty()\n"


@dataclass
class Served:
    seconds_to_start: float
    seconds_to_stop: float = 0


class Stage:
    """`brief` and `short` are one sentence on one page. `long` is a brief on a watch list."""

    def __init__(
        self,
        scratch: Path,
        corpus: Corpus,
        seed: int,
        site: Site,
        claude: MessagesApi,
        telegram: TelegramApi,
    ) -> None:
        self.scratch, self.root = scratch, scratch / "workspace"
        self.corpus, self.seed = corpus, seed
        self.sandbox = Sandbox(self.root, site, claude, telegram)
        self.environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith(_SETTINGS)},
            **claude.environment,
            **telegram.environment,
            "SIGNOFF_ALLOW_HOSTS": site.host,
            "SIGNOFF_BROWSER": "none",
            "TMPDIR": str(scratch),
        }
        self.api: PrefectApi | None = None
        self.asked_at: list[float] = []
        claude.writer.replies, claude.judge.replies = [self._write], [_or_a_lesson(judge())]
        self._add_jobs()

    def signoff(self, *words: str, exits: tuple[int, ...] = (0,), **settings: str) -> Command:
        return Command([SIGNOFF, *words], self.root, self.environment | settings, exits)

    def python(self, program: str) -> Command:
        return Command([sys.executable, "-c", program], self.root, self.environment)

    def empty_flow(self) -> Command:
        """With no server running, Prefect starts its own temporary one."""
        settings = NO_PHONING_HOME | {"PREFECT_HOME": str(self.scratch / "prefect")}
        settings["PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS"] = "120"
        if api := self.api:
            settings |= {"PREFECT_API_URL": api.url, "PREFECT_API_AUTH_STRING": api.password}
        return Command([sys.executable, "empty.py"], self.root, self.environment | settings)

    def run(self, name: str) -> str:
        return json.loads(self.signoff("run", name, "--json", exits=(0, 1)).time().output)["run_id"]

    @contextmanager
    def serving(self) -> Iterator[Served]:
        began, state = time.perf_counter(), self.root / ".signoff"
        words = [SIGNOFF, "serve", "--port", "0", "--json"]
        with (
            (self.scratch / "serve.log").open("w") as log,
            subprocess.Popen(
                words, cwd=self.root, env=self.environment, stdout=subprocess.PIPE, stderr=log
            ) as process,
        ):
            try:
                assert process.stdout.readline(), Path(log.name).read_text()
                self.api = PrefectApi(
                    *((state / name).read_text() for name in (SERVED_AT, PASSWORD))
                )
                yield (served := Served(time.perf_counter() - began))
            finally:
                began = time.perf_counter()
                process.terminate()
        served.seconds_to_stop = time.perf_counter() - began

    def pages(self, name: str, size: tuple[int, int]) -> list[Page]:
        """Served at addresses of their own, so that one job's changes are no other's."""
        drawn = self.corpus.pages(self.sandbox.site, *size, self.seed)
        serve(self.sandbox.site, pages := [replace(p, url=f"{p.url}-{name}") for p in drawn])
        return pages

    def add_job(self, name: str, pages: list[Page], **keys: object) -> None:
        sources = [{"url": page.url} for page in pages]
        self.sandbox.deployment(
            name, task=TASK, rubric="rubrics/full.yaml", sources=sources, **keys
        )

    def play(self, name: str, case: Case, brief: Brief, hits: Sequence[Page] = ()) -> Timing:
        """One delivered run, with the models of the peer's comparison, which cite by pointer."""
        claude, models = self.sandbox.claude, Models(case, brief, "points", hits)
        parts = {
            claude.writer: models.write,
            claude.judge: _or_a_lesson(models.judge_for_signoff),
            claude.reader: models.pick,
            claude.searcher: models.search,
        }
        usual = {script: script.replies for script in parts}
        for script, part in parts.items():
            script.replies = [part]
        timing = self.signoff("run", name).time()
        for script, replies in usual.items():
            script.replies = replies
        assert models.drafts and not models.faults, timing.output
        return timing

    def _add_jobs(self) -> None:
        sandbox, criteria = self.sandbox, list(CRITERIA.values())
        sandbox.write("empty.py", _EMPTY_FLOW)
        sandbox.deployment("short", approval="required", schedule={"cron": "0 0 1 1 *"})
        sandbox.deployment("failing", task=_FAILING_TASK, max_iterations=1)
        sandbox.rubric(*criteria, name="full")
        by_code = [c for c in criteria if c.get("check") not in (None, "support")]
        sandbox.rubric(*by_code, name="code")
        sandbox.rubric(CITATIONS, name="quotes")
        self.add_job("long", pages := self.pages("long", WATCH_LIST), approval="required")
        # A quote of a sentence's first words may stop within a figure, and would be refused.
        drawn = (first_brief(pages, self.seed + n).facts for n in range(10))
        self.briefs = [Brief([f for f in own if locate(f.quote, f.sentence)]) for own in drawn]
        sandbox.write("short.md", sandbox.draft())
        sandbox.write("long.md", self.briefs[0].text)

    def _write(self, request: Block) -> Scripted:
        self.asked_at.append(time.perf_counter())
        if TASK in (prompt := prompt_of(request)):
            return self.briefs[0].text
        return self.sandbox.draft(MADE_UP) if _FAILING_TASK in prompt else self.sandbox.draft()


def _or_a_lesson(grading: Scripted) -> Scripted:
    """`serve` may ask for one at any time."""
    lesson = {"why": "A price had no date.", "instruction": "Give the date of every price."}
    return lambda request: json.dumps(lesson) if fenced_in(request, "feedback") else grading
