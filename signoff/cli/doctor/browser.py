"""Whether pages that need a browser will get one."""

from collections.abc import Iterator, Sequence
from contextlib import closing

from signoff.cli.doctor.answer import Answer, fail, ok, warn
from signoff.ledger.memory import Memory
from signoff.sources.browser.installed import NoBrowser, find_chromium
from signoff.sources.fetcher import Fetcher
from signoff.sources.web import UrlSource
from signoff.workspace.plan import Plan


def examine(plans: Sequence[Plan]) -> Iterator[Answer]:
    if not any(map(_web_sources, plans)):
        return
    needing = [plan for plan in plans if _needs_one(plan)]
    try:
        program = find_chromium()
        if needing:
            _start_once()
        yield ok("browser", "", f"Pages are rendered by {program}.")
    except NoBrowser as missing:
        for plan in needing:
            yield fail("browser", plan.name, f"A source must be rendered, but {missing}.")
        if not needing:
            yield warn("browser", "", f"A page may need JavaScript, but {missing}.")


def _web_sources(plan: Plan) -> list[UrlSource]:
    return [source for source in plan.deployment.all_sources if isinstance(source, UrlSource)]


def _needs_one(plan: Plan) -> bool:
    sources = _web_sources(plan)
    baselines = Memory(plan.workspace.ledger, plan.name).baselines([s.address for s in sources])
    last = {address: baseline.snapshot for address, baseline in baselines.items()}
    return any(source.rendering(last.get(source.address)) == "always" for source in sources)


def _start_once() -> None:
    from signoff.sources.browser.chromium import chromium_for

    with closing(Fetcher()) as fetcher:
        chromium_for(fetcher).run(lambda browser: browser.new_context())
