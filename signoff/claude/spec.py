"""Which model to ask, as a deployment says it."""

from typing import Literal

from pydantic import Field, NonNegativeFloat

from signoff.core.spec import Spec

DEFAULT_WRITER = "claude-sonnet-5-6"
DEFAULT_GRADER = "claude-haiku-5-5"


class Price(Spec):
    """US dollars per million tokens."""

    input: NonNegativeFloat = Field(description="Input tokens.")
    output: NonNegativeFloat = Field(description="Output tokens.")
    cache_read: NonNegativeFloat | None = Field(None, description="Default: as `input`.")
    cache_write: NonNegativeFloat | None = Field(None, description="Default: 1.25 x `input`.")


class ModelSpec(Spec):
    """A model and how hard it may work."""

    model: str = Field(DEFAULT_GRADER, description="The model's id.")
    max_tokens: int = Field(
        16_000, ge=1, le=128_000, description="The longest reply, thinking included."
    )
    effort: Literal["low", "medium", "high", "xhigh", "max"] | None = Field(
        None, description="How much it thinks. Default: the model's own."
    )
    price: Price | None = Field(
        None, description="Needed for a model that genai-prices does not know."
    )
