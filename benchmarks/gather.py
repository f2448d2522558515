"""How long do 100 slow pages on 20 hosts take to gather? Usage: python -m benchmarks.gather

The hosts are 127.0.0.1 to 127.0.0.20, which Linux routes to loopback. They share this process.
"""

import json
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from signoff.sources.fetcher import Fetcher
from signoff.sources.gather import own_hosts
from signoff.testing.server import Request, Response
from signoff.testing.site import Site
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan
from signoff.workspace.survey import sum_up, survey

HOSTS, PAGES_EACH, DELAY, TARGET_SECONDS = 20, 5, 0.2, 4
PAGE = "".join(
    f"<h2>Plan {n}</h2><p>{f'It costs ${n} a seat and <b>suits</b> a small team. ' * 4}</p>"
    for n in range(50)
)


class SlowSite(Site):
    def handle(self, request: Request) -> Response:
        self.sleep(DELAY)
        return super().handle(request)


def plan_for(urls: list[str], root: Path) -> Plan:
    rubric = {"criteria": [{"id": "citations", "check": "citations"}]}
    deployment = {"task": "Scan.", "rubric": "rubric.yaml", "sources": [{"url": u} for u in urls]}
    (root / "deployments").mkdir()
    (root / "deployments/scan.yaml").write_text(json.dumps(deployment))
    (root / "rubric.yaml").write_text(json.dumps(rubric))
    return Plan.load(Workspace(root), "scan")


def main() -> int:
    with ExitStack() as stack:
        sites = [stack.enter_context(SlowSite(f"127.0.0.{n + 1}")) for n in range(HOSTS)]
        urls = [site.page(f"/{n}", PAGE) for site in sites for n in range(PAGES_EACH)]
        plan = plan_for(urls, Path(stack.enter_context(tempfile.TemporaryDirectory())))
        fetcher = stack.enter_context(closing(Fetcher(own_hosts(plan.deployment.sources))))
        started, cpu_started = time.perf_counter(), time.process_time()
        gathered = sum_up(plan, survey(plan, fetcher, plan.today), [], plan.today)
        seconds, cpu = time.perf_counter() - started, time.process_time() - cpu_started
    print(
        f"{len(urls) - len(gathered.failed)} of {len(urls)} pages read and laid out in "
        f"{seconds:.2f} s ({cpu:.2f} s of CPU): {seconds / (len(urls) * DELAY):.2f} of the time "
        f"that the servers take one after another. The target is {TARGET_SECONDS} s."
    )
    return 0 if seconds < TARGET_SECONDS and not gathered.failed else 1


if __name__ == "__main__":
    sys.exit(main())
