"""Real parts on loopback: one Prefect server for the suite, and new stand-ins for each test."""

import gc
import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import certifi
import httpx2
import pytest
from hypothesis import HealthCheck, settings
from sqlalchemy import event, inspect

from signoff.core.telemetry import NO_PHONING_HOME
from signoff.ledger import database, schema
from signoff.ledger.store import Ledger
from signoff.testing.messages import MessagesApi
from signoff.testing.site import Site
from signoff.testing.telegram import TelegramApi
from tests.sandbox import Sandbox, free_port

pytest_plugins = ["tests.services"]

PREFECT = "import gc; gc.set_threshold(100_000); from prefect.cli import app; app()"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_configure(config):
    """Prefect reads its settings on import. Workers of pytest-xdist inherit these."""
    # A shell ignores Ctrl-C for a job in the background, and so would each process of a test.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if hasattr(config, "workerinput"):
        return
    for name in list(os.environ):
        if name.startswith(("PREFECT_", "SIGNOFF_", "ANTHROPIC_", "TELEGRAM_")):
            del os.environ[name]
    # Container images often set this. Each process that a test starts would compile Signoff anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    home = tempfile.TemporaryDirectory(prefix="signoff-tests-", ignore_cleanup_errors=True)
    config.add_cleanup(home.cleanup)
    os.environ.update(NO_PHONING_HOME, PREFECT_HOME=home.name)
    # No test signs in as the developer, or asks a cloud's metadata server who it is.
    os.environ.update(
        ANTHROPIC_CONFIG_DIR=home.name, AWS_EC2_METADATA_DISABLED="true", NO_GCE_CHECK="true"
    )
    # Only a test that asks for the `chromium` fixture runs a page's scripts.
    os.environ["SIGNOFF_BROWSER"] = "none"
    os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "CRITICAL"
    # Prefect loads every certificate that it trusts for each flow run, even to speak plain HTTP.
    os.environ["PREFECT_API_SSL_CERT_FILE"] = one_certificate = f"{home.name}/first.pem"
    Path(one_certificate).write_text(certifi.contents().split("\n\n")[0])
    # Naming a server that is already up saves its start-up on each run of the tests.
    own_server = f"http://127.0.0.1:{free_port()}/api"
    os.environ["PREFECT_API_URL"] = os.environ.get("TEST_PREFECT_API_URL") or own_server
    os.environ["TEST_PREFECT_PID_FILE"] = pid_file = f"{home.name}/server.pid"
    config.add_cleanup(lambda: stop_prefect(Path(pid_file)))


def pytest_collection_finish():
    gc.freeze()  # What the imports made lives on, and need not be searched for garbage.


def start_prefect(port, pid_file):
    """Of the workers of pytest-xdist, the one that creates the file starts the server."""
    # Its services would cost as much as the runs. Tests that need them start `signoff serve`.
    options = ["--port", str(port), "--no-services", "--no-ui"]
    command = [sys.executable, "-P", "-c", PREFECT, "server", "start", *options]
    no_blocks = {"PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false"}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with suppress(FileExistsError), pid_file.open("x") as claimed:
        server = subprocess.Popen(command, env=os.environ | no_blocks, **quiet)
        claimed.write(str(server.pid))


def stop_prefect(pid_file):
    with suppress(FileNotFoundError, ProcessLookupError):
        os.kill(int(pid_file.read_text()), signal.SIGKILL)


@pytest.fixture(scope="session")
def prefect_api():
    """The suite's one server, which starts when the first test asks for it."""
    url = os.environ["PREFECT_API_URL"]
    if not os.environ.get("TEST_PREFECT_API_URL"):
        start_prefect(httpx2.URL(url).port, Path(os.environ["TEST_PREFECT_PID_FILE"]))
    for _ in range(900):
        try:
            httpx2.get(f"{url}/health").raise_for_status()
            return url
        except httpx2.HTTPError:
            time.sleep(0.2)
    pytest.fail("The Prefect server did not start.")


@pytest.fixture(autouse=True)
def own_environment():
    """A workspace's .env is loaded into the process, and must not outlive its test."""
    before = dict(os.environ)
    yield
    for name in os.environ.keys() - before.keys():
        del os.environ[name]
    os.environ.update(before)


@pytest.fixture
def site():
    with Site() as stand_in:
        yield stand_in


@pytest.fixture
def claude(monkeypatch):
    monkeypatch.setattr("signoff.claude.retries.FIRST_WAIT_SECONDS", 0.01)
    monkeypatch.setattr("signoff.claude.retries.PATIENT_TRIES", 0)
    with MessagesApi() as stand_in:
        os.environ.update(stand_in.environment)
        yield stand_in


@pytest.fixture
def telegram():
    with TelegramApi() as stand_in:
        os.environ.update(stand_in.environment)
        yield stand_in


@pytest.fixture(scope="session")
def first_ledger(tmp_path_factory):
    """Its engine, and the SQL that makes another like it."""
    file = tmp_path_factory.mktemp("migrated") / "ledger.db"
    (ledger := Ledger(f"sqlite:///{file}")).close()
    with closing(sqlite3.connect(file)) as connection:
        dump = [sql for sql in connection.iterdump() if not sql.startswith(("BEGIN", "COMMIT"))]
    return ledger.engine.execution_options(compiled_cache={}), dump


@pytest.fixture
def quick_ledgers(first_ledger, monkeypatch):
    """A new SQLite ledger reuses the first one's work: its migrations and its compiled queries."""
    (first, dump), migrate, create = first_ledger, schema.upgrade, database.create_engine

    def create_engine(url, **options):
        if (engine := create(url, **options)).name == "sqlite":
            # A query is cached for one instance of a dialect.
            engine.dialect = first.dialect
            engine.update_execution_options(**first.get_execution_options())
            # No test cuts the power, so no commit need wait for the disk.
            event.listen(engine, "connect", lambda raw, _: raw.execute("PRAGMA synchronous=OFF"))
        return engine

    def upgrade(connection):
        if connection.dialect.name != "sqlite" or inspect(connection).get_table_names():
            migrate(connection)
            return
        for statement in dump:
            connection.exec_driver_sql(statement)

    monkeypatch.setattr(schema, "upgrade", upgrade)
    monkeypatch.setattr(database, "create_engine", create_engine)


@pytest.fixture
def sandbox(tmp_path: Path, monkeypatch, prefect_api, quick_ledgers, site, claude, telegram):
    """A workspace with one deployment, `brief`, wired to the stand-ins."""
    monkeypatch.chdir(tmp_path)
    os.environ["SIGNOFF_WORKSPACE"] = str(tmp_path)
    return Sandbox(tmp_path, site, claude, telegram)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Skipped under NO_SKIPS: {report.longrepr}"
    return report
