"""Writing to a file that its owner also edits."""

from pathlib import Path

from signoff.core.errors import UserError


def save(root: Path, path: Path, text: str) -> None:
    """A reader of the file sees all of the old text or all of the new."""
    file = (root / path).resolve()
    unfinished = file.with_name(f".{file.name}.new")
    try:
        file.parent.mkdir(exist_ok=True)
        unfinished.write_text(text, encoding="utf-8")
        unfinished.replace(file)
    except OSError as error:
        cause = f"cannot be written: {error.strerror}."
        raise UserError(cause, "Check the folder's permissions.", file=path) from None


def has_entries(yaml: str) -> bool:
    lines = (line.partition("#")[0].strip() for line in yaml.splitlines())
    return any(line not in ("", "---", "[]") for line in lines)
