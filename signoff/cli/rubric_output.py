"""What the rubric tools print."""

from io import StringIO
from typing import Any

from ruamel.yaml import YAML

from signoff.cli.output import print_table, say
from signoff.core.text import dollars, plural
from signoff.grading.rubric import Rubric
from signoff.grading.tools.calibration import Calibration
from signoff.grading.tools.drafting import Entry
from signoff.grading.tools.trial import REMEDIES, Planted


def summarise(rubric: Rubric) -> dict[str, Any]:
    criteria = [
        {
            "id": c.id,
            "check": getattr(c, "check", "judge"),
            "blocking": c.weight is None,
            "weight": c.weight,
            "process": c.process,
            "description": c.describe(),
        }
        for c in rubric.all_criteria
    ]
    scores = {"pass_score": rubric.needed_score, "max_score": rubric.max_score}
    return {"criteria": criteria, **scores, "guidance": rubric.guidance}


def print_rubric(rubric: Rubric) -> None:
    rows = (
        (
            f"{row['id']} (process)" if row["process"] else row["id"],
            row["check"],
            "blocking" if row["blocking"] else f"weight {row['weight']:g}",
            row["description"],
        )
        for row in summarise(rubric)["criteria"]
    )
    print_table(["criterion", "check", "counts", "to pass"], rows)
    if rubric.max_score:
        say(f"\nIt passes at {rubric.needed_score:g} of {rubric.max_score:g}.")
    if rubric.guidance:
        say("\nGuidance, which is not graded:", "dim")
        say(rubric.guidance)


def as_yaml(criteria: list[Entry]) -> str:
    yaml, text = YAML(), StringIO()
    yaml.indent(sequence=4, offset=2)
    yaml.width = 1000
    yaml.dump({"criteria": criteria}, text)
    return (
        f"# Every criterion blocks. Give `weight: 1` to those that should not.\n{text.getvalue()}"
    )


def print_trial(planted: list[Planted], missed: list[str]) -> None:
    print_table(
        ["fault", "status", "line", "noticed by", "change"],
        (
            (p.fault, p.status.replace("_", " "), p.line, ", ".join(p.noticed_by), p.change[:80])
            for p in planted
        ),
    )
    tried = [each for each in planted if each.status != "not_planted"]
    say(f"\nCaught {sum(each.status == 'caught' for each in tried)} of {len(tried)}.")
    for fault in missed:
        through = (each for each in tried if each.fault == fault and each.status == "let_through")
        noticed = sorted({name for each in through for name in each.noticed_by})
        remedy = f"Remove the weight from {', '.join(noticed)}." if noticed else REMEDIES[fault]
        say(f"Let through: {fault}. {remedy}", "red")


def print_calibration(found: Calibration, model: str, cost_usd: float) -> None:
    kinds = {"false passes": found.false_passes, "false fails": found.false_fails}
    rows = (
        (
            name,
            f"{errors.count} of {errors.of}",
            None if errors.rate is None else f"{errors.rate:.1%}",
            "{:.1%} to {:.1%}".format(*errors.interval),
        )
        for name, errors in kinds.items()
    )
    print_table(["error", "count", "rate", "95% interval"], rows)
    say(f"{model} on {plural(found.cases, 'case')}, for {dollars(cost_usd)}.")
    if found.ungraded:
        say(f"{found.ungraded} ungraded, and in neither rate. {found.why_ungraded}", "yellow")
