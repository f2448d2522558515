import json
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from signoff.core.baseline import Baseline
from signoff.core.document import Document
from signoff.core.snapshot import Snapshot
from signoff.sources.download import Unreadable
from signoff.sources.memory import Reading
from tests.table_sources import column, read_csv

ORDERS = """\
id,email,phone,amount,status,day
7001,heron@example.com,5550101,10,paid,2026-11-20
7002,otter@example.com,5550102,12,paid,2026-11-21
7002,otter@example.com,5550102,12,paid,2026-11-21
7004,badger-at-example,5550104,-1,shiped,2026-11-22
7005,,5550105,900,paid,2026-11-23
7006,stoat@example.com,5550106,eleven,paid,2026-11-28
7007,vole@example.com,5550107,11,paid,2062-11-28
"""
RULES = [
    {"column": "Email", "required": True, "pattern": ".+@.+"},
    {"column": "amount", "min": 0, "max": 1000},
    {"column": "status", "one_of": ["paid", "shipped"]},
    {"column": "day", "max_age_days": 7},
    {"column": "vat"},
]
SCHEMA = """
import pandera.pandas as pa

def explodes(emails):
    raise ValueError(emails.iloc[0])

orders = pa.DataFrameSchema(
    {"amount": pa.Column(float, pa.Check.lt(100), nullable=True), "vat": pa.Column(),
     "email": pa.Column(str, pa.Check(explodes), nullable=True),
     "status": pa.Column(int, coerce=True)},
    checks=pa.Check(lambda table: table["id"] < 7006, name="early"),
)
"""


def broken(snapshot):
    return [(*rule["columns"], rule["rows"]) for rule in snapshot.facts["broken_rules"]]


def test_the_profile_counts_what_is_wrong(tmp_path):
    table = read_csv(tmp_path, ORDERS, share_rows=True)
    profile, amount = table.facts["profile"], column(table, "amount")

    assert (profile["rows"], profile["duplicate_rows"], profile["nulls"]["email"]) == (7, 1, 1)
    assert [amount[key] for key in ("min", "max", "median", "misfits", "outliers")] == [
        *(-1, 900, 11.5, 1, 2)
    ]
    assert "Column email has 1 empty cell (14.3%)." in table.text.splitlines()


@settings(max_examples=30)
@given(st.lists(st.tuples(*[st.sampled_from(["", "1", "2", "3", "x", "y"])] * 2), max_size=12))
def test_counts_agree_with_counting_by_hand(tmp_path_factory, rows):
    content = "a,b\n" + "".join(f"{a},{b}\n" for a, b in rows)

    profile = read_csv(tmp_path_factory.mktemp("t"), content, header_row=1, totals=False).facts[
        "profile"
    ]

    assert (profile["rows"], profile["duplicate_rows"]) == (len(rows), len(rows) - len(set(rows)))
    assert profile["nulls"]["a"] == sum(not a for a, _ in rows)


def test_each_broken_rule_is_counted(tmp_path):
    table = read_csv(tmp_path, ORDERS, key="id", rules=RULES)

    assert broken(table) == [
        *[("vat", 0), ("id", 1), ("email", 1), ("email", 1)],
        *[("amount", 1), ("amount", 1), ("status", 1)],
    ]
    assert "Rule met: Column amount must be at most 1000." in table.text


def test_rules_hold_for_columns_of_any_type(tmp_path):
    rules = [
        {"column": "a", "pattern": r"(?i)(?!x)\w+"},
        {"column": "b", "one_of": ["1.50", 2]},
        {"column": "c", "one_of": [True]},
        {"column": "d", "one_of": ["x"], "max_age_days": 1},
    ]

    table = read_csv(tmp_path, "a,b,c,d\nAb,1.5,true,\nXy,2,false,\n", key=["a", "b"], rules=rules)

    assert broken(table) == [("a", 1), ("c", 1), ("d", 0)]


def test_a_pandera_schema_adds_rules(tmp_path):
    (tmp_path / "schema.py").write_text(SCHEMA)

    found = broken(read_csv(tmp_path, ORDERS, pandera="schema.py:orders"))

    assert {("amount", 1), ("vat", 0), (2,)} <= set(found)


def test_no_text_or_identifier_leaves_a_table_whose_rows_are_not_shared(tmp_path):
    (tmp_path / "schema.py").write_text(SCHEMA)
    keys = {"key": "id", "rules": RULES, "pandera": "schema.py:orders"}
    cells = ("heron", "otter", "badger", "shiped", "eleven", "5550101", "5550107", "7001", "7007")

    private = read_csv(tmp_path, ORDERS, **keys)
    shared = read_csv(tmp_path, ORDERS, share_rows=True, **keys)

    assert [cell for cell in cells if cell in private.text + json.dumps(private.facts)] == []
    assert all(cell in shared.text for cell in cells)


def test_staleness_changes_the_text_only_when_the_limit_is_crossed(tmp_path):
    rules = [{"column": "day", "max_age_days": 7}]
    texts = [
        read_csv(tmp_path, ORDERS, rules=rules, as_of=date(2026, 12, d)).text for d in (1, 5, 6, 20)
    ]

    assert texts[0] == texts[1] != texts[2] == texts[3]
    assert "it is stale, with nothing after 2026-11-28" in texts[2]


def test_drift_is_reported_and_an_unchanged_table_then_reads_the_same(tmp_path):
    def stored(snapshot):
        return Snapshot.model_validate_json(snapshot.model_dump_json())

    first = read_csv(tmp_path, "a,b,c\n" + "1,x,p\n2,y,q\n3,z,r\n4,z,r\n" * 3)
    changed = "a,b,d\n" + "10,x,p\n20,,q\n30,z,r\n40,z,r\n50,z,r\n" * 3
    second = read_csv(tmp_path, changed, baseline=stored(first))
    third = read_csv(tmp_path, changed, baseline=stored(second), as_of=date(2026, 12, 8))

    assert [line.partition(": ")[2] for line in second.text.splitlines() if "Drift" in line] == [
        "The number of rows rose from 12 to 15 (25%).",
        "The number of duplicate rows rose from 8 to 10 (25%).",
        "Column c is gone.",
        "Column a has a median that rose from 2.5 to 30 (1100%).",
        "Column b went from 0 empty (0%) to 3 empty (20%).",
        "Column d is new.",
    ]
    assert (third.text, third.facts["digest"]) == (second.text, second.facts["digest"])


@pytest.mark.parametrize("edit", [("heron", "egret"), ("5550104", "5550103"), ("eleven", "twelve")])
def test_a_changed_cell_changes_the_digest_even_if_the_profile_stays(tmp_path, edit):
    before, after = read_csv(tmp_path, ORDERS), read_csv(tmp_path, ORDERS.replace(*edit))

    assert before.text == after.text
    assert before.facts["digest"] != after.facts["digest"]


@pytest.mark.parametrize("people", [1, 3, 10])
def test_no_value_can_be_read_off_the_profile_of_a_few(tmp_path, people):
    salaries = [str(51_300 + 1700 * n) for n in range(people)]

    table = read_csv(tmp_path, "name,salary\n" + "".join(f"Ann,{pay}\n" for pay in salaries))

    assert not any(pay in table.model_dump_json() for pay in salaries)


def test_shared_rows_are_a_grid_with_headers_unit_and_scale(tmp_path):
    content = "region,year,Revenue (€m),share\nEU,2025,12.5,40%\nNA,2025,18.75,60%\n"

    row = read_csv(tmp_path, content, share_rows=True).document.blocks[-1]

    assert row.text == "NA | 2025 | 18.75 | 60%"
    assert [
        (row.text_of(cell.span), cell.row_headers, cell.column_headers, cell.unit, cell.scale)
        for cell in row.cells
        if not cell.is_header
    ] == [
        ("18.75", ("NA", "2025"), ("Revenue (€m)",), "€", 10**6),
        ("60%", ("NA", "2025"), ("share",), "%", 1),
    ]


def test_a_table_that_is_only_queried_shows_no_cell(tmp_path):
    assert read_csv(tmp_path, ORDERS, share_rows="query").text == read_csv(tmp_path, ORDERS).text


def test_a_hidden_column_is_shown_nowhere_and_is_still_held_to_its_rules(tmp_path):
    table = read_csv(tmp_path, ORDERS, share_rows=True, hide="Email", rules=RULES[:1])

    assert "example" not in table.model_dump_json()
    assert "email" not in table.facts["profile"]["columns"]
    assert broken(table) == [("email", 1), ("email", 1)]
    with pytest.raises(Unreadable, match='no column "mail" to hide'):
        read_csv(tmp_path, ORDERS, share_rows=True, hide="mail")


def test_a_table_is_changed_by_its_cells_and_not_by_the_wording_of_an_older_release(tmp_path):
    # As release 0.1 stored this table.
    content = "region,sales\nnorth,10.5\nsouth,20\neast,31\nTotal,61.5\n"
    old = read_csv(tmp_path, content, share_rows=True)
    text = Document.from_text("Row 1: region: north; sales: 10.5")
    old = old.model_copy(
        update={"document": text, "facts": old.facts | {"digest": "b5d9a61c8a221610"}}
    )

    def state(now):
        table = read_csv(tmp_path, now, baseline=old, share_rows=True)
        return Reading(table, Baseline(old, date(2026, 11, 1))).state

    assert state(content) == "unchanged"
    assert state(content.replace("east", "west")) == "changed"
    assert state(content.replace("sales", "costs")) == "changed"
