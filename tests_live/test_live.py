"""Against the real services, with your keys, for a few cents: `make test-live`.

Set ANTHROPIC_API_KEY, and for Telegram also TELEGRAM_BOT_TOKEN and OWNER_CHAT.
"""

import json
import os
import subprocess
import sys

import pytest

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
