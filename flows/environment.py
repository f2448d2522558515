"""Which Prefect server to use. Prefect reads these settings on import, so this comes first."""

import os

from signoff.workspace.folder import Workspace

NO_PHONING_HOME = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
}


def use_prefect(workspace: Workspace) -> None:
    os.environ.update(NO_PHONING_HOME, SIGNOFF_WORKSPACE=str(workspace.root))
    defaults = {
        "PREFECT_HOME": str(workspace.state / "prefect"),
        "PREFECT_SERVER_ALLOW_EPHEMERAL_MODE": "true",
        "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "180",
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    }
    for name, value in defaults.items():
        os.environ.setdefault(name, value)
