"""No change is lost: through whole runs, with a judge that approves everything."""

import csv
from dataclasses import replace
from datetime import timedelta
from io import StringIO

import pytest

from signoff.core.baseline import Baseline
from signoff.core.change import LIST_ADDRESS
from signoff.core.clock import now
from signoff.ledger.memory import Memory
from signoff.ledger.pruning import prune
from signoff.ledger.record import LeaseLost, RunRecord
from signoff.pages.overview import Overview
from signoff.pages.run_page import full_page, readers_page
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan
from signoff.workspace.survey import survey
from tests.sandbox import CITATIONS, OWNER, READERS, signoff, signoff_json
from tests.sources.watching import lay_out

SUPPORT = "Every plan comes with support by mail"


@pytest.fixture
def publish(sandbox, site, claude):
    def publish(price, menu="Product"):
        body = f"<nav><a href=/a>{menu}</a></nav><h2>Team</h2><p>{price}<p>{SUPPORT}."
        site.page("/pricing", body, "Acme pricing")

    sandbox.rubric(CITATIONS)
    claude.writer.replies = [sandbox.draft(SUPPORT, SUPPORT)]
    publish("$3,600")
    assert sandbox.run().row.status == "delivered"
    return publish


def test_a_price_rise_stops_a_report_that_denies_it_and_goes_under_one_that_omits_it(
    sandbox, publish, claude, telegram
):
    publish("$4,200")
    claude.writer.replies = [sandbox.draft(SUPPORT, "Prices held steady")]
    denied = sandbox.run()
    claude.writer.replies = [sandbox.draft(SUPPORT, SUPPORT)]
    silent_on_it = sandbox.run()

    assert denied.row.status == "escalated"
    assert [finding.id for finding in denied.best().verdict.shortfalls] == ["changes"]
    assert "held steady" not in telegram.text_to(READERS)
    assert telegram.text_to(READERS).count("Also changed: Team: was $3,600, now $4,200") == 1
    assert "Team: was $3,600, now $4,200" in str(claude.judge.requests[-1])
    assert "now \\$4,200" in (sandbox.root / "out/brief/latest.md").read_text()
    assert "$3,600</del>" in readers_page(silent_on_it)

    assert prune(sandbox.ledger, now() + timedelta(days=1)).runs == 3
    [change] = signoff_json("history", "brief", "--subject", "team", "--since", "2020-01-01")
    assert (change["was"], change["now"], change["run_id"]) == ("$3,600", "$4,200", denied.id)
    assert signoff_json("history", "brief", "--source", "elsewhere") == []
    [row] = csv.DictReader(StringIO(signoff("history", "brief", "--csv").stdout))
    assert (row["source"], row["subject"]) == (sandbox.pricing, "Team")
    assert 'aria-label="Price"' in Overview(sandbox.ledger, {}, 30).html()


def test_a_true_no_change_passes_and_a_silent_deployment_says_nothing(
    sandbox, publish, site, claude, telegram
):
    publish("$3,600", menu="Platform")
    quote = "every source is unchanged since"
    claude.writer.replies = [sandbox.draft(quote, "No change this week", LIST_ADDRESS)]
    assert sandbox.run().row.status == "delivered"

    sandbox.deployment(when_unchanged="silent")
    told, calls, hits = telegram.text_to(READERS), len(claude.replies), site.hits("/pricing")
    publish("$3,600", menu="Solutions")

    assert sandbox.run().row.status == "skipped"
    assert (telegram.text_to(READERS), telegram.sent_to(OWNER)) == (told, [])
    assert (len(claude.replies), site.hits("/pricing")) == (calls, hits + 1)


def test_a_private_sources_values_reach_only_the_owner(sandbox, telegram):
    sandbox.deployment(sources=[{"url": sandbox.pricing}, {"file": "pay.md"}])
    for pay in ("$91,000", "$97,500"):
        sandbox.write("pay.md", f"The lead earns {pay}.")
        run = sandbox.run()

    readers = telegram.text_to(READERS) + readers_page(run)
    assert "1 other thing in Pay (file)" in readers and "pay.md" not in readers
    assert not any(word in readers for word in ("91,000", "97,500", "earns"))
    assert "$97,500" in full_page(run)


def test_a_broken_rule_is_never_silent(sandbox, claude):
    sandbox.write("orders.csv", "id,amount\n1,5\n1,7\n")
    sandbox.rubric({"id": "covered", "check": "covers_findings", "weight": 1}, pass_score=0)
    table = {"file": "orders.csv", "key": ["id"]}
    sandbox.deployment(sources=[table], when_unchanged="silent", verify=False)

    assert [sandbox.run().row.status for _ in range(2)] == ["delivered"] * 2


@pytest.mark.parametrize(
    "options", [{"share_rows": True, "hide": ["mail"]}, {}, {"share_rows": True, "hide": ["mial"]}]
)
def test_what_a_table_no_longer_shares_does_not_come_back_from_its_baseline(sandbox, options):
    def read(amount, **options):
        sandbox.write(
            "people.csv", f"name,mail,amount\nAda,ada@a.example,{amount}\nBo,bo@b.example,7"
        )
        sandbox.deployment(sources=[{"file": "people.csv", **options}])
        return survey(Plan.load(Workspace(), "brief"), None, now().date())[0]

    baseline = Baseline(read(5, share_rows=True).snapshot, now().date())
    later = replace(read(6, **options), baseline=baseline)
    still_shared = replace(read(6, share_rows=True), baseline=baseline)

    assert later.state != "unchanged" and later.earlier_copy is None
    assert "ada@" not in lay_out([later], 30_000, []) + str(later.changes(now().date()))
    assert "ada@" in still_shared.earlier_copy.text


def test_a_worker_that_lost_its_run_leaves_the_memory_alone(sandbox):
    replaced = RunRecord(sandbox.ledger, sandbox.run().id, lease="lost")
    memory = Memory(sandbox.ledger, "brief", replaced)

    with pytest.raises(LeaseLost):
        memory.keep_streaks(replaced.id, {"a": {"place": ["value", 4, True]}})
    with pytest.raises(LeaseLost):
        memory.count_failures(replaced.id, {"a": True})
    assert memory.streaks(["a"]) == {}
