"""What the writer's tools and fetches may do."""

from signoff.core.spec import Spec


class Guardrails(Spec):
    """Rules on tools, commands and hosts."""
