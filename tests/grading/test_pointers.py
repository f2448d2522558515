import pytest
from hypothesis import given
from hypothesis import strategies as st

from signoff.core.document import Document
from signoff.core.draft import Draft
from signoff.core.snapshot import Snapshot
from signoff.grading.checks.citations import Citations
from signoff.grading.checks.passages import passage_gaps
from signoff.grading.evidence import Evidence
from signoff.grading.pointers import marks_of, resolve
from signoff.sources.library import Library

URL = "https://example.com/pricing"
FILLER = "Teams of every size use it to plan their work and to talk about it afterwards. " * 4
PRICES = "Starter is free. The Team plan costs $49 per seat each month. Support is by mail."
STAFF = "We employ 340 people in Dublin."


def library_of(*lines, address=URL, **fields):
    library = Library(None)
    fields = {"title": "Acme pricing"} | fields
    library.add(Snapshot(address=address, document=Document.from_text("\n".join(lines)), **fields))
    return library


LIBRARY = library_of(f"{PRICES} {FILLER}", FILLER, FILLER, f"{STAFF} {FILLER}")


def resolved(written, library=LIBRARY):
    return resolve(written, library.snapshots).text


def gaps(written, library=LIBRARY):
    done = resolve(written, library.snapshots)
    draft, evidence = Draft.parse(done.text), Evidence(library.view(), passages=done.marks)
    return [*passage_gaps(draft, evidence), *Citations(id="c").run(draft, evidence).gaps]


def test_code_writes_the_marks_and_the_quote_that_backs_each_claim():
    written = "# Acme\n\nTeam is $49 a seat [p1]. Starter is free [p1].\n\n- 340 staff [p4]"

    assert resolved(written) == (
        "# Acme\n\nTeam is $49 a seat [1]. Starter is free [2].\n\n- 340 staff [3]\n\n## Sources\n"
        f'[1] "The Team plan costs \\$49 per seat each month." - Acme pricing - {URL}\n'
        f'[2] "Starter is free." - Acme pricing - {URL}\n'
        f'[3] "{STAFF}" - Acme pricing - {URL}'
    )
    assert gaps(written) == []


@pytest.mark.parametrize("ids", ["[p1][p4]", "[p1, p4]", "[p1; P4]", r"\[p1\] \[p4\]", "[p3-p4]"])
def test_ids_are_read_as_models_type_them(ids):
    draft = Draft.parse(resolved(f"# Acme\n\nIt has 340 staff {ids}."))

    assert draft.claims[0].marks == (1, 2)
    assert draft.citations[1].quote == STAFF


def test_an_unknown_id_is_a_gap_on_its_line():
    [gap] = gaps("# Acme\n\nStarter is free [p1].\n\nIt is based on Mars [p99].")

    assert gap.startswith("Line 5: no passage has the id [p99].")


def test_a_figure_from_another_part_of_the_page_is_a_gap_that_names_its_passage():
    [gap] = gaps("# Acme\n\nAcme employs 340 people [p1].")

    assert gap.startswith('Line 3: "340" is not in the passage that it cites. Cite [p4]')


def test_a_single_digit_that_stands_elsewhere_on_the_page_is_no_gap():
    library = library_of(f"{PRICES} {FILLER}", FILLER, FILLER, f"Step 4 is to pay. {FILLER}")

    assert gaps("# Acme\n\nStarter is free, as step 4 shows [p1].", library) == []


def test_a_draft_with_its_own_marks_is_left_alone_and_may_also_point():
    own = f'# A\n\nFree [1], `x[p1]`.\n\n## Sources\n[1] "Starter is free" - Acme pricing - {URL}'
    mixed = own.replace("`.", "`. It has 340 staff [p4].") + "\n\n## Notes\nNone."

    assert resolved(own) == own
    assert f'{URL}\n[2] "{STAFF}" - Acme pricing - {URL}\n\n## Notes' in resolved(mixed)
    assert gaps(mixed) == []


def test_a_list_of_ids_under_sources_is_replaced():
    text = resolved("# A\n\nStarter is free [p1].\n\n## Sources\n- [p1] Acme's page\n")

    assert text.endswith(f'[1].\n\n## Sources\n[1] "Starter is free." - Acme pricing - {URL}')


def test_of_a_private_source_the_quote_holds_little_more_than_the_claim():
    line = "Revenue was $2.1 million in March, and the sale of the firm closes on Friday."
    library = library_of(line, address="file:notes.md", kind="text", private=True)

    [citation] = Draft.parse(resolved("# A\n\nRevenue was $2.1 million [p1].", library)).citations

    assert citation.quote == "Revenue was $2.1 million"


PIECES = [
    "plan ",
    "costs $4.50 ",
    '"a" - b ',
    "“c” ",
    "*x* ",
    "<b> ",
    "[1] ",
    "a_b | ",
    "\\ ",
    "\n",
]
PIECES += [
    "It ends. ",
    "https://example.net/x ",
    "价格是五十元。",
    "&amp; ",
    "1 200 ",
    "`y` ",
    "' ",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


@given(TEXTS, TEXTS)
def test_what_code_writes_passes_whatever_the_page_and_its_title_hold(text, title):
    library = library_of(f"The {text} new plan", title=title)

    assert gaps("# A\n\nThe plan is new [p1].", library) == []


def quotes(claim, *lines, **fields):
    text = resolved(f"# A\n\n{claim}", library_of(*lines, **fields))
    return [citation.quote for citation in Draft.parse(text).citations]


PRIVATE = {"address": "file:notes.md", "kind": "text", "private": True}


def test_each_figure_of_a_sentence_gets_a_quote_that_holds_it():
    rows = ["FreshBooks | $43", "Payroll | $9,100", "Wix | $29"]

    assert quotes("FreshBooks is $43 and Wix $29 [p1].", *rows, **PRIVATE) == [rows[0], rows[2]]


def test_a_private_quote_ends_with_its_clause_where_that_gives_nothing_away():
    line = "The Start plan is $25 a day, and the Plus plan is $70 for Globex."

    assert quotes("Start: $25 [p1]", line, **PRIVATE) == ["The Start plan is $25 a day"]
    assert "Globex" not in quotes("Plus: $70 [p1]", line, **PRIVATE)[0]


@pytest.mark.parametrize("first", ["Team costs $49.", "Team is dear ($49).", "Team rose 49%."])
def test_a_sentence_may_end_in_a_figure(first):
    assert quotes("Team: 49 [p1]", f"{first} Support is by mail.") == [first]


@pytest.mark.parametrize("ids", ["【p1】", "［p1］", "[p1，p1]", "[p1](每月)"])
def test_ids_are_read_in_chinese_text(ids):
    page = "我们成立于杭州。团队版每月收费四十九元。欢迎联系我们。"

    assert quotes(f"团队版收费四十九元{ids}。", page) == ["团队版每月收费四十九元。"]


def test_a_priority_label_is_no_id_in_a_report_or_in_a_page():
    library = library_of("[P1] Login fails for latency above 300 ms [p99]")
    written = "# Open bugs\n\n- [P1] Login fails above 300 ms [p1]"

    assert "- [P1] Login fails above 300 ms [1]\n" in resolved(written, library)
    assert gaps(written, library) == []


def test_an_id_that_an_owner_leaves_in_an_edit_is_still_a_gap():
    edit = "# Acme\n\nIt is based on Mars [p99]."
    evidence = Evidence(LIBRARY.view(), passages=marks_of(edit, "", LIBRARY.snapshots))

    assert len(passage_gaps(Draft.parse(edit), evidence)) == 1


@pytest.mark.parametrize("end", ["Apple_Inc.", "Yahoo!", "a_(b)", "a.*", "p (as of 2026-12-01)"])
def test_an_address_that_ends_in_punctuation_is_cited_whole(end):
    library = library_of(PRICES, address=f"https://example.com/wiki/{end}")

    assert gaps("# A\n\nStarter is free [p1].", library) == []
