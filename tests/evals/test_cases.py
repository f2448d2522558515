import pytest

from signoff.core.snapshot import Gathered
from signoff.evals.case import Expect
from signoff.ledger.rounds import save_gathering
from signoff.workspace.cases_file import CasesFile
from signoff.workspace.expectations import of_report
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan
from signoff.workspace.setup import setup_of
from tests.sandbox import CITATIONS, signoff


@pytest.mark.parametrize(
    ("wanted", "sentence", "found"),
    [
        (49, "It is $49.", True),
        (49, "It is $49.00 a seat.", True),
        (49.5, "It is 49,50 €.", True),
        (1200, "It is $1,200.", True),
        ("$49", "It is 49 USD.", True),
        (-5, "The change is -5.", True),
        (49, "It is $149, 490 or 1,049.", False),
        (49, "It is $49.99 or 0.49.", False),
        (49, "It is $49 million.", False),
        (5, "The change is -5.", False),
        ("$49", "It is 49%.", False),
        (1, "Only the mark holds it.", False),
        (77, "Only the quote holds it.", False),
        ("team  PLAN", "The **Team** plan.", True),
        ("A-773", "Order A-7731.", False),
        ("A-7731", "Order A-7731.", True),
        ("a.test/prices", "It is cited.", True),
    ],
)
def test_text_matches_as_read_and_numbers_match_whole(wanted, sentence, found):
    report = (
        f'# Brief\n\n{sentence} [1]\n\n## Sources\n[1] "costs 77" - Prices - https://a.test/prices'
    )

    assert (not list(of_report(Expect(contains=wanted), report))) == found


def test_what_must_not_appear_is_sought_in_the_quotes_too():
    report = '# Brief\n\nFine [1].\n\n## Sources\n[1] "costs 77" - Prices - https://a.test/'

    assert list(of_report(Expect(not_contains=[77, 7]), report)) == ['The report holds "77".']


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- id: a\n- id: b\n  expcet: {}", ':3: unknown key "expcet"'),
        ("- id: a\n- id: a", ':2: "a" is used twice'),
        ("- id: a\n- task: Write.", ':2: "id" is missing'),
        ("- id: a\n  expect: {result: fine}", ":2: expect.result should be"),
        ("- id: a\n  frozen: gone.json", ":2: gone.json cannot be read"),
        ("- id: a\n  frozen: rubrics/brief.yaml", ":2: rubrics/brief.yaml cannot be read"),
        (
            "- id: a\n  expect: {must_contain: x}",
            ':2: unknown key "must_contain".\nWrite "contains"',
        ),
        ("id: a", ":1: the file should be a list"),
        ("- {id: a, held_back: true}", ": every case is held back"),
    ],
)
def test_a_mistake_in_the_cases_names_its_line_and_costs_nothing(sandbox, claude, text, message):
    sandbox.write("deployments/brief.cases.yaml", text)

    result = signoff("eval", "brief")

    assert result.exit_code == 2
    assert f"deployments/brief.cases.yaml{message}" in result.stderr
    assert claude.replies == []


def test_dates_and_spaces_in_a_case_are_read_as_typed(sandbox):
    cases = "- {id: 2026-03-01, expect: {contains: 2026-03-20}}\n- id: unknown customer"
    sandbox.write("deployments/brief.cases.yaml", cases)

    dated, spaced = (ready.case for ready in CasesFile(Plan.load(Workspace(), "brief")).load())

    assert (dated.id, dated.expect.contains) == ("2026-03-01", ("2026-03-20",))
    assert spaced.id == "unknown customer"


def test_each_kind_of_change_moves_only_its_own_part_of_the_setup(sandbox):
    tools = {"tools": [{"python": "shop.py:price"}]}
    code = 'def price() -> str:\n    """The price."""\n    return "{}"\n'
    sandbox.write("shop.py", code.format(1))

    def changed_by(change):
        sandbox.deployment(writer=tools)
        before = setup_of(Plan.load(Workspace(), "brief"))
        change()
        after = setup_of(Plan.load(Workspace(), "brief"))
        return [part for part in after if after[part] != before[part]]

    def writer(**keys):
        return lambda: sandbox.deployment(writer=tools | keys)

    assert changed_by(lambda: sandbox.rubric(CITATIONS)) == ["rubric"]
    assert changed_by(writer(instructions="Be brief.")) == ["instructions"]
    assert changed_by(writer(model="claude-opus-5-6")) == ["model"]
    assert changed_by(lambda: sandbox.write("shop.py", code.format(22))) == ["tools"]


@pytest.mark.parametrize(
    "mine",
    [
        b"",
        b"# Mine.",
        b"---\n# Mine.\n- id: a",
        b"[{id: a}]  # Mine.\n",
        b"[]  # Mine.\n",
        "# Mine.\r\n- id: a\r\n  task: |\r\n    Caf\u00e9\r\n".encode("utf-16"),
    ],
)
def test_a_case_is_added_to_a_file_however_it_was_saved(sandbox, past, mine):
    run = past("pass", task="Say: #1\n- twice")
    save_gathering(run, Gathered(), ())
    file = sandbox.root / "deployments/brief.cases.yaml"
    file.write_bytes(mine)

    result = signoff("cases", "add", run.id, "--id", "007", "--should-fail")

    assert result.exit_code == 0, result.stderr
    added = CasesFile(Plan.load(Workspace(), "brief")).load()[-1].case
    assert (added.id, added.task, added.expect.result) == ("007", run.row.task, "escalated")
    assert ("# Mine." in file.read_text()) == bool(mine)
