"""A mail with its own plain-text part, its charts inline, and its files beside them.

Apprise would make the text from the HTML, a cell to a line and with no links, and would file
attachments among the inline pictures, where some mail programs hide them. So it only reads the
URL, addresses the mail and connects.
"""

import smtplib
from collections.abc import Sequence
from email import message_from_string, policy
from email.message import EmailMessage
from typing import Any

from signoff.delivery.channel import SEND_SECONDS, NotSent, Unconfirmed, Unreachable
from signoff.delivery.message import Attachment


def takes_our_mail(service: Any) -> bool:
    """Apprise has to write a mail itself to sign or encrypt it."""
    from apprise.plugins.email import NotifyEmail

    return type(service) is NotifyEmail and service.pgp_mode == "no"


def send_mail(
    service: Any,
    subject: str,
    text: str,
    html: str,
    charts: Sequence[Attachment],
    files: Sequence[Attachment],
) -> None:
    """The HTML names a chart as `cid:NAME`. Raises `NotSent`."""
    from apprise.plugins.email.smtp import AppriseSMTPController

    if not service.targets:
        raise NotSent("the URL names nobody to send it to")
    people = {name: getattr(service, name) for name in ("cc", "bcc", "reply_to", "names")}
    addressed = service.prepare_emails(
        *(subject, "", service.from_addr, service.targets),
        **people,
        smtp_host=service.smtp_host,
        notify_format="text",
        headers=service.headers,
        tzinfo=service.tzinfo,
    )
    mails = [(m.to_addrs, _filled(m.body, text, html, charts, files)) for m in addressed]
    connection = AppriseSMTPController(
        *(service.smtp_host, service.port, service.secure_mode, service.user, service.password),
        verify_certificate=service.verify_certificate,
        socket_connect_timeout=int(SEND_SECONDS),
    )
    try:
        with connection as server:
            accepted = [server.sendmail(service.from_addr[1], to, mail) for to, mail in mails]
    except smtplib.SMTPResponseException as refusal:
        failure = NotSent if refusal.smtp_code >= 500 else Unreachable
        raise failure(f"the mail server refused with {refusal.smtp_code}") from None
    except (OSError, RuntimeError):
        raise Unreachable("the mail server cannot be reached") from None
    if not all(accepted):
        raise Unconfirmed("the mail server did not confirm it for every recipient")


def _filled(
    empty: str, text: str, html: str, charts: Sequence[Attachment], files: Sequence[Attachment]
) -> str:
    mail = message_from_string(empty, EmailMessage, policy=policy.SMTP.clone(cte_type="7bit"))
    mail.clear_content()
    mail.set_content(text)
    if html:
        mail.add_alternative(html, subtype="html")
    page = mail.get_body()
    assert page
    for chart in charts:
        name = chart.name
        page.add_related(
            chart.data, "image", "png", cid=f"<{name}>", disposition="inline", filename=name
        )
    for file in files:
        kind, _, subtype = file.media_type.partition("/")
        charset = {"charset": "utf-8"} if kind == "text" else {}
        mail.add_attachment(file.data, kind, subtype, filename=file.name, params=charset)
    return mail.as_string()
