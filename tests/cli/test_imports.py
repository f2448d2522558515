"""What a command does not use, it does not wait for."""

import subprocess
import sys

import pytest

SLOW = {"anthropic", "matplotlib", "mcp", "pandas", "prefect", "sqlalchemy", "telegram"}


@pytest.mark.parametrize(
    ("modules", "needed"),
    [
        ("signoff.cli.main, signoff.cli.commands.grade", set()),
        ("signoff.cli.commands.runs, signoff.cli.commands.show", {"sqlalchemy"}),
        ("signoff.cli.commands.regrade", {"sqlalchemy"}),
        ("signoff.cli.commands.run, signoff.flows.produce", {"prefect", "sqlalchemy"}),
    ],
)
def test_a_slow_library_is_loaded_only_where_it_is_used(modules, needed):
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert SLOW.intersection(loaded) == needed


AT_PREFECTS_IMPORT = """
import os, sys
class Watch:
    def find_spec(name, *_):
        if name == "prefect":
            sys.exit(os.environ.get("DO_NOT_TRACK", "It would report home."))
sys.meta_path.insert(0, Watch)
"""


@pytest.mark.parametrize("module", ["tasks.step", "flows.produce", "serving.runner"])
def test_prefect_is_never_imported_with_its_telemetry_on(module):
    code = f"{AT_PREFECTS_IMPORT}import signoff.{module}"
    done = subprocess.run([sys.executable, "-c", code], env={}, capture_output=True, text=True)
    assert done.stderr == "1\n"
