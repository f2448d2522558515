"""How much of a page is sent to a model, how much of its content that keeps, and the CPU time.

python -m benchmarks.pages CORPUS/pages [--released PYTHON]

The folder holds gzipped pages and `truth.jsonl`, whose lines have `page`, `url` and `main_content`.
The measure is the page's flat text, as release 0.1 sent it. Content is counted in runs of four
words, of those that the flat text has. PYTHON is one that has release 0.1 installed.
"""

import argparse
import gzip
import json
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx2
import psutil
from selectolax.lexbor import SelectolaxError

# Release 0.1 has all three here too.
from signoff.sources.content import Download, Unreadable, read_download  # type: ignore[attr-defined]

MOST_SENT, LEAST_KEPT, MOST_TIME = 0.80, 0.99, 2.0
ROUNDS = 3


def downloads(folder: Path) -> list[tuple[Download, str]]:
    """Each page, with its main content."""
    headers = httpx2.Headers({"content-type": "text/html; charset=utf-8"})
    found = []
    for line in (folder / "truth.jsonl").read_bytes().splitlines():
        truth = json.loads(line)
        body = gzip.decompress(next(folder.rglob(truth["page"])).read_bytes())
        found.append((Download(truth["url"], 200, headers, body), truth["main_content"] or ""))
    return found


def phrases(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.casefold())
    return set(zip(words, words[1:], words[2:], words[3:], strict=False))


def cpu_seconds(pages: list[Download]) -> float:
    """From bytes to snapshots, with the start of every process that parses for this one."""
    start = _cpu_so_far()
    for page in pages:
        with suppress(Unreadable, SelectolaxError):  # Release 0.1 crashes on one doctype.
            read_download(page.url, page)
    return _cpu_so_far() - start


def _cpu_so_far() -> float:
    """Each process's own time, and that of its children which have ended."""
    own = psutil.Process()
    return sum(sum(one.cpu_times()[:4]) for one in (own, *own.children(recursive=True)))


def time_in(python: str, folder: Path) -> float:
    """Run as a file, this imports the `signoff` of that Python."""
    return float(subprocess.check_output([python, "-P", __file__, str(folder), "--only-time"]))


def main(folder: Path, released: str | None) -> int:
    from signoff.core.views import for_model
    from signoff.sources.page import flat_text, read_page

    pages = downloads(folder)
    flat = sent = content = kept = partly = live = 0
    for download, main_content in pages:
        try:
            page = read_page(download.url, download)
        except Unreadable as problem:
            print(f"not live: {download.url}: {str(problem)[:70]}")
            continue
        before, now = flat_text(download), for_model(page.document)
        wanted = phrases(main_content) & phrases(before)
        flat, sent = flat + len(before), sent + len(now)
        content, kept = content + len(wanted), kept + len(wanted & phrases(now))
        live, partly = live + 1, partly + bool(page.unread)
    print(f"Pages live: {live}/{len(pages)}, of which partly read: {partly}")
    print(f"Text sent: {sent / flat:.1%}\nMain content kept: {kept / content:.1%}")
    ratio = 0.0
    if released:
        rounds = [[time_in(p, folder) for p in (released, sys.executable)] for _ in range(ROUNDS)]
        then, ours = map(min, zip(*rounds, strict=True))
        ratio = ours / then
        print(
            f"CPU time a page: {ours / len(pages) * 1000:.1f} ms, {ratio:.2f} times release 0.1's"
        )
    return int(sent > MOST_SENT * flat or kept < LEAST_KEPT * content or ratio > MOST_TIME)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--released", metavar="PYTHON")
    parser.add_argument("--only-time", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.only_time:
        print(cpu_seconds([download for download, _ in downloads(given.folder)]))
    else:
        sys.exit(main(given.folder, given.released))
