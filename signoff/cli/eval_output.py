"""An eval's results, for a person and as JSON."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from signoff.cli.output import print_table, say
from signoff.core.text import dollars
from signoff.evals.compare import Comparison, Move
from signoff.evals.estimators import Estimate
from signoff.evals.report import CaseResult, EvalReport

MAX_SETBACKS_SHOWN = 3
_ROUND_K = (1, 2, 3, 4, 5, 10, 20, 50, 100)


def eval_json(report: EvalReport, comparison: Comparison | None) -> dict[str, Any]:
    curves = {"pass_at_k": report.pass_at_k, "pass_hat_k": report.pass_hat_k}
    return {
        "eval_id": report.eval.id,
        **report.eval.model_dump(mode="json", include={"deployment", "version", "k", "threshold"}),
        "decision": "ship" if report.ship else "not yet",
        "objections": report.objections,
        "cases": [asdict(case) for case in report.cases],
        **{name: {k: e.value for k, e in curve.items()} for name, curve in curves.items()},
        "intervals": {
            name: {k: [e.low, e.high] for k, e in curve.items()} for name, curve in curves.items()
        },
        "cost_usd": round(report.cost_usd, 6),
        "cost_per_pass": report.cost_per_pass and round(report.cost_per_pass, 6),
        "warnings": _warnings(report, comparison),
        "comparison": comparison and asdict(comparison),
    }


def print_eval(report: EvalReport, comparison: Comparison | None, page: Path | None) -> None:
    if version := report.eval.version:
        say(f"{report.eval.deployment}, with {version}", "bold")
    print_table(["case", "passes", "outages", "unfinished"], map(_case_row, report.cases))
    for case in report.cases:
        distinct = list({setback.why: setback for setback in case.setbacks}.values())
        for setback in distinct[:MAX_SETBACKS_SHOWN]:
            say(f"{case.id}, run {setback.run_id} ({setback.outcome}): {setback.why}", "dim")
    _print_curves(report)
    per_pass = f", {dollars(report.cost_per_pass)} per pass" if report.cost_per_pass else ""
    say(f"\nEval {report.eval.id} cost {dollars(report.cost_usd)}{per_pass}.")
    if comparison:
        _print_comparison(comparison, "the live version, in " if version else "")
        say(f"The drafts, side by side: {page}")
    for warning in _warnings(report, comparison):
        say(f"Warning: {warning}", "yellow")
    _print_decision(report)


def _warnings(report: EvalReport, comparison: Comparison | None) -> list[str]:
    return report.eval.warnings + (comparison.warnings if comparison else [])


def _case_row(case: CaseResult) -> list[object]:
    name = f"{case.id} (held back)" if case.held_back else case.id
    return [name, f"{case.passes}/{case.trials}", case.outages or None, case.unfinished or None]


def _print_curves(report: EvalReport) -> None:
    any_of, all_of = report.pass_at_k, report.pass_hat_k
    if shown := [k for k in any_of if k in (*_ROUND_K, report.eval.k, len(any_of))]:
        say()
        print_table(
            ["k", "pass@k (95% interval)", "pass^k (95% interval)"],
            ((k, _estimate(any_of[k]), _estimate(all_of[k])) for k in shown),
        )


def _print_comparison(comparison: Comparison, which: str) -> None:
    changed = ", ".join(comparison.changed) or "nothing"
    say(f"\nChanged since {which}eval {comparison.earlier}: {changed}.")
    moves = [("case", move) for move in comparison.cases]
    moves += [("criterion", move) for move in comparison.criteria]
    if moves:
        print_table(["moved", "", "before", "now", ""], (_move_row(*move) for move in moves))
    else:
        say("No case or criterion moved.")


def _move_row(kind: str, move: Move) -> list[str]:
    direction = ("better" if move.better else "worse") + ("" if move.clear else ", or chance")
    return [kind, move.id, "{}/{}".format(*move.before), "{}/{}".format(*move.after), direction]


def _print_decision(report: EvalReport) -> None:
    if not report.ship:
        say(f"Not yet. {' '.join(report.objections)}", "red")
        return
    k, threshold = report.eval.k, report.eval.threshold
    reached = report.pass_hat_k[k]
    say(f"Ship. pass^{k} is {reached.value:.0%}, against a threshold of {threshold:.0%}.", "green")
    if reached.low < threshold:
        say(f"It could be as low as {reached.low:.0%}. More trials would narrow that.", "dim")


def _estimate(estimate: Estimate) -> str:
    return f"{estimate.value:4.0%} ({estimate.low:.0%} to {estimate.high:.0%})"
