"""The kinds of tool that a deployment can add."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from signoff.sources.library import Library
from signoff.sources.source import Source
from signoff.writing.toolbox import Tool

AnyToolSpec = str


def working_tools(
    specs: Sequence[AnyToolSpec],
    sources: Sequence[Source],
    root: Path,
    library: Library,
    cleanup: ExitStack,
) -> list[Tool]:
    return []
