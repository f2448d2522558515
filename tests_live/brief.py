"""A small workspace, and the command in a process of its own."""

import json
import os
import subprocess
import sys

FACTS = "Tallyho's Team plan costs $59 per seat per month. It is built for finance teams.\n"
SALES = "Sales were $17 million in 2024 and $125 million in 2026."
GROWTH = "Sales grew over two years at a compound annual rate of 171%."


class Brief:
    def __init__(self, folder, **keys):
        self.folder = folder
        deployment = {
            "task": "In two sentences, say what Tallyho costs and who it is for.",
            "rubric": "rubric.yaml",
            "sources": [{"file": "facts.txt"}],
            "max_iterations": 3,
            "budget": {"run_usd": 0.5},
        }
        (folder / "deployments").mkdir()
        (folder / "deployments/live.yaml").write_text(json.dumps(deployment | keys))
        (folder / "rubric.yaml").write_text("criteria: [{id: priced, judge: Gives a price.}]")
        (folder / "facts.txt").write_text(FACTS)

    def signoff(self, *arguments, seconds=900):
        environment = os.environ | {
            "SIGNOFF_WORKSPACE": str(self.folder),
            "SIGNOFF_DATABASE_URL": "",
        }
        command = [sys.executable, "-m", "signoff.cli", *arguments, "--json"]
        done = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=seconds
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    @property
    def latest(self):
        return (self.folder / "out/live/latest.md").read_text()
