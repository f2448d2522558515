import logging
import os
import subprocess
import sys
from pathlib import Path
from unicodedata import normalize

import pandas as pd
import pyarrow as pa
import pytest

import signoff

NOTES = "Acme's Team plan costs $49 per seat. Dana Whitfield announced it on 3 March 2026."
SALES = {"region": ["EMEA", "APAC", "Americas"], "revenue": [586473, 210500, 903027]}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def gate(text, sources, rubric=None):
    return signoff.grade(text, rubric, sources=sources, code_only=True)


def test_importing_it_loads_nothing_and_every_name_is_there():
    code = "import sys, signoff; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert [name for name in loaded if name.startswith(("signoff", "pydantic"))] == ["signoff"]
    assert [getattr(signoff, name).__name__ for name in dir(signoff)] == signoff.__all__
    assert not hasattr(signoff, "produce")


@pytest.mark.parametrize("mark", ["", " [1]"])
@pytest.mark.parametrize(
    ("said", "wrong"),
    [
        ("The Team plan costs $49 per seat", None),
        ("It was announced by Dana Whitfield on March 3, 2026", None),
        ("The Team plan costs $59 per seat", "$59"),
        ("It was announced on 9 April 2026", "9 April 2026"),
        ("It was announced by Robin Castellan", "Robin Castellan"),
    ],
)
def test_a_report_with_no_list_of_sources_is_held_to_those_given(said, wrong, mark):
    verdict = gate(f"# Pricing\n\n{said}{mark}.", NOTES)
    assert verdict.result == ("needs_revision" if wrong else "satisfied")
    assert [gap.split('"')[:2] for gap in verdict.gaps] == [["Line 3: ", wrong]] * bool(wrong)


def saved(name, content):
    Path(name).write_text(content)
    return Path(name)


def workbook():
    with pd.ExcelWriter("sales.xlsx") as book:
        pd.DataFrame({"region": ["EMEA"], "revenue": [210500]}).to_excel(book, sheet_name="Q2")
        pd.DataFrame(SALES).to_excel(book, sheet_name="Q3", index=False)
    return {"file": "sales.xlsx", "sheet": "Q3"}


TABLES = {
    "frame": lambda: pd.DataFrame(SALES),
    "grouped": lambda: pd.DataFrame(SALES).groupby("region")["revenue"].sum(),
    "aggregated": lambda: pd.DataFrame(SALES).groupby("region").agg(["sum"]),
    "categories": lambda: pd.DataFrame(SALES).astype({"region": "category", "revenue": "Int64"}),
    "arrow": lambda: pa.table(SALES),
    "csv": lambda: saved("sales.csv", pd.DataFrame(SALES).to_csv(index=False, sep=";")),
    "html": lambda: saved("sales.html", pd.DataFrame(SALES).to_html(index=False)),
    "json": lambda: saved("sales.json", pd.DataFrame(SALES).to_json(orient="records")),
    "sheet": workbook,
    "html text": lambda: f"<html>{pd.DataFrame(SALES).to_html(index=False)}",
    "json text": lambda: pd.DataFrame(SALES).to_json(orient="records"),
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_value_must_stand_in_its_own_row(kind):
    sources = [TABLES[kind]()]
    assert gate("Revenue in EMEA was 586,473.", sources).gaps == []
    [gap] = gate("Revenue in EMEA was 210,500.", sources).gaps
    assert "210,500" in gap


def test_every_row_and_a_columns_total_count():
    stores = pd.DataFrame({"store": [f"S{n}" for n in range(400)], "units": range(7000, 9800, 7)})
    assert gate("Store S399 sold 9,793 units, of a total of 3,358,600.", stores).gaps == []
    assert gate("The stores sold a total of 3,458,600 units.", stores).result == "needs_revision"


def test_a_source_stands_in_for_the_page_that_it_is_named_after(site):
    url = site.page("/plans", "<p>Nothing is left here.</p>")
    pages = {url: NOTES, "memo": "The Pro plan costs $99 per seat."}
    assert gate(f"The Team plan costs $49 per seat ([plans]({url})).", pages).result == "satisfied"
    assert "$99" in gate(f"The Pro plan costs $99 per seat ([plans]({url})).", pages).gaps[0]
    assert site.requests == []


def test_a_given_source_may_be_cited_by_its_name():
    report = 'It costs $49 per seat [1].\n\n## Sources\n[1] "{}" - Notes - file:notes'
    assert gate(report.format("costs $49 per seat"), {"notes": NOTES}).result == "satisfied"
    assert "[1]" in gate(report.format("is free for all"), {"notes": NOTES}).gaps[0]


def test_a_name_is_found_however_its_accents_were_saved():
    notes = saved("notes.md", normalize("NFD", "A seat costs $49 at Café Müller."))
    assert gate("A seat costs $49 at Café Müller.", notes).gaps == []


def test_with_no_key_it_fails_closed_and_says_how_to_gate_without_one(caplog):
    verdict = signoff.grade("The Team plan costs $49 per seat.", sources=NOTES)
    assert (verdict.result, [f.id for f in verdict.marked("ungraded")]) == ("failed", ["support"])
    assert "code_only=True" in caplog.text
    assert signoff.grade("The Team plan costs $59.", sources=NOTES).result == "needs_revision"


def test_code_only_never_passes_a_criterion_that_needs_the_judge(claude):
    rubric = [{"id": "clear", "judge": "Is clear."}]
    assert gate("The Team plan costs $49 per seat.", NOTES, rubric).result == "failed"
    assert claude.judge.requests == []


@pytest.mark.parametrize("mark", ["", " [1]"])
def test_the_judge_backs_a_sentence_from_a_given_source(claude, mark):
    verdict = signoff.grade(f"Acme's Team plan costs $49 per seat{mark}.", sources={"notes": NOTES})
    [sentence] = verdict.sentences
    assert (verdict.result, sentence.standing) == ("satisfied", "backed")
    assert sentence.quotes[0].address == "file:notes"


def test_the_sdk_is_loaded_only_once_code_leaves_a_figure_open(sandbox, claude):
    drafts = [sandbox.draft(), sandbox.draft(claim="The Team plan costs $588 per seat a year")]
    os.environ["SIGNOFF_ALLOW_HOSTS"] = sandbox.site.host
    code = f"""
import sys, signoff
for draft in {drafts!r}:
    signoff.grade(draft, [dict(id="figures", check="figures")])
    print("anthropic" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\nTrue\n"
    assert claude.judge.requests


def test_a_key_in_dot_env_is_used_and_stays_out_of_the_process(claude):
    saved(".env", f"ANTHROPIC_API_KEY={os.environ.pop('ANTHROPIC_API_KEY')}\nOTHER=1")
    logging.setLogRecordFactory(logging.LogRecord)
    before = dict(os.environ)
    assert signoff.grade("The Team plan costs $49 per seat.", sources=NOTES).result == "satisfied"
    assert (dict(os.environ), logging.getLogRecordFactory()) == (before, logging.LogRecord)


def test_the_contact_and_the_browser_in_dot_env_are_used(site, monkeypatch):
    monkeypatch.delenv("SIGNOFF_BROWSER")
    monkeypatch.setenv("SIGNOFF_ALLOW_HOSTS", site.host)
    saved(".env", "SIGNOFF_CONTACT=ops@acme.example\nSIGNOFF_BROWSER=none")
    url = site.page("/app", '<div id="root"></div><script src="/app.js"></script>')

    verdict = gate(f'Team costs $49 [1].\n\n[1] "Team costs $49" - Plans - {url}', None)

    assert "SIGNOFF_BROWSER, which is `none`" in verdict.gaps[0]
    assert "ops@acme.example" in site.requests[0].headers["User-Agent"]


def test_a_rubric_is_a_file_its_text_its_keys_or_criteria_that_may_be_ones_own():
    class Short(signoff.Check):
        def describe(self):
            return "Has at most three words."

        def run(self, draft, evidence):
            return self.conclude(["Line 1: cut it."] * (len(draft.text.split()) > 3), "Short.")

    length = {"id": "length", "check": "length", "max_words": 3}
    file = saved("rubric.yaml", f"criteria: [{length}]")
    text = "\n    criteria:\n      - {id: a, check: length, max_words: 3}\n    "
    short = Short(id="short")
    for rubric in (file, str(file), text, {"criteria": [length]}, [length], length, [short], short):
        assert signoff.grade("All is well.", rubric).result == "satisfied"
        assert signoff.grade(saved("a.md", "All is very well."), rubric).result == "needs_revision"


def test_a_rubric_may_be_markdown_text(claude):
    verdict = signoff.grade("All is well.", "- Is short.\n- Is calm.")
    assert (verdict.result, len(verdict.findings)) == ("satisfied", 2)


def test_one_file_keeps_its_options_outside_a_list(claude):
    file = saved("pay.csv", "team,bonus,salary\nSales,586473,771234\nLegal,210500,664321")
    signoff.grade("Sales got a bonus of 586,473.", sources={"file": file, "hide": ["salary"]})
    assert "586473" in str(claude.judge.requests) and "771234" not in str(claude.judge.requests)


def test_a_proxy_in_dot_env_is_never_bypassed(claude, site):
    os.environ.pop("ALL_PROXY", None)
    saved(".env", f"ALL_PROXY={site.page('/', '')}\nAWS_PROFILE=backups")
    with pytest.raises(signoff.UserError, match=r"sets ALL_PROXY, which .*\n.*load_dotenv"):
        signoff.grade("The Team plan costs $49 per seat.", sources=NOTES)
    assert claude.judge.requests == []
    assert gate("The Team plan costs $49 per seat.", NOTES).result == "satisfied"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"text": "report.md"}, r"Give Path\('report.md'\)"),
        ({"text": " \n"}, "The report is empty"),
        ({"sources": ["sales.csv"]}, r"Give Path\('sales.csv'\)"),
        ({"sources": [Path("sales.csv")]}, "sales.csv: .* no such file"),
        ({"sources": [NOTES, ""]}, "source-2: .* holds no text"),
        ({"sources": pd.DataFrame()}, "source-1: .* is empty"),
        ({"sources": pd.DataFrame({"n": range(100_001)})}, "limit of 100,000 cells"),
        ({"rubric": [{"id": "a", "check": "lenght"}]}, 'Did you mean "length"'),
        ({"rubric": "nothing.yaml"}, "nothing.yaml: cannot be read"),
        ({"as_of": "3/4/2026"}, "Give a date"),
        ({"workspace": "nowhere"}, "is no folder"),
    ],
)
def test_a_mistake_is_an_error_that_names_it(arguments, message):
    with pytest.raises(signoff.UserError, match=message):
        signoff.grade(**{"text": "It costs $49.", "sources": NOTES} | arguments)
