import re
from typing import Literal

from signoff.core.draft import Draft, tree
from signoff.core.draft.chart import NotDrawable, read_chart
from signoff.core.verdict import Finding
from signoff.grading.criterion import Check
from signoff.grading.evidence import Evidence

_REQUEST = re.compile(r"<!--\s*chart\b", re.I)


class Charts(Check):
    """Every chart that the report asks for can be drawn. This holds even if no rubric lists it."""

    check: Literal["charts"] = "charts"

    def describe(self) -> str:
        return "Every chart comment stands before a table that can be drawn."

    def run(self, draft: Draft, evidence: Evidence) -> Finding:
        return self.conclude(chart_gaps(draft), "Every chart can be drawn.")


def chart_gaps(draft: Draft) -> list[str]:
    gaps = []
    for node in tree.walk(draft.tree):
        if isinstance(node, tree.Table) and node.chart:
            try:
                read_chart(node)
            except NotDrawable as gap:
                gaps.append(str(gap))
        elif isinstance(node, tree.Paragraph | tree.Heading | tree.Row):
            line = node.line
            for span in tree.walk(node.children):
                line = span.line if isinstance(span, tree.Break) else line
                if isinstance(span, tree.Text) and _REQUEST.search(span.text):
                    gaps.append(
                        f"Line {line}: this draws nothing, and readers would see it. Put exactly "
                        "<!-- chart: bar --> or <!-- chart: line --> on the line before a table."
                    )
    return gaps
