"""What a user does with the zip, in folders whose names have spaces and three scripts."""

import json
import shutil
import subprocess
import tarfile
import time
import zipfile

import pytest
from conftest import DRIVE, ROOT, on_windows

TOUR = ROOT / "resources/tour.ktrace"
MODELS = sorted((ROOT / "tests/data/models").glob("*.ktrace"))
SCRIPTED = ROOT / "build/tests/programs/scripted"


def on_linux(*arguments):
    return json.loads(subprocess.check_output([ROOT / "build/bin/kerneltrail", *arguments, "--format", "json"]))


def rank(number):
    kernel = {"ph": "X", "cat": "kernel", "name": "k", "pid": 0, "tid": 7, "ts": 1, "dur": 1}
    return json.dumps({"distributedInfo": {"rank": number}, "traceEvents": [kernel]})


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@pytest.mark.parametrize("trace", [TOUR, *MODELS], ids=lambda path: path.stem)
def test_answers_equal_those_of_linux(windows, trace):
    assert windows.json("stats", on_windows(trace)) == on_linux("stats", trace)
    assert windows.json("analyze", on_windows(trace))["findings"] == on_linux("analyze", trace)["findings"]


@pytest.mark.parametrize("extension", ["ktrace", "csv", "json", "json.gz", "sqlite", "ktpack"])
def test_exports_open_again(windows, extension):
    path = on_windows(windows.folder / f"след #1 50%.{extension}")
    windows.run("export", TOUR, "-o", path)
    assert "--force" in windows.run("export", TOUR, "-o", path, status=2)
    windows.run("export", TOUR, "-o", path, "--force")
    assert len(list(windows.folder.iterdir())) == 1
    assert windows.json("info", path)["kernel_count"] == on_linux("info", TOUR)["kernel_count"]


@pytest.mark.parametrize("extension", ["ktrace", "sqlite", "ktpack"])
def test_network_shares(windows, extension):
    """Wine takes this folder for the share."""
    share = DRIVE.parent / "dosdevices/unc/server/share"
    share.mkdir(parents=True, exist_ok=True)
    path = rf"\\server\share\след.{extension}"
    windows.run("export", TOUR, "-o", path, "--force")
    assert (share / f"след.{extension}").is_file()
    assert windows.json("info", path)["kernel_count"] == on_linux("info", TOUR)["kernel_count"]


def test_standard_streams_carry_bytes(windows):
    printed = windows.run("stats", "-", "--format", "json", given=TOUR.read_bytes())
    assert "\r" not in printed
    assert json.loads(printed) == on_linux("stats", TOUR)


def test_patterns_are_expanded(windows):
    for number in range(3):
        (windows.folder / f"ранг{number}.json").write_text(rank(number))
    assert windows.json("info", "ранг*.json")["kernel_count"] == 3
    assert windows.json("info", on_windows(windows.folder / "ранг?.json"))["kernel_count"] == 3
    assert "none*.json" in windows.run("info", "none*.json", status=2)


def test_archives_with_names_that_windows_forbids(windows):
    names = ["at 12:30/a.json", "at 12:30/nul.json", "at 12:30/x\\..\\..\\..\\up.json", "at 12:30/ранг.json"]
    with zipfile.ZipFile(windows.folder / "a.zip", "w") as packed, tarfile.open(windows.folder / "a.tar", "w") as tar:
        for number, name in enumerate(names):
            (windows.folder / "member").write_text(rank(number))
            packed.write(windows.folder / "member", name)
            tar.add(windows.folder / "member", name)
    for archive in ("a.zip", "a.tar"):
        info = windows.json("info", archive)
        assert info["kernel_count"] == len(names)
        assert any(run["file"].endswith("ранг.json") for run in info["runs"])


def test_sql_and_parquet(windows):
    sql = "SELECT name, count(*) AS n, 'я' AS word FROM kernels GROUP BY 1 ORDER BY 1"
    assert windows.json("query", TOUR, sql) == on_linux("query", TOUR, sql)
    assert "nothing" in windows.run("query", TOUR, "SELECT * FROM nothing", status=2)
    windows.run("export", TOUR, "-o", "след.parquet")
    assert (windows.folder / "след.parquet").read_bytes().startswith(b"PAR1")


def test_local_programs_are_refused_with_the_remedy(windows):
    assert "--host" in windows.run("record", "--", "app.exe", status=125)
    assert "Linux" in windows.run("debug", "--", "app.exe", status=125)
    assert "Linux" in windows.run("check", "--", "app.exe", status=2)
    assert not windows.json("doctor")["can_record_gpu"]


def test_records_on_linux(windows):
    (windows.folder / "проект/в папке").mkdir(parents=True)
    (windows.folder / "проект/в папке/run.sh").write_text(
        f'#!/bin/sh\nprintf "[%s]" "$@"; cat; {SCRIPTED} launch=7 sync\n'
    )
    words = ["", "a b", 'say "да"', "back\\", "*", "%PATH%"]
    trace = on_windows(windows.folder / "запись 1.ktrace")
    command = ["record", "--host", "gpu", "--copy", "проект", "-o", trace, "--", "проект/в папке/run.sh", *words]
    assert windows.run(*command, given=b"in\r\n\x1aput") == "".join(f"[{word}]" for word in words) + "in\r\n\x1aput"
    assert windows.json("info", trace)["kernel_count"] == 7


def test_a_remote_recording_takes_commands(windows, linux):
    gate = linux.home / "gate"
    script = f"echo ready; until [ -e {gate} ]; do sleep 0.1; done; exit 3"
    recorder = windows.start("record", "--host", "gpu", "-o", "run.ktrace", "--", "sh", "-c", script)
    recorder.stdin.close()  # Wine cannot look into a pipe of Linux's without waiting.
    try:
        assert recorder.stdout.readline() == b"ready\n"
        assert windows.run("control", "stop") == "paused\n"
        assert windows.run("control", "start") == "recording\n"
        assert "another recording" in windows.run("record", "--host", "gpu", "-fo", "run.ktrace", "true", status=125)
    finally:
        gate.touch()
    assert recorder.wait(60) == 3
    assert "no recording" in windows.run("control", "status", status=2)


def test_a_failed_login_says_so(windows):
    del windows.environment["STAND_IN_SSH_PORT"]
    assert "cannot log in to gpu" in windows.run("record", "--host", "gpu", "true", status=125)
    assert not list(windows.folder.iterdir())


def test_the_window_shows_a_recording(windows):
    shutil.copy(ROOT / "tests/data/models/resnet.ktrace", windows.folder / "сеть 1.ktrace")
    windows.run("сеть 1.ktrace", "--screenshot", "окно.png", program="kerneltrail-gui")
    assert (windows.folder / "окно.png").stat().st_size > 50_000
    shutil.copy(windows.folder / "окно.png", ROOT / "build-windows/screenshot.png")


def test_the_window_records_on_linux_and_stops(windows, linux):
    started = linux.home / "started"
    script = f"{SCRIPTED} launch=5 sync; touch {started}; exec sleep 600"
    session = {
        "kerneltrail_session": 1,
        "target": {"program": "sh", "arguments": ["-c", script]},
        "remote": {"host": "gpu"},
    }
    (windows.folder / "сеанс.ktsession").write_text(json.dumps(session))
    window = windows.start("сеанс.ktsession", "--run", "--screenshot", "окно.png", program="kerneltrail-gui")
    window.stdin.close()
    try:
        wait_until(started.exists)
        focus = ["search", "--sync", "--onlyvisible", "--name", "KernelTrail", "windowfocus"]
        subprocess.run(["xdotool", *focus, "sleep", "2", "key", "--window", "0", "ctrl+period"], check=True, timeout=60)
        assert window.wait(60) == 0, window.stderr.read()
    finally:
        window.kill()
    assert "BatchMode=yes" in linux.logins[-1]
    (trace,) = (windows.folder / "сеанс-runs").glob("*.ktrace")
    assert on_linux("info", trace)["kernel_count"] == 5
    assert "SIGTERM" in subprocess.check_output([ROOT / "build/bin/kerneltrail", "info", trace], text=True)
