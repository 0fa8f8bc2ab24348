"""A trace, and the questions that it answers. The answers are those of the command line, from the same code."""

import html
import linecache
import math
import os
import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ._client import Handle, shared_client
from ._errors import Error, TraceWarning
from ._sql import Answer
from ._table import Table, TraceTable
from ._types import Analysis, Diff, Info

if TYPE_CHECKING:
    from typing_extensions import Self

PathLike = str | os.PathLike[str]


def _absolute(path: PathLike) -> str:
    """The other process has its own working folder."""
    return os.path.join(os.getcwd(), os.path.expanduser(path))


def _with_cell_names(text: str) -> str:
    """Jupyter runs each cell under the name of a temporary file. This calls it as a traceback does: In[3]."""
    if "IPython" not in sys.modules or not (shell := sys.modules["IPython"].get_ipython()):
        return text
    for path in list(linecache.cache):
        if label := shell.compile.format_code_name(path):
            text = text.replace(path, label[1]).replace(os.path.basename(path), label[1])
    return text


class Overview:
    """What `kerneltrail analyze` says: as text when printed, and as its HTML report in a notebook."""

    def __init__(self, trace: Handle, step: str) -> None:
        self._trace = trace
        self._step = step

    def __repr__(self) -> str:
        return _with_cell_names(self._trace.text("analyze", "table", self._step))

    def html(self) -> str:
        """One page that needs no other file."""
        return _with_cell_names(self._trace.text("analyze", "html", self._step))

    def _repr_html_(self) -> str:
        # In a frame of its own, the page neither restyles the notebook nor can reach into it. Without a base, its
        # links to its own parts would lead to the notebook's address.
        page = self.html().replace("<head>", '<head><base href="about:srcdoc">', 1)
        return (
            '<iframe title="KernelTrail overview" sandbox="allow-scripts allow-popups" '
            f'style="width: 100%; height: 40rem; border: 0" srcdoc="{html.escape(page)}"></iframe>'
        )


class Trace:
    """Made by `kerneltrail.open`. Its memory is freed once it is closed or collected, and its tables are too."""

    def __init__(self, paths: Sequence[PathLike], flags: Sequence[str] = ()) -> None:
        self.paths = [Path(_absolute(path)) for path in paths]
        client = shared_client()
        reply = client.json("open", *flags, "--", *map(str, self.paths))
        self._handle = Handle(client, reply["handle"])
        self._events: int = reply["events"]
        self._origin_ns: int = reply["origin_ns"]
        self.warnings: list[str] = [line.removeprefix("warning: ") for line in reply["warnings"]]

    def __repr__(self) -> str:
        return f"<kerneltrail.Trace of {', '.join(path.name for path in self.paths)} with {self._events:,} events>"

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._handle.release()

    def info(self) -> Info:
        """The runs, devices, totals and notices, as `kerneltrail info` gives them."""
        info: Info = self._handle.json("info", "json")
        return info

    def stats(self, report: str = "kernels") -> Table:
        """A table of `kerneltrail stats`, such as "kernels", "copies", "lines" or "modules"."""
        return TraceTable(self._handle, "stats", report)

    def table(self, name: str, columns: Iterable[str] = ()) -> Table:
        """One of the tables of docs/sql.md. Naming the columns saves the time and memory of the others."""
        return TraceTable(self._handle, "table", name, *([columns] if isinstance(columns, str) else columns))

    def events(self, columns: Iterable[str] = ()) -> Table:
        """Every event, track by track."""
        return self.table("events", columns)

    def query(self, sql: str, parameters: Sequence[object] | None = None) -> Table:
        """Runs one SELECT. Each `?` in it stands for one of the parameters, which is how to pass a name."""
        return Answer(self._handle, sql, parameters)

    def analyze(self, *, step: str = "", what_if: Mapping[str, float] | None = None) -> Analysis:
        """What to fix and what it would save. `what_if` gives the run's time if kernels were so many times as fast."""
        if not isinstance(what_if, Mapping | None):
            raise TypeError('what_if maps kernels to factors, as in {"gemm": 2}')
        questions = [f"{kernel}={factor}" for kernel, factor in (what_if or {}).items()]
        analysis: Analysis = self._handle.json("analyze", "json", step, *questions)
        return analysis

    def overview(self, *, step: str = "") -> Overview:
        return Overview(self._handle, step)

    def export(self, path: PathLike, *, force: bool = False, table: str = "", run: str = "") -> None:
        """Writes the format that the name's ending gives, as `kerneltrail export` does. A folder gets Parquet."""
        target = os.path.join(_absolute(path), "") if os.path.isdir(path) else _absolute(path)
        words = (target, "force" if force else "", table, run or self.paths[0].stem, *map(str, self.paths))
        self._handle.text("export", *words)


def open(
    *paths: PathLike,
    start: str | None = None,
    end: str | None = None,
    step: str | None = None,
    strict: bool = False,
    flags: Sequence[str] = (),
) -> Trace:
    """Opens files of any format that KernelTrail reads, or folders of them, as one trace.

    `start` and `end`, such as "1.5s", choose a part. `step` names the range or kernel with which each step begins.
    `flags` are the command line's others for reading, such as `["--time-unit", "us"]`.
    """
    if not paths:
        raise TypeError("open() needs a path")
    if isinstance(flags, str):
        raise TypeError('flags is a list, as in ["--time-unit", "us"]')
    if refused := {"-", "--", "-h", "--help"}.intersection(flags):
        raise Error(f"{refused.pop()} is no flag for reading a trace")
    if not all(map(os.fspath, paths)):
        raise Error("a path is empty")
    given = {"--from": start, "--to": end, "--step": step}
    named = [word for flag, value in given.items() if value not in (None, "") for word in (flag, value)]
    trace = Trace(paths, [*map(str, named), *["--strict"] * strict, *flags])
    for line in trace.warnings:
        warnings.warn(line, TraceWarning, stacklevel=2)
    return trace


def diff(before: Trace | PathLike, after: Trace | PathLike, *, step: str = "", fail_above: float | None = None) -> Diff:
    """What changed between two runs. With `fail_above`, a percentage, the key "gate" says whether `after` passes."""
    if fail_above is not None and not (math.isfinite(fail_above) and fail_above >= 0):
        raise ValueError(f"fail_above is a percentage from 0 up, not {fail_above}")
    traces = [run if isinstance(run, Trace) else open(run) for run in (before, after)]
    first, second = (trace._handle for trace in traces)
    if first.client is not second.client:
        raise Error("the process that held one of these traces has ended; open both again")
    limit = "" if fail_above is None else repr(float(fail_above))
    changes: Diff = first.json("diff", second.name, "json", step, limit)
    changes.setdefault("gate", None)
    return changes
