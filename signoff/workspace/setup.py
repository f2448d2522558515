"""What an owner changes between evals or rounds, each as a hash."""

import json
import re

from signoff.claude.spec import ModelSpec
from signoff.core.text import digest
from signoff.workspace.plan import Plan

_PYTHON_FILE = re.compile(r'"([^"]{1,300}\.py)[:"]')


def setup_of(plan: Plan) -> dict[str, str]:
    """Hashes of what was parsed, so that a new comment is no change."""
    parts = _parts(plan)
    parts["tools"] += parts.pop("sources")
    return _hashed(parts, plan)


def round_setup(plan: Plan) -> dict[str, str]:
    """The same with the sources apart, so that a Retry can say what it took up."""
    return _hashed(_parts(plan), plan)


def _parts(plan: Plan) -> dict[str, list[object]]:
    keys = plan.deployment.model_dump(mode="json")
    writers = [keys["writer"], *keys["specialists"]]
    models = [{key: writer.pop(key) for key in ModelSpec.model_fields} for writer in writers]
    told = [
        [writer.pop(key, None) for key in ("task", "instructions", "runbook")] for writer in writers
    ]
    criteria = [category["criteria"] for category in keys["categories"].values()]
    return {
        "rubric": [plan.rubric_file.rubric.model_dump(mode="json"), criteria, keys["verify"]],
        "instructions": [keys["task"], told, plan.runbook],
        "tools": [writers, keys["guardrails"]],
        "sources": [keys["sources"]],
        "model": [models, keys["grader"], keys["reader"]],
    }


def _hashed(parts: dict[str, list[object]], plan: Plan) -> dict[str, str]:
    return {name: digest([part, _code_named_in(part, plan)]) for name, part in parts.items()}


def _code_named_in(part: object, plan: Plan) -> list[bytes]:
    """Editing a tool's or a check's Python file changes that tool or check."""
    named = _PYTHON_FILE.findall(json.dumps(part, ensure_ascii=False))
    files = (plan.workspace.root / name for name in named)
    return [file.read_bytes() for file in files if file.is_file()]
