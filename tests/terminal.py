"""A command on a real terminal, and a person who reads it and types."""

import os
import pty
import re
import select
import signal
import subprocess
import time
from contextlib import suppress

_ESCAPES = re.compile(r"\x1b\[[\d;?]*[A-Za-z]|\r")
_CTRL_C = "\x03"


class Terminal:
    def __init__(self, command, cwd, env):
        self._end, theirs = pty.openpty()
        # Opened by a session's leader, it becomes the terminal that passwords and Ctrl-C use.
        own_it = f'exec "$@" <>{os.ttyname(theirs)} >&0 2>&0'
        self._process = subprocess.Popen(
            ["sh", "-c", own_it, "sh", *command],
            cwd=cwd,
            env=env | {"TERM": "xterm", "COLUMNS": "100"},
            start_new_session=True,
            pass_fds=[theirs],
        )
        os.close(theirs)
        self._shown, self._read_to = b"", 0

    @property
    def screen(self):
        return _ESCAPES.sub("", self._shown.decode(errors="replace"))

    def expect(self, pattern):
        """The next match in what is shown."""
        found = self.until(lambda: re.compile(pattern).search(self.screen, self._read_to))
        self._read_to = found.end()
        return found

    def answer(self, question, text=""):
        self.expect(question)
        os.write(self._end, f"{text}\n".encode())

    def until(self, happened, seconds=240):
        give_up = time.monotonic() + seconds
        while not (result := happened()):
            assert time.monotonic() < give_up, self.screen
            assert self._read() or self._process.poll() is None or happened(), self.screen
        return result

    def interrupt(self):
        os.write(self._end, _CTRL_C.encode())

    def exit_code(self):
        self.until(lambda: self._process.poll() is not None)
        while self._read():
            pass
        return self._process.returncode

    def _read(self):
        with suppress(OSError):
            if select.select([self._end], [], [], 0.1)[0] and (new := os.read(self._end, 65536)):
                self._shown += new
                return True
        return False

    def __enter__(self):
        return self

    def __exit__(self, *error):
        if self._process.poll() is None:
            self._process.send_signal(signal.SIGTERM)
            self.exit_code()
        os.close(self._end)
