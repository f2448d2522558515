"""Against the real services, with your keys, for a few cents: `make test-live`.

Set ANTHROPIC_API_KEY, and for Telegram also TELEGRAM_BOT_TOKEN and OWNER_CHAT.
"""

import json
import os
import subprocess
import sys
import time
from functools import partial

import pytest

from signoff.claude.client import Claude
from signoff.claude.spec import DEFAULT_WRITER, ModelSpec
from signoff.core.clock import Deadline
from signoff.core.meter import Tally
from signoff.core.settings import Settings

FACTS = "Tallyho's Team plan costs $59 per seat per month. It is built for finance teams.\n"
RUBRIC = """\
criteria:
  - {id: citations, check: citations}
  - {id: figures, check: figures}
  - {id: support, check: support}
  - {id: priced, judge: Gives a price in dollars.}
"""


def needs(*names):
    missing = [name for name in names if not os.environ.get(name)]
    return pytest.mark.skipif(bool(missing), reason=f"{', '.join(missing)} not set")


def run(folder, **keys):
    deployment = {
        "task": "In two sentences, say what Tallyho costs and who it is for.",
        "rubric": "rubric.yaml",
        "sources": [{"file": "facts.txt"}],
        "max_iterations": 3,
        "budget": {"run_usd": 0.5},
        **keys,
    }
    (folder / "deployments").mkdir()
    (folder / "deployments/live.yaml").write_text(json.dumps(deployment))
    (folder / "rubric.yaml").write_text(RUBRIC)
    (folder / "facts.txt").write_text(FACTS)
    environment = os.environ | {"SIGNOFF_WORKSPACE": str(folder), "SIGNOFF_DATABASE_URL": ""}
    command = [sys.executable, "-m", "signoff.cli", "run", "live", "--json"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@needs("ANTHROPIC_API_KEY")
@pytest.mark.parametrize(
    "writer", [{"web_search": 1}, {"backend": "managed", "outcome_iterations": 1}], ids=str
)
def test_each_backend_writes_a_report_that_passes(tmp_path, writer):
    ended = run(tmp_path, writer=writer)

    assert ended["result"] == "satisfied"
    assert 0 < ended["cost_usd"] <= 0.5
    assert "$59" in (tmp_path / "out/live/latest.md").read_text()


@needs("ANTHROPIC_API_KEY", "TELEGRAM_BOT_TOKEN", "OWNER_CHAT")
def test_telegram_takes_the_report_and_its_proof(tmp_path):
    ended = run(tmp_path, deliver=[{"telegram": "${OWNER_CHAT}"}], attach_proof=True)

    assert ended["status"] == "delivered"


@needs("ANTHROPIC_API_KEY")
def test_a_prompt_is_refreshed_and_found_behind_a_long_reply(monkeypatch):
    monkeypatch.setattr("signoff.claude.cache.REFRESH_SECONDS", 10)
    monkeypatch.setattr("signoff.claude.cache.MOST_REFRESHES", 1)
    claude = Claude(Settings(), tally := Tally(), Deadline(120))
    ask = partial(claude.ask, ModelSpec(model=DEFAULT_WRITER), cache_control={"type": "ephemeral"})
    turns = [{"role": "user", "content": f"{time.time()} {FACTS * 300}Say only: OK"}]

    ask("first", messages=turns, keep_warm=True)
    time.sleep(15)
    claude.let_cool()
    long_reply = {"role": "assistant", "content": [{"type": "text", "text": "OK."}] * 31}
    ask("second", messages=[*turns, long_reply, {"role": "user", "content": "Again."}])

    assert [charge.error for charge in tally.charges] == [None] * 3
    assert sum(charge.cache_read_tokens > 4000 for charge in tally.charges) == 2
