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
        ("signoff.cli.commands.run, signoff.flows.produce", {"prefect", "sqlalchemy"}),
    ],
)
def test_a_slow_library_is_loaded_only_where_it_is_used(modules, needed):
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert SLOW.intersection(loaded) == needed
