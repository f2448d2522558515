"""Runs need POSIX: their processes inherit sockets, and are stopped and timed by signals."""

import sys

from signoff.core.errors import UserError


def refuse_windows() -> None:
    if sys.platform == "win32":
        raise UserError(
            "Signoff does not run on Windows itself.",
            "Use WSL (run `wsl --install`, then install Signoff inside it), "
            "or the container that deploy/Dockerfile builds.",
        )
