import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from signoff.cli.main import main
from tests.sandbox import signoff

ARGUMENTS = ["grade", "draft.md", "--rubric", "rubric.yaml", "--json"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("SIGNOFF_ALLOW_HOSTS", "127.0.0.1")
    Path("rubric.yaml").write_text("criteria: [{id: cites, check: citations}]")


def cite(address, quote="Pro costs $49", encoding="utf-8"):
    text = f'# Brief\nPro is $49 [1].\n\n## Sources\n[1] "{quote}" - Plans - {address}\n'
    Path("draft.md").write_text(text, encoding)


def grade(*more):
    return CliRunner().invoke(main, [*ARGUMENTS, *more], catch_exceptions=False)


@pytest.mark.parametrize(
    ("quote", "code", "result", "proof"),
    [
        ("Pro costs $49", 0, "satisfied", "match"),
        ("Pro costs $4", 1, "needs_revision", "not_found"),
    ],
)
def test_the_exit_code_and_json_give_the_verdict(site, quote, code, result, proof):
    cite(url := site.page("/plans", "<p>Pro costs $49</p>"), quote, "utf-16")
    ran = grade()
    verdict = json.loads(ran.stdout)
    assert (ran.exit_code, verdict["result"]) == (code, result)
    assert (
        verdict["citations"][0].items()
        >= {"n": 1, "url": url, "live": True, "quote": proof}.items()
    )


def test_it_runs_with_no_prefect_ledger_or_model_client(site):
    cite(site.page("/plans", "<p>Pro costs $49</p>"))
    command = [sys.executable, "-X", "importtime", "-m", "signoff.cli", *ARGUMENTS]
    ran = subprocess.run(command, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert ran.returncode == 0
    assert "click" in imported
    assert not imported & {"prefect", "sqlalchemy", "anthropic", "pandas", "dateparser"}
    assert sorted(path.name for path in Path().iterdir()) == ["draft.md", "rubric.yaml"]


def test_files_are_cited_from_the_workspace(tmp_path, monkeypatch):
    (tmp_path / "my notes.txt").write_text("Pro costs $49")
    cite("file:my notes.txt")
    assert grade().exit_code == 1
    monkeypatch.setenv("SIGNOFF_WORKSPACE", str(tmp_path))
    assert grade().exit_code == 0


@pytest.mark.parametrize("name", ["../out.txt", "link.txt", ".env", ".signoff/a.txt", "alias.txt"])
def test_no_outside_or_hidden_file_is_read(name):
    Path(".signoff").mkdir()
    for secret in ("../out.txt", ".env", ".signoff/a.txt"):
        Path(secret).write_text("# Pro costs $49")
    Path("link.txt").symlink_to("../out.txt")
    Path("alias.txt").symlink_to(".env")
    cite(f"file:{name}")
    assert json.loads(grade().stdout)["citations"][0]["live"] is False


def test_freshness_counts_from_the_day_given(site):
    Path("rubric.yaml").write_text("criteria: [{id: fresh, check: freshness, days: 7}]")
    cite(site.page("/plans", "<p>Pro costs $49</p>", published="2024-05-01"))
    assert (grade().exit_code, grade("--as-of", "2024-05-03").exit_code) == (1, 0)


def test_what_cannot_be_graded_exits_3(site):
    Path("rubric.yaml").write_text("criteria: [{id: mix, check: source_mix}]")
    cite(site.page("/plans", "<p>Pro costs $49</p>"))
    assert grade().exit_code == 3


def test_a_missing_file_is_a_plain_message():
    ran = grade()
    assert (ran.exit_code, ran.stdout) == (2, "")
    assert "draft.md: cannot be read" in ran.stderr


@pytest.mark.parametrize(
    ("quote", "code", "cites"), [("costs $49", 3, "pass"), ("is $4", 1, "fail")]
)
def test_with_no_key_the_code_checks_run_and_the_rest_is_ungraded(site, quote, code, cites):
    Path("rubric.yaml").write_text(
        "criteria: [{id: cites, check: citations}, {id: price, judge: Gives a price in dollars.}]"
    )
    cite(site.page("/plans", "<p>Pro costs $49</p>"), quote)
    ran = grade()
    statuses = [criterion["status"] for criterion in json.loads(ran.stdout)["criteria"]]
    assert (ran.exit_code, statuses) == (code, [cites, "ungraded"])
    assert "ANTHROPIC_API_KEY" in ran.stderr


def test_many_files_are_held_to_the_given_sources_and_the_worst_gives_the_code():
    Path("sales.csv").write_text("region,revenue\nEMEA,586473\nAPAC,210500\n")
    Path("page.html").write_text("<p>Pro costs $49</p>")
    Path("good.md").write_text("EMEA made 586,473.\n\n[Pro](https://acme.test/?a=b) costs $49.")
    Path("bad.md").write_text("EMEA made 210,500.")
    given = ["--source", "{file: sales.csv}", "--source", "https://acme.test/?a=b=page.html"]

    assert signoff("grade", "good.md", *given).exit_code == 3
    assert signoff("grade", "good.md", "bad.md", *given).exit_code == 1
    given.append("--code-only")
    assert signoff("grade", "good.md", *given).exit_code == 0
    ran = signoff("grade", "bad.md", "good.md", *given)
    assert (ran.exit_code, ran.stdout.splitlines()[-1]) == (1, "1 of 2 files passed.")
    ran = signoff("grade", "gone.md", "bad.md", "good.md", *given, "--json")
    assert ran.exit_code == 2
    assert [(each["file"], each["result"]) for each in json.loads(ran.stdout)] == [
        ("gone.md", "unreadable"),
        ("bad.md", "needs_revision"),
        ("good.md", "satisfied"),
    ]
