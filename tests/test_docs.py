"""The manual's examples are true, and its generated pages are in step with the code."""

import json
import re
import shlex
from pathlib import Path

import click
import jsonschema
import pytest
from ruamel.yaml import YAML

from docs.generate import NOTICE, generated
from signoff.cli.main import main
from signoff.evals.case import Cases
from signoff.ledger.lifecycle import Transition
from signoff.workspace import yaml_file
from signoff.workspace.folder import Workspace
from signoff.workspace.lessons_file import Lessons
from signoff.workspace.plan import Plan
from signoff.workspace.rubric_file import RubricFile
from tests.sandbox import signoff

ROOT = Path(__file__).parents[1]
PAGES = [
    *(ROOT / name for name in ("README.md", "CHANGELOG.md")),
    *sorted((ROOT / "docs").rglob("*.md")),
    *sorted((ROOT / "benchmarks").rglob("README.md")),
]
WRITTEN = [page for page in PAGES if NOTICE not in page.read_text()]
FILE = re.compile(r"# (\S+/\S+\.(?:yaml|py))\b")


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```$", page.read_text(), re.M | re.S)


def files_on(page):
    return {named[1]: text for _, text in blocks(page) if (named := FILE.match(text))}


def prose(page):
    return re.sub(r"(?ms)^```.*?^```$", "", page.read_text())


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def schema_for(path):
    kind = "cases" if ".cases." in path else path.partition("/")[0].removesuffix("s")
    return json.loads((ROOT / f"docs/schemas/{kind}.json").read_text())


def test_the_references_and_schemas_are_current():
    for path, text in generated().items():
        assert path.read_text().splitlines() == text.splitlines(), f"run `make reference`: {path}"


def test_the_shipped_examples_fit_their_schemas():
    files = [*ROOT.glob("deployments/*.yaml"), *ROOT.glob("rubrics/*.yaml")]
    for file in files:
        jsonschema.validate(YAML().load(file), schema_for(f"{file.parent.name}/{file.name}"))

    assert len(files) >= 8
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"criteria": [{"id": "a", "check": "nope"}]}, schema_for("rubrics/"))


@pytest.mark.parametrize("page", list(filter(files_on, WRITTEN)), ids=lambda page: page.name)
def test_the_files_on_a_page_load(page, tmp_path, monkeypatch):
    signoff("init", tmp_path)
    files = files_on(page)
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
        for variable in re.findall(r"\$\{(\w+)\}", text):
            monkeypatch.setenv(variable, "json://localhost" if "URL" in variable else "4242")

    for path, text in files.items():
        if path.endswith(".cases.yaml"):
            yaml_file.parse(Cases, text, path, tmp_path)
        elif path.endswith(".lessons.yaml"):
            yaml_file.parse(Lessons, text, path, tmp_path)
        elif path.startswith("rubrics/") and path.endswith(".yaml"):
            RubricFile.read(path, tmp_path)
        elif path.endswith(".yaml"):
            Plan.load(Workspace(tmp_path), Path(path).stem)


def test_the_commands_in_the_manual_parse():
    scripts = (text for page in WRITTEN for language, text in blocks(page) if language == "sh")
    lines = [line for text in scripts for line in re.findall(r"^signoff [^|>#\n]*", text, re.M)]

    for line in lines:
        command, words = main, shlex.split(line)[1:]
        while isinstance(command, click.Group):
            command = command.get_command(click.Context(command), words.pop(0))
            assert command, line
        command.make_context(command.name, words, **main.context_settings)

    assert len(lines) > 20


def test_the_ci_page_shows_what_its_command_prints(tmp_path, monkeypatch):
    (_, table), (_, report), (_, command), (_, output), *_ = blocks(ROOT / "docs/ci.md")
    (tmp_path / "sales.csv").write_text(table)
    (tmp_path / "report.md").write_text(report)
    monkeypatch.chdir(tmp_path)

    assert signoff(*shlex.split(command)[1:]).stdout == output


def test_the_python_page_shows_what_its_example_prints(tmp_path, monkeypatch, capsys):
    (_, program), (_, output), *_ = blocks(ROOT / "docs/python.md")
    monkeypatch.chdir(tmp_path)

    exec(program, {})

    assert capsys.readouterr().out == output


def test_the_diagram_has_every_transition():
    arrows = re.findall(r"(\w+) --> (\w+): (.*)", (ROOT / "docs/architecture.md").read_text())
    drawn = {(a, b, label) for a, b, labels in arrows for label in labels.split(", ")}

    assert drawn >= {(a, t.target, t.label) for t in Transition for a in t.sources}


def test_links_and_anchors_lead_somewhere():
    dead = []
    for page in PAGES:
        text = re.sub(r"`[^`]*`", "", prose(page))
        for path, anchor in re.findall(r'(?:\]\(|src=")([\w./-]*)(?:#([\w-]+))?[)"]', text):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                dead.append(f"{page.name}: {path}#{anchor}")

    assert dead == []
