"""The workspace, the stand-ins and the jobs that are timed."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.faults.brief import turn_of
from benchmarks.overhead.stopwatch import SIGNOFF, Command
from benchmarks.peer.brief import CRITERIA, TASK, Brief, first_brief, with_faults
from benchmarks.peer.pages import Corpus, Page, serve
from signoff.control.discovery import PASSWORD, SERVED_AT
from signoff.control.prefect_api import PrefectApi
from signoff.serving.environment import NO_PHONING_HOME
from signoff.testing.messages import MessagesApi
from signoff.testing.replies import Block, Scripted, edits, prompt_of
from signoff.testing.site import Site
from signoff.testing.telegram import TelegramApi
from tests.sandbox import CITATIONS, MADE_UP, Sandbox

_SETTINGS = ("PREFECT_", "SIGNOFF_", "ANTHROPIC_", "TELEGRAM_", "PYTHONDONTWRITEBYTECODE")
_FAILING_TASK = "Write a brief that flatters Acme."
_EMPTY_FLOW = "from prefect import flow\n\n@flow\ndef empty():\n    pass\n\nempty()\n"


@dataclass
class Served:
    api: PrefectApi
    seconds_to_start: float
    seconds_to_stop: float = 0


class Stage:
    """`brief` is one small page and one draft. `reference` is the job that the peer is given."""

    def __init__(
        self, scratch: Path, corpus: Corpus, site: Site, claude: MessagesApi, telegram: TelegramApi
    ) -> None:
        self.scratch, self.root = scratch, scratch / "workspace"
        self.sandbox = Sandbox(self.root, site, claude, telegram)
        self.environment = {
            "PYTHONPYCACHEPREFIX": str(scratch / "bytecode"),
            **{name: value for name, value in os.environ.items() if not name.startswith(_SETTINGS)},
            **claude.environment,
            **telegram.environment,
            "SIGNOFF_ALLOW_HOSTS": site.host,
            "TMPDIR": str(scratch),
        }
        self.asked_at: list[float] = []
        self._briefs: dict[str, Brief] = {}
        claude.writer.replies = [self._write]
        self._add_jobs(corpus)

    def signoff(self, *words: str, exits: tuple[int, ...] = (0,), **settings: str) -> Command:
        return Command([SIGNOFF, *words], self.root, self.environment | settings, exits)

    def importing(self, modules: str) -> Command:
        return Command([sys.executable, "-c", f"import {modules}"], self.root, self.environment)

    def empty_flow(self, api: PrefectApi | None = None) -> Command:
        """With no server given, Prefect starts its own temporary one."""
        settings = NO_PHONING_HOME | {"PREFECT_HOME": str(self.scratch / "prefect")}
        if api:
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
                api = PrefectApi((state / SERVED_AT).read_text(), (state / PASSWORD).read_text())
                yield (served := Served(api, time.perf_counter() - began))
            finally:
                began = time.perf_counter()
                process.terminate()
        served.seconds_to_stop = time.perf_counter() - began

    def _add_jobs(self, corpus: Corpus) -> None:
        sandbox, criteria = self.sandbox, list(CRITERIA.values())
        sandbox.write("empty.py", _EMPTY_FLOW)
        sandbox.deployment("held", approval="required", schedule={"cron": "0 0 1 1 *"})
        sandbox.deployment("failing", task=_FAILING_TASK, max_iterations=1)
        sandbox.rubric(*criteria, name="reference")
        by_code = [c for c in criteria if c.get("check") not in (None, "support")]
        sandbox.rubric(*by_code, name="code")
        sandbox.rubric(CITATIONS, name="quotes")
        pages = corpus.pages(sandbox.site, 20, 150_000)
        reference = [
            replace(page, url=f"{page.url}-reference")
            for page in corpus.pages(sandbox.site, 6, 22_000)
        ]
        serve(sandbox.site, pages + reference)
        self._add_job("reference", reference, first_brief(reference, 0))
        self._add_job("sources-1", pages[:2], brief := first_brief(pages[:2], 0))
        self._add_job("sources-10", pages, brief)
        briefs = [first_brief(pages, seed) for seed in range(10)]
        sandbox.write("draft-1.md", briefs[0].text)
        sandbox.write("draft-10.md", Brief([fact for one in briefs for fact in one.facts]).text)
        sandbox.write("small.md", sandbox.draft())

    def _add_job(self, name: str, pages: list[Page], brief: Brief) -> None:
        task, sources = f"{TASK} ({name})", [{"url": page.url} for page in pages]
        self.sandbox.deployment(name, task=task, rubric="rubrics/reference.yaml", sources=sources)
        self._briefs[task] = brief

    def _write(self, request: Block) -> Scripted:
        """At once. A full brief has two faults, and each revision mends one."""
        self.asked_at.append(time.perf_counter())
        prompt = prompt_of(request)
        for task, brief in self._briefs.items():
            if task in prompt and (turn := turn_of(request)):
                return edits((brief.faults[turn - 1].wrong, brief.faults[turn - 1].right))
            if task in prompt:
                return with_faults(brief.text, brief.faults)
        return self.sandbox.draft(MADE_UP) if _FAILING_TASK in prompt else self.sandbox.draft()
