"""The calls that a program makes, and recording within a process."""

import asyncio
import subprocess
import sys

import kerneltrail
import pytest


def values(path, sql):
    return [tuple(row.values()) for row in kerneltrail.open(path).query(sql).rows()]


def test_without_a_recorder_nothing_happens():
    @kerneltrail.range("add")
    def add(a, *, b):
        """Adds."""
        return a + b

    @kerneltrail.range("wait")
    async def wait():
        return 3

    with pytest.raises(KeyError), kerneltrail.range("outer"):
        kerneltrail.step()
        raise KeyError
    assert (add(1, b=2), add.__doc__, asyncio.run(wait())) == (3, "Adds.", 3)
    assert (kerneltrail.start(), kerneltrail.stop(), kerneltrail.snapshot()) == (False, False, None)
    with pytest.raises(TypeError, match="generator"):
        kerneltrail.range("rows")(lambda: (yield))


def test_importing_loads_nothing_large():
    code = "import kerneltrail, sys; print('duckdb' in sys.modules, 'libkerneltrail' in open('/proc/self/maps').read())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False False\n"


def test_ranges_and_steps(on_stand_in, tmp_path):
    code = """
import asyncio
@kerneltrail.range("backward é")
def backward():
    gpu("launch=2", "sync")
    raise KeyError
@kerneltrail.range("task")
async def task():
    await asyncio.sleep(0.01)
async def tasks():
    await asyncio.gather(task(), task())
gpu("init")
asyncio.run(tasks())
for _ in range(5):
    kerneltrail.step()
    with kerneltrail.range("forward"):
        gpu("launch=1", "sync")
    try:
        backward()
    except KeyError:
        pass
"""
    on_stand_in(code, record=[])
    path = tmp_path / "run.ktrace"
    assert values(path, "SELECT range, count(*) FROM kernels GROUP BY ALL ORDER BY 1") == [
        ("backward é", 10),
        ("forward", 5),
    ]
    assert values(path, "SELECT step, count(*) FROM kernels GROUP BY ALL ORDER BY 1") == [(i, 3) for i in range(1, 6)]
    assert values(path, "SELECT count(*) FROM events WHERE name = 'task' OR unfinished") == [(2,)]
    assert kerneltrail.open(path).analyze()["steps"]["name"] == "step"


def test_start_stop_and_snapshot(on_stand_in, tmp_path):
    code = """
gpu("launch=1", "sync")
assert kerneltrail.start()
gpu("launch=3", "sync")
assert kerneltrail.stop()
print(kerneltrail.snapshot())
gpu("launch=5", "sync")
assert kerneltrail.start()
gpu("launch=7", "sync")
"""
    snapshot = on_stand_in(code, record=["--start-paused", "--keep-last", "100s"]).stdout.strip()
    assert values(snapshot, "SELECT count(*) FROM kernels") == [(3,)]
    assert values(tmp_path / "run.ktrace", "SELECT count(*) FROM kernels") == [(10,)]


def test_a_program_outlives_its_recorder(on_stand_in):
    code = """
kerneltrail.prepare()
kerneltrail._recording._recorder.kill()
kerneltrail._recording._recorder.wait()
with kerneltrail.range("on"):
    assert not kerneltrail.start()
"""
    assert "the recorder does not answer" in on_stand_in(code).stderr


def test_each_block_gets_its_own_trace(on_stand_in, tmp_path):
    code = """
import warnings
warnings.simplefilter("error", kerneltrail.TraceWarning)
with kerneltrail.record() as nothing:
    pass
with kerneltrail.record() as first:
    gpu("launch=2")
gpu("launch=100")
with kerneltrail.record("second.ktrace") as second, kerneltrail.range("mine"):
    gpu("launch=3")
with kerneltrail.record() as third:
    pass
print([(it.trace.info()["kernel_count"], it.trace.info()["complete"]) for it in (nothing, first, second, third)])
"""
    assert on_stand_in(code).stdout == "[(0, True), (2, True), (3, True), (0, True)]\n"
    assert values(tmp_path / "second.ktrace", "SELECT range, count(*) FROM kernels GROUP BY ALL") == [("mine", 3)]


def test_a_block_is_recorded_under_the_programs_own_command(on_stand_in):
    code = """
import sys
with kerneltrail.record() as recording:
    gpu("launch=1")
(run,) = recording.trace.info()["runs"]
assert run["command"] == sys.orig_argv, run["command"]
print("same")
"""
    assert on_stand_in(code).stdout == "same\n"


def test_mistakes_are_refused_before_any_work(tmp_path):
    with pytest.raises(kerneltrail.Error, match="folder is missing"), kerneltrail.record(tmp_path / "no/run.ktrace"):
        pytest.fail("the block ran")
    with pytest.raises(TypeError, match="is a list"):
        kerneltrail.open("run.ktrace", flags="--strict")
    with pytest.raises(kerneltrail.Error, match="no flag"):
        kerneltrail.open("run.ktrace", flags=["-"])
    with pytest.raises(kerneltrail.Error, match="empty"):
        kerneltrail.open("")


def test_it_says_when_cuda_has_already_started(on_stand_in):
    code = """
gpu("init")
try:
    kerneltrail.prepare()
except kerneltrail.Error as error:
    print(error)
"""
    assert "Restart the kernel" in on_stand_in(code).stdout


def test_a_notebook_records_a_cell(on_stand_in):
    code = """
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
shell = InteractiveShell.instance(user_ns={"gpu": gpu})
shell.display_formatter.active_types = ["text/plain", "text/html"]
shell.run_cell("%load_ext kerneltrail").raise_error()
with capture_output() as shown:
    shell.run_cell("%%kerneltrail cell\\nanswer = 42\\ngpu('launch=4')").raise_error()
assert "step_kernel" in shown.outputs[0].data["text/html"]
assert (shell.user_ns["answer"], shell.user_ns["cell"].info()["kernel_count"]) == (42, 4)
assert not shell.run_cell("%%kerneltrail\\ngpu('launch=1')\\n1 / 0").success
assert shell.user_ns["trace"].info()["kernel_count"] == 1
"""
    assert "ZeroDivisionError" in on_stand_in(code).stdout


def test_jupyter_shows_cells_by_number_and_runs_sql(on_stand_in):
    """A real kernel names its cells by temporary files, and DuckDB behaves differently in it."""
    pytest.importorskip("ipykernel")
    code = """
import os
from jupyter_client import KernelManager
manager = KernelManager(transport="ipc", ip=os.path.abspath("kernel"))
manager.start_kernel()
client = manager.client()
client.start_channels()
shown = []
def run(cell):
    reply = client.execute_interactive(cell, timeout=100, output_hook=lambda message: shown.append(message["content"]))
    assert reply["content"]["status"] == "ok", reply["content"]
try:
    client.wait_for_ready(100)
    run("%load_ext kerneltrail")
    run(f"import ctypes\\ndef work(): ctypes.CDLL({SCRIPT!r}).runStep(b'launch=4')")
    run("%%kerneltrail\\nwork()")
    run("assert trace.query('SELECT count(*) AS n FROM kernels').rows() == [{'n': 4}]")
finally:
    manager.shutdown_kernel()
(page,) = [content["data"]["text/html"] for content in shown if "data" in content]
print("In[2]" in page, "about:srcdoc" in page)
"""
    assert on_stand_in(code).stdout == "True True\n"
