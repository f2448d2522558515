"""Runs one check on a draft, against snapshots that the test supplies."""

from pathlib import Path

import httpx2

from signoff.core.draft import Draft
from signoff.core.snapshot import Snapshot
from signoff.grading.evidence import Evidence
from signoff.grading.facts.audit import audit
from signoff.grading.facts.fact import Working
from signoff.grading.grader import grade
from signoff.grading.rubric import Rubric
from signoff.sources.download import Download
from signoff.sources.library import Library
from signoff.sources.page import read_page

URL = "https://acme.example/pricing"


def finding(criterion, text, snapshots=(), **evidence):
    context = {"root": evidence.get("root", Path.cwd())}
    rubric = Rubric.model_validate({"criteria": [{"id": "it", **criterion}]}, context=context)
    return grade(text, rubric, Evidence(Library(None, snapshots).view(), **evidence)).findings[0]


def figure_gaps(body, *sources, exempt=(), **evidence):
    text, snapshots = _report(body, sources)
    found = finding({"check": "figures", "exempt": exempt}, text, snapshots, **evidence)
    assert found.status != "ungraded", found.reason
    return found.gaps


def flagged(body, *sources, **options):
    """The figures that the gaps name."""
    return [gap.split('"')[1] for gap in figure_gaps(body, *sources, **options)]


def page(html, address=f"{URL}/1"):
    """A snapshot of this HTML, by the real reader."""
    body = f"<!DOCTYPE html><title>Acme</title><main>{html}</main>".encode()
    headers = httpx2.Headers({"content-type": "text/html; charset=utf-8"})
    return read_page(address, Download(address, 200, headers, body))


def facts(body, *sources, workings=(), **evidence):
    """Each fact of the draft by its text. The workings are offered for every sentence."""
    text, snapshots = _report(body, sources)
    draft = Draft.parse(text)
    found = audit(draft, Evidence(Library(None, snapshots).view(), **evidence))
    offered = [Working(item=item, quotes=quotes, expression=how) for item, quotes, how in workings]
    return {f.text: f for sentence in draft.sentences for f in found.facts(sentence, offered)}


def unproved(body, *sources, **options):
    found = facts(body, *sources, **options)
    return {text: fact.state for text, fact in found.items() if fact.state != "proved"}


def _report(body, sources):
    """Each source, a snapshot or a page's text, is listed as [1], [2] and so on."""
    snapshots = [
        source if isinstance(source, Snapshot) else Snapshot(address=f"{URL}/{n}", text=source)
        for n, source in enumerate(sources, 1)
    ]
    entries = [f'[{n}] "a b c" - Title - {s.address}' for n, s in enumerate(snapshots, 1)]
    return "\n".join([body, "", "## Sources", *entries]), snapshots
