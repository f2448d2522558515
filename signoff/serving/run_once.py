"""The process that `launch` starts when nothing serves the deployment."""

import json
import sys

from signoff.serving.environment import use_prefect
from signoff.workspace.folder import Workspace

if __name__ == "__main__":
    use_prefect(Workspace())
    from signoff.flows.produce import produce

    produce(**json.loads(sys.argv[1]), return_state=True)
