"""One consistent copy of the ledger, as a SQLite file, while runs go on."""

from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import URL, select

from signoff.ledger.database import Database
from signoff.ledger.migrations import declared_tables

_ROWS_AT_ONCE = 200


def back_up(ledger: Database, file: Path) -> None:
    """The file appears whole or not at all, and only its owner can read it."""
    with TemporaryDirectory(dir=file.parent, prefix=".signoff-backup-") as folder:
        copy = Path(folder, "ledger.db")
        if ledger.is_sqlite:
            with ledger.outside_transaction() as connection:
                connection.exec_driver_sql("VACUUM INTO ?", (str(copy),))
        else:
            _copy_rows(ledger, Database(URL.create("sqlite", database=str(copy))))
        copy.chmod(0o600)
        copy.replace(file)


def _copy_rows(ledger: Database, copy: Database) -> None:
    as_it_stands = {"isolation_level": "REPEATABLE READ", "yield_per": _ROWS_AT_ONCE}
    with (
        ledger.engine.connect().execution_options(**as_it_stands) as source,
        copy.write() as target,
    ):
        for table in declared_tables().sorted_tables:
            for rows in source.execute(select(table)).mappings().partitions():
                target.connection().execute(table.insert(), list(map(dict, rows)))
    copy.close()
