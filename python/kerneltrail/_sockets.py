"""What differs between the systems' sockets. model/base/os/sockets.h is the other end."""

import os
import selectors
import socket
import struct
import sys

NO_SIGNAL: int = getattr(socket, "MSG_NOSIGNAL", 0)
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


def is_readable(peer: socket.socket, seconds: float) -> bool:
    with _Selector() as selector:
        selector.register(peer, selectors.EVENT_READ)
        return bool(selector.select(seconds))


if sys.platform == "win32":
    import ctypes
    import msvcrt

    def of_stream(descriptor: int) -> socket.socket:
        # Windows would use an inherited socket as it is, but Wine knows only those that were shared.
        shared = ctypes.create_string_buffer(628)  # A WSAPROTOCOL_INFOW.
        handle = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor))
        if ctypes.windll.ws2_32.WSADuplicateSocketW(handle, os.getpid(), shared) != 0:
            raise ctypes.WinError()
        return socket.fromshare(shared.raw)

    def as_stream(peer: socket.socket) -> int:
        return msvcrt.open_osfhandle(peer.detach(), os.O_RDONLY)

    def pass_on(peer: socket.socket, control: socket.socket, process: int) -> None:
        control.sendall(peer.share(process))

else:

    def of_stream(descriptor: int) -> socket.socket:
        """A copy of the socket that is this standard stream."""
        return socket.socket(fileno=os.dup(descriptor))

    def as_stream(peer: socket.socket) -> int:
        """Turns the socket into a descriptor for a child's stream. The caller must close it."""
        return peer.detach()

    def pass_on(peer: socket.socket, control: socket.socket, process: int) -> None:
        """Gives a copy of `peer` to the process at the other end of `control`."""
        control.sendmsg([b"?"], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("i", peer.fileno()))], NO_SIGNAL)
