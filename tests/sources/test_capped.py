import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import psutil
import pytest

from signoff.sources.capped import MAX_WORKERS, Limits, run_capped
from signoff.sources.content import read_download
from signoff.sources.download import Download, Unreadable

ROOMY = Limits(seconds=60, megabytes=1000)
# It backtracks for years, inside C code.
ENDLESS = (re.fullmatch, "(a+)+b", "a" * 80)


def read(html):
    headers = httpx2.Headers({"content-type": "text/html"})
    return read_download(
        "https://a.test/", Download("https://a.test/", 200, headers, html.encode())
    )


def until(condition):
    for _ in range(1500):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("It never came about.")


def test_a_worker_loads_no_http_client():
    program = "import sys, signoff.sources.content; print('httpx2' in sys.modules)"

    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"


def test_a_call_past_its_time_is_killed_and_the_next_is_served():
    worker = run_capped(ROOMY, os.getpid)

    with pytest.raises(Unreadable, match=r"more than the limit of 0\.2 s"):
        run_capped(Limits(0.2, 1000), *ENDLESS)

    assert not psutil.pid_exists(worker)
    assert run_capped(ROOMY, int, "7") == 7


def test_a_small_page_that_swells_is_refused():
    with pytest.raises(Unreadable, match="more than the limit of"):
        read("".join(f"<p><font id={n}>x</p>" for n in range(4000)))


def test_a_crash_or_an_error_is_the_problem_of_that_call_alone():
    with pytest.raises(Unreadable, match=r"crashed \(status 3\)"):
        run_capped(ROOMY, os._exit, 3)
    with pytest.raises(Unreadable, match="ValueError: invalid literal"):
        run_capped(ROOMY, int, "seven")
    assert run_capped(ROOMY, print, "noise") is None


def test_threads_share_a_few_workers_that_outlive_them():
    def ask(n):
        return run_capped(ROOMY, str, n), run_capped(ROOMY, os.getpid)

    with ThreadPoolExecutor(16) as pool:
        answers, workers = zip(*pool.map(ask, range(100)), strict=True)

    assert answers == tuple(map(str, range(100)))
    assert len(set(workers)) <= MAX_WORKERS
    assert run_capped(ROOMY, os.getpid) in workers


def test_a_busy_worker_does_not_outlive_a_killed_parent():
    script = (
        "import os, re; from signoff.sources.capped import Limits, run_capped;"
        "print(run_capped(Limits(9, 999), os.getpid), flush=True);"
        "run_capped(Limits(20, 999), re.fullmatch, '(a+)+b', 'a' * 80)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        idle = worker.cpu_times().user
        until(lambda: worker.cpu_times().user > idle + 0.05)
        parent.kill()

    until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
