"""A company's proxy and certificates, settled once so that every library reads them alike."""

import os
import re
import ssl
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

from signoff.core.errors import UserError
from signoff.core.secrets import protect

# Under `socks5h` the proxy looks names up, which under `socks5` only some libraries let it do.
_SCHEMES = {"http": "http", "https": "https"} | dict.fromkeys(
    ("socks", "socks5", "socks5h"), "socks5h"
)
# A proxy could not reach this machine's loopback, and must not see Prefect's password.
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def settle(root: Path) -> None:
    """Rewrite the environment, which Prefect, Apprise and each process that we start read too."""
    _settle_proxies()
    _settle_certificates(root)


def proxy_for(url: str) -> str | None:
    parts, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    return proxy if proxy and not proxy_bypass(parts.netloc.rpartition("@")[2]) else None


def trust() -> ssl.SSLContext:
    """SSL_CERT_FILE or SSL_CERT_DIR, else the system's own store."""
    return _loaded(os.getenv("SSL_CERT_FILE"), os.getenv("SSL_CERT_DIR"))


def advice(error: BaseException) -> str:
    """What to add to a failed connection's message, where a company's network may be the cause."""
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return " (if your company signs its own certificates, set SSL_CERT_FILE)"
    return ""


@cache
def _loaded(*settings: str | None) -> ssl.SSLContext:
    """Loading every certificate takes longer than a request."""
    import httpx2

    return httpx2.create_ssl_context()


def _settle_proxies() -> None:
    # Python heeds the system's settings only while no variable is set, not even `no_proxy`.
    found = getproxies()
    if not (kinds := [kind for kind in ("http", "https", "all") if kind in found]):
        return
    settled = {kind: _proxy_url(f"{kind.upper()}_PROXY", found[kind]) for kind in kinds}
    listed = re.split(r"[,;\s]+", f"{os.getenv('no_proxy', '')},{os.getenv('NO_PROXY', '')}")
    # Not every library understands `*.example.com` or `[::1]`, and one fails on an IPv6 range.
    hosts = (re.sub(r"^\*\.|^\[(.*)]$", r"\1", h) for h in listed if not re.search(":.*:.*/", h))
    direct = ",".join(dict.fromkeys(filter(None, (*hosts, *_LOOPBACK))))
    for kind, value in (settled | {"no": "*" if "*" in listed else direct}).items():
        os.environ[f"{kind}_proxy"] = os.environ[f"{kind.upper()}_PROXY"] = value


def _proxy_url(name: str, given: str) -> str:
    scheme, _, rest = given.strip().rpartition("://")
    password = rest.rpartition("@")[0].partition(":")[2]
    protect(password)
    protect(unquote(password))
    shaped = re.fullmatch(r"(?:[^/?#\s]*@)?(?:[\w.-]+|\[[\da-fA-F:.]+])(?::\d{1,5})?/?", rest)
    if not shaped or not (known := _SCHEMES.get(scheme.lower() or "http")):
        raise UserError(
            f"{name} is not the address of an HTTP or SOCKS5 proxy.",
            "Write it as http://USER:PASSWORD@HOST:PORT or socks5://HOST:PORT. "
            "In a password, write / as %2F, ? as %3F and # as %23.",
        )
    return f"{known}://{rest}"


def _settle_certificates(root: Path) -> None:
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        if given := os.getenv(name):
            # A run's process starts in another folder.
            os.environ[name] = str(root.absolute() / Path(given).expanduser())
    if file := os.getenv("SSL_CERT_FILE"):
        try:
            trust()
        except OSError:
            cause = f"SSL_CERT_FILE names {file}, which is missing or holds no certificate."
            raise UserError(cause, "Name a PEM file, with `BEGIN CERTIFICATE` in it.") from None
    # Apprise uses `requests`, which would trust only the list that it was installed with.
    system = ssl.get_default_verify_paths()
    folder = system.capath if os.getenv("SSL_CERT_DIR") else None
    if bundle := file or folder or system.cafile or system.capath:
        os.environ.setdefault("REQUESTS_CA_BUNDLE", bundle)
