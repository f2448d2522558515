"""Noticing that runs can no longer be saved, which no run could then report."""

import logging
from collections.abc import Iterable

from signoff.control.alert import alert_directly
from signoff.core.errors import UserError
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan

log = logging.getLogger("signoff.serve")


class StorageWatch:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._told = False

    def is_sound(self, plans: Iterable[Plan]) -> bool:
        """Tells the owners once for each fault. Raises `UserError` if the workspace is gone."""
        try:
            self._workspace.check_storage()
        except UserError as fault:
            if not self._told:
                owners = {c.name: c for plan in plans for c in plan.deployment.escalate}
                headline = "Signoff cannot make its reports."
                alert_directly(self._workspace.settings, owners.values(), headline, str(fault))
            if not self._workspace.is_there:
                raise
            if not self._told:
                log.warning("%s", fault)
            self._told = True
            return False
        self._told = False
        return True
