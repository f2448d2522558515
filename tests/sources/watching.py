"""Sources as two runs read them."""

import json
import re
from datetime import date

import httpx2

from signoff.core.baseline import Baseline
from signoff.core.snapshot import Snapshot
from signoff.sources import layout
from signoff.sources.download import Download
from signoff.sources.json_text import json_document, load
from signoff.sources.memory import Reading
from signoff.sources.page import read_page
from signoff.sources.passages import Numbering
from signoff.writing.selection import select

URL = "https://a.example/pricing"
BEFORE, DAY = date(2026, 1, 5), date(2026, 1, 12)


def page(html, url=URL, title="Acme pricing", **fields):
    body = f"<meta charset=utf-8><title>{title}</title>{html}".encode()
    read = read_page(url, Download(url, 200, httpx2.Headers(), body))
    return read.model_copy(update={"watched": True, **fields})


def reply(value):
    return Snapshot(address=URL, kind="json", document=json_document(load(json.dumps(value))))


def cards(**prices):
    boxes = (f"<div class=plan><h3>{name}</h3><p>{price}</div>" for name, price in prices.items())
    return f"<h1>Plans</h1><div>{''.join(boxes)}</div>"


def reading(old, new, **evidence):
    return Reading(new, Baseline(old, BEFORE), **evidence)


def listed(old, new, **evidence):
    return reading(old, new, **evidence).changes(DAY)


def lay_out(readings, source_tokens, reports=(), pick=None, ids=False):
    """What a writer is shown of these readings."""
    shown = select(layout.lay_out(readings, Numbering(), reports), source_tokens, pick)
    return shown if ids else re.sub(r"\[p\d+\] ", "", shown)
