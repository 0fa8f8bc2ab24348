"""These tests use whichever `kerneltrail` package is installed: that of the build, or a wheel."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from kerneltrail._installation import prefix, program

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("KERNELTRAIL_BUILD", ROOT / "build"))
TOUR = prefix() / "share/kerneltrail/tour.ktrace"


def run(*words, status=0, **options):
    """Runs the command line."""
    done = subprocess.run(
        [program(), *map(str, words)], capture_output=True, text=True, timeout=120, check=False, **options
    )
    assert done.returncode == status, done.stderr
    return done


def run_json(*words):
    return json.loads(run(*words, "--format", "json").stdout)


def write_rank(path, rank=None, *, steps=6, late=False, name="gemm", start=0):
    """One rank of a job in PyTorch's format. Each step is a kernel, and an all-reduce that ends with the others'."""
    events = []
    for step in range(steps):
        start += 1000
        work = 600 if late else 200
        host = {"ph": "X", "pid": 100 + (rank or 0), "tid": 1}
        events.append({**host, "cat": "user_annotation", "name": f"ProfilerStep#{step}", "ts": start, "dur": 990})
        kernels = [(name, start + 20, work), ("ncclDevKernel_AllReduce_Sum_f32_RING_LL", start + 20 + work, 900 - work)]
        for index, (kernel, at, duration) in enumerate(kernels):
            link = {"correlation": 2 * step + index + 1}
            call = {"cat": "cuda_runtime", "name": "cudaLaunchKernel", "ts": start + 1 + 5 * index, "dur": 3}
            events.append({**host, **call, "args": link})
            gpu = {"ph": "X", "cat": "kernel", "pid": 0, "tid": 7, "args": {**link, "device": 0, "stream": 7}}
            events.append({**gpu, "name": kernel, "ts": at, "dur": duration})
    job = {} if rank is None else {"distributedInfo": {"rank": rank, "world_size": 4, "backend": "nccl"}}
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"schemaVersion": 1, **job, "traceEvents": events}))
    return path


@pytest.fixture
def job(tmp_path):
    """Four ranks, of which the third is always late."""
    for rank in range(4):
        write_rank(tmp_path / "job" / f"rank{rank}.json", rank, late=rank == 2)
    return tmp_path / "job"


@pytest.fixture(scope="session")
def many_events(tmp_path_factory):
    """More rows than one batch holds, and more names than one dictionary does."""
    path = tmp_path_factory.mktemp("many") / "many.csv"
    with path.open("w") as table:
        print("name,start (ns),duration (ns),stream", file=table)
        table.writelines(f"k{i % 40000},{10 * i},{i % 7 + 1},7\n" for i in range(600_000))
    return path


@pytest.fixture
def on_stand_in(tmp_path):
    """Runs Python code with a simulated GPU, which `gpu("launch=3", "sync")` drives. `record` holds flags."""
    if not (BUILD / "tests/programs/libscript.so").exists():
        pytest.skip("this build has no collector")
    preamble = f"""
import ctypes, kerneltrail
SCRIPT = {str(BUILD / "tests/programs/libscript.so")!r}
def gpu(*steps):
    for step in steps:
        ctypes.CDLL(SCRIPT).runStep(step.encode())
"""

    def run_code(code, record=None):
        recorder = [] if record is None else [program(), "record", "-q", "-o", "run.ktrace", *record, "--"]
        environment = {**os.environ, "LD_LIBRARY_PATH": str(BUILD / "tests/stand-in"), "IPYTHONDIR": str(tmp_path)}
        command = [*recorder, sys.executable, "-c", preamble + code]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=120, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    return run_code
