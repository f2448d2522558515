"""Scheduled AI reports that are sent only once they have passed their rubric.

Each name is imported when it is first used, so that `import signoff` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Channel",
    "Check",
    "Draft",
    "Evidence",
    "Finding",
    "Message",
    "NotSent",
    "Run",
    "Settings",
    "Snapshot",
    "Source",
    "SourceContext",
    "Unreachable",
    "Unreadable",
    "UserError",
    "Verdict",
    "grade",
    "run",
]

_HOMES = {
    "api.grading": ("grade",),
    "api.running": ("Run", "run"),
    "core.draft": ("Draft",),
    "core.errors": ("UserError",),
    "core.settings": ("Settings",),
    "core.snapshot": ("Snapshot",),
    "core.verdict": ("Finding", "Verdict"),
    "delivery.channel": ("Channel", "NotSent", "Unreachable"),
    "delivery.message": ("Message",),
    "grading.criterion": ("Check",),
    "grading.evidence": ("Evidence",),
    "sources.download": ("Unreadable",),
    "sources.source": ("Source", "SourceContext"),
}

if TYPE_CHECKING:
    from signoff.api.grading import grade
    from signoff.api.running import Run, run
    from signoff.core.draft import Draft
    from signoff.core.errors import UserError
    from signoff.core.settings import Settings
    from signoff.core.snapshot import Snapshot
    from signoff.core.verdict import Finding, Verdict
    from signoff.delivery.channel import Channel, NotSent, Unreachable
    from signoff.delivery.message import Message
    from signoff.grading.criterion import Check
    from signoff.grading.evidence import Evidence
    from signoff.sources.download import Unreadable
    from signoff.sources.source import Source, SourceContext
else:

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"signoff.{home}"), name)
        raise AttributeError(f"module 'signoff' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
