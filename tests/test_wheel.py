"""The product as a user installs it, away from the checkout."""

import json
import os
import stat
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from signoff.testing.messages import API_KEY
from signoff.testing.telegram import TOKEN
from tests.sandbox import OWNER, PRICING, QUOTE, READERS
from tests.terminal import Terminal

ROOT = Path(__file__).parents[1]

pytestmark = pytest.mark.xdist_group("wheel")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The command, in an environment that has the wheel and its dependencies but no checkout."""
    home = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", home]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    venv.create(home, symlinks=True)
    packages = next(home.glob("lib/*/site-packages"))
    with zipfile.ZipFile(next(home.glob("*.whl"))) as wheel:
        wheel.extractall(packages)
    assert [path.name for path in packages.iterdir() if "-info" not in path.name] == ["signoff"]
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    # What pip's launcher does.
    (launcher := home / "bin/signoff").write_text(
        "from signoff.cli.main import main\nif __name__ == '__main__': main()"
    )
    return [home / "bin/python", launcher]


def test_the_wheel_inits_and_runs_beside_a_strangers_tasks_py(installed, sandbox):
    for stranger in ("tasks.py", "flows/__init__.py"):
        sandbox.write(stranger, "raise SystemExit('not ours')")

    def signoff(*arguments):
        done = subprocess.run([*installed, *arguments, "--json"], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    assert "deployments/refund-answer/tools.py" in signoff("init")["written"]
    assert (sandbox.root / ".signoff/schemas/deployment.json").exists()
    run = signoff("run", "brief")
    assert run["status"] == "delivered"
    assert Path(signoff("report", run["run_id"])["page"]).exists()


def test_a_newcomer_gets_a_scheduled_report_with_no_editor(
    installed, tmp_path, site, claude, telegram
):
    home = site.page("/", '<p>Acme tracks issues.</p><a href="/pricing">Pricing</a>', "Acme")
    pricing = site.page("/pricing", PRICING, "Acme pricing")
    entry = f'[1] "{QUOTE}" - Acme pricing - {pricing}'
    claude.writer.replies = [
        f"# Acme brief\n\nAcme's Team plan costs $49 per seat [1].\n\n## Sources\n{entry}"
    ]
    (folder := tmp_path / "reports").mkdir()
    clean = {"PATH": os.defpath, "HOME": str(tmp_path), "LANG": "C.UTF-8", "TZ": "Europe/Berlin"}
    clean |= {"ANTHROPIC_BASE_URL": claude.url, "TELEGRAM_API_URL": telegram.url}

    def signoff(*arguments):
        return Terminal([*installed, *arguments], folder, clean)

    def reports():
        return [sent for sent in telegram.sent_to(READERS) if "Checked by Signoff" in sent.text]

    with signoff("new", "acme", f"Say what Acme ({home}) charges.") as new:
        new.answer("any to leave out.*: ")
        new.answer("Paste it.*: ", "sk-ant-mistyped-0123")
        new.expect("does not accept it")
        new.answer("Paste it.*: ", API_KEY)
        new.answer(r"Use them\?.*: ")
        new.answer("When should it run, in Europe/Berlin.*: ", "now and then")
        new.answer("When should it run.*: ", "* * * * *")
        assert new.exit_code() == 0, new.screen
    assert pricing in new.screen and "A run should cost about $" in new.screen

    with signoff("connect") as connect:
        connect.answer("Paste the token.*: ", TOKEN)
        code = connect.expect(r"start=(\d+) ")[1]
        telegram.say("666", "/start")
        connect.expect("User 666, but without the code")
        telegram.say(OWNER, f"/start {code}")
        connect.answer("another chat.*: ", "y")
        telegram.say(OWNER, connect.expect(r"(/start@\w+ \d+)\n")[1], chat=READERS, topic=42)
        connect.answer("another chat.*: ")
        assert connect.exit_code() == 0, connect.screen
    assert API_KEY not in new.screen and TOKEN not in connect.screen
    assert stat.S_IMODE((folder / ".env").stat().st_mode) == 0o600

    with signoff("run", "acme") as run:
        assert run.exit_code() == 0, run.screen
    assert "Running acme" in run.screen and len(reports()) == 1

    with signoff("serve", "--port", "0") as serve:
        # The tick is up to a minute away, so whatever else can be done is done meanwhile.
        serve.expect("Starting Prefect")
        keys = folder / ".env"
        keys.write_text(keys.read_text().replace(API_KEY, "sk-ant-revoked-0123"))
        with signoff("doctor", "--live") as doctor:
            doctor.answer("Paste another.*: ", API_KEY)
            assert doctor.exit_code() == 0, doctor.screen
        serve.expect(r"acme, run \w+: delivered")
        serve.interrupt()
        assert serve.exit_code() == 0, serve.screen
    assert len(reports()) > 1 and API_KEY in keys.read_text()
    assert "usage data" not in doctor.screen and not (tmp_path / ".prefect").exists()
    assert {sent.topic for sent in reports()} == {42}
    assert not telegram.sent_to("666")
