"""A report through each kind of channel: Telegram's stand-in, a real SMTP server and webhooks."""

import json
import re
from base64 import b64decode
from dataclasses import replace
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller
from bs4 import BeautifulSoup

from benchmarks.edition_samples import KPIS, PRICING, SCAN, report
from signoff.core.settings import Settings
from signoff.delivery.apprise_url import AppriseUrl
from signoff.delivery.channel import REPEAT_NOTICE, Unreachable
from signoff.delivery.message import Attachment
from signoff.delivery.telegram import TelegramChat
from signoff.testing.server import Response, StandIn
from signoff.testing.telegram import Fault, refusal
from tests.conftest import free_port

CHAT = TelegramChat(telegram="1")
SLACK = "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ"
FILES = (
    Attachment("a.pdf", b"%PDF\xff"),
    Attachment("a.csv", "\ufeffé,1\r\n"),
    Attachment("proof.html", "<p>é</p>"),
)


def send(channel, message, repeat=False):
    """As the outbox does, which keeps each part as JSON."""
    for part in json.loads(json.dumps(channel.split(message))):
        channel.send(part, Settings(), repeat)


def styled(sent, kind):
    units = (sent.text or sent.caption).encode("utf-16-le")
    spans = ((e["offset"], e["offset"] + e["length"]) for e in sent.entities if e["type"] == kind)
    return [units[2 * start : 2 * end].decode("utf-16-le") for start, end in spans]


class Mailbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(message_from_bytes(envelope.content, policy=policy.default))
        self.recipients = envelope.rcpt_tos
        return "250 OK"


@pytest.fixture
def mailbox():
    box = Mailbox()
    server = Controller(box, hostname="127.0.0.1", port=free_port())
    server.start()
    box.url = f"mailto://127.0.0.1:{server.port}?from=us@a.example&to=you@b.example"
    yield box
    server.stop()


class Hook(StandIn):
    def __init__(self):
        super().__init__()
        self.posts = []

    def handle(self, request):
        self.posts.append(json.loads(request.body))
        return Response(b"ok")


@pytest.fixture
def hook(monkeypatch):
    with Hook() as server:
        monkeypatch.setattr("apprise.plugins.slack.NotifySlack.webhook_url", server.url)
        monkeypatch.setattr("apprise.plugins.slack.NotifySlack.request_rate_per_sec", 0)
        yield server


def test_telegram_gets_charts_and_wide_tables_as_photos_with_their_text(telegram):
    send(CHAT, report(KPIS, attachments=FILES[:1]), repeat=True)

    opening, bars, table, _, line, ending, pdf = telegram.sent
    assert all(sent.photo for sent in (bars, table, line)) and "Revenue was" in opening.text
    assert bars.caption == f"{REPEAT_NOTICE}Revenue by region"
    assert "North · This week: $18,400" in styled(table, "expandable_blockquote")[0]
    assert "28 Dec 2026  578" in line.caption
    assert styled(ending, "expandable_blockquote") == [
        "Sources\n[1] By region (query)\n[2] Weekly orders (file)"
    ]
    assert pdf.document == b"%PDF\xff"


@pytest.mark.parametrize("rows", [30, 600])
def test_a_long_table_loses_no_row(telegram, rows):
    lines = (f"| item{n} | {'wide ' * 8} [1] |" for n in range(rows))
    text = "\n".join(["# T\n\n|a|b|\n|-|-|", *lines, f'\n[1] "Team" - T - {PRICING}'])

    send(CHAT, report(text))

    assert re.findall(r"item\d+", telegram.text_to("1")) == re.findall(r"item\d+", text)
    assert any(sent.photo for sent in telegram.sent) == (rows == 30)


def test_a_narrow_table_keeps_its_links(telegram):
    send(CHAT, report(f'|Plan|Price|\n|-|-|\n|Team|$59 [1]|\n\n[1] "$59 per seat" - T - {PRICING}'))

    [sent] = telegram.sent
    assert styled(sent, "code") == ["Plan  Price", "Team    $59"]
    assert styled(sent, "text_link")[0] == "[1]"


def test_a_chat_that_takes_no_photos_still_gets_the_table(telegram):
    telegram.faults = [None, Fault(refusal(400, "Bad Request: not enough rights to send photos"))]

    send(CHAT, report(SCAN))

    assert not any(sent.photo for sent in telegram.sent) and "Plan: Team" in telegram.sent[1].text


def test_mail_has_html_with_inline_charts_plain_text_and_typed_files(mailbox):
    message = replace(report(KPIS, attachments=FILES), subject="Größe\r\nBcc: x@c.example")

    send(AppriseUrl(apprise=f"{mailbox.url}&bcc=boss@b.example"), message, repeat=True)

    [mail] = mailbox
    assert (mail["Subject"], mail["Bcc"]) == ("Größe Bcc: x@c.example", None)
    assert mailbox.recipients == ["you@b.example", "boss@b.example"]
    html = BeautifulSoup(mail.get_body(("html",)).get_content(), "html.parser")
    inline = [f"cid:{part['Content-ID'][1:-1]}" for part in mail.walk() if part["Content-ID"]]
    assert [image["src"] for image in html.select("img[alt]")] == inline and len(inline) == 2
    assert html.select_one("table.data td[style]").text == "North"
    text = mail.get_body(("plain",)).get_content()
    assert "North · This week: $18,400" in text
    assert "Possible repeat" in text and "Possible repeat" in html.body.text
    files = [(f.get_content_type(), f.get_payload(decode=True)) for f in mail.iter_attachments()]
    types = ["application/pdf", "text/csv", "text/html"]
    assert files == [(kind, file.data) for kind, file in zip(types, FILES, strict=True)]


@pytest.mark.parametrize(("option", "kind"), [("", "text/html"), ("&format=text", "text/plain")])
def test_a_long_report_is_one_mail(mailbox, option, kind):
    send(AppriseUrl(apprise=mailbox.url + option), report("word\n\n" * 8000))

    [mail] = mailbox
    assert mail.get_body().get_content_type() == kind
    assert mail.get_body().get_content().count("word") >= 8000


def test_a_mail_server_that_is_down_is_no_possible_repeat():
    with pytest.raises(Unreachable) as failure:
        send(AppriseUrl(apprise=f"mailto://127.0.0.1:{free_port()}?from=a@b.example"), report("Hi"))

    assert failure.type is Unreachable


def test_slack_gets_its_own_markup_and_nobody_is_rung(hook):
    hostile = r"<!channel> @here \*not bold\* 2*3 \<https://a.example|b> `x<y`"

    send(AppriseUrl(apprise=SLACK), report(SCAN.replace("## Risk Flags", hostile)))

    [[post]] = (post["attachments"] for post in hook.posts)
    assert "icon" not in str(hook.posts)
    assert post["title"] == "Competitor scan: Tallyho raises its Team price"
    assert f"*$59 per seat* <{PRICING}#:~:text=%2459" in post["text"]
    assert "&lt;!channel&gt; @\u200bhere \u00ad*\u00adnot bold* 2*3 &lt;https" in post["text"]
    assert "`x&lt;y`" in post["text"] and "\\" not in post["text"]


@pytest.mark.parametrize(
    ("url", "limit", "link"),
    [
        (f"{SLACK}?blocks=yes", 3000, r"<https\S+\|\[1\]>"),
        (f"discord://123456789012345678/{'a' * 64}", 2000, r"\[\[1\]\]\(<https\S+>\)"),
        ("mmost://127.0.0.1/3ccdd113474722377935511fc85d3dd4", 4000, r"\[\[1\]\]\(<https\S+>\)"),
    ],
)
def test_a_long_report_is_cut_to_a_services_limit_and_never_within_a_link(url, limit, link):
    text = " ".join(["It rose [1]."] * 200) + f'\n\n[1] "$59 per seat" - T - {PRICING}'

    bodies = [part["text"] for part in AppriseUrl(apprise=url).split(report(text))]

    assert max(map(len, bodies)) + len(REPEAT_NOTICE) <= limit
    assert sum(len(re.findall(link, body)) for body in bodies) == 200


def test_parts_that_the_first_format_stored_still_send(telegram, mailbox, hook):
    stored = {"subject": "brief", "text": "a <b>", "files": [["proof.html", "<p>é</p>"]]}

    CHAT.send({"text": "Hi", "entities": [], "buttons": [["Useful", "useful:a:"]]}, Settings())
    CHAT.send({"filename": "a.md", "document": "é"}, Settings())
    for url in (mailbox.url, f"json://{hook.host}/"):
        AppriseUrl(apprise=url).send(stored, Settings())

    assert (telegram.sent[0].text, telegram.sent[1].document) == ("Hi", "é".encode())
    assert mailbox[0].get_body().get_content().strip() == hook.posts[0]["message"] == "a <b>"
    assert b64decode(hook.posts[0]["attachments"][0]["base64"]) == "<p>é</p>".encode()


@pytest.mark.parametrize(("rows", "is_long"), [(5, False), (500, True)])
def test_a_mail_that_gmail_would_clip_says_so_first_and_comes_whole_as_a_file(
    mailbox, rows, is_long
):
    table = "".join(f"| Plan {n} | ${n} |\n" for n in range(rows))

    send(AppriseUrl(apprise=mailbox.url), report(f"# Plans\n\n| Plan | Price |\n|-|-|\n{table}"))

    [mail] = mailbox
    files = [part.get_content() for part in mail.iter_attachments()]
    assert ("report.html" in mail.get_body().get_content()[:10_000]) == is_long
    assert [f"Plan {rows - 1}" in file for file in files] == [True] * is_long
