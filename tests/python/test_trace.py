import contextlib
import gc
import multiprocessing
import os
import pickle
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import duckdb
import kerneltrail
import polars
import pyarrow
import pytest
from conftest import ROOT, TOUR, run_json, write_rank
from kerneltrail import _client

TABLES = ["events", "kernels", "steps", "collectives", "memory", "frames"]
RECORDINGS = [TOUR, *sorted((ROOT / "tests/model/store").glob("*.ktrace"))]
pytestmark = pytest.mark.filterwarnings("ignore::kerneltrail.TraceWarning")


def test_answers_are_those_of_the_command_line():
    trace = kerneltrail.open(TOUR)
    assert trace.info() == run_json("info", TOUR)
    assert trace.analyze(what_if={"tiled_matmul": 3}) == run_json("analyze", TOUR, "--what-if", "tiled_matmul=3")
    assert kerneltrail.diff(trace, TOUR, fail_above=2) == run_json("diff", TOUR, TOUR, "--fail-above", "2")
    for report, _ in trace._handle.json("catalog")["reports"]:
        assert trace.stats(report).to_arrow().to_pylist() == run_json("stats", TOUR, "-r", report), report
    part = kerneltrail.open(TOUR, start="530ms", end="540ms")
    assert part.stats().rows() == run_json("stats", TOUR, "--from", "530ms", "--to", "540ms")
    assert sum(row["count"] for row in part.stats().rows()) == part.table("kernels").to_arrow().num_rows < 473


def test_declared_keys_exist():
    trace = kerneltrail.open(TOUR)
    analysis = trace.analyze()
    for kind, value in [
        (kerneltrail.Info, trace.info()),
        (kerneltrail.Analysis, analysis),
        (kerneltrail.Finding, analysis["findings"][0]),
        (kerneltrail.Diff, kerneltrail.diff(trace, trace)),
    ]:
        assert kind.__annotations__.keys() <= value.keys()


@pytest.mark.parametrize("path", RECORDINGS, ids=lambda path: path.name)
def test_tables_are_valid_arrow_and_agree_with_the_reports(path):
    trace = kerneltrail.open(path)
    for name in TABLES:
        trace.table(name).to_arrow().validate(full=True)
    events = trace.query("SELECT start_ns, duration_ns, name, correlation FROM events").rows()
    listed = [{key: row[key] for key in events[0]} for row in trace.stats("events").rows()]
    assert sorted(map(str, events)) == sorted(map(str, listed))
    by_name = trace.query("SELECT name, sum(duration_ns) AS total_ns FROM kernels GROUP BY ALL").rows()
    assert {row["name"]: row["total_ns"] for row in by_name} == {
        row["name"]: row["total_ns"] for row in trace.stats("kernels").rows()
    }
    for table in ("kernels", "collectives", "memory"):
        strays = f"""SELECT count(*) AS n FROM {table} t LEFT JOIN events e USING (event_id)
                     WHERE (t.name, t.start_ns) IS DISTINCT FROM (e.name, e.start_ns)"""
        assert trace.query(strays).rows() == [{"n": 0}]


def test_every_reader_gets_all_batches(many_events):
    events = kerneltrail.open(many_events).events()
    expected = sum(i % 7 + 1 for i in range(123, 600_000, 40_000))
    frame = polars.DataFrame(events)
    assert frame.height == 600_000
    assert frame.filter(polars.col("name") == "k123")["duration_ns"].sum() == expected
    pandas_frame = events.to_pandas()
    assert pandas_frame[pandas_frame["name"] == "k123"]["duration_ns"].sum() == expected
    assert duckdb.sql("SELECT sum(duration_ns) FROM events WHERE name = 'k123'").fetchall() == [(expected,)]
    batches = list(pyarrow.RecordBatchReader.from_stream(events))
    assert len(batches) > 1
    assert [name for batch in batches for name in batch["name"].to_pylist()] == [
        f"k{i % 40000}" for i in range(600_000)
    ]


def test_kernels_have_their_step_range_and_call(tmp_path):
    trace = kerneltrail.open(write_rank(tmp_path / "run.json"))
    rows = trace.query("""SELECT step, range, call.name AS call FROM kernels JOIN events call ON call.event_id = call_id
                          WHERE kernels.name = 'gemm' ORDER BY kernels.start_ns""").rows()
    assert rows == [{"step": i + 1, "range": f"ProfilerStep#{i}", "call": "cudaLaunchKernel"} for i in range(6)]
    assert [row["duration_ns"] for row in trace.table("steps").rows()] == trace.analyze()["steps"]["durations_ns"]


def test_collectives_say_who_came_last(job):
    rows = kerneltrail.open(job).query("""SELECT rank, count(*) FILTER (came_last) AS last, max(wait_ns) AS wait_ns
                                          FROM collectives GROUP BY ALL ORDER BY rank""")
    assert [tuple(row.values()) for row in rows.rows()] == [
        (0, 0, 400_000),
        (1, 0, 400_000),
        (2, 6, 0),
        (3, 0, 400_000),
    ]


def test_bad_input_raises_its_cause(tmp_path):
    (tmp_path / "empty").touch()
    trace = kerneltrail.open(TOUR)
    for cause, ask in [
        ("No such file", lambda: kerneltrail.open(tmp_path / "none")),
        ("is empty", lambda: kerneltrail.open(tmp_path / "empty")),
        ("is no time", lambda: kerneltrail.open(TOUR, start="soon")),
        ("no report 'kernel'", lambda: trace.stats("kernel")),
        ("no table 'kernel'", lambda: trace.table("kernel")),
        ("no column 'nam'", lambda: trace.events(["nam"])),
        ("named twice", lambda: trace.events(["name", "name"])),
        ("zero byte", lambda: trace.stats("a\0b")),
        ("steps need two", lambda: trace.analyze(step="nothing")),
        ("one of the files to read", lambda: trace.export(TOUR, force=True)),
    ]:
        with pytest.raises(kerneltrail.Error, match=cause):
            ask()
    with pytest.raises(TypeError, match="pass its path"):
        pickle.dumps(trace)


@pytest.mark.filterwarnings("default")
def test_a_cut_file_warns(tmp_path):
    whole = write_rank(tmp_path / "run.json").read_bytes()
    (tmp_path / "cut.json").write_bytes(whole[: len(whole) // 2])
    with pytest.warns(kerneltrail.TraceWarning):
        assert not kerneltrail.open(tmp_path / "cut.json").info()["complete"]


def test_paths_follow_the_working_folder_and_may_hold_any_bytes(tmp_path, monkeypatch):
    kerneltrail.open(TOUR)
    name = os.fsdecode(b"--caf\xe9.json")
    write_rank(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert kerneltrail.open(name).info()["kernel_count"] == 12


def test_a_table_outlives_its_trace():
    with kerneltrail.open(TOUR) as trace:
        kernels = trace.table("kernels")
    with pytest.raises(kerneltrail.Error, match="closed"):
        trace.info()
    del trace
    gc.collect()
    assert kernels.to_arrow().num_rows == 473


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_and_forked_children_share_a_trace():
    trace = kerneltrail.open(TOUR)
    child = multiprocessing.get_context("fork").Process(target=lambda: (trace.info(), trace.close()))
    child.start()
    child.join()
    assert child.exitcode == 0
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: trace.table("kernels").to_arrow().num_rows, range(32))) == {473}


def test_the_end_of_the_model_s_process_is_an_error(many_events):
    trace = kerneltrail.open(many_events)
    reader = pyarrow.RecordBatchReader.from_stream(trace.events())
    process = _client.shared_client()._process
    process.kill()
    process.wait()
    with pytest.raises(OSError, match="process that held the trace"):
        reader.read_all()
    with pytest.raises(kerneltrail.Error, match="open the trace again"):
        trace.info()
    assert kerneltrail.open(TOUR).info()["kernel_count"] == 473


def interrupted(work):
    timer = threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        # A library first reports its stream's error, and Python raises KeyboardInterrupt at its next chance.
        with contextlib.suppress(OSError):
            work()
        time.sleep(60)
    timer.join()


def test_ctrl_c_stops_waiting_and_leaves_the_trace_usable(many_events):
    trace = kerneltrail.open(many_events)
    interrupted(lambda: trace.query("SELECT sum(hash(a.start_ns + b.range)) FROM events a, range(1_000_000_000) b"))
    reader = pyarrow.RecordBatchReader.from_stream(trace.events())
    process = _client.shared_client()._process
    process.send_signal(signal.SIGSTOP)  # So that these two would wait for ever.
    try:
        interrupted(trace.analyze)
        interrupted(reader.read_all)
    finally:
        process.send_signal(signal.SIGCONT)
    assert trace.info()["kernel_count"] == 600_000


def test_the_overview_keeps_names_as_text(tmp_path):
    overview = kerneltrail.open(write_rank(tmp_path / "run.json", name='"><script>alert(1)</script>')).overview()
    assert "alert(1)" in str(overview)
    assert "<script>alert" not in overview.html()
    assert overview._repr_html_().count("<") == 2
