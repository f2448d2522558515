"""What a weekly report on 100,000 orders adds to the database's own time.

python -m benchmarks.weekly_report

Each run goes through the real flow in this process, with models that answer at once, so that
imports and Prefect's start are paid before. Set PREFECT_API_URL to use a server that is up.
"""

import os
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from sqlalchemy import create_engine, text

from signoff.control.discovery import EMBEDDED, named_server
from signoff.core.period import Period
from signoff.serving.environment import connect, start_server
from signoff.testing.messages import MessagesApi
from signoff.testing.replies import calls
from signoff.testing.site import Site
from signoff.testing.telegram import TelegramApi
from signoff.workspace.folder import Workspace
from tests.sandbox import Sandbox
from tests.services import postgres_binaries, postgres_cluster
from tests.shop import AS_OF, THIS_WEEK, Shop

REPEATS = 2


def seconds(work):
    """The least CPU of this process, and the least wall time."""
    timings = []
    for _ in range(REPEATS):
        cpu, wall = time.process_time(), time.perf_counter()
        work()
        timings.append((time.process_time() - cpu, time.perf_counter() - wall))
    return tuple(map(min, zip(*timings, strict=True)))


def measure(sandbox, name, url):
    shop = Shop(url)
    # The owner's summary, and all the orders for the writer to query.
    sources = shop.sources[:2]
    sandbox.deployment(name, task="Report on sales.", rubric=None, period="week", sources=sources)
    bound = {key: str(day) for key, day in Period.before(AS_OF, "week").parameters.items()}

    def fetch():
        with create_engine(url).connect() as connection:
            for source in sources:
                connection.execute(text(source["sql"]), bound).fetchall()

    def run(deployment, replies, *options):
        sandbox.claude.writer.replies = replies
        assert sandbox.run(deployment, *options).row.status == "delivered"

    def report():
        run(name, [calls("query", sql=THIS_WEEK), shop.report()], "--as-of", AS_OF)

    report()
    timings = {
        "the database alone": seconds(fetch),
        "a run on one small page": seconds(lambda: run("brief", [sandbox.draft()])),
        "the weekly report": seconds(report),
    }
    ours, database = timings["the weekly report"], timings["the database alone"]
    timings["added (target: 2)"] = ours[0] - database[0], ours[1] - database[1]
    for step, (cpu, wall) in timings.items():
        print(f"{name:10} {step:24} CPU {cpu:5.2f} s, wall {wall:5.2f} s", flush=True)


def main():
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        site, claude, telegram = map(stack.enter_context, (Site(), MessagesApi(), TelegramApi()))
        os.environ.update(claude.environment | telegram.environment)
        os.environ.update(SIGNOFF_WORKSPACE=str(root), PREFECT_HOME=str(root / "prefect"))
        sandbox = Sandbox(root, site, claude, telegram)
        if not named_server():
            # Or each run would start a server of its own, and wait for it.
            server, api = start_server(Workspace(root), embedded=True)
            stack.callback(server.stop)
            connect(Workspace(root), api, server)
            os.environ.pop(EMBEDDED, None)
        measure(sandbox, "sqlite", f"sqlite:///{root}/shop.db")
        if binaries := postgres_binaries():
            measure(sandbox, "postgresql", stack.enter_context(postgres_cluster(binaries))())


if __name__ == "__main__":
    main()
