import os

import duckdb
import kerneltrail
import pyarrow.parquet
from conftest import TOUR, run, write_rank


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def read(folder, table, select):
    return duckdb.sql(f"{select} FROM read_parquet('{folder}/{table}/*/*/*.parquet', hive_partitioning = true)")


def test_it_is_not_read_as_text(tmp_path):
    run("export", TOUR, "-o", tmp_path / "run.parquet")
    assert "Parquet" in run("info", tmp_path / "run.parquet", status=2).stderr


def test_a_file_holds_one_table(tmp_path):
    trace = kerneltrail.open(TOUR)
    path = tmp_path / "it's.parquet"
    run("export", TOUR, "-o", path)
    assert pyarrow.parquet.read_table(path).to_pylist() == trace.events().rows()
    assert "--force" in run("export", TOUR, "-o", path, "--table", "kernels", status=2).stderr
    trace.export(path, table="kernels", force=True)
    assert pyarrow.parquet.read_table(path).to_pylist() == trace.table("kernels").rows()
    assert os.listdir(tmp_path) == [path.name]


def test_a_failed_export_leaves_the_old_file(tmp_path):
    path = tmp_path / "run.parquet"
    path.write_text("old")
    assert "steps need" in run("export", TOUR, "-fo", path, "--table", "steps", "--step", "none", status=2).stderr
    assert "no table 'x'" in run("export", TOUR, "-fo", path, "--table", "x", status=2).stderr
    assert "are for Parquet" in run("export", TOUR, "-o", tmp_path / "a.csv", "--table", "steps", status=2).stderr
    assert "export that" in run("record", "-fo", path, "--", "true", status=125).stderr
    assert os.listdir(tmp_path) == [path.name]
    assert path.read_text() == "old"


def test_a_folder_has_a_partition_for_each_run_and_rank(job, tmp_path):
    lake = tmp_path / "lake"
    (job / "log.txt").write_text("no trace\n")
    assert "log.txt" in run("export", job, "-o", f"{lake}/").stderr
    (job / "log.txt").unlink()
    kerneltrail.open(job).export(lake, run="../merged/1")
    run("export", TOUR, "-o", f"{lake}/")
    counts = read(lake, "kernels", "SELECT run, rank").aggregate("run, rank, count(*)").fetchall()
    assert set(counts) == {
        ("tour", None, 473),
        *((name, rank, 12) for name in ("job", "../merged/1") for rank in range(4)),
    }
    assert sorted(os.listdir(lake)) == ["collectives", "events", "kernels", "memory", "steps"]


def test_a_partition_is_replaced_only_by_force(job, tmp_path):
    lake = tmp_path / "lake"
    run("export", job, "-o", f"{lake}/")
    shorter = write_rank(tmp_path / "again.json", 1, steps=1)
    before = files_in(lake)
    assert "--force" in run("export", shorter, "-o", f"{lake}/", "--run", "job", status=2).stderr
    assert files_in(lake) == before
    run("export", shorter, "-o", f"{lake}/", "--run", "job", "--force")
    assert read(lake, "kernels", "SELECT count(*) FILTER (rank = 1), count(*)").fetchall() == [(2, 38)]
    assert not (lake / "steps/run=job/rank=1").exists()
    twice = run("export", shorter, job / "rank1.json", "-o", f"{lake}/", "--run", "b", "--force", status=2)
    assert "also has rank=1" in twice.stderr
