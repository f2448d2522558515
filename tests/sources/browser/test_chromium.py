import os
import subprocess
import sys
from contextlib import closing, suppress

import psutil
import pytest

from signoff.sources.browser.installed import NoBrowser, find_chromium
from signoff.sources.fetcher import Ask, Fetcher

tab = pytest.importorskip("signoff.sources.browser.tab", reason="Playwright is not installed.")

RENDER = """
import sys, httpx2
from signoff.sources.browser.tab import Start, render
from signoff.sources.fetcher import Ask, Fetcher
fetcher = Fetcher({httpx2.URL(sys.argv[1]).netloc.decode()})
render(Start(fetcher.get(sys.argv[1]), "", Ask()), (), fetcher)
"""


def render(url, fetcher):
    return tab.render(tab.Start(fetcher.get(url), "", Ask()), (), fetcher)


def still_running(processes):
    running = []
    for process in psutil.wait_procs(processes, timeout=0)[1]:
        with suppress(psutil.NoSuchProcess):
            running += [process] * (process.status() != psutil.STATUS_ZOMBIE)
    return running


def browsers():
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            command = " ".join(process.cmdline())
            found += [process] * ("--remote-debugging-pipe" in command and "--type=" not in command)
    return found


def test_fetchers_share_one_browser_which_has_no_secrets_and_ends_with_the_last(chromium, site):
    os.environ["ANTHROPIC_API_KEY"] = "sk-not-for-pages"
    url = site.page("/", "Hello")
    with closing(Fetcher({site.host})) as first:
        with closing(Fetcher({site.host})) as second:
            render(url, first), render(url, second)
        [browser] = browsers()
        assert "ANTHROPIC_API_KEY" not in browser.environ()
        # Its own next start mends a crash.
        browser.kill()
        psutil.wait_procs([browser], timeout=10)
        assert b"Hello" in render(url, first).download.body
    assert browsers() == []


def test_no_process_or_file_outlives_a_kill(chromium, site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("t")
    url = site.page("/", "<script>navigator.x = fetch('/started').then(() => {for (;;);})</script>")
    environment = {**os.environ, "TMPDIR": str(folder)}
    with subprocess.Popen([sys.executable, "-c", RENDER, url], env=environment) as run:
        while not site.hits("/started"):
            assert run.poll() is None
            site.sleep(0.05)
        started = psutil.Process(run.pid).children(recursive=True)
        run.kill()
    for _ in range(400):
        if not still_running(started):
            break
        site.sleep(0.1)
    assert len(started) > 2 and still_running(started) == []
    assert list(folder.iterdir()) == []


def test_what_is_missing_comes_with_its_command(no_browser, monkeypatch):
    with pytest.raises(NoBrowser, match="apt-get install chromium"):
        find_chromium()
    monkeypatch.setitem(sys.modules, "playwright", None)
    monkeypatch.setenv("SIGNOFF_BROWSER", "/no/chrome")
    with pytest.raises(NoBrowser, match=r"pip install 'signoff\[browser\]'.*/no/chrome"):
        find_chromium()


def test_a_browser_that_does_not_start_says_how_to_see_why(site, monkeypatch):
    monkeypatch.setenv("SIGNOFF_BROWSER", "false")
    with closing(Fetcher({site.host})) as fetcher, pytest.raises(NoBrowser, match="did not start"):
        render(site.page("/", "Hello"), fetcher)
