"""25 trials at once against one, with a model that takes 10 s a run.

`python -m benchmarks.eval_concurrency`. Start-up is left out of both times, since counting it
would flatter the ratio. The stand-ins share this process, and so count against it.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from signoff.evals.report import report_on
from signoff.serving.environment import use_prefect
from signoff.testing.judge import judge
from signoff.testing.messages import MessagesApi
from signoff.testing.replies import Block, Says, text
from signoff.testing.site import Site
from signoff.workspace.folder import Workspace

TRIALS = 25
WRITER_SECONDS, JUDGE_SECONDS = 8, 2
TARGET_RATIO = 2

_SENTENCE = "The Team plan costs $49 per seat each month"
_RUBRIC = """criteria:
  - {id: citations, check: citations}
  - {id: figures, check: figures}
  - {id: priced, judge: Gives a price in dollars.}
"""


def set_up(root: Path, site: Site) -> str:
    """Write a workspace, and return a draft that passes in it."""
    url = site.page("/pricing", f"<h1>Pricing</h1><p>{_SENTENCE}.</p>")
    deployment = f"task: Write a brief.\nrubric: rubrics/brief.yaml\nsources:\n  - url: {url}\n"
    for folder, content in (("rubrics", _RUBRIC), ("deployments", deployment)):
        (root / folder).mkdir()
        (root / folder / "brief.yaml").write_text(content)
    return f'# Brief\n\n{_SENTENCE} [1].\n\n## Sources\n[1] "{_SENTENCE}" - Pricing - {url}'


def slowly(reply: Callable[[Block], str], seconds: float) -> Callable[[Block], Says]:
    return lambda request: Says([text(reply(request))], delay=seconds)


def time_eval(workspace: Workspace, trials: int) -> float:
    from signoff.flows.evaluate import evaluate

    wall, cpu = time.perf_counter(), time.process_time()
    eval_id = evaluate("brief", trials=trials, concurrency=trials)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    [case] = report_on(workspace.ledger, eval_id).cases
    assert case.passes == trials, case
    print(f"{trials:>2} at once: {wall:.1f} s wall, {cpu:.1f} s CPU")
    return wall


def main() -> None:
    folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    with Site() as site, MessagesApi() as claude:
        os.environ.update(claude.environment)
        draft = set_up(Path(folder.name), site)
        claude.writer.replies = [slowly(lambda request: draft, WRITER_SECONDS)]
        claude.judge.replies = [slowly(judge(), JUDGE_SECONDS)]
        workspace = Workspace(Path(folder.name))
        use_prefect(workspace)
        print("Warming up:", end=" ")
        time_eval(workspace, 1)
        one, many = time_eval(workspace, 1), time_eval(workspace, TRIALS)
    print(f"{TRIALS} trials take {many / one:.2f} times as long as one.")
    sys.exit(many / one > TARGET_RATIO)


if __name__ == "__main__":
    main()
