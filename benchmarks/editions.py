"""The time to make every edition of a report: python -m benchmarks.editions

Each report gets a process of its own, so its time includes importing matplotlib, Apprise and
Typst. Nothing is sent.
"""

import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from benchmarks.edition_samples import KPIS, SCAN, SOURCES, report
from signoff.delivery.apprise_url import AppriseUrl
from signoff.delivery.telegram import TelegramChat
from signoff.editions.pdf import as_pdf
from signoff.editions.tables import as_csv
from signoff.pages.proof import panels
from signoff.pages.report_html import report_html

MAX_SECONDS = 3
SERVICES = (
    "mailto://127.0.0.1?from=us@a.example",
    "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ",
    f"discord://123456789012345678/{'a' * 64}",
)


def make_all(text: str) -> tuple[float, float]:
    """Processor time, and time on the clock."""
    processor, clock = time.process_time(), time.perf_counter()
    message = report(text)
    for channel in (TelegramChat(telegram="1"), *(AppriseUrl(apprise=url) for url in SERVICES)):
        assert channel.split(message)
    assert as_pdf(message.edition()) and as_csv(message.edition())
    assert report_html(text, panels(text, SOURCES, for_readers=True)).html
    return time.process_time() - processor, time.perf_counter() - clock


def main() -> int:
    slowest = 0.0
    for name, text in (("Competitor scan, a wide table", SCAN), ("KPIs, two charts", KPIS)):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            processor, clock = process.submit(make_all, text).result()
        print(f"{name}: {processor:.2f} s of processor time, {clock:.2f} s on the clock")
        slowest = max(slowest, processor)
    return int(slowest > MAX_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
