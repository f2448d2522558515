"""Timing whole processes."""

import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

# What was timed, the figure, and its target.
Rows = Iterator[tuple[str, str, str]]

SIGNOFF = str(Path(sys.executable).with_name("signoff"))

# A process starts with its parent's peak memory, so each command gets a small parent.
_PARENT = """
import os, sys, time
began = time.perf_counter()
_, status, used = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
megabytes = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
with open(sys.argv[1], "w") as file:
    print([time.perf_counter() - began, used.ru_utime + used.ru_stime, megabytes], file=file)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu: float
    # Of the process, or of the largest child that it waited for.
    megabytes: float
    output: str = ""

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.cpu:.2f} CPU s, {self.megabytes:.0f} MB"

    def over(self, base: "Timing") -> str:
        ratios = f"{self.seconds / base.seconds:.2f}x, CPU {self.cpu / base.cpu:.2f}x"
        return f"{ratios} ({self}; against {base})"

    def beyond(self, base: "Timing") -> str:
        more = f"{self.seconds - base.seconds:+.2f} s, CPU {self.cpu - base.cpu:+.2f} s"
        return f"{more}; {self.over(base)}"


@dataclass(frozen=True)
class Command:
    words: Sequence[str]
    folder: Path
    environment: dict[str, str]
    exits: tuple[int, ...] = (0,)

    def time(self) -> Timing:
        with NamedTemporaryFile("r") as figures:
            done = subprocess.run(
                [sys.executable, "-S", "-c", _PARENT, figures.name, *self.words],
                cwd=self.folder,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                check=False,
            )
            ended_well = done.returncode in self.exits and "Traceback" not in done.stderr
            assert ended_well, f"{self.words}\n{done.stdout}{done.stderr}"
            return Timing(*json.load(figures), done.stdout)


def in_turns(repeats: int, *commands: Command) -> list[Timing]:
    """Each command's least times and greatest memory."""
    rounds = [[command.time() for command in commands] for _ in range(repeats)]
    return [
        Timing(min(t.seconds for t in own), min(t.cpu for t in own), max(t.megabytes for t in own))
        for own in zip(*rounds, strict=True)
    ]
