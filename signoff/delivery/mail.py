"""A mail with its own plain-text part, its charts inline, and its files beside them.

Apprise would make the text from the HTML, a cell to a line and with no links, and would file
attachments among the inline pictures, where some mail programs hide them. So it only reads the
URL and addresses the mail.
"""

import smtplib
import socket
import ssl
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from email import message_from_string, policy
from email.message import EmailMessage
from typing import Any
from urllib.parse import unquote, urlsplit

from signoff.core.network import advice, proxy_for, trust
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
    try:
        with _signed_in(service) as server:
            accepted = [_is_taken(server, service.from_addr[1], to, mail) for to, mail in mails]
    except smtplib.SMTPResponseException as refusal:
        failure = NotSent if refusal.smtp_code >= 500 else Unreachable
        raise failure(f"the mail server refused with {refusal.smtp_code}") from None
    except (OSError, RuntimeError) as error:
        raise Unreachable(f"the mail server cannot be reached{advice(error)}") from None
    if not all(accepted):
        raise Unconfirmed("the mail server did not confirm it for every recipient")


class _Smtp(smtplib.SMTP):
    def _get_socket(self, host: str, port: int, timeout: float) -> socket.socket:
        """Through ALL_PROXY if that is SOCKS. A web proxy carries no mail."""
        proxy = urlsplit(proxy_for(f"smtp://{host}:{port}") or "")
        if not proxy.scheme.startswith("socks"):
            return socket.create_connection((host, port), timeout)
        import socks

        tunnel: socket.socket = socks.create_connection(
            (host, port),
            timeout,
            proxy_type=socks.SOCKS5,
            proxy_addr=proxy.hostname,
            proxy_port=proxy.port,
            proxy_username=unquote(proxy.username or ""),
            proxy_password=unquote(proxy.password or ""),
        )
        return tunnel


class _SmtpOverTls(smtplib.SMTP_SSL, _Smtp):
    """Wraps the socket that `_Smtp` opens."""


@contextmanager
def _signed_in(service: Any) -> Iterator[smtplib.SMTP]:
    context = trust() if service.verify_certificate else ssl._create_unverified_context()
    server = (
        _SmtpOverTls(service.smtp_host, service.port, timeout=SEND_SECONDS, context=context)
        if service.secure_mode == "ssl"
        else _Smtp(service.smtp_host, service.port, timeout=SEND_SECONDS)
    )
    with closing(server):
        if service.secure_mode == "starttls":
            server.starttls(context=context)
        if service.user and service.password:
            server.login(service.user, service.password)
        yield server
        # The mail has gone, whatever becomes of the goodbye.
        with suppress(OSError):
            server.quit()


def _is_taken(server: smtplib.SMTP, sender: str, recipients: list[str], mail: str) -> bool:
    with suppress(OSError):
        return not server.sendmail(sender, recipients, mail)
    return False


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
