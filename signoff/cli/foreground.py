"""What a command needs while it runs a flow, or the user's own code, in its own process."""

import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from threading import current_thread, main_thread


@contextmanager
def foreground() -> Iterator[None]:
    """SIGTERM unwinds as Ctrl-C does, and what a tool or check prints is no part of the results."""
    with redirect_stdout(sys.stderr), ExitStack() as restore:
        if current_thread() is main_thread():
            before = signal.signal(signal.SIGTERM, signal.default_int_handler)
            restore.callback(signal.signal, signal.SIGTERM, before)
        yield
