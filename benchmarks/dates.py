"""How many saved pages get their date of publication? Usage: python -m benchmarks.dates FOLDER

FOLDER holds gzipped pages and a `truth.jsonl`, whose lines have `page`, `url` and `published`.
"""

import gzip
import json
import sys
from collections import Counter
from pathlib import Path

import httpx2

from signoff.sources.content import read_download
from signoff.sources.download import Download, Unreadable

MIN_RIGHT, MAX_TOO_NEW = 0.78, 0.04
HEADERS = httpx2.Headers({"content-type": "text/html; charset=utf-8"})


def outcome(folder: Path, truth: dict[str, str]) -> str:
    body = gzip.decompress((folder / truth["page"]).read_bytes())
    try:
        day = read_download(truth["url"], Download(truth["url"], 200, HEADERS, body)).published
    except Unreadable:
        return "unreadable"
    if not day:
        return "undated"
    found, true = day.isoformat(), truth["published"][:10]
    return "right" if found == true else "too new" if found > true else "too old"


def main(folder: Path) -> int:
    with (folder / "truth.jsonl").open(encoding="utf-8") as lines:
        dated = [truth for truth in map(json.loads, lines) if truth["published"]]
    counts = Counter(outcome(folder, truth) for truth in dated)
    for name in ("right", "too new", "too old", "undated", "unreadable"):
        print(f"{name}: {counts[name]} of {len(dated)} ({counts[name] / len(dated):.1%})")
    right, too_new = (counts[name] / len(dated) for name in ("right", "too new"))
    return int(right < MIN_RIGHT or too_new > MAX_TOO_NEW)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
