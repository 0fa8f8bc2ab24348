"""Runs the examples of docs/python.md and docs/sql.md as they are written."""

import os
import re
import shutil
import subprocess

import duckdb
import kerneltrail
from conftest import ROOT, TOUR, run
from kerneltrail._installation import prefix


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.MULTILINE | re.DOTALL)
    assert found
    return found


TRAINING = """
batches = list(range(20))
def train(batch):
    gpu("launch=2", "sync")
"""


def test_python(on_stand_in, tmp_path):
    for name in ("run", "before", "after"):
        shutil.copy(TOUR, tmp_path / f"{name}.ktrace")
    *examples, script = blocks("python.md", "python")
    assert "tiled_matmul" in on_stand_in(TRAINING + "\n".join(examples)).stdout
    assert "The run took" in on_stand_in(TRAINING + script).stdout
    assert kerneltrail.open(tmp_path / "one-step.ktrace").info()["kernel_count"] == 2


def test_the_training_loop_records_its_last_ten_steps(on_stand_in, tmp_path):
    (loop,) = (block for block in blocks("python.md", "python") if "kerneltrail.step()" in block)
    on_stand_in(TRAINING + loop, record=["--start-paused"])
    rows = kerneltrail.open(tmp_path / "run.ktrace").query(
        "SELECT count(DISTINCT step) AS steps, count(*) n FROM kernels"
    )
    assert rows.rows() == [{"steps": 10, "n": 20}]


def test_cells(on_stand_in):
    code = f"""
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance(user_ns={{"batches": batches, "train": train}})
for cell in {blocks("python.md", "ipython")!r}:
    shell.run_cell(cell).raise_error()
assert shell.user_ns["trace"].info()["kernel_count"] == 40
"""
    assert "step_kernel" in on_stand_in(TRAINING + code).stdout


def test_sql(job):
    trace = kerneltrail.open(job)
    for sql in blocks("sql.md", "sql"):
        assert trace.query(sql).rows()


def test_commands_and_the_straggler(job, tmp_path):
    shutil.copy(TOUR, tmp_path / "run.ktrace")
    path = {**os.environ, "PATH": f"{prefix() / 'bin'}:{os.environ['PATH']}"}
    subprocess.run(["sh", "-ec", "".join(blocks("sql.md", "sh"))], cwd=tmp_path, env=path, check=True)
    (view,) = re.findall("`(CREATE VIEW .*?)`", (ROOT / "docs/sql.md").read_text())
    lake = duckdb.connect()
    lake.sql(view.replace("lake/", f"{tmp_path}/lake/"))
    assert lake.sql(*blocks("sql.md", "sql lake")).fetchall() == [("baseline", 2, 6, 6 * 400_000)]


def test_every_column_is_documented():
    page = (ROOT / "docs/sql.md").read_text()
    sql = "FROM (SHOW TABLES) WHERE name NOT LIKE 'stats_%'"  # The reports have a page of their own.
    for table in run("query", TOUR, sql, "--format", "csv").stdout.split()[1:]:
        section = page.split(f"### {table}\n")[1].split("\n#")[0]
        named = [
            name
            for line in section.splitlines()
            if line.startswith("| `")
            for name in re.findall(r"`(\w+)`", line.split("|")[1])
        ]
        assert sorted(named) == sorted(kerneltrail.open(TOUR).table(table).columns)


def test_the_packages_have_one_version():
    for name in ("pyproject.toml", "packaging/gui-wheel/pyproject.toml", "packaging/conda/recipe.yaml"):
        versions = re.findall(
            r'(?:^ *version(?: = "|: )|kerneltrail[-a-z]*==)([0-9.]+)', (ROOT / name).read_text(), re.MULTILINE
        )
        assert set(versions) == {kerneltrail.__version__}, name
