"""A deployment as the platform's `user.define_outcome` event."""

from pathlib import PurePosixPath
from typing import Any

from signoff.writing import prompts

OUTPUT_PATH = "/mnt/session/outputs/report.md"
# The docs put a mount path under the uploads folder; the SDK describes it as the path itself.
BRIEFING_MOUNT = "/briefing.md"

SYSTEM = f"{prompts.PURPOSE}\n\n{prompts.DATA_IS_NOT_ORDERS}"
READ_BRIEFING = (
    f"First read /mnt/session/uploads{BRIEFING_MOUNT} (or, if it is not there, {BRIEFING_MOUNT}), "
    "all of it. It holds your sources and instructions."
)


def is_the_report(filename: str) -> bool:
    """A file may be listed with some or all of its path, and `notes/report.md` is another."""
    parts = PurePosixPath(filename).parts
    return PurePosixPath(OUTPUT_PATH).parts[-len(parts) :] == parts


def define_outcome(task: str, rubric: str, max_iterations: int, *more: str) -> dict[str, Any]:
    """The platform's grader sees only these two texts, so both name the file to grade."""
    where = f"Write the report to {OUTPUT_PATH}, in Markdown, starting with a `#` heading."
    return {
        "type": "user.define_outcome",
        "description": "\n\n".join([task, where, prompts.HOW_TO_CITE, *more]),
        "rubric": {
            "type": "text",
            "content": f"# Rubric for {OUTPUT_PATH}\n\n{rubric}\n\n"
            "Links and quotes are verified elsewhere: check only that they are given.",
        },
        "max_iterations": max_iterations,
    }
