"""Records a part of this very process, such as a notebook's cell.

CUDA loads a profiler only when it starts, and learns of it from the environment. So `prepare` starts a paused recorder
around a program that does nothing but tell that environment, and adopts it.
"""

import atexit
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from . import _annotations, _cuda
from ._errors import Error, TraceWarning
from ._installation import program
from ._trace import PathLike, Trace

if TYPE_CHECKING:
    from typing_extensions import Self

_VARIABLES = ("CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH", "KERNELTRAIL_SOCKET")
_PLACEHOLDER = (
    "import json, os, sys; print(json.dumps({name: os.environ[name] for name in sys.argv[1:]}), flush=True); "
    "sys.stdin.read()"
)
_TOO_LATE = (
    "CUDA has already started in this process, and it takes a profiler only when it starts. Restart the kernel, and "
    "run %load_ext kerneltrail or kerneltrail.prepare() before anything uses the GPU, even torch.cuda.is_available()."
)

_recorder: "subprocess.Popen[bytes] | None" = None


def _finish(folder: str, owner: int) -> None:
    if os.getpid() == owner and _recorder is not None:
        _recorder.kill()
        _recorder.communicate()
        shutil.rmtree(folder, ignore_errors=True)


def prepare(*flags: str) -> None:
    """Makes this process ready for `record`. It must come before CUDA starts. Flags are those of `kerneltrail record`.

    It does nothing where the process already has a recorder.
    """
    global _recorder
    if "KERNELTRAIL_SOCKET" in os.environ:
        if flags:
            raise Error("this process already has a recorder, whose settings cannot change; restart the kernel")
        return
    if _cuda.has_started():
        raise Error(_TOO_LATE)
    folder = tempfile.mkdtemp(prefix="kerneltrail-")
    with open(os.path.join(folder, "messages"), "w+") as messages:
        # The flight recorder bounds what a long session keeps, and its snapshots are whole files.
        command = [program(), "record", "--quiet", "--start-paused", "--keep-last=1h", "-o", "session.ktrace", *flags]
        recorder = subprocess.Popen(
            [*command, "--", sys.executable, "-I", "-S", "-c", _PLACEHOLDER, *_VARIABLES],
            cwd=folder,
            env={**os.environ, "KERNELTRAIL_RECORDS_PARENT": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=messages,
            start_new_session=True,  # Interrupting a cell must not end it.
        )
        assert recorder.stdout is not None
        if not (line := recorder.stdout.readline()).startswith(b"{"):
            recorder.communicate()
            messages.seek(0)
            shutil.rmtree(folder)
            raise Error(f"cannot start the recorder: {messages.read().strip().removeprefix('kerneltrail: ')}")
    _recorder = recorder
    atexit.register(_finish, folder, os.getpid())
    os.environ.update(json.loads(line))
    _annotations.attach()


class Recording:
    """Made by `kerneltrail.record`."""

    trace: Trace
    """What the block did. It is set when the block ends, even by an exception."""

    def __init__(self, output: PathLike | None, force: bool) -> None:
        self._output = output
        self._force = force

    def __enter__(self) -> "Self":
        if self._output is not None and not self._force and os.path.exists(self._output):
            raise Error(f"{self._output} exists; give the recording another name, or force it to replace the file")
        if self._output is not None and not os.access(os.path.dirname(os.path.abspath(self._output)), os.W_OK):
            raise Error(f"cannot write {self._output}: its folder is missing or read-only")
        prepare()
        self._was_paused = _annotations.command("status") == "paused"
        _cuda.synchronize()
        if self._was_paused:
            _annotations.end_step()
        self._start_ns = time.monotonic_ns()  # The recorder's clock.
        _annotations.command("start")
        return self

    def __exit__(self, *error: object) -> None:
        _cuda.synchronize()
        _annotations.end_step()
        _annotations.command("stop")
        try:
            session = Path(_annotations.command("snapshot"))
            self.trace = self._own_part(session)
            if _recorder is not None:
                session.unlink()
        finally:
            if not self._was_paused:
                _annotations.command("start")
        for line in self.trace.warnings:
            warnings.warn(line, TraceWarning, stacklevel=2)
        if self._output is not None:
            self.trace.export(self._output, force=self._force)

    def _own_part(self, session: Path) -> Trace:
        """The session's file also holds the blocks that were recorded before."""
        with Trace([session]) as whole:
            # A block that did nothing began after the last event.
            start_ns = min(self._start_ns - whole._origin_ns, whole.info()["duration_ns"] or 0)
        with tempfile.TemporaryDirectory(prefix="kerneltrail-") as folder:
            path = Path(folder, "recording.ktrace")
            with Trace([session], ["--from", f"{start_ns}ns"] if start_ns > 0 else []) as part:
                part.export(path)
            return Trace([path])


def record(output: PathLike | None = None, *, force: bool = False) -> Recording:
    """Records a block: `with kerneltrail.record() as recording:`. Afterwards, `recording.trace` holds it.

    Either this or `prepare` must come before CUDA starts. `output` also saves the trace, and `force` replaces a file.
    """
    return Recording(output, force)
