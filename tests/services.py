"""A real PostgreSQL and a real browser. A test that needs a missing one skips, and says why."""

import os
import shutil
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path
from secrets import token_hex
from unittest.mock import patch

import pytest

from signoff.sources.browser.installed import NoBrowser, find_chromium
from signoff.sources.fetcher import Fetcher
from tests.sandbox import free_port


def postgres_binaries():
    """Debian keeps them off the PATH."""
    on_path = shutil.which("initdb")
    found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].resolve().parent if found else None


@contextmanager
def postgres_cluster(binaries):
    """A throw-away cluster. Yields a function that makes an empty database and returns its URL."""
    port, password = free_port(), token_hex(12)
    # PostgreSQL refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="signoff-postgres-") as folder:
        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command, environment = [binaries / program, *arguments], {"PGPASSWORD": password}
            subprocess.run(
                command, user=user, cwd=folder, env=environment, check=True, capture_output=True
            )

        def new_database():
            name = f"ledger_{token_hex(4)}"
            run("createdb", "-h", "127.0.0.1", "-p", str(port), "-U", "signoff", name)
            return f"postgresql+psycopg://signoff:{password}@127.0.0.1:{port}/{name}"

        run("initdb", "data", "-U", "signoff", "-A", "md5", "--pwfile=password", "-N", "-E", "UTF8")
        options = f"-p {port} -h 127.0.0.1 -k '' -F -N 200"
        run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)
        try:
            yield new_database
        finally:
            run("pg_ctl", "stop", "-D", "data", "-m", "immediate")


@pytest.fixture(scope="session")
def postgres():
    pytest.importorskip("psycopg", reason="Signoff's `postgres` extra is not installed.")
    if not (binaries := postgres_binaries()):
        pytest.skip("PostgreSQL is not installed: there is no initdb.")
    with postgres_cluster(binaries) as new_database:
        yield new_database


@pytest.fixture
def postgres_url(postgres):
    return postgres()


@pytest.fixture(params=["sqlite", "postgres"])
def ledger_url(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return f"sqlite:///{tmp_path}/ledger.db"


@pytest.fixture(scope="session")
def installed_chromium():
    with patch.dict(os.environ, SIGNOFF_BROWSER=""):
        try:
            return find_chromium()
        except NoBrowser as missing:
            pytest.skip(str(missing))


@pytest.fixture
def chromium(installed_chromium):
    os.environ["SIGNOFF_BROWSER"] = installed_chromium
    return installed_chromium


@pytest.fixture(scope="module")
def shared_browser(installed_chromium):
    """An open fetcher keeps the browser up, so that a file's tests start it once."""
    from signoff.sources.browser.chromium import chromium_for

    with closing(Fetcher()) as fetcher:
        with patch.dict(os.environ, SIGNOFF_BROWSER=installed_chromium):
            chromium_for(fetcher)
        yield


@pytest.fixture
def no_browser(monkeypatch):
    os.environ["SIGNOFF_BROWSER"] = ""
    monkeypatch.setattr("signoff.sources.browser.installed._PROGRAMS", ())


@pytest.fixture
def page(chromium):
    """Playwright runs an event loop in this thread, so it lives for one test only."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        yield browser.new_page()
        browser.close()
