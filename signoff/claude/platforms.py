"""Where Claude is reached, and what differs from one place to the next."""

import os
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from signoff.claude.reply import blocks_of
from signoff.core.errors import UserError
from signoff.core.settings import Settings


class Feature(StrEnum):
    WEB_SEARCH = "web search"
    BATCHES = "Message Batches"
    MANAGED_AGENTS = "Managed Agents"
    MODEL_LIST = "the list of models"


_ANTHROPIC_ONLY = (Feature.BATCHES, Feature.MANAGED_AGENTS, Feature.MODEL_LIST)


@dataclass(frozen=True)
class Platform:
    name: str = "Anthropic"
    lacks: tuple[Feature, ...] = ()

    def require(self, feature: Feature, fix: str = "") -> None:
        if feature in self.lacks:
            raise UserError(f"{self.name} does not offer {feature}.", fix)

    def model_id(self, model: str) -> str:
        return model

    def adapted(self, request: dict[str, Any]) -> dict[str, Any]:
        """A request that was written for Anthropic's own API, as this platform takes it."""
        return request

    @property
    def region(self) -> str | None:
        """Where requests are pinned, if that costs more and no reply says so."""
        return None


class _Bedrock(Platform):
    def model_id(self, model: str) -> str:
        return f"global.anthropic.{model}" if model.startswith("claude-") else model

    def adapted(self, request: dict[str, Any]) -> dict[str, Any]:
        """It takes a cache breakpoint on a block, but not on the whole request."""
        if not (mark := request.get("cache_control")):
            return request
        *earlier, last = request["messages"]
        *blocks, end = blocks_of(last)
        last = last | {"content": [*blocks, end | {"cache_control": mark}]}
        return _without("cache_control", request) | {"messages": [*earlier, last]}


class _BasicSearch(Platform):
    """It has only the first version of web search, which is always called directly."""

    def adapted(self, request: dict[str, Any]) -> dict[str, Any]:
        tools = [
            _without("allowed_callers", tool) | {"type": "web_search_20250305"}
            if tool.get("type", "").startswith("web_search_")
            else tool
            for tool in request.get("tools", ())
        ]
        return request | {"tools": tools} if tools else request


class _Vertex(_BasicSearch):
    @property
    def region(self) -> str | None:
        return os.environ.get("CLOUD_ML_REGION")


_PLATFORMS = {
    "anthropic": Platform(),
    "bedrock": _Bedrock("Amazon Bedrock", (Feature.WEB_SEARCH, *_ANTHROPIC_ONLY)),
    "vertex": _Vertex("Vertex AI", _ANTHROPIC_ONLY),
    "foundry": _BasicSearch("Microsoft Foundry", _ANTHROPIC_ONLY),
}


def platform_of(settings: Settings) -> Platform:
    if platform := _PLATFORMS.get(settings.signoff_platform):
        return platform
    raise UserError(
        f'SIGNOFF_PLATFORM is "{settings.signoff_platform}", which is no platform.',
        f"Choose from: {', '.join(_PLATFORMS)}.",
    )


def _without(key: str, block: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in block.items() if name != key}
