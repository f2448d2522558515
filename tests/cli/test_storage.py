"""Backups, and a disk that cannot be written to."""

import errno
import os
from types import SimpleNamespace

import pytest
from sqlalchemy import event

from signoff.flows.produce import produce
from signoff.ledger.store import Ledger
from tests.sandbox import OWNER, READERS, signoff


def test_a_backup_is_a_whole_private_ledger_and_overwrites_nothing(sandbox, ledger_url):
    os.environ["SIGNOFF_DATABASE_URL"] = ledger_url
    run, file = sandbox.run(), sandbox.root / "copy.db"

    assert signoff("backup", file).exit_code == 0

    assert [path.name for path in sandbox.root.glob("*copy*")] == ["copy.db"]
    assert file.stat().st_mode & 0o077 == 0
    copy = Ledger(f"sqlite:///{file}").find(run.id)
    assert (copy.row, copy.attempts()) == (run.row, run.attempts())
    assert copy.snapshots() == run.snapshots()
    assert "--force" in signoff("backup", file).stderr


def test_the_ledger_is_not_backed_up_onto_itself(sandbox):
    refused = signoff("backup", ".signoff/ledger.db", "--force")

    assert refused.exit_code == 2 and "the ledger itself" in refused.stderr


def read_only(**_):
    raise OSError(errno.EROFS, "Read-only file system")


@pytest.mark.parametrize(
    ("name", "fault", "cause"),
    [
        ("shutil.disk_usage", lambda path: SimpleNamespace(free=0), "is full"),
        ("signoff.workspace.folder.TemporaryFile", read_only, "Read-only file system"),
    ],
)
def test_a_full_or_read_only_disk_is_named(sandbox, monkeypatch, name, fault, cause):
    monkeypatch.setattr(name, fault)

    refused = signoff("run", "brief")

    assert refused.exit_code == 2 and cause in refused.stderr
    assert cause in signoff("doctor").stdout


def test_the_owner_hears_of_a_ledger_that_fills_up_during_a_run(sandbox, claude, telegram):
    def fill_up(request):
        event.listen(
            sandbox.ledger.engine, "checkout", lambda db, *_: db.execute("PRAGMA max_page_count=1")
        )
        return sandbox.draft() + " " * 500_000

    claude.writer.replies = [fill_up]

    assert produce("brief", return_state=True).is_failed()

    assert "disk is full" in telegram.text_to(OWNER)
    assert telegram.sent_to(READERS) == []
