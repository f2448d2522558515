"""A YAML file into a spec, with each mistake traced to its line."""

import os
import re
from collections.abc import Collection, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.tokens import KeyToken, ScalarToken

from signoff.core.errors import UserError
from signoff.core.variables import VARIABLE, fill_in

T = TypeVar("T")
Location = Sequence[str | int]

# Aliases can make a few lines stand for billions of values.
MAX_VALUES = 100_000
# YAML reads " #" as the start of a comment. People start theirs with "# ", or after two spaces.
_TEXT_AFTER_HASH = re.compile(r"[ \t](#(?:[^\s#]+|(?= of\b)))|[ \t]*\n[ \t]+(#\d+)")
# Under these, text may be cut after a single word.
_TEXT_KEYS = ("task", "instructions", "judge", "guidance", "select", "ignore", "click", "phrases")
_HOW_TO_TYPE = (
    'Indent with spaces, give each key once, and quote text that holds ": ", "#" or "${", '
    'or starts with "*" or "@".'
)
_PASTED_SPACES = "It holds no-break spaces, as text copied from the web does. Use plain ones."


def parse(
    shape: type[T],
    text: str,
    file: Path | str,
    root: Path,
    expand: Collection[str] = (),
    dispensable: Collection[str] = (),
) -> T:
    """`${NAME}` is filled in from the environment, but only under the keys in `expand`.

    A top-level key in `dispensable` is left out if it needs a variable that is not set.
    """
    tree = load(text, file)
    left_out = set()
    _refuse_text_cut_short(text, file)
    values = 0

    def plain(node: Any, at: Location) -> Any:
        nonlocal values
        if (values := values + 1) > MAX_VALUES or len(at) > 50:
            raise UserError(f"holds more than {MAX_VALUES:,} values.", "Split it up.", file=file)
        if isinstance(node, dict):
            # A key left with nothing after it, such as one whose list is commented out, is unset.
            given = {key: value for key, value in node.items() if value is not None or at[1:]}
            return {key: plain(value, [*at, key]) for key, value in given.items()}
        if isinstance(node, list):
            return [plain(value, [*at, index]) for index, value in enumerate(node)]
        if isinstance(node, str) and any(key in expand for key in at):
            names = VARIABLE.findall(node)
            if at[0] in dispensable and not all(os.environ.get(n, "").strip() for n in names):
                left_out.add(at[0])
                return None
            return fill_in(node, {name: _variable(name, file, _line(tree, at)) for name in names})
        return str(node) if isinstance(node, str) else node

    given = plain(tree, [])
    for key in left_out:
        del given[key]
    return checked(shape, given, file, tree, root=root, left_out=left_out)


def checked(shape: type[T], values: Any, file: Path | str, tree: Any = None, **context: Any) -> T:
    """Values that came from Python have no `tree`, and their mistakes no line."""
    try:
        return TypeAdapter(shape).validate_python(values, context=context)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        line = None if tree is None else _line(tree, error["loc"])
        raise UserError(*_explain(error), file=file, line=line) from None


def error_at(text: str, file: Path | str, at: Location, cause: str, fix: str) -> UserError:
    """For a mistake that shows only beside other files."""
    return UserError(cause, fix, file=file, line=_line(load(text, file), at))


def load(text: str, file: Path | str) -> Any:
    try:
        tree = YAML().load(text)
    except (YAMLError, ValueError, RecursionError) as error:
        mark = error.problem_mark if isinstance(error, MarkedYAMLError) else None
        problem = error.problem if isinstance(error, MarkedYAMLError) else error
        # A repeated key is reported with its values, which may be secrets.
        cause = f"this is not valid YAML: {str(problem).partition(' with value ')[0]}."
        fix = _PASTED_SPACES if "\N{NO-BREAK SPACE}" in text else _HOW_TO_TYPE
        raise UserError(cause, fix, file=file, line=mark.line + 1 if mark else 1) from None
    if tree is None:
        raise UserError("is empty.", "`signoff init` writes examples.", file=file, line=1)
    return tree


def _refuse_text_cut_short(text: str, file: Path | str) -> None:
    """As `task: Report on our #1 competitor` would be."""
    key = ""
    for before, token in pairwise(YAML().scan(text) if _TEXT_AFTER_HASH.search(text) else ()):
        if not isinstance(token, ScalarToken):
            continue
        if isinstance(before, KeyToken):
            key = token.value
            continue
        is_text = key in _TEXT_KEYS or (" " in token.value and key != "cron")
        if token.plain and is_text and (cut := _TEXT_AFTER_HASH.match(text, token.end_mark.index)):
            raise UserError(
                f'{key} would end before "{cut[1] or cut[2]}", since "#" starts a comment.',
                'Put the whole text in quotes. If it is a comment, put two spaces before the "#".',
                file=file,
                line=token.end_mark.line + 1,
            )


def _variable(name: str, file: Path | str, line: int) -> str:
    if value := os.environ.get(name, "").strip():
        return value
    fix = "Run `signoff connect`." if name == "OWNER_CHAT" else "Put it in the workspace's .env."
    raise UserError(f"${{{name}}} is not set.", fix, file=file, line=line)


def _explain(error: ErrorDetails) -> tuple[str, str]:
    keys = [key for key in error["loc"] if isinstance(key, str)]
    if error["type"] == "missing":
        return f'"{keys[-1]}" is missing.', "Add it."
    if error["type"] == "value_error":
        cause, _, fix = str(error["ctx"]["error"]).partition(". ")
        return f"{cause.rstrip('.')}.", fix or "Correct it."
    if error["type"] == "string_type" and isinstance(error["input"], dict):
        return f"{'.'.join(keys)} should be text.", 'Put text that holds ": " in quotes.'
    expected = {
        "tuple_type": "should be a list, such as [a, b]",
        "model_type": "should be keys with values, such as {key: value}",
        "too_short": "should not be empty",
        "string_too_short": "should not be empty",
    }.get(error["type"], error["msg"].removeprefix("Input ").removeprefix("String "))
    return f"{'.'.join(keys) or 'the file'} {expected}.", "Correct it."


def _line(tree: Any, at: Location) -> int:
    """The line of the deepest part of the location that exists."""
    line, node = 0, tree
    for key in at:
        in_map = isinstance(node, CommentedMap) and key in node
        in_list = isinstance(node, CommentedSeq) and isinstance(key, int) and key < len(node)
        if in_map or in_list:
            line, node = (node.lc.data or {}).get(key, [line])[0], node[key]
    return int(line) + 1
