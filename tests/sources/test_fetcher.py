import gzip
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from threading import Barrier, Thread

import pytest

from signoff.core.clock import Deadline
from signoff.sources.download import Unreadable
from signoff.sources.fetcher import MAX_PER_HOST, Ask, Fetcher
from signoff.sources.guard import is_public
from signoff.testing.server import HangUp, Response
from signoff.testing.site import Site


@pytest.fixture
def other():
    with Site() as stand_in:
        yield stand_in


@pytest.fixture
def fetcher(site, other, monkeypatch):
    monkeypatch.setattr("signoff.sources.fetcher.FIRST_WAIT_SECONDS", 0.001)
    with closing(Fetcher({site.host, other.host})) as opened:
        yield opened


def moved(to, status=302, **headers):
    return Response(status=status, headers={"Location": to, **headers})


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1"),
        *("0.0.0.0", "224.0.0.1", "255.255.255.255", "::1", "::", "fe80::1", "fc00::1", "fec0::1"),
        *("::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "::10.0.0.1", "ff02::1"),
    ],
)
def test_an_address_off_the_open_internet_is_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["8.8.8.8", "2606:4700::1", "64:ff9b::808:808"])
def test_an_address_on_the_open_internet_is_public(address):
    assert is_public(address)


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost", "2130706433", "127.1"])
def test_loopback_is_refused_however_it_is_spelled(site, name):
    url = site.page("/a", "Hello").replace("127.0.0.1", name)

    with closing(Fetcher()) as fetcher, pytest.raises(Unreadable, match="private address"):
        fetcher.get(url)

    assert site.requests == []


def test_a_redirect_to_a_private_host_that_is_not_allowed_is_refused(site, other):
    url = site.route("/a", moved(other.page("/b", "Inside")))

    with closing(Fetcher({site.host})) as fetcher, pytest.raises(Unreadable, match="private"):
        fetcher.get(url)

    assert other.requests == []


def test_permit_rules_on_every_hop(site, other):
    def permit(url):
        if other.host in url:
            raise Unreadable("no")

    url = site.route("/a", moved(other.page("/b", "Hello")))

    with closing(Fetcher({"127.0.0.1"}, permit)) as fetcher, pytest.raises(Unreadable, match="no"):
        fetcher.get(url)

    assert (site.hits("/a"), other.requests) == (1, [])


@pytest.mark.parametrize(
    ("to", "why"),
    [
        ("/a", "10 redirects"),
        ("mailto:a@example.com", "http"),
        ("http://127.0.0.1:x", "not a valid"),
    ],
)
def test_a_redirect_that_leads_nowhere_is_named(site, fetcher, to, why):
    with pytest.raises(Unreadable, match=why):
        fetcher.get(site.route("/a", moved(to)))


def test_size_is_counted_after_decompression(site, fetcher):
    swelling = Response(gzip.compress(b"0" * 21_000_000), headers={"Content-Encoding": "gzip"})

    with pytest.raises(Unreadable, match="limit of 20 MB"):
        fetcher.get(site.route("/a", swelling))


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_a_server_that_drips_meets_the_time_limit(monkeypatch, start):
    monkeypatch.setattr("signoff.sources.fetcher.MAX_SECONDS", 0.2)

    def drip(server):
        with server.accept()[0] as connection, suppress(OSError):
            connection.sendall(start)
            for _ in range(500):
                connection.sendall(b"x")
                time.sleep(0.02)

    with socket.create_server(("127.0.0.1", 0)) as server:
        Thread(target=drip, args=(server,), daemon=True).start()
        host = f"127.0.0.1:{server.getsockname()[1]}"
        with closing(Fetcher({host})) as fetcher, pytest.raises(Unreadable, match="slower than"):
            fetcher.get(f"http://{host}/", Ask(crawling=False))


def test_nothing_is_requested_once_the_run_is_out_of_time(site):
    with pytest.raises(Unreadable, match="time limit"):
        Fetcher({site.host}, deadline=Deadline(0)).get(site.page("/a", "Hello"))

    assert site.requests == []


def test_passing_faults_are_retried_and_lasting_ones_named(site, fetcher):
    def flaky(request):
        if site.hits("/flaky") == 1:
            raise HangUp
        return Response(b"fine", 503 if site.hits("/flaky") == 2 else 200)

    assert fetcher.get(site.route("/flaky", flaky)).status == 200
    assert fetcher.get(f"{site.url}/gone").status == 404
    with pytest.raises(Unreadable, match="HTTP 500"):
        fetcher.get(site.route("/down", Response(status=500)))
    with pytest.raises(Unreadable, match="HTTP 429"):
        fetcher.get(site.route("/later", Response(status=429, headers={"Retry-After": "3600"})))
    assert [site.hits(path) for path in ("/flaky", "/gone", "/down", "/later")] == [3, 1, 3, 1]


def test_robots_txt_is_read_once_and_obeyed_after_a_redirect_too(site, fetcher):
    site.file(
        "/robots.txt", "\ufeffUser-agent: *\nDisallow: /closed\n" + "#\n" * 400_000, "text/plain"
    )
    closed = site.page("/closed", "Hello")

    assert fetcher.get(site.page("/open", "Hello")).status == 200
    for url in (closed, site.route("/door", moved(closed))):
        with pytest.raises(Unreadable, match=r"robots\.txt forbids"):
            fetcher.get(url)
    assert (site.hits("/robots.txt"), site.hits("/closed")) == (1, 0)


@pytest.mark.parametrize("why", ["HTTP 503", "slower than"])
def test_a_robots_txt_that_fails_or_never_comes_allows_nothing(site, fetcher, monkeypatch, why):
    def answer(request):
        site.sleep(60 if why == "slower than" else 0)
        return Response(status=503)

    if why == "slower than":
        monkeypatch.setattr("signoff.sources.fetcher.MAX_ROBOTS_SECONDS", 0.1)
    site.route("/robots.txt", answer)

    with pytest.raises(Unreadable, match=f"{why}.*robots.txt"):
        fetcher.get(site.page("/a", "Hello"))

    assert site.hits("/a") == 0


@pytest.mark.parametrize("status", [403, 408, 429])
def test_any_4xx_for_robots_txt_allows_everything(site, fetcher, status):
    site.route("/robots.txt", Response(status=status))

    assert fetcher.get(site.page("/a", "Hello")).status == 200


@pytest.mark.parametrize("dead", [[f"2001:db8::{n}" for n in range(1, 9)], ["192.0.2.1"]])
def test_dead_routes_leave_time_for_the_live_one(site, monkeypatch, dead):
    """The dead addresses are only pretended: no packet goes to them."""
    connect, look_up, waited = socket.create_connection, socket.getaddrinfo, []

    def addresses(host, *rest, **options):
        own = [(0, 0, 0, "", (address, 0)) for address in (*dead, "127.0.0.1")]
        return own if host == "dual.example" else look_up(host, *rest, **options)

    def connection(address, timeout, **options):
        if address[0] in dead:
            waited.append(timeout)
            raise TimeoutError
        return connect(address, timeout, **options)

    monkeypatch.setattr(socket, "getaddrinfo", addresses)
    monkeypatch.setattr(socket, "create_connection", connection)
    url = site.page("/a", "Hello").replace("127.0.0.1", "dual.example")

    with closing(Fetcher({"dual.example"})) as fetcher:
        assert fetcher.get(url, Ask(crawling=False)).status == 200

    assert sum(waited) <= 2


def test_the_user_agent_gives_the_contact(site, monkeypatch):
    monkeypatch.setenv("SIGNOFF_CONTACT", "Acme ops@acme.example")

    with closing(Fetcher({site.host})) as fetcher:
        fetcher.get(site.page("/a", "Hello"))

    assert {request.headers["User-Agent"] for request in site.requests} == {
        "Mozilla/5.0 (compatible; Signoff/0.1; Acme ops@acme.example)"
    }


def test_a_host_gets_a_few_requests_at_once_and_no_more(site, fetcher):
    together, inside, peaks = Barrier(MAX_PER_HOST), [], []

    def answer(request):
        inside.append(request)
        together.wait(10)
        site.sleep(0.02)
        peaks.append(len(inside))
        inside.pop()
        return Response(b"fine")

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(fetcher.get, [site.route("/a", answer)] * 3 * MAX_PER_HOST))

    assert max(peaks) == MAX_PER_HOST


def test_headers_passwords_and_cookies_stay_with_their_host(site, other, fetcher):
    site.route("/a", moved("/b", **{"Set-Cookie": "visit=1"}))
    site.route("/b", moved(other.route("/c", moved(site.page("/d", "Hello")))))

    download = fetcher.get(f"http://me:pw@{site.host}/a", Ask(headers={"X-Key": "k"}))
    fetcher.get(f"{site.url}/e")

    sent = {
        request.path: [
            name for name in ("X-Key", "Authorization", "Cookie") if request.headers[name]
        ]
        for request in site.requests + other.requests
    }
    assert sent == {
        "/robots.txt": [],
        "/a": ["X-Key", "Authorization"],
        "/b": ["X-Key", "Authorization", "Cookie"],
        "/c": [],
        "/d": ["Cookie"],
        "/e": [],
    }
    assert download.url == f"{site.url}/d"


def test_a_body_does_not_follow_a_redirect_to_another_host(site, other, fetcher):
    url = site.route("/a", moved(other.page("/b", "Hello"), 307))

    with pytest.raises(Unreadable, match="another host"):
        fetcher.get(url, Ask("POST", body=b"query"))

    assert other.requests == []
