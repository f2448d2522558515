"""A real package, built into a wheel and unpacked where Python finds it."""

import sys
from pathlib import Path
from zipfile import ZipFile

import pytest
from hatchling.builders.wheel import WheelBuilder

from tests.sandbox import signoff


@pytest.fixture(scope="module")
def site_packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site-packages")
    builder = WheelBuilder(str(Path(__file__).with_name("acme_plugin")))
    [wheel] = builder.build(directory=str(folder), versions=["standard"])
    with ZipFile(wheel) as archive:
        archive.extractall(folder)
    return folder


@pytest.fixture(autouse=True)
def installed(site_packages, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(site_packages)
    yield
    sys.modules.pop("signoff_acme", None)


def test_a_run_reads_checks_and_delivers_through_another_package(sandbox):
    sandbox.rubric({"id": "calm", "check": "no_shouting", "most": 1})
    tickets = {"tickets": "billing", "url": "https://desk.acme.test"}
    sandbox.deployment(sources=[tickets], deliver=[{"logbook": "sent.txt"}])
    entry = '[1] "holds 12 open tickets" - Tickets - tool:tickets-billing'
    sandbox.claude.writer.replies = [
        f"# Billing\n\nThe billing queue holds 12 open tickets{end} [1]\n\n## Sources\n{entry}"
        for end in ("!!", ".")
    ]
    run = sandbox.run()
    assert run.attempts()[0].verdict.gaps == ["Line 3: drop the exclamation mark."]
    assert (run.row.status, run.row.iterations) == ("delivered", 2)
    assert "The billing queue holds 12 open tickets." in Path("sent.txt").read_text()


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ("missing", "signoff-acme, whose signoff_acme_gone:Missing could not be imported"),
        ("no_check", "is no subclass of signoff.Check"),
        ("unfinished", "lacks describe, run"),
        ("no_shoutng", 'Did you mean "no_shouting"?'),
    ],
)
def test_a_broken_one_is_named_where_it_is_used(check, message):
    Path("rubric.yaml").write_text(f"criteria:\n  - id: a\n    check: {check}")
    ran = signoff("rubric", "show", "rubric.yaml")
    assert ran.exit_code == 2
    assert ran.stderr.startswith("rubric.yaml:3: ") and message in ran.stderr


def test_none_is_loaded_by_a_deployment_that_names_none(sandbox):
    sandbox.deployment(sources=[{"url": sandbox.pricing, "select": "p"}])
    assert signoff("sources", "brief").exit_code == 0
    assert "signoff_acme" not in sys.modules
