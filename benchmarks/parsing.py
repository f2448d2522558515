"""Processor time to read a long PDF, and to refuse hostile input: python -m benchmarks.parsing

The time is that of this process and its parsers together.
"""

import random
import sys
from collections.abc import Callable
from io import BytesIO

import httpx2
import psutil
from reportlab.pdfgen.canvas import Canvas

from signoff.sources.content import read_download
from signoff.sources.download import Download, Unreadable

MAX_REPORT_SECONDS = 20
URL = "https://acme.test/"
WORDS = "revenue grew in every region while the costs of assembly and shipping fell again".split()  # noqa: SIM905


def pdf(pages: int, draw: Callable[[Canvas], None]) -> bytes:
    file = BytesIO()
    canvas = Canvas(file)
    for _ in range(pages):
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def report_page(canvas: Canvas) -> None:
    """Two columns of 35 lines, above a table of 20 rows and 7 columns."""
    rng = random.Random(canvas.getPageNumber())
    canvas.setFont("Helvetica", 9)
    for x in (50, 310):
        for line in range(35):
            canvas.drawString(x, 780 - 11 * line, " ".join(rng.choices(WORDS, k=8)))
    for row in range(20):
        canvas.drawString(50, 350 - 14 * row, " ".join(rng.choices(WORDS, k=2)).capitalize())
        for column in range(6):
            text = f"{rng.randrange(100_000):,}" if row else str(2020 + column)
            canvas.drawRightString(220 + 60 * column, 350 - 14 * row, text)
    canvas.drawString(50, 30, f"Annual report {canvas.getPageNumber()}")


def dense_page(canvas: Canvas) -> None:
    canvas.setFont("Helvetica", 1)
    for at in range(200_000):
        canvas.drawString(at % 500, at // 500 * 2, str(at % 7))


def seconds() -> float:
    me = psutil.Process()
    return sum(sum(process.cpu_times()[:4]) for process in (me, *me.children()))


def timed(name: str, body: bytes) -> float:
    started = seconds()
    try:
        download = Download(URL, 200, httpx2.Headers({"content-type": "text/html"}), body)
        outcome = f"{len(read_download(URL, download).document.blocks):,} blocks"
    except Unreadable as refusal:
        outcome = f"refused: {refusal}"
    spent = seconds() - started
    print(f"{name} ({len(body) / 1e3:,.0f} kB): {spent:.1f} s, {outcome}")
    return spent


def main() -> int:
    report = timed("A report of 200 pages", pdf(200, report_page))
    timed("One dense PDF page", pdf(1, dense_page))
    timed("Unclosed fonts", "".join(f"<p><font id={n}>x</p>" for n in range(2000)).encode())
    timed("Nested divs", b"<div>" * 600_000)
    return int(report > MAX_REPORT_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
