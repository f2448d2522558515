"""How slow is rendering, and how common? Usage: python -m benchmarks.rendering [CORPUS]

Twenty price pages on loopback each load a script, a style sheet and their prices, and are clicked
once. With a corpus, it also counts the saved pages that `render: auto` would render. It renders
none of those, and requests nothing that they name.
"""

import gzip
import os
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from datetime import date
from pathlib import Path

import httpx2
import psutil

from signoff.sources.content import read_download
from signoff.sources.download import Download, Unreadable
from signoff.sources.fetcher import Fetcher
from signoff.sources.gather import read_sources
from signoff.sources.liveness import Shell
from signoff.sources.source import SourceContext
from signoff.sources.web import UrlSource
from signoff.testing.site import Site

PAGES, TARGET_SECONDS = 20, 20
SHELL = '<link rel=stylesheet href=/app.css><div id=root></div><script src="/app.js"></script>'
STYLE = ".plan { display: inline-block; width: 28%; margin: 1%; border: 1px solid #ccc }"
SCRIPT = """
const show = async (period) => {
  const price = await (await fetch(`${location.pathname}/${period}`)).json();
  const features = Array.from({length: 20}, (_, n) => `<li>Feature ${n} for your team</li>`);
  root.innerHTML = `<h1>Pricing</h1><button onclick="show('yearly')">Yearly</button><br>` +
    [1, 2, 3].map((n) => `<div class=plan><h2>Plan ${n}</h2><p>$${price * n} ${period}</p>
      <ul>${features.join("")}</ul></div>`).join("");
};
show("monthly");
"""


def sample(browsers: set[int], cpu: dict[int, float]) -> None:
    """Chromium's processes end unawaited, so their time must be read while they run."""
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        with suppress(psutil.Error):
            cpu[process.pid] = sum(process.cpu_times()[:2])
            if "node" in psutil.Process(process.ppid()).name() and "chrom" in process.name():
                browsers.add(process.pid)


def time_rendering() -> bool:
    os.environ.pop("SIGNOFF_BROWSER")
    with Site() as site, ThreadPoolExecutor(1) as pool:
        site.file("/app.js", SCRIPT, "text/javascript")
        site.file("/app.css", STYLE, "text/css")
        for n in range(PAGES):
            site.file(f"/{n}/monthly", str(10 + n), "application/json")
            site.file(f"/{n}/yearly", str(100 + n), "application/json")
        urls = [site.page(f"/{n}", SHELL) for n in range(PAGES)]
        sources = [UrlSource(url=url, click=["text=Yearly"]) for url in urls]
        started, cpu_before, seen, cpu = time.perf_counter(), time.process_time(), set(), {}
        with closing(Fetcher({site.host})) as fetcher:
            around = SourceContext(Path(), fetcher, date.min, lambda _: None, lambda _: None)
            reading = pool.submit(read_sources, sources, around)
            while not wait([reading], 0.25).done:
                sample(seen, cpu)
        seconds = time.perf_counter() - started
    for problem in {page.problem for page in reading.result()} - {None}:
        print(problem)
    right = sum(f"${100 + n} yearly" in page.text for n, page in enumerate(reading.result()))
    print(
        f"{right} of {PAGES} pages rendered, clicked and read rightly in {seconds:.1f} s "
        f"({sum(cpu.values()) - cpu_before:.1f} s of CPU), with {len(seen)} browser, its start and "
        f"end included. The target is {TARGET_SECONDS} s."
    )
    return right == PAGES and len(seen) == 1 and seconds < TARGET_SECONDS


def why_rendered(path: Path) -> str | None:
    url, headers = "https://example.com/page", httpx2.Headers({"Content-Type": "text/html"})
    try:
        page = read_download(url, Download(url, 200, headers, gzip.decompress(path.read_bytes())))
    except Unreadable as problem:
        return "shell" if isinstance(problem, Shell) else None
    return page.unread[0].kind if page.unread else None


def main() -> int:
    for corpus in sys.argv[1:]:
        reasons = [why_rendered(path) for path in sorted(Path(corpus, "pages").rglob("*.gz"))]
        counts = Counter(filter(None, reasons))
        print(f"{counts.total()} of {len(reasons)} saved pages would be rendered: {dict(counts)}.")
    return 0 if time_rendering() else 1


if __name__ == "__main__":
    sys.exit(main())
