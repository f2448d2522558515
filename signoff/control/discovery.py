"""Finding the Prefect server that is already running, if there is one."""

import os
from secrets import token_urlsafe
from typing import Any

from filelock import FileLock

from signoff.control.prefect_api import PrefectApi
from signoff.core.secrets import protect
from signoff.ledger.deployments import is_served
from signoff.ledger.leases import is_locked
from signoff.workspace.folder import Workspace

# Files in the workspace's state folder.
SERVE_LOCK = "serve.lock"
SERVED_AT = "served-at"
PASSWORD = "prefect-password"

# Marks a PREFECT_API_URL that ends with this process, and so is no use to one that it starts.
EMBEDDED = "SIGNOFF_EMBEDDED_PREFECT"

# On what `serve` lists on a server that is not its own. The ledger knows which of those are ours.
SERVE_TAG = "signoff-serve"
NAME_TAKEN = (
    "Prefect has a deployment of this name that another workspace or a worker runs. "
    "Rename the file, or delete that deployment in Prefect if it is no longer used."
)


def find_server(workspace: Workspace) -> PrefectApi | None:
    """The server that is named or served, whether or not it answers."""
    if api := named_server():
        return api
    address = workspace.state / SERVED_AT
    if is_serving(workspace) and address.exists():
        return PrefectApi(address.read_text(), server_password(workspace))
    return None


def named_server() -> PrefectApi | None:
    url = os.environ.get("PREFECT_API_URL", "").strip()
    if not url or url == os.environ.get(EMBEDDED):
        return None
    return PrefectApi(url, os.getenv("PREFECT_API_AUTH_STRING"), os.getenv("PREFECT_API_KEY"))


def is_serving(workspace: Workspace) -> bool:
    return is_locked(workspace.state / SERVE_LOCK)


def server_password(workspace: Workspace) -> str:
    """PREFECT_API_AUTH_STRING, else one that is made once and that only this user can read."""
    if given := os.environ.get("PREFECT_API_AUTH_STRING"):
        return given
    file = workspace.state / PASSWORD
    with FileLock(file.with_suffix(".lock")):
        file.touch(mode=0o600)
        if not (password := file.read_text().strip()):
            file.write_text(password := f"signoff:{token_urlsafe(24)}")
    protect(password)
    return password


def is_anothers(workspace: Workspace, served: dict[str, Any]) -> bool:
    """Another workspace's `serve` made it, on a server that they share."""
    return SERVE_TAG in served.get("tags", ()) and not is_served(workspace.ledger, served["id"])


def own_deployment(workspace: Workspace, api: PrefectApi, name: str) -> dict[str, Any] | None:
    served = api.deployment(name)
    return None if served and is_anothers(workspace, served) else served
