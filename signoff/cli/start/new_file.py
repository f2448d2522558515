"""The text of a new deployment."""

import textwrap
from collections.abc import Sequence
from io import StringIO

from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from signoff.cli.start.wiring import AWAITS_OWNER
from signoff.workspace.deployment import Schedule

_NO_FOLDING = 1_000_000


def deployment_text(
    name: str,
    task: str,
    rubric: str | None,
    sources: Sequence[tuple[str, str]],
    searches: int,
    schedule: Schedule | None,
) -> str:
    """`sources` are addresses, each with what it is. It names no chat yet."""
    lines = [f"# Try it with: signoff run {name} --dry-run", f"task: {_block(task)}"]
    lines += [f"rubric: {rubric}  # On top of the fact checks, which always apply."] * bool(rubric)
    if sources:
        lines += ["", "# Read before each run, and compared with what the last report saw."]
        lines += ["sources:", *(f"  - url: {_line(url)}  # {kind}" for url, kind in sources)]
    search = f"writer: {{web_search: {searches or 5}}}  # A cent for each search, plus its results."
    lines += ["", search if searches else f"# {search}"]
    if sources and not searches:
        lines += ["# when_unchanged: skip  # Pay nothing when no source has changed."]
    if schedule:
        when = f'cron: "{schedule.cron}", timezone: {schedule.timezone}'
        lines += ["", f"schedule: {{{when}{AWAITS_OWNER}"]
    else:
        lines += ["", '# schedule: {cron: "0 7 * * MON", timezone: UTC}']
    lines += ["", "# `signoff connect` adds who gets the reports, and who hears of a failure."]
    return "\n".join(lines) + "\n"


def _block(text: str) -> str:
    """In the most readable form that gives the very same text back."""
    folded = textwrap.fill(text, 94, break_long_words=False, break_on_hyphens=False)
    if text.replace("\n", "").isprintable():
        for style, body in ((">-", folded), ("|-", text)):
            block = f"{style}\n{textwrap.indent(body, '  ')}"
            if YAML().load(f"task: {block}\n") == {"task": text}:
                return block
    return _line(DoubleQuotedScalarString(text))


def _line(text: str) -> str:
    yaml, out = YAML(), StringIO()
    yaml.width = _NO_FOLDING
    yaml.dump([text], out)
    return out.getvalue().removeprefix("- ").rstrip("\n")
