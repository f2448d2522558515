"""What a deployment says about its worth."""

from pydantic import Field, NonNegativeFloat

from signoff.core.spec import Spec


class Value(Spec):
    """What one report takes a person."""

    human_usd: NonNegativeFloat = Field(0, description="Its cost.")
    human_minutes: NonNegativeFloat = Field(0, description="Its time.")


class AlertBelow(Spec):
    """Floors under recent runs."""
