import pytest

from signoff.core.errors import UserError
from signoff.core.user_code import load_function
from signoff.workspace.rubric_file import RubricFile
from tests.grading.checking import finding

MINE = {"check": "python", "function": "mine.py:check"}


@pytest.mark.parametrize(
    ("body", "status", "reason"),
    [
        ("return 'Acme' in draft.text", "pass", "Names Acme."),
        ("return []", "pass", "Names Acme."),
        ("return False", "fail", "Names Acme."),
        ("yield f'Line {draft.claims[0].line}: {evidence.task}'", "fail", "Line 1: Scan"),
        ("pass", "ungraded", "not None"),
        ("return 1 / 0", "ungraded", "ZeroDivisionError"),
        ("raise SystemExit", "ungraded", "SystemExit"),
    ],
)
def test_the_users_function_decides_and_a_broken_one_never_passes(tmp_path, body, status, reason):
    (tmp_path / "mine.py").write_text(f'def check(draft, evidence):\n  "Names Acme."\n  {body}')
    found = finding(MINE, "Acme", root=tmp_path, task="Scan")
    assert found.status == status and reason in found.reason


def test_a_function_that_hangs_is_ungraded(tmp_path):
    (tmp_path / "mine.py").write_text("import time\ndef check(draft, wait): time.sleep(wait)")
    found = finding(MINE | {"seconds": 0.01, "options": {"wait": 3}}, "x", root=tmp_path)
    assert found.status == "ungraded" and "took over" in found.reason


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def chek(draft): ...", 'Did you mean "chek"'),
        ("x = 1\ndef check(:", "mine.py:2: could not be imported"),
        ("x = 1\nimport no_such_module", "mine.py:2: could not be imported"),
        ("def check(): ...", "cannot be called"),
    ],
)
def test_a_mistake_is_found_when_the_rubric_is_read(tmp_path, source, cause):
    (tmp_path / "mine.py").write_text(source)
    text = "criteria:\n  - {id: mine, check: python, function: 'mine.py:check'}"
    with pytest.raises(UserError, match=r"^r\.yaml:2") as error:
        RubricFile.parse("r.yaml", text, tmp_path)
    assert cause in str(error.value)


def test_code_is_loaded_from_the_workspace_alone_and_again_once_edited(tmp_path):
    for answer in (1, 2):
        (tmp_path / "mine.py").write_text(f"def f(): return {answer}")
        assert load_function("mine.py:f", tmp_path)() == answer
    with pytest.raises(UserError, match="outside the workspace"):
        load_function("../mine.py:f", tmp_path / "inner")
