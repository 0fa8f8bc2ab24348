"""Runs recipes of docs/recipes.md as they are written, with a simulated GPU and a stand-in for Slurm."""

import json
import os
import re
import subprocess

import kerneltrail
import pytest
from conftest import BUILD, ROOT
from kerneltrail._installation import prefix

SCRIPTED = BUILD / "tests/programs/scripted"
pytestmark = pytest.mark.skipif(not SCRIPTED.exists(), reason="this build has no collector")

# train.py holds the steps of tests/collector/programs/script.cpp.
PYTHON = f'exec "{SCRIPTED}" $(cat "$1")'
SRUN = 'for rank in 0 1 2; do SLURM_PROCID=$rank SLURM_STEP_NUM_TASKS=3 "$@" & done; wait'


def write_training(folder, step_ms):
    (folder / "train.py").write_text(f"push=step spin-ms={step_ms} launch=1 sync pop " * 12)


@pytest.fixture
def shell(tmp_path):
    (tools := tmp_path / "bin").mkdir()
    (work := tmp_path / "work").mkdir()
    for name, code in (("python", PYTHON), ("srun", SRUN)):
        (tools / name).write_text(f"#!/bin/sh\n{code}\n")
        (tools / name).chmod(0o700)
    environment = {
        "PATH": f"{tools}:{prefix() / 'bin'}:{os.environ['PATH']}",
        "HOME": str(tmp_path),
        "LD_LIBRARY_PATH": str(BUILD / "tests/stand-in"),
        "SLURM_JOB_ID": "42",
    }

    def run_script(script, status=0):
        done = subprocess.run(
            ["bash", "-ec", script], cwd=work, env=environment, capture_output=True, text=True, timeout=120, check=False
        )
        assert done.returncode == status, done.stdout + done.stderr

    return work, run_script


def recipe(title):
    section = (ROOT / "docs/recipes.md").read_text().split(f"\n## {title}\n")[1]
    return re.search(r"^```sh\n(.*?)^```", section, re.MULTILINE | re.DOTALL)[1]


def test_slurm(shell):
    work, run_script = shell
    write_training(work, 2)
    run_script(recipe("Slurm"))
    rows = kerneltrail.open(work / "traces/42").query("SELECT rank, count(*) FROM kernels GROUP BY 1 ORDER BY 1").rows()
    assert [tuple(row.values()) for row in rows] == [(0, 24), (1, 24), (2, 24)]
    assert "spin_kernel" in (work / "report-42.html").read_text()


def test_the_gate_judges_each_change_in_one_workspace(shell):
    """A runner with a GPU is usually one's own, and keeps its files from job to job."""
    work, run_script = shell
    write_training(work, 30)
    run_script("""
        git init -q -b main && git add train.py && git -c user.name=test -c user.email=test@localhost commit -qm first
        git clone -q --bare . ../origin && git remote add origin ../origin""")
    for step_ms, passes in ((90, False), (10, True)):
        write_training(work, step_ms)
        run_script(recipe("A gate in CI"), status=0 if passes else 1)
        assert json.loads((work / "diff.json").read_text())["gate"]["passed"] is passes
        assert (work / "report.html").exists()
