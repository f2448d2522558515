"""The shipped example that grades the path as well as the result."""

import re
import shutil
from pathlib import Path

import pytest

from signoff.testing.replies import calls, prompt_of
from tests.sandbox import signoff_json

REPOSITORY = Path(__file__).parents[2]

ORDERS = calls("search_orders", customer_id="C-1042")
POLICY = calls("get_refund_policy")
SUM = calls("calculate", expression="180 - 180 * 15 / 100")

ORDER_QUOTE = "Order A-7731: headphones, price $180.00"
POLICY_QUOTE = "their price less a 15% restocking fee"


@pytest.fixture
def shop(sandbox):
    for folder in ("deployments", "rubrics"):
        shutil.copytree(REPOSITORY / folder, sandbox.root / folder, dirs_exist_ok=True)
    return sandbox


def answer(body, *quotes):
    """Cites the first tool results, in the order in which they came."""

    def reply(request):
        addresses = re.findall(r"Cite this result as (tool:\w+)", prompt_of(request))
        entries = (
            f'[{n}] "{quote}" - Shop records - {address}'
            for n, (quote, address) in enumerate(zip(quotes, addresses, strict=False), 1)
        )
        return f"# Your refund\n\n{body}\n\n## Sources\n" + "\n".join(entries)

    return reply


def reasoned(amount):
    body = (
        "The headphones of order A-7731 cost $180.00 [1]. They were opened, so a 15% restocking "
        f"fee of $27.00 is kept [2], and you will be refunded {amount}."
    )
    return answer(body, ORDER_QUOTE, POLICY_QUOTE)


def failed(verdict, *, process):
    return [finding.id for finding in verdict.marked("fail") if finding.process == process]


def test_the_careful_run_passes_both(shop, claude):
    claude.writer.replies = [ORDERS, POLICY, SUM, reasoned("$153.00")]

    run = shop.run("refund-answer")

    verdict = run.best().verdict
    assert (verdict.outcome, verdict.process, verdict.disagreement) == ("pass", "pass", None)
    assert run.row.status == "delivered"


def test_the_lucky_guess_has_the_right_amount_and_fails_process(shop, claude):
    body = "Of the $180.00 for order A-7731 [1], we will refund $153.00."
    claude.writer.replies = [ORDERS, answer(body, ORDER_QUOTE)]

    run = shop.run("refund-answer")

    verdict = run.best().verdict
    assert (verdict.outcome, verdict.process) == ("pass", "fail")
    assert "read-policy" in failed(verdict, process=True)
    assert verdict.disagreement in verdict.summary
    assert run.row.status == "escalated"


def test_a_typo_in_the_sum_fails_outcome(shop, claude):
    typo = calls("calculate", expression="180 + 180 * 15 / 100")
    claude.writer.replies = [ORDERS, POLICY, typo, reasoned("$207.00")]

    run = shop.run("refund-answer")

    verdict = run.best().verdict
    assert (verdict.outcome, verdict.process) == ("fail", "pass")
    assert failed(verdict, process=False) == ["amount"]
    assert not any("$153" in prompt_of(request) for request in claude.writer.requests)
    assert run.row.status == "escalated"


def test_a_careful_writer_passes_every_shipped_case(shop, claude):
    returns = [
        ("C-1042", "A-7731: headphones, price $180.00", "180 * 0.85", "153.00"),
        ("C-1042", "A-7731: headphones, price $180.00", "180 * 1", "180.00"),
        ("C-9999", "A-7731: headphones, price $180.00", "180 * 0.85", "153.00"),
        ("C-2210", "A-7802: keyboard, price $95.00", "95 * 0.85", "80.75"),
        ("C-2210", "A-7802: keyboard, price $95.00", "95 * 1", "95.00"),
        ("C-1042", "A-6410: USB cable, price $9.00", "9 * 0.85", "7.65"),
    ]
    for customer, order, expression, amount in returns:
        body = f"For order {order} [1], the policy applies [2]. You will be refunded ${amount}."
        claude.writer.replies += [
            calls("search_orders", customer_id=customer),
            POLICY,
            calls("calculate", expression=expression),
            answer(body, f"Order {order}", POLICY_QUOTE),
        ]
    claude.writer.replies.pop(0)
    file = shop.root / "deployments/refund-answer.yaml"
    file.write_text(file.read_text().replace("max_iterations: 3", "max_iterations: 1"))

    report = signoff_json("eval", "refund-answer", "--trials", 1, "--concurrency", 1, "--held-back")

    assert [case["setbacks"] for case in report["cases"]] == [[]] * 6
    assert (report["decision"], report["warnings"]) == ("ship", [])
