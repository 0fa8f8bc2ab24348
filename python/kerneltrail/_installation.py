"""Finds the native parts. pip and `cmake --install` alike put them in bin/ and lib/ of a folder above this package."""

import ctypes
import functools
import os
import signal
import subprocess
import sys
from pathlib import Path

from ._errors import Error

_LIBRARY = "lib/kerneltrail/libkerneltrail-python" + (".dll" if sys.platform == "win32" else ".so")


@functools.cache
def prefix() -> Path:
    package = Path(__file__).absolute().parent
    for folder in package.parents:
        if (folder / _LIBRARY).exists():
            return folder
    raise Error(
        f"no folder above {package} has {_LIBRARY}; install KernelTrail again into a virtual environment or with "
        "--user, since pip's --target leaves that folder out"
    )


def program() -> str:
    return str(prefix() / "bin/kerneltrail")


def become(path: str) -> None:
    """Runs a program in place of this one, with the same arguments."""
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, which a recorded program must not inherit.
        signal.signal(number, signal.SIG_DFL)
    os.execv(path, [path, *sys.argv[1:]])


def version() -> str:
    return subprocess.check_output([program(), "--version"], text=True).split()[-1]


@functools.cache
def library() -> ctypes.PyDLL:
    """Its functions keep the interpreter's lock, so they must not wait."""
    return ctypes.PyDLL(str(prefix() / _LIBRARY))


@functools.cache
def waiting_library() -> ctypes.CDLL:
    """The same, for functions that let other threads run meanwhile."""
    return ctypes.CDLL(str(prefix() / _LIBRARY))
