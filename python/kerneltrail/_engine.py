"""Does the jobs of query/engine.cpp. Standard input is its control socket, and standard output carries the jobs."""

import json
import os
import signal
import socket

from . import _sockets, _sql
from ._client import Client, Handle, receive_piece, send_piece
from ._errors import Error
from ._plain import plain, plain_type


def _cell(value: object) -> object:
    """The model's cells hold an integer beyond 64 signed bits as its digits."""
    cell = plain(value)
    return str(cell) if isinstance(cell, int) and not -(2**63) <= cell < 2**63 else cell


def _answer(trace: Handle, sql: str, jobs: socket.socket) -> None:
    def send(part: object) -> None:
        send_piece(jobs, b">" + json.dumps(part, separators=(",", ":")).encode())

    stream = _sql.RowStream(trace, sql)
    send([(name, plain_type(kind)) for name, kind in stream.start()])
    for rows in stream.parts():
        send([[_cell(value) for value in row] for row in rows])


def _indented(message: str) -> str:
    """The command line keeps a line break only before an indented line."""
    return "\n  ".join(line for line in message.splitlines() if line.strip())


def run(holder: int) -> None:
    """`holder` is the id of the process that has the traces."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    client = Client(_sockets.of_stream(0), holder)
    jobs = _sockets.of_stream(1)
    os.dup2(2, 1)
    parquet: _sql.ParquetWriter | None = None
    while True:
        try:
            verb, name, *words = map(os.fsdecode, receive_piece(jobs).split(b"\0")[:-1])
        except EOFError:
            return
        trace = Handle(client, name)
        try:
            if verb == "query":
                _answer(trace, words[0], jobs)
            else:
                parquet = parquet or _sql.ParquetWriter()
                parquet.write(trace, words[0], words[1], by_rank=verb == "partitions")
            send_piece(jobs, b"+")
        except Error as error:
            send_piece(jobs, b"-" + os.fsencode(_indented(str(error))))
