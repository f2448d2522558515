"""The environment and the agent that a deployment asks for, and nothing more."""

from collections.abc import Iterable
from typing import Any

from signoff.writing.guardrails import Guardrails, Subject
from signoff.writing.managed.outcome import SYSTEM
from signoff.writing.spec import WriterSpec

# To read the briefing and write the report. They reach nothing outside the sandbox.
_ALWAYS_ON = ("read", "write", "edit")


def environment(spec: WriterSpec, rules: Guardrails) -> dict[str, Any]:
    hosts = _allowed_hosts(rules)
    # A limited network binds search too. With no shell, nothing else can use an open one.
    only_searches = (
        spec.web_search and not rules.listed("allow", "host") and "bash" not in spec.sandbox_tools
    )
    limited = {"type": "limited", "allowed_hosts": hosts}
    networking = {"type": "unrestricted"} if only_searches else limited
    return {"name": "signoff", "config": {"type": "cloud", "networking": networking}}


def agent(spec: WriterSpec, rules: Guardrails, own_tools: Iterable[Any]) -> dict[str, Any]:
    asked_for = [*spec.sandbox_tools, *(["web_search"] if spec.web_search else [])]
    usable = [name for name in asked_for if rules.rule_on(Subject("tool", name)) != "deny"]
    toolset = {
        "type": "agent_toolset_20260401",
        "default_config": {"enabled": False},
        "configs": [_config(name, rules) for name in (*_ALWAYS_ON, *usable)],
    }
    return {
        "name": "signoff-writer",
        "model": {"id": spec.model, "effort": spec.effort} if spec.effort else spec.model,
        "system": SYSTEM,
        "tools": [toolset, *({"type": "custom", **tool} for tool in own_tools)],
    }


def _config(name: str, rules: Guardrails) -> dict[str, Any]:
    # The platform has no rules on commands, so it asks us about each and we apply ours.
    ruled = name == "bash" and any(rules.listed(r, "command") for r in ("allow", "ask", "deny"))
    asks = ruled or rules.rule_on(Subject("tool", name)) == "ask"
    policy = {"type": "always_ask" if asks else "always_allow"}
    config = {"name": name, "enabled": True, "permission_policy": policy}
    if name == "web_search" and rules.blocked_domains:
        config["blocked_domains"] = rules.blocked_domains
    return config


def _allowed_hosts(rules: Guardrails) -> list[str]:
    """The platform knows no ports and no exceptions, so a pattern that has one is left out."""
    barred = rules.listed("deny", "host") + rules.listed("ask", "host")
    return sorted(
        {
            rule.name.partition(":")[0]
            for rule in rules.listed("allow", "host")
            if rules.rule_on(rule) == "allow"
            and not ("*" in rule.name and any(map(rule.covers, barred)))
        }
    )
