"""Does each feed of a corpus give its recorded facts? Usage: python -m benchmarks.feeds FOLDER

FOLDER holds the feeds and an `expected.json` with their `entries`, `first_title` and `first_date`.
"""

import json
import sys
from contextlib import closing
from datetime import datetime
from pathlib import Path

from signoff.sources.fetcher import Fetcher
from signoff.sources.web import read_url
from signoff.testing.site import Site

# Servers label feeds in all these ways.
CONTENT_TYPES = ("application/xml", "text/xml", "text/plain", "application/octet-stream")


def main(folder: Path) -> int:
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    wrong = set()
    with Site() as site, closing(Fetcher({site.host})) as fetcher:
        for name, facts in expected.items():
            day = facts["first_date"] and datetime.fromisoformat(facts["first_date"]).isoformat()
            wanted = (facts["entries"], facts["first_title"] or "", day)
            for content_type in CONTENT_TYPES:
                url = site.file(f"/{name}", (folder / name).read_bytes(), content_type)
                feed = read_url(url, fetcher)
                entries = feed.facts.get("entries")
                found = entries and (len(entries), entries[0]["title"], entries[0]["at"])
                if found != wanted:
                    wrong.add(name)
                    print(f"{name} as {content_type}: {found or feed.problem}, not {wanted}")
    print(f"{len(expected) - len(wrong)} of {len(expected)} feeds give their recorded facts.")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
