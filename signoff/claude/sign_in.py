"""Credentials into a client. The SDK is slow to import, so only `connect` does that."""

import os
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from signoff.claude.platforms import platform_of
from signoff.core.errors import UserError
from signoff.core.settings import Settings

if TYPE_CHECKING:
    from anthropic import Anthropic

# For each cloud, the SDK's client, and the library that comes with the extra of the cloud's name.
_CLOUDS = {
    "bedrock": ("AnthropicBedrock", "boto3"),
    "vertex": ("AnthropicVertex", "google.auth"),
    "foundry": ("AnthropicFoundry", "anthropic"),
}
_KEY = "ANTHROPIC_API_KEY"
_FEDERATION = "ANTHROPIC_FEDERATION_RULE_ID"


def credential_name(settings: Settings) -> str | None:
    """The setting that signs us in, in the SDK's order. Only a request shows that it works."""
    if settings.signoff_platform != "anthropic":
        return "SIGNOFF_PLATFORM"
    for name in (_KEY, "ANTHROPIC_AUTH_TOKEN"):
        if (secret := getattr(settings, name.lower())) and secret.get_secret_value().strip():
            return name
    if named := next(filter(os.environ.get, ("ANTHROPIC_PROFILE", _FEDERATION)), None):
        return named
    folder = Path(os.environ.get("ANTHROPIC_CONFIG_DIR") or Path.home() / ".config/anthropic")
    active = (folder / "active_config", folder / "configs/default.json")
    return "ANTHROPIC_PROFILE" if any(map(os.path.exists, active)) else None


def has_credentials(settings: Settings) -> bool:
    return credential_name(settings) is not None


def require_credentials(settings: Settings) -> None:
    """Raise `UserError` for whatever can be known to be wrong without a request."""
    if not _secret(settings):
        connect(settings)


def connect(settings: Settings) -> "Anthropic":
    """A client that does not retry. It reads the proxy and certificates from the environment."""
    platform, cloud = platform_of(settings), settings.signoff_platform
    options: dict[str, str] = _secret(settings)
    if cloud in _CLOUDS:
        client, library = _CLOUDS[cloud]
        if not (find_spec(library.partition(".")[0]) and find_spec(library)):
            raise UserError(f"{platform.name} needs an extra.", f"Install `signoff[{cloud}]`.")
    else:
        client = "Anthropic"
        if credential_name(settings) == _FEDERATION:
            _check_federation()
        # Unless it is named here, a profile may name the server.
        if "ANTHROPIC_BASE_URL" in os.environ or options:
            options["base_url"] = settings.anthropic_base_url
        if options.keys() - {"base_url"} and settings.anthropic_workspace_id:
            options["workspace"] = settings.require("ANTHROPIC_WORKSPACE_ID")
    return _client(client, platform.name, frozenset(os.environ.items()), **options)


def _check_federation() -> None:
    """With a part missing, the SDK would sign in as whoever has a profile on this machine."""
    identity = ("ANTHROPIC_IDENTITY_TOKEN_FILE", "ANTHROPIC_IDENTITY_TOKEN")
    for names in (("ANTHROPIC_ORGANIZATION_ID",), identity):
        if not any(map(os.environ.get, names)):
            raise UserError(f"{_FEDERATION} also needs {' or '.join(names)}.")


def _secret(settings: Settings) -> dict[str, str]:
    """A key or a token, as the SDK's argument. It finds every other credential by itself."""
    name = credential_name(settings) or _KEY
    if name not in (_KEY, "ANTHROPIC_AUTH_TOKEN"):
        return {}
    return {name.removeprefix("ANTHROPIC_").lower(): settings.require(name)}


@lru_cache(maxsize=4)
def _client(
    kind: str, platform: str, environment: object, workspace: str = "", **options: Any
) -> "Anthropic":
    """One is shared for as long as the `environment` that it was made from stays the same."""
    import anthropic

    headers = {"anthropic-workspace-id": workspace} if workspace else None
    try:
        client = getattr(anthropic, kind)(max_retries=0, default_headers=headers, **options)
    except Exception as fault:  # Each cloud's library has errors of its own.
        raise UserError(f"Signing in to {platform} failed: {fault}") from None
    if kind == "Anthropic" and not (client.api_key or client.auth_token or client.credentials):
        raise UserError("The default Anthropic profile cannot be read.", f"Fix it, or set {_KEY}.")
    if kind == "AnthropicVertex" and not client.project_id:
        raise UserError("ANTHROPIC_VERTEX_PROJECT_ID is not set.", "Put it in .env, or export it.")
    # A cloud's client has the same methods, apart from those that its platform lacks.
    return cast("Anthropic", client)
