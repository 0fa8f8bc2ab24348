"""What a program may tell its recorder. Without one, each of these costs a fraction of a microsecond."""

import atexit
import ctypes
import functools
import inspect
import os
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from ._errors import Error, TraceWarning
from ._installation import library, waiting_library

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _encoded(name: object) -> bytes:
    return str(name).replace("\0", "\\x00").encode(errors="backslashreplace")


class _Nvtx:
    def __init__(self) -> None:
        native = library()
        self.push, self.pop = native.kerneltrailPush, native.kerneltrailPop
        self.begin, self.end = native.kerneltrailBegin, native.kerneltrailEnd
        self.begin.restype, self.end.argtypes = ctypes.c_uint64, [ctypes.c_uint64]
        self.step = 0  # The range that is open.
        atexit.register(self.end_step)
        os.register_at_fork(after_in_child=lambda: setattr(self, "step", 0))

    def end_step(self) -> None:
        if self.step:
            self.end(self.step)
        self.step = 0


_nvtx: _Nvtx | None = None
_socket = b""


def attach() -> None:
    """Looks for a recorder in the environment. Ranges also go to any other profiler that takes NVTX."""
    global _nvtx, _socket
    _socket = os.fsencode(os.environ.get("KERNELTRAIL_SOCKET", ""))
    if _nvtx is None and os.environ.get("NVTX_INJECTION64_PATH") and sys.platform == "linux":
        try:
            _nvtx = _Nvtx()
        except (Error, OSError, AttributeError) as error:
            warnings.warn(f"ranges and steps are not recorded: {error}", TraceWarning, stacklevel=2)


class range:
    """Names a part of the program, as `with kerneltrail.range("load"):` or as `@kerneltrail.range("load")`."""

    __slots__ = ("_name",)

    def __init__(self, name: str) -> None:
        self._name = name

    def __enter__(self) -> None:
        if _nvtx:
            _nvtx.push(_encoded(self._name))

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if _nvtx:
            _nvtx.pop()

    def __call__(self, function: _Function) -> _Function:
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError("a generator runs after its call has returned; put a range around the loop that reads it")
        name = _encoded(self._name)

        def call(*arguments: Any, **keywords: Any) -> Any:
            if not _nvtx:
                return function(*arguments, **keywords)
            _nvtx.push(name)
            try:
                return function(*arguments, **keywords)
            finally:
                _nvtx.pop()

        # Tasks take turns on one thread, so their ranges do not nest.
        async def wait_for(*arguments: Any, **keywords: Any) -> Any:
            if not _nvtx:
                return await function(*arguments, **keywords)
            begun = _nvtx.begin(name)
            try:
                return await function(*arguments, **keywords)
            finally:
                _nvtx.end(begun)

        return cast(_Function, functools.wraps(function)(wait_for if inspect.iscoroutinefunction(function) else call))


def step() -> None:
    """Begins the next iteration of the main loop, and ends the one before."""
    if _nvtx:
        _nvtx.end_step()
        _nvtx.step = _nvtx.begin(b"step")


def end_step() -> None:
    if _nvtx:
        _nvtx.end_step()


def command(text: str) -> str:
    """Sends the recorder a command of `kerneltrail control`, and gives its answer."""
    control = waiting_library().kerneltrailControl
    control.restype = ctypes.c_char_p
    reply: bytes | None = control(_socket, text.encode())
    if reply is None:
        raise Error("the recorder does not answer")
    if not reply.startswith(b"+"):
        raise Error(os.fsdecode(reply[1:]))
    return os.fsdecode(reply[1:])


def _try(text: str) -> str | None:
    """A program goes on whatever becomes of its recorder."""
    try:
        return command(text)
    except (Error, OSError) as error:
        warnings.warn(f"cannot {text} the recording: {error}", TraceWarning, stacklevel=3)
        return None


def start() -> bool:
    """Starts recording, as after `record --start-paused`. Says whether a recorder did so."""
    return _try("start") is not None if _socket else False


def stop() -> bool:
    """Pauses recording. Says whether a recorder did so."""
    if not _socket:
        return False
    end_step()
    return _try("stop") is not None


def snapshot() -> Path | None:
    """Gives a trace that holds all that is kept so far, or None without a recorder.

    With `record --keep-last` that is a new file. Otherwise it is the recording itself, which goes on growing.
    """
    path = _try("snapshot") if _socket else None
    return Path(path) if path else None


attach()
