"""What the writer's tools and fetches may do."""

import json
import re
import shlex
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal, NamedTuple
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from signoff.core.spec import Spec
from signoff.ledger import questions
from signoff.ledger.record import RunRecord
from signoff.ledger.work import ReachedHost
from signoff.sources.download import Unreadable
from signoff.writing.toolbox import ToolError

Ruling = Literal["allow", "ask", "deny"]
_MOST_BLOCKED_DOMAINS = 64
KINDS = ("tool", "host", "command")
# Built in, but run by Anthropic or offered only to some writers.
_NOT_ALWAYS_LISTED = ("web_search", "query", "bash", "glob", "grep", "read", "write", "edit")
# `git *` must not let `git status; rm -r .` through.
_CHAINS_COMMANDS = set(";&|`$<>()\n")
_NAMES = {
    "tool": re.compile(r"[\w*.-]+"),
    "host": re.compile(r"([\w*.-]+|\[[\da-f:.]+\])(:[\d*]+)?"),
    "command": re.compile(r".+", re.S),
}


class Subject(NamedTuple):
    """A tool, host or command. In a rule, the name is a pattern."""

    kind: str
    name: str

    @classmethod
    def of_rule(cls, rule: str) -> "Subject":
        prefix, _, name = rule.partition(":")
        if (kind := prefix.strip().lower()) not in KINDS:
            kind, name = _kind_of(rule.strip()), rule
        name = name.strip()
        if kind == "host":
            name = _host_name(re.sub(r"(?i)^https?://|/\*?$", "", name))
        return cls(kind, name)

    @classmethod
    def of_url(cls, url: str) -> "Subject":
        with suppress(ValueError):
            url = urlsplit(url.strip()).netloc.rpartition("@")[2]
        return cls("host", _host_name(url))

    def covers(self, subject: "Subject") -> bool:
        """A host's rule covers its subdomains, and any port unless it names one."""
        # Only `*` is special.
        names, patterns = [subject.name], [re.sub(r"[\[?]", r"[\g<0>]", self.name)]
        if self.kind == "host":
            host = re.sub(r":\d*$", "", subject.name)
            names += [host] if host != subject.name else [f"{host}:80", f"{host}:443"]
            patterns.append(f"*.{patterns[0]}")
        matches = any(fnmatchcase(name, pattern) for name in names for pattern in patterns)
        return self.kind == subject.kind and matches

    def __str__(self) -> str:
        return f"{self.kind}:{self.name}"


RESEARCH = "research"
# Both let a run search. Only the first lets a writer that has seen private data say what for.
ANY_SEARCH, SAFE_SEARCH = Subject("tool", "web_search"), Subject("tool", RESEARCH)


def _kind_of(name: str) -> str:
    if " " in name and ":" not in name.split()[0]:
        return "command"
    return "host" if "." in name or ":" in name or name == "localhost" else "tool"


def _host_name(written: str) -> str:
    """One spelling for each host: the one that goes on the wire."""
    host, colon, port = written.lower().partition(":")
    with suppress(UnicodeError):
        host = host.encode("idna").decode()
    return f"{host.rstrip('.')}{colon}{port}"


def _as_one_string(rule: Any) -> Any:
    """YAML reads `- host: example.com` as a key and a value."""
    if isinstance(rule, dict) and len(rule) == 1:
        [(kind, name)] = rule.items()
        return f"{kind}:{name}" if isinstance(name, str) else rule
    return rule


def _can_match(rule: str) -> str:
    """A rule that nothing could match would deny nothing, and say nothing."""
    subject = Subject.of_rule(rule)
    if not _NAMES[subject.kind].fullmatch(subject.name):
        raise ValueError(
            f'"{rule}" names no tool, host or command. Write tool:NAME, command:TEXT, or '
            "host:NAME with no path."
        )
    return rule


_Rules = tuple[Annotated[str, BeforeValidator(_as_one_string), AfterValidator(_can_match)], ...]


class Guardrails(Spec):
    """Rules such as `tool:search_orders`, `host:example.com` or `command:git *`."""

    allow: _Rules = Field(
        (), description="Once a kind is listed here, the rest of that kind is denied."
    )
    ask: _Rules = Field((), description="The run waits for the owner. Beats `allow`.")
    deny: _Rules = Field((), description="Never. Beats `ask` and `allow`.")

    def listed(self, ruling: Ruling, kind: str) -> list[Subject]:
        return [rule for rule in map(Subject.of_rule, getattr(self, ruling)) if rule.kind == kind]

    @property
    def blocked_domains(self) -> list[str]:
        """Search takes plain names only. Our own fetch still holds a result to every rule."""
        names = {
            rule.name.partition(":")[0].removeprefix("*.") for rule in self.listed("deny", "host")
        }
        return sorted(name for name in names if "*" not in name)[:_MOST_BLOCKED_DOMAINS]

    def near_miss(self, tools: Collection[str], own: Collection[str]) -> str | None:
        """A rule that guards no tool, and nearly names an unguarded one of the user's `own`."""
        offered = [Subject("tool", name) for name in (*tools, *_NOT_ALWAYS_LISTED)]
        unguarded = [name for name in own if self.rule_on(Subject("tool", name)) == "allow"]
        for rule in self.listed("ask", "tool") + self.listed("deny", "tool"):
            for name in [] if any(map(rule.covers, offered)) else unguarded:
                typed, real = rule.name.lower(), name.lower()
                # An MCP server's `prefix` is part of its tools' names.
                if fnmatchcase(real, f"*[_-]{typed}") or get_close_matches(typed, [real], 1, 0.85):
                    return f'The guardrail "{rule}" matches no tool. Did you mean "tool:{name}"?'
        return None

    def rule_on(self, subject: Subject) -> Ruling:
        chained = subject.kind == "command" and bool(_CHAINS_COMMANDS & set(subject.name))
        names = (subject, SAFE_SEARCH) if subject == ANY_SEARCH else (subject,)
        for ruling in ("deny", "ask"):
            rules = self.listed(ruling, subject.kind)
            # A listed command may stand anywhere in a chain.
            rules += [Subject(rule.kind, f"*{rule.name}*") for rule in rules if chained]
            if any(rule.covers(name) for rule in rules for name in names):
                return ruling
        allowed = self.listed("allow", subject.kind)
        matches = any(rule.covers(name) for rule in allowed for name in names)
        covered = subject in allowed or (matches and not chained)
        return "allow" if covered or not allowed else "deny"


def subjects(name: str, tool_input: Mapping[str, Any]) -> Iterator[Subject]:
    """What one tool call touches."""
    yield Subject("tool", name)
    if isinstance(url := tool_input.get("url"), str) and "://" in url:
        yield Subject.of_url(url)
    if isinstance(command := tool_input.get("command"), list):
        command = shlex.join(map(str, command))
    if isinstance(command, str):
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
        question = f"May the run read {url}?"
        if ruling == "ask" and not questions.ask(self._run, str(host), question):
            raise Unreadable(f"the owner refused {host}")
        self._run.put(ReachedHost(run_id=self._run.id, host=host.name))

    def may_search(self) -> bool:
        """Anthropic runs searches within a reply, so they can only be ruled on beforehand."""
        ruling = self.rules.rule_on(ANY_SEARCH)
        if ruling == "ask":
            return questions.ask(self._run, "web_search", "May the writer search the web?")
        return ruling == "allow"
