"""A message in the format of one Apprise service, and within its limits."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from signoff.core.draft import tree
from signoff.delivery.channel import REPEAT_NOTICE, Part
from signoff.delivery.mail import takes_our_mail
from signoff.delivery.message import Attachment, Message
from signoff.editions import text
from signoff.editions.dialects import Markdown, Slack
from signoff.editions.edition import blocks_of
from signoff.editions.mail import mail_html
from signoff.editions.pictures import Picture, chart_of
from signoff.editions.styled import Styled
from signoff.editions.tables import tables_in

# Chat services ring everyone's phone for these, even in plain text.
_MENTION = re.compile(r"(?<![\w/])@(?=(?:everyone|here|channel|all|room)\b)|(?<=<)@")
_SHORTEST_PART = 80
# Slack advises no more, and cuts an attachment's text long before Apprise's limit.
_SLACK_LIMIT = 4000
_ROOM_FOR_A_MAIL = 30_000
# Gmail hides what is past 102 kB, once encoded. The changes and the sources come last.
_CLIPPED_BYTES = 90_000
_LONG = "This report is long. If your mail program cuts it short, open the attached report.html."
# Programs read what these post, and get plain text unless the URL says `format=`.
_WEBHOOKS = ("JSON", "XML", "Form")
# Apprise has these down as plain text, but they show Markdown.
_SHOW_MARKDOWN = ("Mattermost", "Zulip")


def parts_for(service: Any, message: Message) -> list[Part]:
    name = str(service.service_name)
    if takes_our_mail(service) and service.resolve_format() == "text":
        return [_mail(service, message) | {"html": "", "charts": []}]
    if service.resolve_format() == "html" and service.resolve_format("markdown") == "html":
        if service.title_maxlen and service.body_maxlen >= _ROOM_FOR_A_MAIL:
            return [_mail(service, message)]
        return _chat(service, message, "text", _plain)
    is_workflow = _mode(service) in ("workflow", "trigger")
    if (name in _WEBHOOKS and service.resolve_format() == "text") or is_workflow:
        return _chat(service, message, "text", _plain)
    if service.resolve_format("markdown") == "markdown":
        return _chat(service, message, "markdown", Slack() if name == "Slack" else Markdown())
    return _chat(service, message, "text", Markdown() if name in _SHOW_MARKDOWN else _plain)


def takes_files(service: Any) -> bool:
    """Slack claims to, and drops them when it is reached through a webhook."""
    through_hook = re.search("hook|workflow|trigger", _mode(service))
    return bool(service.attachment_support) and not through_hook


def _mail(service: Any, message: Message) -> Part:
    """One mail, however long. A service that cannot show a chart inline gets it as a file."""
    inline, charts = takes_our_mail(service), list[Attachment]()

    def embed(chart: Picture) -> str | None:
        charts.append(Attachment(f"chart-{len(charts) + 1}.png", chart.content))
        return f"cid:{charts[-1].name}" if inline else None

    edition = message.edition()
    html, files = mail_html(edition, embed), list(message.attachments)
    if len(html.encode()) > _CLIPPED_BYTES and service.attachment_support:
        files.append(Attachment("report.html", mail_html(edition)))
        charts.clear()
        html = mail_html(replace(edition, preface=edition.preface + blocks_of(_LONG)), embed)
    files = [*([] if inline else charts), *files] * service.attachment_support
    return {
        "subject": message.subject,
        "text": text.render(edition).plain,
        "html": html,
        "charts": [chart.stored() for chart in charts if inline],
        "files": [file.stored() for file in files if file.content],
    }


def _chat(service: Any, message: Message, form: str, show: Callable[[Styled], str]) -> list[Part]:
    edition, subject, files = message.edition(), message.subject, list(message.attachments)
    if len(subject) > service.title_maxlen:
        # Apprise would put it, unescaped, above a text that opens with the same words.
        subject = ""
    elif edition.title == subject and _is_only_words(edition.body[0]) and edition.body[1:]:
        edition = replace(edition, body=edition.body[1:])
    if takes_files(service):
        charts = filter(None, map(chart_of, tables_in(edition.body)))
        files[:0] = (Attachment(f"chart-{n}.png", c.content) for n, c in enumerate(charts, 1))
    else:
        drafts = (f"{f.name}:\n{f.content!s}" for f in files if f.name.endswith(".md"))
        as_typed = tuple(tree.Paragraph((tree.Text(draft),), 0) for draft in drafts)
        edition, files = replace(edition, footer=edition.footer + as_typed), []
    limit = (
        min(service.body_maxlen, _SLACK_LIMIT) if isinstance(show, Slack) else service.body_maxlen
    )
    room = max(limit - len(REPEAT_NOTICE) - len(subject) - len("\r\n"), _SHORTEST_PART)
    bodies = _fitted(text.render(edition), room, room, lambda piece: _quiet(show(piece)))
    parts: list[Part] = [{"subject": "", "text": body, "format": form} for body in bodies]
    if parts:
        parts[0]["subject"] = _quiet(subject)
        parts[-1]["files"] = [file.stored() for file in files if file.content]
    return parts


def _fitted(styled: Styled, cut: int, room: int, show: Callable[[Styled], str]) -> Iterator[str]:
    """Markup and addresses take room too, so a piece that outgrows it is cut again."""
    for piece in styled.split(cut):
        if len(shown := show(piece)) <= room or len(piece.text) < _SHORTEST_PART // 4:
            yield shown
        else:
            yield from _fitted(piece, max(len(piece.text) * room // len(shown), 10), room, show)


def _plain(styled: Styled) -> str:
    return styled.plain


def _quiet(words: str) -> str:
    return _MENTION.sub("@\u200b", words)


def _mode(service: Any) -> str:
    return str(getattr(service, "mode", ""))


def _is_only_words(block: tree.Block) -> bool:
    return isinstance(block, tree.Heading) and all(isinstance(s, tree.Text) for s in block.children)
