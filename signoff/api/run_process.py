"""The process behind `signoff.run`. It answers in lines of JSON, and stops if its caller dies."""

import gc
import json
import logging
import os
import signal
import sys
from contextlib import suppress
from threading import Thread

from signoff.api.running import Request, Run
from signoff.core.errors import UserError
from signoff.core.secrets import describe


class _Caller(logging.Handler):
    def __init__(self) -> None:
        """Keeps both pipes to itself, away from whatever a tool or a check prints or reads."""
        super().__init__()
        self._lifeline, self._answers = os.dup(0), os.fdopen(os.dup(1), "w")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        Thread(target=self._stop_with_it, daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        self.tell(log=record.getMessage(), level=record.levelno)

    def tell(self, **said: object) -> None:
        with suppress(BrokenPipeError):
            self._answers.write(f"{json.dumps(said)}\n")
            self._answers.flush()

    def _stop_with_it(self) -> None:
        os.read(self._lifeline, 1)
        os.kill(os.getpid(), signal.SIGTERM)


def _run(request: Request) -> Run:
    from signoff.serving.run_now import leave_in_time, run_now
    from signoff.workspace.folder import Workspace

    record, _ = run_now(
        Workspace(request.workspace),
        request.name,
        dry_run=request.dry_run,
        as_of=request.as_of,
        caller=request.caller,
        occasion=request.occasion,
    )
    leave_in_time(row := record.row)
    best = record.best()
    return Run(
        id=row.id,
        status=row.status,
        result=row.result,
        reason=row.reason,
        report=best.text if best else None,
        verdict=best.verdict if best else None,
        cost_usd=row.cost_usd,
    )


def _main() -> None:
    gc.set_threshold(50_000)  # As for the command: imports make many objects that all live on.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    caller, logger = _Caller(), logging.getLogger("signoff")
    logger.setLevel(logging.INFO)
    logger.propagate = False
    logger.addHandler(caller)
    try:
        caller.tell(run=_run(Request.model_validate_json(sys.argv[1])).model_dump(mode="json"))
    except UserError as mistake:
        caller.tell(mistake=str(mistake))
    except KeyboardInterrupt:
        caller.tell(crash="it was stopped")
    except Exception as error:
        caller.tell(crash=describe(error))
        raise
    finally:
        # What is left is to send Prefect the last logs, and to stop its server.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)


if __name__ == "__main__":
    _main()
