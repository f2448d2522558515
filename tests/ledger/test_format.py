import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from signoff.core.errors import UserError
from signoff.core.snapshot import Snapshot
from signoff.ledger.migrations import config, declared_tables
from signoff.ledger.schema import HEAD, VERSION_TABLE
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run


def test_the_migrations_make_exactly_the_declared_tables(ledger_url):
    with Ledger(ledger_url).engine.connect() as connection:
        migrated = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})

        assert compare_metadata(migrated, declared_tables()) == []
        assert ScriptDirectory.from_config(config(connection)).get_current_head() == HEAD


def test_what_is_stored_comes_back_when_the_ledger_is_opened_again(ledger_url):
    run = Ledger(ledger_url).start(Run(deployment="brief", task="Caf\u00e9\x00 \ud800\U0001f600"))
    run.add_snapshot(page := Snapshot(address="https://example.com", text="5 \u20ac"))

    again = Ledger(ledger_url).find(run.id)

    assert again.row.task == "Caf\u00e9 \U0001f600"
    assert again.row.started_at.utcoffset().total_seconds() == 0
    assert again.snapshots() == [page]


def test_a_ledger_from_a_later_release_is_refused_and_left_alone(ledger_url):
    with Ledger(ledger_url).write() as session:
        session.connection().exec_driver_sql(f"UPDATE {VERSION_TABLE} SET version_num = 'later'")

    with pytest.raises(UserError, match="newer Signoff"):
        Ledger(ledger_url)
