"""Lists as people type and paste them, into lists that Markdown reads as such."""

import re
from pathlib import Path
from textwrap import dedent

from signoff.core.errors import UserError

_INVISIBLE = re.compile("[\u200b\u2060\ufeff]|<!--.*?-->", re.S)
_OTHER_SPACE = re.compile(r"[^\S\n\t ]")
_FENCE = re.compile(r"[> ]*(```+(?!.*`)|~~~+)")
_ITEM = re.compile(
    r"""(?P<quote>(?:\ *>)*)(?P<indent>\ *)
    (?: (?P<number>\d{1,3}[.)]) (?:\ +|(?=[^\W\d]))
      | (?:\(?[a-z][.)]|\(\d{1,3}\)|\*) \ +
      | [-+–—−] (?:\ +|(?=[^\W\d]|["“\[*]))
      | \* (?=[^\W\d][^*]*$)  # Not the start of *emphasis*.
      | [•◦▪‣●○■□·☐☑✓✔✅\uf0b7\uf0a7]\ufe0f? \ *
    ) (?P<text>(?![-*\ ]*$).+)""",
    re.X,
)


def as_markdown(text: str, file: Path | str) -> str:
    """An item is nested only under an item that is indented less, however either is indented."""
    # Comments leave their line breaks, so that an error names the right line.
    text = _INVISIBLE.sub(lambda hidden: "\n" * hidden[0].count("\n"), text)
    lines: list[str] = []
    indents: list[int] = []
    fence, opened_at = "", 0
    for at, line in enumerate(dedent(_OTHER_SPACE.sub(" ", text).expandtabs(4)).split("\n"), 1):
        if (found := _FENCE.match(line)) and found[1].startswith(fence):
            fence, opened_at = "" if fence else found[1], at
        elif not fence and (item := _ITEM.fullmatch(line)):
            indent = len(item["indent"])
            # Without a blank line, "2." under a paragraph would go on with that paragraph.
            lines += [item["quote"]] * (not indents or bool(item["number"]))
            indents = [*(outer for outer in indents if outer < indent - 1), indent]
            margin = " " * (4 * (len(indents) - 1) + bool(item["quote"]))
            line = f"{item['quote']}{margin}{item['number'] or '-'} {item['text']}"
        elif line[:1].strip() and (line[0] in "#|" or not lines or not lines[-1].strip()):
            indents = []
        lines.append(line)
    if fence:
        cause = "this code block is never closed, so nothing after it would be graded."
        raise UserError(cause, f"End it with {fence}.", file=file, line=opened_at)
    return "\n".join(lines)
