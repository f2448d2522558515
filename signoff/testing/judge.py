"""A scripted judge."""

import json
import re
from collections.abc import Callable

from signoff.testing.replies import Block, fenced_in


def judge(failing: Callable[[str, str], bool] = lambda id, draft: False) -> Callable[[Block], str]:
    """Answers whatever it is asked on real evidence, and passes all but what `failing` picks."""

    def reply(request: Block) -> str:
        [draft], [criteria] = fenced_in(request, "draft"), fenced_in(request, "criteria")
        findings = [
            {
                "id": name,
                "evidence": [max(draft.splitlines(), key=len)],
                "reason": f"Scripted to {'fail' if failing(name, draft) else 'pass'}.",
                "passed": not failing(name, draft),
                "score": 2 if failing(name, draft) else 5,
            }
            for name in re.findall(r"^- (\S+):", criteria, re.M)
        ]
        return json.dumps({"findings": findings})

    return reply
