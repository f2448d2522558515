"""The product as a user installs it, away from the checkout."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_inits_and_runs_beside_a_strangers_tasks_py(sandbox, tmp_path_factory):
    built = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", built]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(built.glob("*.whl"))) as wheel:
        wheel.extractall(built)
    # What pip's launcher does. The checkout leaves the path, so only the wheel can answer.
    launcher = built / "launch.py"
    launcher.write_text(
        f"import sys; sys.path = [p for p in sys.path if p != {str(ROOT)!r}]\n"
        "from signoff.cli.main import main; main()"
    )
    for stranger in ("tasks.py", "flows/__init__.py"):
        sandbox.write(stranger, "raise SystemExit('not ours')")

    def installed(*arguments):
        command = [sys.executable, launcher, *arguments, "--json"]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    assert [
        folder.name for folder in built.glob("*/") if "-info" not in folder.name and folder.is_dir()
    ] == ["signoff"]
    assert "deployments/refund-answer/tools.py" in installed("init")["written"]
    run = installed("run", "brief")
    assert run["status"] == "delivered"
    assert Path(installed("report", run["run_id"])["page"]).exists()
