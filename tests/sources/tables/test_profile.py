import json
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from signoff.core.snapshot import Snapshot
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
    table = read_csv(tmp_path, ORDERS)
    profile, amount = table.facts["profile"], column(table, "amount")

    assert (profile["rows"], profile["duplicate_rows"], profile["nulls"]["email"]) == (7, 1, 1)
    assert [amount[key] for key in ("min", "max", "median", "misfits", "outliers")] == [
        *(-1, 900, 11.5, 1, 2)
    ]
    assert "Column email has 1 empty cell (14.3%)." in table.text.splitlines()
    assert 14.3 in table.facts["figures"]["columns"]["email"]
    assert 900 not in table.facts["figures"]["columns"]["email"]


@settings(max_examples=30)
@given(st.lists(st.tuples(*[st.sampled_from(["", "1", "2", "3", "x", "y"])] * 2), max_size=12))
def test_counts_agree_with_counting_by_hand(tmp_path_factory, rows):
    content = "a,b\n" + "".join(f"{a},{b}\n" for a, b in rows)

    profile = read_csv(tmp_path_factory.mktemp("t"), content).facts["profile"]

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

    first = read_csv(tmp_path, "a,b,c\n1,x,p\n2,y,q\n3,z,r\n4,z,r\n")
    changed = "a,b,d\n10,x,p\n20,,q\n30,z,r\n40,z,r\n50,z,r\n"
    second = read_csv(tmp_path, changed, baseline=stored(first))
    third = read_csv(tmp_path, changed, baseline=stored(second), as_of=date(2026, 12, 8))

    assert [line.partition(": ")[2] for line in second.text.splitlines() if "Drift" in line] == [
        "The number of rows rose from 4 to 5 (25%).",
        "Column c is gone.",
        "Column a has a median that rose from 2.5 to 30 (1100%).",
        "Column b went from 0 empty (0%) to 1 empty (20%).",
        "Column d is new.",
    ]
    assert (third.text, third.facts["digest"]) == (second.text, second.facts["digest"])


@pytest.mark.parametrize("edit", [("heron", "egret"), ("5550104", "5550103"), ("eleven", "twelve")])
def test_a_changed_cell_changes_the_digest_even_if_the_profile_stays(tmp_path, edit):
    before, after = read_csv(tmp_path, ORDERS), read_csv(tmp_path, ORDERS.replace(*edit))

    assert before.text == after.text
    assert before.facts["digest"] != after.facts["digest"]
