"""Another deployment's report as a source."""

from pydantic import Field

from signoff.core.snapshot import Snapshot
from signoff.sources.download import Unreadable
from signoff.sources.source import Source, SourceContext


class ReportSource(Source):
    """The last report that another deployment delivered."""

    report: str = Field(description="That deployment's name.")

    @property
    def address(self) -> str:
        return report_address(self.report)

    def read(self, around: SourceContext) -> list[Snapshot]:
        if snapshot := around.last_report(self.report):
            return [snapshot]
        raise Unreadable(f"{self.report} has not delivered a report yet")


def report_address(deployment: str) -> str:
    return f"file:out/{deployment}/latest.md"
