"""The user's own Python functions, named as `path/in/workspace.py:name`."""

import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from threading import RLock
from types import ModuleType
from typing import Any, cast

from signoff.core.errors import UserError, suggest
from signoff.core.secrets import describe
from signoff.core.text import digest, read_text

_loading = RLock()


def load_function(reference: str, root: Path) -> Callable[..., Any]:
    """Import the file, again only if it has changed, and return the function that is named."""
    path, _, name = reference.strip().rpartition(":")
    if not path.endswith(".py") or not name.isidentifier():
        raise UserError(
            f'"{reference}" does not name a function.',
            "Write a file in the workspace and a function in it, such as checks/mine.py:my_check.",
        )
    file = (root / path.replace("\\", "/")).resolve()
    if not file.is_relative_to(root.resolve()):
        raise UserError("is outside the workspace.", "Move it inside.", file=path)
    module = _import(file, path)
    if not callable(function := getattr(module, name, None)):
        own = [
            k for k, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__
        ]
        raise UserError(f'has no function called "{name}".', suggest(name, own), file=path)
    return cast(Callable[..., Any], function)


def _import(file: Path, shown_as: str) -> ModuleType:
    source = read_text(file, shown_as)
    # Named for its content, so it shadows no package and a long-lived server sees each edit.
    name = f"signoff_user_{digest([str(file), source])}"
    with _loading:
        if name not in sys.modules:
            module = sys.modules[name] = ModuleType(name)
            module.__file__ = str(file)
            try:
                with redirect_stdout(sys.stderr):  # Standard output may be promised to JSON.
                    exec(compile(source, file, "exec", dont_inherit=True), vars(module))
            except (Exception, SystemExit) as error:
                del sys.modules[name]
                raise UserError(
                    f"could not be imported: {describe(error)}",
                    "Correct it.",
                    file=shown_as,
                    line=_line_of(error, file),
                ) from None
        return sys.modules[name]


def _line_of(error: BaseException, file: Path) -> int | None:
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(file)]
    return frames[-1].lineno if frames else getattr(error, "lineno", None)
