"""Who is at the terminal. Whoever can run commands in a workspace is an owner."""

import getpass


def whoami() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "The owner"
