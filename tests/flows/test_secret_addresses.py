"""A value that came from `${NAME}` in a URL is stored and shown nowhere."""

import json
import os

import pytest

from signoff.core import secrets
from signoff.core.secrets import MASK
from signoff.core.text import digest
from signoff.ledger.memory import StoredBaseline
from signoff.pages.run_page import full_page, readers_page
from tests.sandbox import CITATIONS, PRICING, READERS, signoff

HOOK = "zqx"


@pytest.fixture(autouse=True)
def hook(monkeypatch, sandbox):
    monkeypatch.setattr(secrets, "_known", ())
    sandbox.rubric(CITATIONS)
    sandbox.site.page(f"/{HOOK}/pricing", f'{PRICING}<a href="more">More</a>', "Acme pricing")
    os.environ.update(HOOK=HOOK, WHOLE=f"{sandbox.site.url}/{HOOK}/pricing")


@pytest.mark.parametrize(
    ("typed", "cited"),
    [
        ("SITE/${HOOK}/pricing", "SITE/${HOOK}/pricing"),
        ("SITE/pricing?sig=${HOOK}", "SITE/pricing?sig=${HOOK}"),
        ("${WHOLE}", "http://${WHOLE}"),
    ],
)
def test_the_source_is_read_cited_and_remembered_by_the_name(sandbox, claude, typed, cited):
    typed, cited = (url.replace("SITE", sandbox.site.url) for url in (typed, cited))
    missing = sandbox.site.url + "/${HOOK}.json"
    sandbox.deployment(sources=[{"url": typed}, {"url": missing}])
    claude.writer.replies = [sandbox.draft(url=cited)]

    result = signoff("run", "brief", "--json")

    assert result.stdout, result.stderr
    run = sandbox.ledger.find(json.loads(result.stdout)["run_id"])
    told, page = sandbox.telegram.text_to(READERS), readers_page(run)
    assert cited in page and f"Could not read {missing}: HTTP 404." in told
    assert 'href="http' not in page
    stored = [f.read_bytes().decode("latin-1") for f in sandbox.root.rglob("*") if f.is_file()]
    seen = [told, page, full_page(run), result.output, str(claude.writer.requests), *stored]
    assert [text[max(text.find(HOOK) - 80, 0) :][:160] for text in seen if HOOK in text] == []
    sandbox.deployment(sources=[{"url": typed}], when_unchanged="skip")
    assert sandbox.run().row.status == "skipped"


@pytest.mark.parametrize("struck", [HOOK, MASK])
def test_a_baseline_that_was_stored_under_the_value_is_kept(sandbox, claude, struck):
    url, old = (f"{sandbox.site.url}/{part}/pricing" for part in (HOOK, struck))
    sandbox.deployment(sources=[{"url": url}])
    claude.writer.replies = [sandbox.draft(url=url)]
    sandbox.run()
    signoff("sources", "brief")
    with sandbox.ledger.write() as session:
        row = session.get(StoredBaseline, ("brief", digest(url)))
        row.source, row.content = digest(old), row.content | {"address": old}
    sandbox.deployment(sources=[{"url": url.replace(HOOK, "${HOOK}")}], when_unchanged="skip")

    assert sandbox.run().row.status == "skipped"
    with sandbox.ledger.read() as session:
        assert session.get(StoredBaseline, ("brief", digest(old))) is None


def test_a_variable_is_no_licence_to_ignore_robots_txt(sandbox):
    sandbox.site.file("/robots.txt", "User-agent: *\nDisallow: /", "text/plain")
    sandbox.deployment(sources=[{"url": "${WHOLE}"}])

    assert "robots.txt forbids" in sandbox.run().gathered().failed["http://${WHOLE}"]


def test_an_unrelated_password_leaves_the_report_whole(sandbox, claude):
    os.environ["POSTGRES_PASSWORD"] = "postgres"
    claude.writer.replies = [sandbox.draft(claim="Acme's postgres plan costs $49 per seat")]

    sandbox.run()

    assert "postgres plan" in sandbox.telegram.text_to(READERS)
