"""Writing to a file that its owner also edits."""

from pathlib import Path

from signoff.core.errors import UserError

# Not among the user's files, so that they can be replaced by those of a newer Signoff.
SCHEMAS = Path(".signoff/schemas")


def save(root: Path, path: Path, text: str, *, private: bool = False) -> None:
    """A reader of the file sees all of the old text or all of the new.

    It keeps its permissions and its line endings. A `private` one is for its owner's eyes only.
    """
    file = (root / path).resolve()
    unfinished = file.with_name(f".{file.name}.new")
    try:
        file.parent.mkdir(exist_ok=True)
        newline = "\r\n" if file.exists() and b"\r" in file.read_bytes() else "\n"
        unfinished.unlink(missing_ok=True)
        unfinished.touch(0o600 if private else 0o666)
        if file.exists() and not private:
            unfinished.chmod(file.stat().st_mode)
        unfinished.write_text(text, encoding="utf-8", newline=newline)
        unfinished.replace(file)
    except OSError as error:
        cause = f"cannot be written: {error.strerror}."
        raise UserError(cause, "Check the folder's permissions.", file=path) from None


def with_schema(file: Path, text: str) -> str:
    """A first line from which editors complete and check a file in deployments/ or rubrics/."""
    kind = Path(file.stem).suffix[1:]
    kind = kind if kind in ("cases", "lessons") else file.parts[0].removesuffix("s")
    return f"# yaml-language-server: $schema=../{SCHEMAS.as_posix()}/{kind}.json\n{text}"


def has_entries(yaml: str) -> bool:
    lines = (line.partition("#")[0].strip() for line in yaml.splitlines())
    return any(line not in ("", "---", "...", "[]") for line in lines)
