"""Markdown as it looks once it is rendered."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

from signoff.core.document import Block, Document
from signoff.sources.addresses import is_url
from signoff.sources.page import read_fragment

# Other words in angle brackets, such as <name>, are more likely placeholders than tags.
_TAG = re.compile(
    r"<!--|</?(?:a|b|br|code|del|em|i|img|ins|kbd|mark|s|small|span|strike|strong|su[bp]|u)[\s/>]",
    re.I,
)
_ADDRESS = re.compile(r" <https?://\S+>")


def read_markdown(text: str) -> Document:
    # Notes are typed a fact to a line. Definitions stay as text, since they may be footnotes.
    parser = MarkdownIt("gfm-like", {"linkify": False, "breaks": True, "maxNesting": 100})
    tokens = parser.disable("reference").parse(text)
    for token in tokens:
        token.children = token.children and list(_spelled_out(token.children))
    document = read_fragment(parser.renderer.render(tokens, parser.options, {}))
    return Document(blocks=tuple(map(_with_addresses_optional, document.blocks)))


def _spelled_out(tokens: list[Token]) -> Iterator[Token]:
    """A link's address follows its words, so that the writer can open it and a change shows."""
    href = ""
    for token in tokens:
        if token.type == "image" or (token.type == "html_inline" and not _TAG.match(token.content)):
            yield Token("text", "", 0, content=token.content)
            continue
        yield token
        if token.type == "link_open":
            href = "" if token.markup == "autolink" else str(token.attrs["href"])
        elif token.type == "link_close" and is_url(href):
            yield Token("text", "", 0, content=f" <{href}>")


def _with_addresses_optional(block: Block) -> Block:
    addresses = tuple(found.span() for found in _ADDRESS.finditer(block.text))
    return block.model_copy(update={"added": block.added + addresses}) if addresses else block
