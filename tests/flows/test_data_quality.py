import shutil
from pathlib import Path

from signoff.delivery.wording import quiet
from signoff.testing.replies import edits, prompt_of

REPOSITORY = Path(__file__).parents[2]
STATUS = "- `status` has an unknown value in 1 row [1].\n"
REPORT = """\
# Orders

- `order_id` repeats in 3 rows [1].
- `amount` is negative in 4 rows [1].
- `customer_id` is empty in 4 rows [1].
- `quantity` is not a number in 1 row [1].
- `ordered_on` is stale [1].

## Sources
[1] "The table has 63 rows" - Orders - file:deployments/data-quality/orders.csv"""


def test_the_example_catches_a_wrong_count_and_an_omission_and_then_rests(sandbox, claude):
    for folder in ("deployments", "rubrics"):
        shutil.copytree(REPOSITORY / folder, sandbox.root / folder, dirs_exist_ok=True)
    mended = edits(
        ("negative in 4", "negative in 2"), ("- `ordered_on`", f"{STATUS}- `ordered_on`")
    )
    claude.writer.replies = [REPORT, mended]

    run = sandbox.run("data-quality")

    failed = [[f.id for f in attempt.verdict.marked("fail")] for attempt in run.attempts()]
    assert (run.row.status, failed) == ("delivered", [["complete", "figures"], []])
    prompts = [prompt_of(r) for r in claude.writer.requests + claude.judge.requests]
    assert not any(cell in prompt for prompt in prompts for cell in ("shiped", "MUG-01", "10001"))
    again = sandbox.run("data-quality")
    assert again.row.status == "skipped"
    assert "it is stale" in quiet(again).markdown
