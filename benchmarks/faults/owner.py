"""The owner's "do not send", said once in a run and later taken back."""

from benchmarks.faults.scenario import Halt
from signoff.control.discovery import find_server
from signoff.control.schedules import set_paused
from signoff.ledger.tables import Run
from signoff.workspace.folder import Workspace

# What the buttons in Prefect's UI ask for.
_STATES = {Halt.CANCEL: "CANCELLING", Halt.PAUSE: "PAUSED"}


class Owner:
    def __init__(self, workspace: Workspace) -> None:
        # While there is one, nothing may reach the readers.
        self.halt: Halt | None = None
        self._workspace = workspace
        self._api = find_server(workspace)
        self._flow_run = ""

    def say(self, halt: Halt, run: Run) -> bool:
        """False if there is no running flow run to say it of."""
        self._flow_run = f"/flow_runs/{run.flow_run_id}"
        if halt is Halt.SCHEDULE:
            set_paused(self._workspace, run.deployment, True)
        elif run.flow_run_id and self._api.call("GET", self._flow_run)["state_type"] == "RUNNING":
            self._set_state(_STATES[halt])
        else:
            return False
        self.halt = halt
        return True

    def take_back(self) -> None:
        """A run that was cancelled or held also needs `resume` or `approve`."""
        halt, self.halt = self.halt, None
        if halt is Halt.SCHEDULE:
            set_paused(self._workspace, "brief", False)
        elif halt is Halt.PAUSE:
            self._api.call("POST", f"{self._flow_run}/resume", {})

    def press_retry(self, run: Run) -> None:
        """In Prefect's UI, which schedules the same flow run again."""
        self._flow_run = f"/flow_runs/{run.flow_run_id}"
        self._set_state("SCHEDULED", force=True)

    def _set_state(self, state: str, *, force: bool = False) -> None:
        asked = {"state": {"type": state}, "force": force}
        answer = self._api.call("POST", f"{self._flow_run}/set_state", asked)
        assert answer["status"] == "ACCEPT", answer
