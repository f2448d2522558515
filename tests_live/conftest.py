"""Against the real services, with your keys: `make test-live`.

Export ANTHROPIC_API_KEY, and for Telegram TELEGRAM_BOT_TOKEN and OWNER_CHAT. With `--stand-ins`
nothing leaves the machine, which shows only that these tests themselves are sound.
"""

import json
import os

import pytest

from signoff.claude.sign_in import has_credentials
from signoff.core.settings import Settings
from signoff.testing.agent_session import Work
from signoff.testing.batches import BatchesApi
from signoff.testing.judge import findings_for, judge
from signoff.testing.managed import ManagedAgentsApi
from signoff.testing.replies import Says, fenced_in, passages_in, search
from signoff.testing.telegram import TelegramApi
from tests_live.brief import GROWTH, SALES

PRICE = "Tallyho's Team plan costs $59 per seat per month"


class Anthropic(BatchesApi, ManagedAgentsApi):
    pass


def pytest_addoption(parser):
    parser.addoption("--stand-ins", action="store_true", help="Use the loopback stand-ins.")


@pytest.fixture(scope="session", autouse=True)
def stand_ins(pytestconfig):
    if not pytestconfig.getoption("--stand-ins"):
        yield
        return
    with Anthropic() as claude, TelegramApi() as telegram, pytest.MonkeyPatch.context() as patch:
        own = {"OWNER_CHAT": "4242", "SIGNOFF_PLATFORM": "anthropic"}
        for name, value in (claude.environment | telegram.environment | own).items():
            patch.setenv(name, value)
        claude.writer.replies = [lambda request: f"# Tallyho\n\n{PRICE} {pointer(request)}."]
        report = f'# Tallyho\n\n{PRICE} [1].\n\n## Sources\n[1] "{PRICE}" - file:facts.txt'
        claude.work = [Work(report, files=[("price.txt", b"59")])]
        claude.searcher.replies = [Says(search("news", "https://news.example/today"))]
        claude.judge.replies = [as_a_model_would]
        yield


def pointer(request):
    return "".join(f"[{name}]" for name, text in passages_in(request).items() if "$59" in text)


def as_a_model_would(request):
    if fenced_in(request, "feedback"):
        return json.dumps({"why": "It gave no yearly price.", "instruction": "Give one."})
    if not (asked := fenced_in(request, "criteria")):
        return judge() if request.get("system") else "OK"
    findings = findings_for(request, lambda id, sentence: "schools" in sentence)
    if GROWTH in asked[-1]:
        rate = "((125000000 / 17000000) ** (1 / 2) - 1) * 100"
        findings[0]["workings"] = [{"item": "171%", "quotes": [SALES], "expression": rate}]
    return json.dumps({"findings": findings})


@pytest.fixture(scope="session")
def anthropic(stand_ins):
    if not has_credentials(Settings()):
        pytest.skip("ANTHROPIC_API_KEY is not set")


@pytest.fixture(scope="session")
def owner(stand_ins):
    if missing := [name for name in ("TELEGRAM_BOT_TOKEN", "OWNER_CHAT") if not os.getenv(name)]:
        pytest.skip(f"{' and '.join(missing)} not set")
    return os.environ["OWNER_CHAT"]
