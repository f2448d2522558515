"""What a command needs while it does long work in its own process."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from threading import current_thread, main_thread
from typing import Any

from rich.console import Console


@contextmanager
def foreground() -> Iterator[None]:
    """SIGTERM unwinds as Ctrl-C does, and what a tool or check prints is no part of the results."""
    with redirect_stdout(sys.stderr), _handling(signal.SIGTERM, signal.default_int_handler):
        yield


@contextmanager
def nothing_to_save() -> Iterator[None]:
    """Ctrl-C ends the process at once. Unwinding would wait for each thread's slow site."""

    def leave(*_: object) -> None:
        Console(file=sys.__stderr__).show_cursor()
        os.write(2, b"\nAborted!\n")
        os._exit(1)

    with _handling(signal.SIGINT, leave):
        yield


@contextmanager
def _handling(number: int, handler: Callable[..., Any]) -> Iterator[None]:
    with ExitStack() as restore:
        if current_thread() is main_thread():
            restore.callback(signal.signal, number, signal.signal(number, handler))
        yield
