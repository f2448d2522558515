"""What every entry under `writer.tools` has in common."""

from abc import abstractmethod
from contextlib import ExitStack
from pathlib import Path

from pydantic import Field

from signoff.core.spec import Spec
from signoff.writing.toolbox import Tool

# The Messages API's rule for the name of a tool.
TOOL_NAME = r"^[a-zA-Z0-9_-]{1,64}$"


class ToolSpec(Spec):
    timeout_seconds: float = Field(60, gt=0, le=3600, description="The time limit of one call.")

    @abstractmethod
    def open(self, root: Path, cleanup: ExitStack) -> list[Tool]:
        """Its tools, which work until `cleanup` closes."""
