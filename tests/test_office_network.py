"""Every way out, through a real proxy and under a private certificate authority."""

import asyncio
import os
import socket
import urllib.request
from contextlib import closing

import pytest
from aiosmtpd.controller import Controller

from signoff.claude.client import Claude
from signoff.claude.spec import ModelSpec
from signoff.control.alert import ping
from signoff.control.prefect_api import PrefectApi
from signoff.core.clock import Deadline
from signoff.core.errors import Outage, UserError
from signoff.core.meter import Tally
from signoff.core.network import proxy_for
from signoff.core.secrets import redact
from signoff.core.settings import Settings
from signoff.delivery.apprise_url import AppriseUrl
from signoff.delivery.channel import Unreachable
from signoff.delivery.telegram import TelegramChat
from signoff.sources.download import Unreadable
from signoff.sources.fetcher import Fetcher
from signoff.testing.server import Response
from tests.office import PASSWORD, Office
from tests.sandbox import free_port
from tests.sources.reading import read

PART = {"subject": "Hello", "text": "Hello", "entities": []}
PROXIES = [("HTTPS_PROXY", "http://"), ("https_proxy", ""), ("ALL_PROXY", "socks://")]


@pytest.fixture
def names(monkeypatch):
    """What this machine's name server knows. Nothing is asked of a real one."""
    known, look_up = {}, socket.getaddrinfo

    def only_known(host, port, family=0, type=0, proto=0, flags=0):
        return look_up(known.get(host, host), port, family, type, proto, socket.AI_NUMERICHOST)

    monkeypatch.setattr(socket, "getaddrinfo", only_known)
    return known


@pytest.fixture
def office(tmp_path, site, names, monkeypatch):
    monkeypatch.setattr("signoff.sources.fetcher.FIRST_WAIT_SECONDS", 0.001)
    for name in list(os.environ):
        if name.upper().endswith(("_PROXY", "_CA_BUNDLE")) or name.startswith("SSL_CERT_"):
            del os.environ[name]
    with Office() as proxy:

        def configure(**given):
            lines = {"SSL_CERT_FILE": "company.pem"} | given
            (tmp_path / ".env").write_text("".join(f"{k}={v}\n" for k, v in lines.items()))
            return Settings.load(tmp_path)

        proxy.authority.cert_pem.write_to_path(tmp_path / "company.pem")
        proxy.configure = configure
        proxy.publish("www.example.com", site)
        site.page("/a", "Hello")
        yield proxy
        proxy.shutdown()


def get(url, *allowed):
    with closing(Fetcher(allowed)) as fetcher:
        return fetcher.get(url)


@pytest.mark.parametrize(("name", "scheme"), PROXIES)
def test_sources_telegram_heartbeats_and_apprise_go_through_it(
    office, site, telegram, name, scheme
):
    office.publish("bots.example.com", telegram)
    os.environ["TELEGRAM_API_URL"] = "https://bots.example.com"
    settings = office.configure(**{name: office.url(scheme)})
    site.route("/hook", Response(b"ok"))

    page = get("https://www.example.com/a")
    TelegramChat(telegram="1").send(PART, settings)
    ping("https://www.example.com/ping")
    AppriseUrl(apprise="jsons://www.example.com/hook").send(PART, settings)

    assert b"Hello" in page.body and not page.private
    assert [request.path for request in site.requests] == ["/robots.txt", "/a", "/ping", "/hook"]
    assert "bots.example.com" in office.asked
    assert not any(request.headers["Proxy-Authorization"] for request in site.requests)
    assert redact(f"It said {PASSWORD}") == "It said [redacted]"


def ask_claude(office, claude, **given):
    office.publish("claude.example.com", claude)
    os.environ["ANTHROPIC_BASE_URL"], claude.judge.replies = "https://claude.example.com", ["Hi"]
    client = Claude(office.configure(**given), Tally(), Deadline(60), patient=True)
    return client.ask(ModelSpec(), "test", messages=[{"role": "user", "content": "Hello"}]).text


@pytest.mark.parametrize(("name", "scheme"), PROXIES)
def test_claude_is_reached_through_it(office, claude, name, scheme):
    assert ask_claude(office, claude, **{name: office.url(scheme)}) == "Hi"
    assert office.asked == ["claude.example.com"]


def test_a_run_does_not_wait_for_a_password_or_a_certificate_to_mend(office, claude):
    with pytest.raises(Outage, match=r"refused.*407"):
        ask_claude(office, claude, HTTPS_PROXY=office.url(password="mistaken-1"))
    del os.environ["SSL_CERT_FILE"]
    os.environ["https_proxy"] = os.environ["HTTPS_PROXY"] = office.url()

    with pytest.raises(Outage, match=r"refused.*set SSL_CERT_FILE"):
        ask_claude(office, claude, SSL_CERT_FILE="")


@pytest.mark.parametrize("mode", ["ssl", "starttls"])
def test_mail_goes_through_socks(office, mode):
    class Mailbox(list):
        async def handle_DATA(self, server, session, envelope):
            self.append(envelope.rcpt_tos)
            return "250 OK"

    own = {"tls_context": office.certificate_for("mail.example.com"), "require_starttls": True}
    options = own if mode == "starttls" else {}
    server = Controller(box := Mailbox(), hostname="127.0.0.1", port=free_port(), **options)
    server.start()
    office.ports["mail.example.com"] = server.port
    url = f"mailtos://mail.example.com?mode={mode}&from=us@a.example&to=you@b.example"
    try:
        AppriseUrl(apprise=url).send(PART, office.configure(ALL_PROXY=office.url("socks5://")))
    finally:
        server.stop()

    assert box == [["you@b.example"]]


def test_an_mcp_server_is_reached_through_it(office, site):
    from signoff.writing.tools.mcp_client import Endpoint, _http_client

    async def ask():
        async with _http_client(
            Endpoint("https://www.example.com/a", [], {}, {}, 30, 30)
        ) as client:
            return await client.get("https://www.example.com/a")

    office.configure(ALL_PROXY=office.url("socks5://"))

    assert asyncio.run(ask()).status_code == 200


def test_a_rendered_page_gets_its_data_through_it(office, site, chromium):
    site.file("/price", "Team costs $49 a month.", "text/plain")
    script = "fetch('/price').then(r => r.text()).then(t => p.textContent = t)"
    site.page("/app", f"<h1>Plans</h1><p id=p></p><script>{script}</script>")
    office.configure(HTTPS_PROXY=office.url())

    [page] = read({"url": "https://www.example.com/app", "render": "always"})

    assert "$49" in page.text and not page.private


@pytest.mark.parametrize(
    ("url", "why"),
    [
        ("https://inside.example.com/a", "private address"),
        ("http://127.0.0.1:{port}/a", "private address"),
        ("https://wiki/a", "private address"),
        ("https://wiki.internal/a", "private address"),
        ("http://other.example.com/a", "only the proxy knows"),
    ],
)
def test_the_guard_rules_before_the_proxy_hears_of_a_host(office, site, names, url, why):
    names["inside.example.com"] = "127.0.0.1"
    office.configure(ALL_PROXY=office.url())
    site.route("/door", Response(status=302, headers={"Location": url.format(port=free_port())}))

    with pytest.raises(Unreadable, match=why):
        get("https://www.example.com/door")

    assert set(office.asked) == {"www.example.com"}


def test_listed_hosts_are_read_and_stay_private(office, site, names):
    names["inside.example.com"] = "127.0.0.1"
    office.publish("wiki", site)
    office.configure(HTTP_PROXY=office.url())
    inside = site.url.replace("127.0.0.1", "inside.example.com")

    assert get(f"{inside}/a", "inside.example.com").private
    assert office.asked == []
    assert get("http://wiki/a", "wiki").private


def test_no_proxy_is_heeded_however_it_is_typed_and_loopback_needs_no_entry(office, site, telegram):
    typed = '"*.a.example.com; [::1] fd00::/8"'
    settings = office.configure(all_proxy=office.url(), NO_PROXY=typed, no_proxy="b.example.com")
    site.route("/api/flows/count", Response.json(0))

    TelegramChat(telegram="1").send(PART, settings)
    PrefectApi(f"{site.url}/api", "a:password").check()

    assert office.asked == []
    assert [bool(proxy_for(f"https://x.{n}.example.com")) for n in "abc"] == [False, False, True]


def test_a_proxy_from_the_systems_settings_stays_on(office, monkeypatch):
    def as_on_a_mac():
        return urllib.request.getproxies_environment() or {"https": office.url()}

    monkeypatch.setattr("signoff.core.network.getproxies", as_on_a_mac)
    office.configure()

    assert get("https://www.example.com/a").status == 200
    assert "127.0.0.1" in os.environ["no_proxy"]


@pytest.mark.parametrize(
    ("password", "certificates", "why"),
    [("wrong", "company.pem", "proxy refused.*407"), (PASSWORD, "", "SSL_CERT_FILE")],
)
def test_a_wrong_password_or_an_unknown_authority_is_named(
    office, telegram, password, certificates, why
):
    os.environ["TELEGRAM_API_URL"] = "https://www.example.com"
    proxy = office.url(password=password)
    settings = office.configure(HTTPS_PROXY=proxy, SSL_CERT_FILE=certificates)

    with pytest.raises(Unreadable, match=why):
        get("https://www.example.com/a")
    with pytest.raises(Unreachable, match=why):
        TelegramChat(telegram="1").send(PART, settings)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("ALL_PROXY", "socks4://127.0.0.1:1080"),
        ("HTTPS_PROXY", "http://me:a/b@127.0.0.1:3128"),
        ("SSL_CERT_FILE", "missing.pem"),
        ("SSL_CERT_FILE", ".env"),
        ("SIGNOFF_CONTACT", "Zürich"),
    ],
)
def test_a_setting_that_cannot_work_is_named(office, name, value):
    with pytest.raises(UserError, match=name) as refusal:
        office.configure(**{name: value})

    assert "a/b" not in str(refusal.value)
