"""Reading figures in prose, and finding what grounds them."""

from signoff.grading.numbers.grounding import audit_cited, ungrounded_in
from signoff.grading.numbers.not_figures import figures_in

__all__ = ["audit_cited", "figures_in", "ungrounded_in"]
