"""The manual's examples are true, and its generated pages are in step with the code."""

import json
import re
import shlex
from pathlib import Path

import click
import jsonschema
import pytest
from ruamel.yaml import YAML

from docs.generate import generated
from signoff.cli.main import main
from signoff.evals.case import Cases
from signoff.workspace import yaml_file
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan
from signoff.workspace.rubric_file import RubricFile
from tests.sandbox import signoff

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
WRITTEN = [page for page in PAGES if page.parent.name != "reference"]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```$", page.read_text(), re.M | re.S)


def schema_for(path):
    kind = "cases" if ".cases." in path else path.partition("/")[0].removesuffix("s")
    return json.loads((ROOT / f"docs/schemas/{kind}.json").read_text())


def test_the_references_and_schemas_are_current():
    stale = [path.name for path, text in generated().items() if path.read_text() != text]

    assert stale == [], "run `make reference`"


def test_the_shipped_examples_fit_their_schemas():
    files = [*ROOT.glob("deployments/*.yaml"), *ROOT.glob("rubrics/*.yaml")]
    for file in files:
        jsonschema.validate(YAML().load(file), schema_for(f"{file.parent.name}/{file.name}"))

    assert len(files) >= 8
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"criteria": [{"id": "a", "check": "nope"}]}, schema_for("rubrics/"))


@pytest.mark.parametrize("page", WRITTEN, ids=lambda page: page.name)
def test_the_files_on_a_page_load(page, tmp_path, monkeypatch):
    signoff("init", tmp_path)
    named = (re.match(r"# (\S+/\S+\.(?:yaml|py))\b", text) for _, text in blocks(page))
    files = {name[1]: name.string for name in named if name}
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
        for variable in re.findall(r"\$\{(\w+)\}", text):
            monkeypatch.setenv(variable, "json://localhost" if "URL" in variable else "4242")

    for path, text in files.items():
        if path.endswith(".cases.yaml"):
            yaml_file.parse(Cases, text, path, tmp_path)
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
        command.make_context(command.name, words)

    assert len(lines) > 20


def test_links_between_pages_lead_somewhere():
    links = (
        page.parent / target
        for page in PAGES
        for target in re.findall(
            r"\]\(([\w./-]+)[)#]", re.sub(r"(?s)`+.*?`+", "", page.read_text())
        )
    )

    assert [link for link in links if not link.exists()] == []
