"""What the writer's tools and fetches may do."""

import json
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from pydantic import Field

from signoff.core.spec import Spec
from signoff.ledger import questions
from signoff.ledger.record import RunRecord
from signoff.sources.fetcher import Unreadable
from signoff.writing.toolbox import ToolError

Ruling = Literal["allow", "ask", "deny"]
KINDS = ("tool", "host", "command")
# `git *` must not let `git status; rm -r .` through.
_CHAINS_COMMANDS = set(";&|`$<>()\n")


class Subject(NamedTuple):
    """A tool, host or command. In a rule, the name is a pattern."""

    kind: str
    name: str

    @classmethod
    def of_rule(cls, rule: str) -> "Subject":
        kind, _, name = rule.strip().partition(":")
        if kind not in KINDS:
            name = rule.strip()
            kind = "host" if "." in name or ":" in name else "tool"
        return cls(kind, name.strip().lower() if kind == "host" else name.strip())

    @classmethod
    def of_url(cls, url: str) -> "Subject":
        try:
            parts = urlsplit(url)
            host = (parts.hostname or "").rstrip(".")
            return cls("host", f"{host}:{parts.port}" if parts.port else host)
        except ValueError:
            return cls("host", url)

    def covers(self, subject: "Subject") -> bool:
        """A host's rule covers its subdomains, and any port unless it names one."""
        names, patterns = [subject.name], [self.name]
        if self.kind == "host":
            names.append(subject.name.rpartition(":")[0])
            patterns.append(f"*.{self.name}")
        matches = any(fnmatchcase(name, pattern) for name in names for pattern in patterns)
        return self.kind == subject.kind and matches

    def __str__(self) -> str:
        return f"{self.kind}:{self.name}"


class Guardrails(Spec):
    """Rules such as `tool:search_orders`, `host:example.com` or `command:git *`."""

    allow: tuple[str, ...] = Field(
        (), description="Once a kind is listed here, the rest of that kind is denied."
    )
    ask: tuple[str, ...] = Field((), description="The run waits for the owner. Beats `allow`.")
    deny: tuple[str, ...] = Field((), description="Never. Beats `ask` and `allow`.")

    def listed(self, ruling: Ruling, kind: str) -> list[Subject]:
        return [rule for rule in map(Subject.of_rule, getattr(self, ruling)) if rule.kind == kind]

    def rule_on(self, subject: Subject) -> Ruling:
        chained = subject.kind == "command" and bool(_CHAINS_COMMANDS & set(subject.name))
        for ruling in ("deny", "ask"):
            rules = self.listed(ruling, subject.kind)
            # A listed command may stand anywhere in a chain.
            rules += [Subject(rule.kind, f"*{rule.name}*") for rule in rules if chained]
            if any(rule.covers(subject) for rule in rules):
                return ruling
        allowed = self.listed("allow", subject.kind)
        covered = subject in allowed or (not chained and any(r.covers(subject) for r in allowed))
        return "allow" if covered or not allowed else "deny"


def subjects(name: str, tool_input: dict[str, Any]) -> Iterator[Subject]:
    """What one tool call touches."""
    yield Subject("tool", name)
    if isinstance(url := tool_input.get("url"), str) and "://" in url:
        yield Subject.of_url(url)
    if isinstance(command := tool_input.get("command"), str):
        yield Subject("command", command.strip())


class Guard:
    """Holds one run to its guardrails."""

    def __init__(self, rules: Guardrails, run: RunRecord) -> None:
        self.rules = rules
        self._run = run

    def check_call(self, key: str, name: str, tool_input: dict[str, Any]) -> None:
        """Raises `ToolError` to deny a call, or `Waiting` to ask about it."""
        rulings = {subject: self.rules.rule_on(subject) for subject in subjects(name, tool_input)}
        for subject, ruling in rulings.items():
            if ruling == "deny":
                raise ToolError(f"The guardrails deny {subject}. Do without it.")
        question = f"May the writer call {name} with {json.dumps(tool_input, ensure_ascii=False)}?"
        for subject, ruling in rulings.items():
            # A host is asked about once in a run, and a tool or command for each call.
            asked_as = str(subject) if subject.kind == "host" else key
            if ruling == "ask" and not questions.ask(self._run, asked_as, question):
                raise ToolError("The owner refused this call. Do without it.")

    def check_url(self, url: str) -> None:
        """For each request that the writer causes, so redirects and citations are covered too."""
        host = Subject.of_url(url)
        ruling = self.rules.rule_on(host)
        if ruling == "deny":
            raise Unreadable(f"the guardrails deny {host}")
        if ruling == "ask" and not questions.allowed(self._run, str(host)):
            raise Unreadable(f"the owner has not allowed {host}; fetch it to ask them")

    def may_search(self) -> bool:
        """Anthropic runs searches within a reply, so they can only be ruled on beforehand."""
        ruling = self.rules.rule_on(Subject("tool", "web_search"))
        if ruling == "ask":
            return questions.ask(self._run, "web_search", "May the writer search the web?")
        return ruling == "allow"


def as_rules(seen: Iterable[Subject]) -> list[str]:
    """Rules that allow exactly what was seen."""
    return [str(subject) for subject in sorted(set(seen), key=lambda s: (KINDS.index(s.kind), s))]
