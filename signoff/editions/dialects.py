"""Styled text in the markup of chat services. Whatever is not ours stays text."""

import re
from abc import ABC, abstractmethod
from urllib.parse import quote

from signoff.editions.styled import Span, Styled


class Dialect(ABC):
    bold: str
    italic: str

    def __call__(self, styled: Styled) -> str:
        return self._run(styled.text, 0, len(styled.text), list(reversed(styled.marks)))

    @abstractmethod
    def escape(self, text: str) -> str: ...

    @abstractmethod
    def link(self, url: str, label: str) -> str: ...

    @abstractmethod
    def code(self, text: str, block: bool) -> str: ...

    def _run(self, text: str, at: int, end: int, waiting: list[Span]) -> str:
        pieces = []
        while waiting and waiting[-1].start < end:
            mark = waiting.pop()
            inside = self._run(text, mark.start, mark.end, waiting)
            pieces += [self.escape(text[at : mark.start]), self._styled(mark, inside, text)]
            at = mark.end
        return "".join([*pieces, self.escape(text[at:end])])

    def _styled(self, mark: Span, inside: str, text: str) -> str:
        raw = text[mark.start : mark.end]
        match mark.type:
            case "code":
                return self.code(raw, block=False)
            case "pre":
                return self.code("\n".join(filter(None, [mark.language, raw])), block=True)
            case "text_link":
                url = quote(mark.url or "", safe="%/:?#@!$&'+,;=~")
                return self.link(url, raw if mark.listed else inside)
            case "bold" | "italic":
                sign = self.bold if mark.type == "bold" else self.italic
                return re.sub(r"\S(?:.*\S)?", lambda line: f"{sign}{line[0]}{sign}", inside)
            case _:
                return "\n".join(f"> {line}" for line in inside.split("\n"))


class Slack(Dialect):
    """mrkdwn has no backslash. A soft hyphen, which is not shown, keeps a sign from opening."""

    bold, italic = "*", "_"

    def escape(self, text: str) -> str:
        return re.sub(r"(?<![\w/=%-])[*_~]+(?=\S)|`", "\u00ad\\g<0>\u00ad", self._entities(text))

    def link(self, url: str, label: str) -> str:
        return f"<{self._entities(url)}|{' '.join(label.split())}>"

    def code(self, text: str, block: bool) -> str:
        # Nothing can keep a backtick from closing it, so its look-alike stands in.
        text = self._entities(text).replace("`", "\u02cb")
        return f"```\n{text}\n```" if block else f"`{text}`"

    def _entities(self, text: str) -> str:
        return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


class Markdown(Dialect):
    """CommonMark, with no more backslashes than it takes, since some services show them."""

    bold, italic = "**", "*"
    _SYNTAX = re.compile(
        r"[\\`*~<|]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)"
        r"|\[(?![\d, –]+\](?![(:]))|(?<!\d)\]|\](?=\()|^>|^[#+=-](?=[#=\s-]|$)|!$",
        re.M,
    )

    def escape(self, text: str) -> str:
        text = self._SYNTAX.sub(r"\\\g<0>", text)
        # Two spaces keep a line's end from being read as a space.
        return re.sub(r"(?<!\n)\n(?!\n)", "  \n", text)

    def link(self, url: str, label: str) -> str:
        return f"[{label}](<{url}>)"

    def code(self, text: str, block: bool) -> str:
        longest = max(map(len, re.findall("`+", text)), default=0)
        fence = "`" * max(longest + 1, 3 if block else 1)
        gap = "\n" if block else " " * bool(longest)
        return f"{fence}{gap}{text}{gap}{fence}"
