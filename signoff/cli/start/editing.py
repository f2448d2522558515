"""Small changes to files that people also edit. Every other line stays as it was typed."""

import os
import re
from io import StringIO
from pathlib import Path

from dotenv import dotenv_values

from signoff.core.errors import UserError
from signoff.core.text import read_text
from signoff.workspace import yaml_file
from signoff.workspace.saving import save


def set_variable(root: Path, name: str, value: str) -> None:
    """In .env, which only its owner may then read, and in this process. `value` is one word."""
    file = root / ".env"
    text = read_text(file) if file.exists() else ""
    given = rf"""(?m)^([ \t]*(?:export )?{name}[ \t]*=)(?:[ \t]*(?:".*?"|'.*?'|[^\s#]\S*))?"""
    changed = re.sub(given, lambda line: line[1] + value, text)
    if dotenv_values(stream=StringIO(changed)).get(name) != value:
        changed = f"{_ended(text)}{name}={value}\n"
    save(root, Path(".env"), changed, private=True)
    os.environ[name] = value


def with_item(text: str, file: Path, key: str, item: str, comment: str = "") -> str:
    """Add `item`, which is one line of YAML, to the list under a top-level key."""
    tree, lines = yaml_file.load(_ended(text), file), _ended(text).split("\n")
    remark = f"  # {comment}" if comment else ""
    if tree.get(key) and tree[key].fa.flow_style():
        line, column = tree.lc.value(key)
        lines[line] = f"{lines[line][: column + 1]}{item}, {lines[line][column + 1 :]}"
    elif tree.get(key):
        line = tree[key].lc.item(0)[0]
        lines.insert(line, f"{lines[line].partition('-')[0]}- {item}{remark}")
    elif key in tree:
        line = tree.lc.key(key)[0]
        lines[line] = re.sub(r":(?: +(?:\[ *\]|null|~))?", ":", lines[line], count=1)
        lines.insert(line + 1, f"  - {item}{remark}")
    else:
        lines[-1:] = [f"{key}:", f"  - {item}{remark}", ""]
    wanted = {**tree, key: [yaml_file.load(item, file), *(tree.get(key) or ())]}
    if _loaded(changed := "\n".join(lines), file) != wanted:
        fix = f"Add this under `{key}`: {item}"
        raise UserError("is laid out in a way that cannot be added to safely.", fix, file=file)
    return changed


def _loaded(text: str, file: Path) -> object:
    try:
        return dict(yaml_file.load(text, file))
    except UserError:
        return None


def _ended(text: str) -> str:
    return f"{text}\n" if text and not text.endswith("\n") else text
