"""A SOCKS 5 proxy in front of one test server."""

import select
import socket
import struct
import threading
from contextlib import contextmanager
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit


@contextmanager
def socks_proxy(server):
    """Yields its address, and a list of the hosts that it is asked for. All of them lead to `server`."""
    asked = []

    class Relay(BaseRequestHandler):
        def read(self, count):
            return self.request.recv(count, socket.MSG_WAITALL)

        def handle(self):
            self.read(self.read(2)[1])
            self.request.sendall(b"\5\0")
            is_name = self.read(4)[3] == 3
            host = self.read(self.read(1)[0]).decode() if is_name else socket.inet_ntoa(self.read(4))
            asked.append(f"{host}:{struct.unpack('!H', self.read(2))[0]}")
            with socket.create_connection(("127.0.0.1", urlsplit(server.origin).port)) as upstream:
                self.request.sendall(b"\5\0\0\1" + bytes(6))
                other = {self.request: upstream, upstream: self.request}
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"socks5://127.0.0.1:{proxy.server_address[1]}", asked
        finally:
            proxy.shutdown()
