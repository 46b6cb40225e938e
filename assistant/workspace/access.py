"""Who may use the page and the HTTP API: other accounts on this machine may not, and guessing is slow."""

import ipaddress
import os
import sys
import threading
import time
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from assistant.config.sources import environment

# Accounts below it run the system's own services, such as a proxy or a container's port.
_FIRST_ORDINARY_ACCOUNT = 1000
_ESTABLISHED = "01"
_SHOWS_ACCOUNTS = sys.platform == "linux"
_FREE_TRIES = 3
_SECONDS_A_TRY = 1.0
_LONGEST_WAIT = 10.0
_FORGIVEN_AFTER = 600
_CLIENTS_KEPT = 10_000


def is_from_another_account(scope: Mapping[str, Any]) -> bool:
    """For an ASGI connection. Linux shows who made each. Elsewhere one sees only one's own."""
    if not (scope.get("client") and scope.get("server")):
        return False
    if not _SHOWS_ACCOUNTS:
        return not _own_programs.made(tuple(scope["client"]), scope["server"][1])
    # A server believes this header from loopback, and then no longer knows the real port.
    is_relabelled = any(name == b"x-forwarded-for" for name, _ in scope["headers"])
    owners = {os.getuid(), int(environment().get("SUDO_UID") or os.getuid())}
    for port, account, is_closed in _connections_to(scope["server"][1]):
        is_stranger = account >= _FIRST_ORDINARY_ACCOUNT and account not in owners
        if is_stranger if is_relabelled else port == scope["client"][1] and (is_stranger or is_closed):
            return True
    return False


def _connections_to(port: int) -> Iterator[tuple[int, int, bool]]:
    """The port and the account of each client on loopback. One that has hung up shows no account."""
    for table in ("tcp", "tcp6"):
        with suppress(OSError):
            for line in Path("/proc/net", table).read_text(encoding="ascii").splitlines()[1:]:
                _, near, far, state, _, _, _, account, _, inode, *_ = line.split()
                if int(far[-4:], 16) == port and _is_loopback(far[:-5]):
                    yield int(near[-4:], 16), int(account), inode == "0" and state != _ESTABLISHED


def _is_loopback(digits: str) -> bool:
    words = (int(digits[at : at + 8], 16).to_bytes(4, sys.byteorder) for at in range(0, len(digits), 8))
    address = ipaddress.ip_address(b"".join(words))
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


class _OwnPrograms:
    def __init__(self) -> None:
        # It is asked first, since a browser makes all its connections from one process.
        self._last = os.getpid()

    def made(self, client: tuple[str, int], port: int) -> bool:
        import psutil

        owner = psutil.Process().username()
        for number in (self._last, *psutil.pids()):
            with suppress(psutil.Error, OSError):  # It has ended, or is another account's.
                process = psutil.Process(number)
                if process.username() == owner and any(
                    own.raddr
                    and own.laddr
                    and (own.laddr.ip.removeprefix("::ffff:"), own.laddr.port, own.raddr.port)
                    == (*client, port)
                    for own in process.net_connections("tcp")
                ):
                    self._last = number
                    return True
        return False


_own_programs = _OwnPrograms()


class Tries:
    """After a few wrong tokens, a client gets one try a second, however many it makes at once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        # For each client, its wrong tries and the time of its next turn.
        self._clients: OrderedDict[str, tuple[int, float]] = OrderedDict()

    def wait_for(self, client: str, is_right: bool) -> float | None:
        """The seconds to hold back the verdict, the same for a right token. None if too many are waiting."""
        with self._lock:
            now = time.monotonic()
            wrong, turn = self._clients.get(client, (0, now))
            if (wait := max(turn - now, 0)) > _LONGEST_WAIT:
                return None
            if not is_right:
                wrong = 1 if now - turn > _FORGIVEN_AFTER else wrong + 1
                self._clients[client] = (wrong, now + wait + _SECONDS_A_TRY * (wrong >= _FREE_TRIES))
                if len(self._clients) > _CLIENTS_KEPT:
                    self._clients.popitem(last=False)
            return wait
