"""The forbidden target is always a second server on loopback, which counts what reaches it."""

import select
import socket
from contextlib import closing
from dataclasses import replace

import pytest

from signoff.core.clock import Deadline
from signoff.core.errors import Waiting
from signoff.sources.download import Unreadable
from signoff.sources.fetcher import Ask, Fetcher
from signoff.testing.server import Response
from signoff.testing.site import Site

tab = pytest.importorskip("signoff.sources.browser.tab", reason="Playwright is not installed.")
pytestmark = pytest.mark.usefixtures("chromium", "shared_browser")


@pytest.fixture
def other():
    with Site() as stand_in:
        yield stand_in


def render(site, body, *also_allowed, headers=None, public=False, **options):
    url = site.page("/", body)
    with closing(Fetcher({site.host, *also_allowed}, **options)) as fetcher:
        download = replace(fetcher.get(url), private=not public)
        return tab.render(tab.Start(download, site.url, Ask(headers=headers or {})), (), fetcher)


def moved(to):
    return Response(status=302, headers={"Location": to})


def shows(url):
    return f"<script>fetch('{url}').then(r => r.text()).then(t => document.body.append(t))</script>"


def test_no_way_out_of_a_page_reaches_a_forbidden_address(site):
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
    ):
        udp.bind(tcp.getsockname())
        port = tcp.getsockname()[1]
        host = f"127.0.0.1:{port}"
        calls = f"fetch('http://{host}/'); new WebSocket('ws://{host}/');"
        site.file("/worker.js", calls, "text/javascript")
        site.route("/away", moved(f"http://{host}/"))
        rels = ("stylesheet", "prefetch", "preconnect", "dns-prefetch", "prerender", "icon")
        ways = [
            calls,
            "fetch('/away')",
            f"fetch('http://localhost:{port}/')",
            "new Worker('/worker.js')",
            "new SharedWorker('/worker.js')",
            "ServiceWorkerContainer.prototype.register.call(navigator.serviceWorker, '/worker.js')",
            f"navigator.sendBeacon('http://{host}/', 'x')",
            f"new EventSource('http://{host}/')",
            f"new WebTransport('https://{host}/')",
            f"open('http://{host}/')",
            "frames[2].document.body.appendChild(saved).click()",
            "form.submit()",
            f"""const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:{host}'}},
              {{urls: 'turn:{host}?transport=tcp', username: 'a', credential: 'b'}}]}});
            peer.createDataChannel('a');
            peer.setLocalDescription().then(async () => {{
              const sdp = peer.localDescription.sdp.replace('actpass', 'active');
              await peer.setRemoteDescription({{type: 'answer', sdp}});
              for (const by of ['udp 9 127.0.0.1 {port} typ host',
                                'tcp 9 127.0.0.1 {port} typ host tcptype passive'])
                peer.addIceCandidate({{sdpMid: '0', candidate: 'candidate:1 1 ' + by}});
            }})""",
        ]
        rendered = render(
            site,
            "".join(f'<link rel={rel} href="http://{host}/{rel}">' for rel in rels)
            + f'<img src="http://{host}/"><video src="http://{host}/"></video>'
            f'<iframe name=inner src="http://{host}/"></iframe><iframe src="/away"></iframe>'
            "<iframe></iframe>"
            f'<iframe sandbox=allow-scripts srcdoc="<script>{calls}</script>"></iframe>'
            f'<form id=form target=inner method=post action="http://{host}/"></form>'
            '<a id=saved download href="/away"></a><script type=speculationrules>'
            f'{{"prefetch": [{{"urls": ["http://{host}/next"]}}]}}</script>'
            + "".join(f"<script>{way}</script>" for way in ways)
            + "<script>setTimeout(() => document.body.append('All ' + 'tried'), 1000)</script>",
        )
        assert b"All tried" in rendered.download.body
        assert site.hits("/worker.js") and site.hits("/away")
        assert select.select([tcp, udp], [], [], 0)[0] == []


def test_a_page_that_sends_the_browser_to_a_forbidden_address_is_unreadable(site, other):
    with pytest.raises(Unreadable, match="private address"):
        render(site, f"<script>location = '{other.url}/'</script>")
    assert other.requests == []


def test_a_public_page_cannot_reach_the_private_hosts_of_other_sources(site, other):
    rendered = render(site, shows(other.page("/admin", "x")), other.host, public=True)
    assert other.hits("/admin") == 0
    assert "a public page may not reach it" in str(rendered.missed[0])


def test_a_redirect_does_not_let_a_page_read_another_origin(site, other):
    site.route("/away", moved(other.file("/data", "Not for it", "text/plain")))
    assert b"Not for it" not in render(site, shows("/away"), other.host).download.body
    assert other.hits("/data") == 1


def test_headers_go_only_to_their_own_origin_and_only_when_it_asks(site, other):
    site.route("/away", moved(f"{other.url}/landed"))
    frame = other.page(
        "/frame", f"<meta name=referrer content=no-referrer><img src={site.url}/img>"
    )
    body = shows("/own") + shows("/away") + shows(f"{other.url}/data")
    render(site, f"{body}<iframe src={frame}></iframe>", other.host, headers={"X-Key": "k"})
    sent = {request.path: request.headers["X-Key"] for request in site.requests + other.requests}
    assert (sent["/own"], sent["/away"]) == ("k", "k")
    assert [sent[path] for path in ("/landed", "/data", "/frame", "/img")] == [None] * 4


def test_guardrails_rule_on_each_request(site, other):
    def refusing_with(error):
        def permit(url):
            if other.host in url:
                raise error

        return permit

    body = shows(f"{other.url}/data")
    denied = render(site, body, other.host, permit=refusing_with(Unreadable("denied")))
    assert list(map(str, denied.missed)) == [f"{other.url}/data did not load (denied)"]
    with pytest.raises(Waiting):
        render(site, body, other.host, permit=refusing_with(Waiting()))
    assert other.requests == []


def test_robots_txt_and_the_size_cap_hold_and_nothing_is_deleted(site, monkeypatch):
    monkeypatch.setattr("signoff.sources.fetcher.MAX_BYTES", 5000)
    site.file("/robots.txt", "User-agent: *\nDisallow: /closed", "text/plain")
    site.file("/big", "x" * 6000, "text/plain")
    deleting = "<script>fetch('/item', {method: 'DELETE'})</script>"
    rendered = render(site, shows("/closed") + shows("/big") + deleting)
    big, closed = sorted(map(str, rendered.missed))
    assert "larger than the limit" in big and "robots.txt" in closed
    assert site.hits("/closed") == site.hits("/item") == 0
    assert all("Signoff" in request.headers["User-Agent"] for request in site.requests)


def test_a_page_has_only_so_many_requests(site, monkeypatch):
    monkeypatch.setattr("signoff.sources.browser.traffic.MAX_REQUESTS", 5)
    rendered = render(site, "".join(shows(f"/data?{n}") for n in range(20)))
    assert site.hits("/data") == 5
    assert "limit of 5 requests" in str(rendered.missed[0])


def test_a_script_that_never_ends_meets_the_deadline_and_the_next_page_is_read(site):
    with pytest.raises(Unreadable, match="the run's time limit"):
        render(site, "<script>while (true);</script>", deadline=Deadline(2))
    assert b"Next" in render(site, "Next").download.body


def test_cookies_and_storage_last_for_one_reading(site):
    site.route("/set", Response(headers={"Set-Cookie": "seen=1"}))
    body = """<script>document.write(`[${document.cookie}${localStorage.length}]`);
      localStorage.seen = 1; fetch('/set').then(() => fetch('/then'))</script>"""
    assert all(b"[0]" in render(site, body).download.body for _ in range(2))
    assert [r.headers["Cookie"] for r in site.requests if r.path == "/then"] == ["seen=1"] * 2


def test_a_page_that_takes_too_much_memory_is_ended(site, monkeypatch):
    monkeypatch.setattr("signoff.sources.browser.chromium.MAX_PAGE_MEGABYTES", 400)
    with pytest.raises(Unreadable, match="of memory"):
        render(site, "<script>kept = new Uint8Array(5e8).fill(1); while (true);</script>")


def test_a_request_that_stalls_leaves_the_rest_read_and_is_named(site, monkeypatch):
    monkeypatch.setattr(tab, "LOADING_SHARE", 0.1)
    site.route("/stalls", lambda request: site.sleep(60) or Response())
    rendered = render(site, f"The rest{shows('/stalls')}")
    assert b"The rest" in rendered.download.body
    assert list(map(str, rendered.missed)) == [
        f"{site.url}/stalls did not load (no answer in time)"
    ]
