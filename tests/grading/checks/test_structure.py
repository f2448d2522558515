import pytest
from pydantic import ValidationError

from tests.grading.checking import finding

SOURCES = '\n\n## Sources\n[1] "a b c" - Title - https://acme.example/'
SHIFTS = {"check": "sections", "sections": [{"title": "Shifts", "min_items": 2, "max_items": 3}]}
ACTIONS = {"check": "fields", "section": "Actions", "fields": ["ACTION", "OWNER", "DEADLINE"]}


def gaps(criterion, text, **evidence):
    found = finding(criterion, text, **evidence)
    assert found.status == ("fail" if found.gaps else "pass"), found.reason
    return " ".join(found.gaps)


@pytest.mark.parametrize(
    ("text", "gap"),
    [
        ("## 1. 📈 ALPHA\nx\n\n## Beta (2)\ny", ""),
        ("## Alpha\nx", 'There is no section "Beta"'),
        ("## Alpha\nx\n\n```\n## Beta\n```", 'There is no section "Beta"'),
        ("## Beta\ny\n\n## Alpha\nx", 'Line 1: move "Beta" after "Alpha"'),
        ("## Alpha\n\n## Beta\ny", 'Line 1: "Alpha" is empty'),
        ("## Alpha\nTBD\n\n## Beta\ny", 'Line 1: "Alpha" is empty'),
        ("## Alpha\nNo data.\n\n## Beta\ny", "Say why"),
        ("## Alpha\nNo data: the forum was down.\n\n## Beta\ny", ""),
        ("## Alpha\nNone of the rivals sells to schools.\n\n## Beta\ny", ""),
    ],
)
def test_sections_are_present_in_order_and_not_empty(text, gap):
    found = gaps({"check": "sections", "sections": ["Alpha", "Beta"]}, text)
    assert gap in found and bool(found) == bool(gap)


def test_sources_can_be_a_required_section():
    assert not gaps({"check": "sections", "sections": "Sources"}, "# T\nx [1]" + SOURCES)


@pytest.mark.parametrize(
    ("body", "gap"),
    [
        ("Intro:\n\n- a\n  - detail\n  - detail\n  - detail\n- b", ""),
        ("### A\nx\n\ny\n\n- p\n- q\n- r\n\n### B\nz", ""),
        ("| h |\n|-|\n| a |\n| b |", ""),
        ("First.\n\nSecond.", ""),
        ("- a", "has 1 item and needs 2"),
        ("- a\n- b\n- c\n- d", "has 4 items, and 3 is the most"),
        ("- a\n\nA quiet week: the other pages did not change.", ""),
        ("- a\n- No more data: the other pages did not change.", ""),
        ("No data this week because every source was unchanged.", ""),
        ("- a\n- No data", "has 1 item and needs 2"),
        ("- a\n\nNo data available for this week.", "has 1 item and needs 2"),
        ("- Acme made no changes to its price, as of Monday [1]", "has 1 item and needs 2"),
    ],
)
def test_items_are_counted_and_a_quiet_week_needs_a_reason(body, gap):
    found = gaps(SHIFTS, f"## Shifts\n{body}")
    assert gap in found and bool(found) == bool(gap)


def test_a_quiet_week_can_be_ruled_out():
    assert gaps(SHIFTS | {"allow_quiet": False}, "## Shifts\nNo data: the forum was down.")


def test_every_item_needs_a_mark_that_resolves():
    body = "## Shifts\nIntro:\n\n- a [1]\n- b\n  - c [1]\n- d\n- e [9]"
    body += "\n- No data: it was down\n\n## B\n- f"
    found = finding({"check": "cited", "section": "Shifts"}, body + SOURCES)
    assert [gap.split(" has")[0] for gap in found.gaps] == ['Line 7: "d"', 'Line 8: "e"']
    assert "no section" in gaps({"check": "cited", "sections": ["Gone"]}, body)


def test_a_claim_cannot_dodge_its_citation_by_sounding_like_a_quiet_week():
    body = "## Shifts\n- No changes at Acme, but Globex fired its whole sales team and raised $5M."
    assert gaps({"check": "cited", "section": "Shifts"}, body)


@pytest.mark.parametrize(
    ("body", "gap"),
    [
        ("1. ACTION: Call | OWNER: Sales | DEADLINE: Friday", ""),
        ("1. **Action:** Call. **Owner**: Sales. **Deadline:** Friday", ""),
        ("1. Call them\n   - Owner: Sales\n   - Deadline: Friday", ""),
        ("### Call them\n- Owner: Sales\n- Deadline: Friday", ""),
        ("- Call | Sales | Friday", ""),
        ("ACTION | OWNER | DEADLINE\n\n- Call | Sales | Friday", ""),
        ("| # | Action | Owner | Deadline |\n|-|-|-|-|\n| 1 | Call | Sales | Friday |", ""),
        ("| Action | Owner | Deadline |\n|-|-|-|\n| Call | | Friday |", "gives no OWNER."),
        ("| Action | Owner |\n|-|-|\n| Call | Sales |", "gives no DEADLINE."),
        ("- Call | Sales", "gives no DEADLINE."),
        ("- ACTION: Call | OWNER: TBD | DEADLINE: -", "gives no OWNER, DEADLINE."),
        ("- ACTION: Call | OWNER: | DEADLINE: Friday", "gives no OWNER."),
        ("Call | Sales | Friday\nWrite | | Monday", "gives no OWNER."),
        ("ACTION: a | OWNER: | DEADLINE: c\nACTION: a | OWNER: b | DEADLINE: c", "gives no OWNER."),
        ("", "There is no item"),
    ],
)
def test_every_field_is_filled_in_whatever_the_layout(body, gap):
    found = gaps(ACTIONS, f"## Actions\n{body}")
    assert gap in found and bool(found) == bool(gap)


@pytest.mark.parametrize(
    ("text", "banned"),
    [
        ("It MIGHT rise.", True),
        ("## What might come", True),
        ("It **appears**\nto rise.", True),
        ("Acme's plan might beat Globex's.", True),
        ('The 5" model might beat the 7" one.', True),
        ("It may rise.", True),
        ("Guests may not edit.", False),
        ("A mighty rival, launched in May.", False),
        ('They said "it might rise" and “it may”.', False),
        ("They said ‘it might rise’.", False),
        ("> It might rise. [1]", False),
        ('x [1]\n\n## Sources\n[1] "a b c" - Might and Magic - https://a.example/might', False),
    ],
)
def test_banned_phrases_are_whole_words_outside_quotes(text, banned):
    criterion = {
        "check": "banned_phrases",
        "phrases": ["might", "may", "appears to"],
        "allow": "may not",
    }
    assert bool(gaps(criterion, text)) == banned


@pytest.mark.parametrize(
    ("item", "repeats"),
    [
        ("Acme raised the price of its Team plan from $49 to $59 per seat.", True),
        ("Acme has increased its Team tier's price to $59 a user, from $49.", True),
        ("This week the Team plan at Acme went from $49 to $59 per seat.", True),
        ("Globex released an AI assistant aimed at support teams.", True),
        ("Acme raised the price of its Team plan from $59 to $69 per seat.", False),
        ("Initech raised the price of its Team plan from $49 to $59 per seat.", False),
        ("Acme reversed the rise in its Team plan from $49 to $59 per seat.", False),
        ("Globex launched an audit log for finance teams.", False),
        ("No data: the forum was down all week.", False),
    ],
)
def test_a_reworded_item_is_a_repeat_and_a_new_development_is_not(item, repeats):
    last = (
        "## Moves\n- Acme raised the price of its Team plan from $49 to $59 per seat [1].\n"
        "- Globex launched an AI assistant for support teams [2].\n"
        "- No data: the forum was down all week."
    )
    criterion = {"check": "no_repeats", "sections": ["Moves"]}
    assert bool(gaps(criterion, f"## Moves\n- {item}", earlier_reports=[last])) == repeats
    assert not gaps(criterion, f"## Moves\n- x\n\n## Other\n- {item}", earlier_reports=[last])
    assert not gaps(
        criterion | {"reports": 1}, f"## Moves\n- {item}", earlier_reports=["# A", last]
    )


def test_a_pattern_is_required_or_forbidden_in_its_section():
    text = "## A\nIt is $5.\n\n## B\nTODO"
    assert not gaps({"check": "pattern", "pattern": r"\$\d"}, text)
    assert "Nothing in" in gaps({"check": "pattern", "pattern": r"\$\d", "section": "B"}, text)
    assert 'Line 5: "TODO"' in gaps({"check": "pattern", "pattern": "^TODO", "forbid": True}, text)


def test_a_runaway_pattern_is_stopped_and_ungraded(monkeypatch):
    monkeypatch.setattr("signoff.grading.checks.pattern.MAX_SECONDS", 0.05)
    found = finding({"check": "pattern", "pattern": r"(a|aa)+$"}, "a" * 80 + "!")
    assert found.status == "ungraded"


def test_length_leaves_out_marks_and_sources():
    text = "# Title\n\none two three [1]" + SOURCES
    assert not gaps({"check": "length", "min_words": 4, "max_words": 4}, text)
    assert "Cut 1." in gaps({"check": "length", "max_words": 3}, text)
    assert "Add 6." in gaps({"check": "length", "min_words": 10}, text)


@pytest.mark.parametrize(
    "criterion",
    [
        {"check": "pattern", "pattern": "("},
        {"check": "length"},
        {"check": "length", "min_words": 9, "max_words": 3},
        {"check": "banned_phrases", "phrases": [" "]},
        {"check": "sections", "sections": [{"title": "A", "min_items": 3, "max_items": 1}]},
    ],
)
def test_options_that_make_no_sense_are_refused(criterion):
    with pytest.raises(ValidationError):
        finding(criterion, "x")
