"""Parsing in a process of its own, which is killed once it passes a limit on time or memory.

A few kilobytes can keep a parser busy for minutes inside C code, where no thread can stop it.
Workers are kept between calls, so an ordinary page pays only for the trip there and back.
"""

import atexit
import ctypes
import gc
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from queue import Empty, LifoQueue
from threading import Semaphore
from typing import IO, Any, TypeVar, cast

import psutil

from signoff.core.secrets import describe
from signoff.sources.download import Unreadable

# More than there are cores would only add start-ups. With two, a long PDF blocks nothing.
MAX_WORKERS = min(max(os.cpu_count() or 1, 2), 4)

# Starting a worker costs as much as many pages, so a busy one is waited for first.
_WAIT_FOR_IDLE_SECONDS = 1.0
_POLL_SECONDS = 0.1
# Freed memory is seldom given back, and would count against the next call.
_RETIRE_AT_MEGABYTES = 200
_PR_SET_PDEATHSIG = 1
# The readers are loaded before anything is asked of them. Loading leaves nothing to collect.
_PROGRAM = (
    "import gc; gc.disable(); from signoff.sources import capped, content; gc.freeze(); "
    "capped.serve({parent})"
)

T = TypeVar("T")


@dataclass(frozen=True)
class Limits:
    # Of the processor's time, so that a busy machine refuses nothing more than an idle one.
    seconds: float
    megabytes: int


@dataclass(frozen=True)
class _Step:
    what: str
    seconds: float


def run_capped(limits: Limits, function: Callable[..., T], *args: object) -> T:
    """Call a module's function in a worker. Raises what it raises, or `Unreadable` past a limit.

    Safe to call from many threads. A worker knows no secrets, so its result is not redacted.
    """
    if _to_parent:
        return function(*args)
    with _pool.worker() as worker:
        result, error = worker.call(limits, function, args)
    if error:
        raise error
    return cast(T, result)


def start_worker() -> None:
    """For a caller that will have something to parse once a download ends. Does not wait."""
    _pool.start_one()


@contextmanager
def step(what: str, seconds: float) -> Iterator[None]:
    """A tighter limit on one part of a capped call, such as one page of a long PDF."""
    _tell_parent(_Step(what, seconds))
    try:
        yield
    finally:
        _tell_parent(None)


class _Worker:
    def __init__(self) -> None:
        # Linux ends a worker when the thread that started it ends, so that thread must last.
        self._thread = ThreadPoolExecutor(1, "parser")
        self._process = self._thread.submit(_start).result()
        self._step: tuple[_Step, float] | None = None

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def call(
        self, limits: Limits, function: Callable[..., object], args: tuple[object, ...]
    ) -> tuple[object, Exception | None]:
        try:
            started = self._seconds()
            reply = self._thread.submit(self._exchange, (limits, function, args))
            while not wait([reply], _POLL_SECONDS).done:
                self._hold_to(limits, started)
            outcome = reply.result()
            if self._megabytes() > _RETIRE_AT_MEGABYTES:
                self.end()
        except (EOFError, OSError, pickle.UnpicklingError, psutil.Error):
            self.end()
            raise Unreadable(f"its parser crashed (status {self._process.returncode})") from None
        except BaseException:
            self.end()
            raise
        return outcome

    def end(self) -> None:
        with suppress(psutil.Error):
            self._process.kill()
        self._process.wait()
        self._thread.shutdown()
        for pipe in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                pipe.close()

    def _exchange(self, request: object) -> tuple[object, Exception | None]:
        _send(request, self._process.stdin)
        while not isinstance(message := pickle.load(self._process.stdout), tuple):
            self._step = message and (message, self._seconds())
        return message

    def _hold_to(self, limits: Limits, started: float) -> None:
        if self._megabytes() > limits.megabytes:
            raise Unreadable(f"it needs more than the limit of {limits.megabytes:,} MB of memory")
        used = self._seconds()
        for part, since in filter(None, [self._step, (_Step("it", limits.seconds), started)]):
            if used - since > part.seconds:
                limit = f"the limit of {part.seconds:.3g} s"
                raise Unreadable(f"{part.what} took more than {limit} to read")

    def _seconds(self) -> float:
        return float(sum(self._process.cpu_times()[:2]))

    def _megabytes(self) -> float:
        return float(self._process.memory_info().rss / 1e6)


class _Pool:
    def __init__(self) -> None:
        self._turns = Semaphore(MAX_WORKERS)
        # None is a place for a worker that has yet to start.
        self._idle: LifoQueue[_Worker | None] = LifoQueue()
        self._idle.put(None)

    @contextmanager
    def worker(self) -> Iterator[_Worker]:
        with self._turns:
            worker = None
            with suppress(Empty):
                worker = self._idle.get(timeout=_WAIT_FOR_IDLE_SECONDS)
            try:
                if worker and not worker.alive:
                    worker.end()
                    worker = None
                worker = worker or _Worker()
                yield worker
            finally:
                self._idle.put(worker)

    def start_one(self) -> None:
        with suppress(Empty):
            worker = self._idle.get_nowait()
            try:
                worker = worker or _Worker()
            finally:
                self._idle.put(worker)

    def close(self) -> None:
        with suppress(Empty):
            while True:
                if worker := self._idle.get_nowait():
                    worker.end()


def _start() -> psutil.Popen:
    # With -P, no file in the current folder can stand in for a module.
    return psutil.Popen(
        [sys.executable, "-P", "-c", _PROGRAM.format(parent=os.getpid())],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


def serve(parent: int) -> None:
    """A worker's whole life. It ends when its input does, which the parent's death brings about."""
    global _to_parent
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != parent:
            return
    # Whatever a library prints must not land among the replies.
    _to_parent = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        _tell_parent(_outcome(*pickle.load(sys.stdin.buffer)))
        gc.enable()


def _outcome(
    limits: Limits, function: Callable[..., object], args: tuple[object, ...]
) -> tuple[object, Exception | None]:
    if sys.platform != "win32":
        # Where the system does not end an orphan at once, this ends it soon.
        signal.setitimer(signal.ITIMER_PROF, limits.seconds * 2)
    try:
        # A document is millions of objects that the collector would go through again and again.
        gc.disable()
        return function(*args), None
    except Unreadable as error:
        return None, error
    except Exception as error:  # A library's own exception may not survive the trip.
        return None, Unreadable(describe(error))


def _tell_parent(message: object) -> None:
    if _to_parent:
        _send(message, _to_parent)


def _send(message: object, pipe: IO[Any]) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def _forget_workers() -> None:
    global _pool
    _pool = _Pool()


# Set in a worker only.
_to_parent: IO[bytes] | None = None
_pool = _Pool()
atexit.register(lambda: _pool.close())
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_forget_workers)
