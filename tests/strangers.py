"""A connection that another account on this machine makes."""

import os
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

needs_accounts = pytest.mark.skipif(
    sys.platform != "linux" or os.getuid() != 0, reason="only root on Linux can act as another account"
)
_CODE = """
import encodings.idna, os, socket, sys
os.setuid(int(sys.argv[1]))
with socket.create_connection(("127.0.0.1", int(sys.argv[2]))) as connection:
    connection.sendall(sys.argv[3].encode())
    print(connection.recv(4096).split()[1].decode())
"""


def status_for(account, url, **headers):
    address = urlsplit(url)
    lines = [f"GET {address.path}?{address.query} HTTP/1.1", f"Host: {address.netloc}"]
    lines += [f"{name.replace('_', '-')}: {value}" for name, value in headers.items()]
    command = [sys.executable, "-c", _CODE, str(account), str(address.port), "\r\n".join([*lines, "", ""])]
    return int(subprocess.run(command, capture_output=True, check=True, timeout=60).stdout)
