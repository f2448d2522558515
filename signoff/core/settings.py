"""What comes from the environment rather than from a workspace's YAML."""

import os
import re
from io import StringIO
from pathlib import Path
from typing import Any

from dotenv import dotenv_values, load_dotenv
from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from signoff.core import network, secrets
from signoff.core.errors import UserError
from signoff.core.system import refuse_windows
from signoff.core.text import read_text

_ASKED_BY = {"ANTHROPIC_API_KEY": "doctor --live", "TELEGRAM_BOT_TOKEN": "connect"}

# How the variables begin that other libraries read for themselves.
_OF_NETWORK = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_")
_OF_SIGN_IN = {
    "anthropic": ("ANTHROPIC_PROFILE", "ANTHROPIC_CONFIG_DIR", "ANTHROPIC_FEDERATION_"),
    "bedrock": ("AWS_", "ANTHROPIC_BEDROCK_"),
    "vertex": ("GOOGLE_APPLICATION_", "GOOGLE_CLOUD_", "CLOUD_ML_", "ANTHROPIC_VERTEX_"),
    "foundry": ("ANTHROPIC_FOUNDRY_",),
}


class Settings(BaseSettings):
    """Environment variables. A workspace's `.env` fills in those that are not set."""

    model_config = SettingsConfigDict(env_ignore_empty=True, str_strip_whitespace=True)

    anthropic_api_key: SecretStr | None = Field(None, description="The Anthropic key.")
    anthropic_auth_token: SecretStr | None = Field(
        None, description="A bearer token in place of the key, as for a gateway."
    )
    anthropic_workspace_id: SecretStr | None = Field(
        None, description="For a key that is not scoped to one workspace: the one to bill."
    )
    anthropic_base_url: str = Field(
        "https://api.anthropic.com", description="The Messages API server."
    )
    anthropic_webhook_signing_key: SecretStr | None = Field(
        None, description="For `signoff webhook`: the endpoint's `whsec_` key."
    )
    telegram_bot_token: SecretStr | None = Field(None, description="The token from @BotFather.")
    telegram_api_url: str = Field(
        "https://api.telegram.org", description="Requests go to `{this}/bot{token}/...`."
    )
    signoff_platform: str = Field(
        "anthropic", description="Where Claude runs: `anthropic`, `bedrock`, `vertex` or `foundry`."
    )
    signoff_database_url: SecretStr | None = Field(
        None, description="The ledger. Default: SQLite in `.signoff/`."
    )
    signoff_allow_hosts: str = Field(
        "",
        description="Private hosts (`host` or `host:port`, comma-separated) that a draft or a "
        "model may send us to. Hosts in a deployment's own `sources` need no entry.",
    )
    signoff_contact: str = Field(
        "",
        description="A name with a mail or web address, added to the user agent for sites that "
        "ask who is reading, such as the SEC's.",
    )
    signoff_browser: str = Field(
        "",
        description="The Chromium or Chrome that renders pages, or `none`. "
        "Default: one on the PATH.",
    )

    @classmethod
    def load(cls, root: Path) -> "Settings":
        if (env_file := root / ".env").is_file():
            load_dotenv(stream=StringIO(read_text(env_file)))
        secrets.redact_logs()
        network.settle(root)
        return cls.read(root)

    @classmethod
    def read(cls, root: Path) -> "Settings":
        """As `load`, but the process keeps its own environment and logging."""
        refuse_windows()
        added = _only_in_file(root)
        secrets.protect_environment({**os.environ, **added})
        own: dict[str, Any] = {name.lower(): value for name, value in added.items()}
        settings = cls(**{name: own[name] for name in own.keys() & cls.model_fields})
        if not re.fullmatch(r"[ -~]*", settings.signoff_contact):
            raise UserError("SIGNOFF_CONTACT is not plain ASCII.", "Write it without accents.")
        for name in ("anthropic_base_url", "telegram_api_url"):
            if not re.fullmatch(r"(?i)https?://\S+", getattr(settings, name)):
                raise UserError(
                    f"{name.upper()} is not a URL.", "Start it with http:// or https://."
                )
        return settings

    def refuse_unexported(self, root: Path) -> None:
        """After `read`. Without these, a request would go by another way, or as someone else."""
        starts = _OF_NETWORK + _OF_SIGN_IN.get(self.signoff_platform, ())
        if names := [name for name in _only_in_file(root) if name.upper().startswith(starts)]:
            raise UserError(
                f"sets {', '.join(names)}, which libraries read only from the environment.",
                f"Call dotenv.load_dotenv({str(root / '.env')!r}) first, or export them.",
                file=".env",
            )

    @property
    def allowed_hosts(self) -> set[str]:
        return {host.strip().lower() for host in self.signoff_allow_hosts.split(",")} - {""}

    def require(self, name: str) -> str:
        """The value of a secret that the work cannot do without."""
        secret: SecretStr | None = getattr(self, name.lower())
        if not (value := secret.get_secret_value().strip() if secret else ""):
            asks = f", or let `signoff {_ASKED_BY[name]}` ask for it" if name in _ASKED_BY else ""
            fix = f"Put it in the workspace's .env, or export it{asks}."
            raise UserError(f"{name} is not set.", fix)
        if not re.fullmatch(r"[!-~]+", value):
            raise UserError(
                f"{name} holds a space, a line break or another stray character.", "Copy it again."
            )
        return value


def _only_in_file(root: Path) -> dict[str, str]:
    text = read_text(env_file) if (env_file := root / ".env").is_file() else ""
    in_file = dotenv_values(stream=StringIO(text)).items()
    return {name: value for name, value in in_file if value and name not in os.environ}
