"""Asks the process that holds the traces. query/protocol.h says how, and query/service.cpp what may be asked.

The model runs in a process of its own, so that no file can crash the interpreter and no library of ours meets one of
PyTorch's. Each request has its own socket, which makes threads, forks and Ctrl-C safe: closing it cancels the work.
"""

import contextlib
import json
import os
import socket
import struct
import subprocess
import threading
import weakref
from collections.abc import Iterator
from typing import Any

from . import _sockets
from ._errors import Error
from ._installation import program

_SIZE = struct.Struct("q")
_ENDED = "the kerneltrail process that held the trace has ended, perhaps for lack of memory; open the trace again"


def send_piece(peer: socket.socket, piece: bytes) -> None:
    peer.sendall(_SIZE.pack(len(piece)) + piece, _sockets.NO_SIGNAL)


def _receive(peer: socket.socket, size: int) -> bytes:
    received = bytearray()
    while len(received) < size:
        # Once Polars has installed its handler, Ctrl-C no longer ends a wait in recv.
        if not _sockets.is_readable(peer, 0.1):
            continue
        if not (part := peer.recv(size - len(received))):
            raise EOFError
        received += part
    return bytes(received)


def receive_piece(peer: socket.socket) -> bytes:
    return _receive(peer, *_SIZE.unpack(_receive(peer, _SIZE.size)))


class Client:
    def __init__(self, control: socket.socket, pid: int, process: "subprocess.Popen[bytes] | None" = None) -> None:
        control.settimeout(None)
        self._control = control
        self._pid = pid
        self._process = process

    def is_alive(self) -> bool:
        return not _sockets.is_readable(self._control, 0)  # Nothing comes from there but the end.

    @contextlib.contextmanager
    def sending(self, *words: str) -> Iterator[socket.socket]:
        if any("\0" in word for word in words):
            raise Error("a name cannot hold a zero byte")
        ours, theirs = socket.socketpair()
        with ours:
            try:
                with theirs:
                    # A program's default timeout must not cut a long analysis short.
                    ours.settimeout(None)
                    theirs.settimeout(None)
                    _sockets.pass_on(theirs, self._control, self._pid)
                send_piece(ours, b"".join(os.fsencode(word) + b"\0" for word in words))
                yield ours
            except (ConnectionError, EOFError):
                raise Error(_ENDED) from None

    def text(self, *words: str) -> str:
        with self.sending(*words) as peer:
            return _reply(peer)

    def json(self, *words: str) -> Any:
        return json.loads(self.text(*words))

    def stream(self, *words: str) -> int:
        """Gives a descriptor from which batches come. The caller must close it."""
        with self.sending(*words) as peer:
            _reply(peer)
            return peer.detach()


def _reply(peer: socket.socket) -> str:
    reply = receive_piece(peer).decode(errors="replace")
    if not reply.startswith("+"):
        raise Error(reply[1:])
    return reply[1:]


class Handle:
    """Keeps a trace or a table in that process, until it is released or collected."""

    def __init__(self, client: Client, name: str) -> None:
        self.client = client
        self.name = name
        self.release = weakref.finalize(self, _release, client, name, os.getpid())
        self.release.atexit = False

    def __reduce__(self) -> str:
        raise TypeError("a trace or table cannot be pickled; pass its path, and open it in the other process")

    def words(self, verb: str, *words: str) -> tuple[str, ...]:
        if not self.release.alive:
            raise Error("the trace is closed")
        return (verb, self.name, *words)

    def text(self, verb: str, *words: str) -> str:
        return self.client.text(*self.words(verb, *words))

    def json(self, verb: str, *words: str) -> Any:
        return json.loads(self.text(verb, *words))


def _release(client: Client, name: str, owner: int) -> None:
    if os.getpid() == owner:
        with contextlib.suppress(Error, OSError), client.sending("release", name):
            pass


_shared: Client | None = None
_lock = threading.Lock()


def shared_client() -> Client:
    """Starts the process at the first call, and again if it has ended. It ends when this program does."""
    global _shared
    with _lock:
        if _shared is None or not _shared.is_alive():
            ours, theirs = socket.socketpair()
            theirs.settimeout(None)
            with open(_sockets.as_stream(theirs), "rb", buffering=0) as stream:
                # In a session of its own, since Ctrl-C must stop only the work that is under way.
                process = subprocess.Popen(
                    [program(), "serve"],
                    stdin=stream,
                    stdout=subprocess.DEVNULL,
                    start_new_session=True,
                    creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # The same, on Windows.
                )
            _shared = Client(ours, process.pid, process)
        return _shared
