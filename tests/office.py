"""An office's network on loopback: a proxy that wants a password, and the company's own CA."""

import socket
import ssl
from base64 import b64encode
from contextlib import suppress
from select import select
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Thread
from urllib.parse import quote, urlsplit

import trustme

USER, PASSWORD = "clerk", "p@ss/w0rd-77"
_BASIC = b64encode(f"{USER}:{PASSWORD}".encode())


class Office(ThreadingTCPServer):
    """Speaks HTTP and SOCKS5. It knows names that this machine does not, and answers for them
    with certificates of its own, as a proxy that inspects traffic does."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.authority = trustme.CA()
        # From a name to the loopback port behind it.
        self.ports = {}
        self.asked = []
        Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def url(self, scheme="http://", password=PASSWORD):
        return f"{scheme}{USER}:{quote(password, safe='')}@127.0.0.1:{self.server_address[1]}"

    def publish(self, name, stand_in):
        self.ports[name] = int(stand_in.host.rpartition(":")[2])

    def certificate_for(self, name):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.authority.issue_cert(name).configure_cert(context)
        return context


class _Handler(StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        with suppress(OSError):
            first = self.rfile.read(1)
            if asked := self._socks() if first == b"\x05" else self._http(first):
                self._relay(*asked)

    def _socks(self):
        read, write = self.rfile.read, self.wfile.write
        read(read(1)[0])
        write(b"\x05\x02")
        read(1)
        known = [read(read(1)[0]).decode() for _ in range(2)] == [USER, PASSWORD]
        write(b"\x01\x00" if known else b"\x01\x01")
        if not known or read(4) != b"\x05\x01\x00\x03":
            return None
        host, port = read(read(1)[0]).decode(), int.from_bytes(read(2))
        write(b"\x05\x00\x00\x01" + bytes(6))
        return host, port, b""

    def _http(self, head):
        while not head.endswith(b"\r\n\r\n") and (more := self.rfile.read(1)):
            head += more
        method, target, _ = head.decode().split(" ", 2)
        if _BASIC not in head:
            self.wfile.write(b"HTTP/1.0 407 Proxy Authentication Required\r\n\r\n")
            return None
        if method != "CONNECT":
            return urlsplit(target).hostname, 80, head
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        return target.rpartition(":")[0], 443, b""

    def _relay(self, host, port, sent):
        self.server.asked.append(host)
        near = self.connection
        if port in (443, 465):
            near = self.server.certificate_for(host).wrap_socket(near, server_side=True)
        with near, socket.create_connection(("127.0.0.1", self.server.ports[host])) as far:
            far.sendall(sent)
            open_ends = {near: far, far: near}
            while ready := select(list(open_ends), [], [], 60)[0]:
                if not (data := ready[0].recv(65536)):
                    return
                open_ends[ready[0]].sendall(data)
