import subprocess
import sys

AS_WINDOWS = """
import sys
from click.testing import CliRunner
sys.platform = "win32"
from signoff.cli.main import COMMANDS, main
for name in COMMANDS:
    result = CliRunner().invoke(main, [name])
    assert (result.exit_code, "WSL" in result.output) == (2, True), name
assert CliRunner().invoke(main, ["--help"]).exit_code == 0
assert not [module for module in sys.modules if module.startswith("signoff.cli.commands")]
"""


def test_each_command_says_what_to_use_before_it_is_even_imported():
    subprocess.run([sys.executable, "-c", AS_WINDOWS], check=True)
