import csv
import io
import os
import shutil
import subprocess

import duckdb
import kerneltrail
import pytest
from conftest import TOUR, run, run_json, write_rank
from kerneltrail._installation import program


def test_formats():
    sql = "SELECT name, count(*) AS n, sum(duration_ns) AS total_ns FROM kernels GROUP BY ALL ORDER BY 3 DESC LIMIT 2"
    top = [{"name": it["name"], "n": it["count"], "total_ns": it["total_ns"]} for it in run_json("stats", TOUR)[:2]]
    assert run_json("query", TOUR, sql) == top
    rows = csv.DictReader(io.StringIO(run("query", TOUR, sql, "--format", "csv").stdout))
    assert list(rows) == [{key: str(value) for key, value in row.items()} for row in top]
    assert " ms " in run("query", TOUR, sql).stdout
    assert run_json("query", TOUR, "FROM kernels WHERE false") == []
    assert run_json("query", TOUR, "SELECT 1 AS a, 2 AS a") == [{"a": 1, "a_1": 2}]


def test_totals_are_not_taken_for_an_empty_run(tmp_path):
    (path := tmp_path / "totals.csv").write_text("Total Time (ns),Instances,Name\n500,5,gemm\n")
    assert "stats_kernels" in run("query", path, "SELECT count(*) FROM kernels", status=2).stderr
    assert run_json("query", path, "SELECT count, total_ns FROM stats_kernels") == [{"count": 5, "total_ns": 500}]


def test_every_type_has_a_plain_form():
    sql = (
        "SELECT NULL a, true b, 1.5 c, 'nan'::double d, 1::hugeint << 70 e, [1, 2] f, {'x': 0.5} g, DATE '2020-01-02' h"
    )
    assert run_json("query", TOUR, sql) == [
        {"a": None, "b": 1, "c": 1.5, "d": None, "e": 2**70, "f": "[1, 2]", "g": '{"x": 0.5}', "h": "2020-01-02"}
    ]


def test_nested_values_are_json():
    sql = "SELECT ['nan'::double, 1] a, MAP {DATE '2020-01-02': [true]} b, 'x\\xFF'::blob c"
    assert run_json("query", TOUR, sql) == [{"a": "[null, 1.0]", "b": '{"2020-01-02": [true]}', "c": "x\\xff"}]


@pytest.mark.parametrize(
    ("number", "kind"),
    [
        (2**63 - 1, "bigint"),
        (2**63, "ubigint"),
        (2**64 - 1, "ubigint"),
        (-(2**63) - 1, "hugeint"),
        (10**30 + 1, "dec(38)"),
    ],
)
def test_integers_are_exact_at_any_size(number, kind):
    sql = f"SELECT '{number}'::{kind} AS n, '{number}' AS digits"
    assert run("query", TOUR, sql, "--format", "json").stdout == f'[\n  {{"n": {number}, "digits": "{number}"}}\n]\n'
    assert run("query", TOUR, sql, "--format", "csv").stdout.splitlines()[1].startswith(f"{number},")
    assert run("query", TOUR, sql).stdout.split()[2] == str(number)
    assert kerneltrail.open(TOUR).query(sql).rows()[0]["n"] == number


@pytest.mark.parametrize(
    "sql",
    ["SHOW TABLES", "SELECT name FROM (SHOW ALL TABLES)", "SELECT table_name name FROM information_schema.tables"],
)
def test_all_tables_are_listed_and_no_other(sql):
    reports = run("--complete", "stats", "--report", "").stdout.split()[1:]
    tables = ["events", "kernels", "steps", "collectives", "memory", "frames"]
    tables += ["stats_" + report.replace("-", "_") for report in reports]
    for rows in (run_json("query", TOUR, sql), kerneltrail.open(TOUR).query(sql).rows()):
        assert sorted(row["name"] for row in rows) == sorted(tables)


STEPS_OF_JOBS = """SELECT job, count(DISTINCT step) AS steps, count(*) AS kernels, count(DISTINCT k.rank) AS ranks
                   FROM kernels k JOIN steps USING (job, step) GROUP BY job ORDER BY job"""


def steps_of_jobs(*words):
    return [tuple(row.values()) for row in run_json("query", *words[:2], STEPS_OF_JOBS, *words[2:])]


@pytest.mark.parametrize("start", [0, 50_000])
def test_separate_runs_have_their_own_steps(start, tmp_path):
    """Whether or not their times overlap, and although their processes have one id."""
    first = write_rank(tmp_path / "a.json", steps=4)
    second = write_rank(tmp_path / "b.json", steps=9, name="conv", late=True, start=start + 3)
    assert steps_of_jobs(first, second) == [(1, 4, 8, 0), (2, 9, 18, 0)]
    assert steps_of_jobs(second, first) == [(1, 9, 18, 0), (2, 4, 8, 0)]
    assert steps_of_jobs(first, second, "--step", "gemm") == [(1, 4, 8, 0)]


@pytest.mark.parametrize("start", [3, 50_000])
def test_the_ranks_of_a_job_share_their_steps(start, job, tmp_path):
    for rank in range(5):
        write_rank(tmp_path / "later" / f"rank{rank}.json", rank, steps=2, name="conv", start=start)
    assert steps_of_jobs(job, tmp_path / "later") == [(1, 6, 48, 4), (2, 2, 20, 5)]


def test_a_child_with_its_parents_rank_does_not_split_the_job(tmp_path):
    files = [write_rank(tmp_path / f"rank{rank}.json", rank) for rank in range(3)]
    child = write_rank(tmp_path / "child.json", 0, steps=2, name="decode", start=2000)
    sql = "SELECT count(DISTINCT job) AS jobs FROM kernels WHERE name = 'gemm'"
    assert run_json("query", files[0], child, *files[1:], sql) == [{"jobs": 1}]


@pytest.mark.parametrize("table", ["events", "kernels"])
def test_a_large_table_has_each_row_once(table, many_events, tmp_path):
    """Its rows come from several threads, in batches by name, and for `events` from a file that stays on disk."""
    run("export", many_events, "-o", tmp_path / "many.ktrace")
    sql = f"""SELECT count(*) AS n, count(DISTINCT event_id) AS ids,
              count(*) FILTER (name = 'k' || start_ns // 10 % 40000 AND duration_ns = start_ns // 10 % 7 + 1) AS good
              FROM {table}"""
    assert run_json("query", tmp_path / "many.ktrace", sql) == [{"n": 600_000, "ids": 600_000, "good": 600_000}]


def test_a_long_answer_is_one_table():
    sql = "SELECT range AS n FROM range(250000)"
    assert run_json("query", TOUR, sql) == [{"n": n} for n in range(250_000)]
    assert run("query", TOUR, sql, "--format", "csv").stdout.split() == ["n", *map(str, range(250_000))]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT count(*) FROM events",
        "FROM steps",
        "SELECT * EXCLUDE (name) FROM kernels WHERE step = 2",
        "SELECT max(COLUMNS('.*_ns')) FROM events",
        "SELECT #3 FROM kernels",
        "SELECT k FROM kernels k",
        "SELECT c FROM kernels AS k(a, b, c)",
        "SELECT count(*) FROM kernels NATURAL JOIN events",
        "SELECT count(*) FROM kernels JOIN steps USING (step)",
        "SELECT s.* FROM (FROM kernels) k JOIN steps s ON k.step = s.step",
        'SELECT name.upper(), "DURATION_NS" FROM Main.Kernels',
        "WITH events AS (SELECT kind FROM events) SELECT * FROM events",
        "SELECT (SELECT count(*) FROM events e WHERE e.start_ns < s.end_ns) FROM steps s",
        "SELECT count(*) FROM (PIVOT steps ON warm_up IN (true) USING sum(duration_ns))",
        "SELECT list_transform([1], lambda x: x + duration_ns) FROM steps",
        "SELECT column_name, max FROM (SUMMARIZE steps)",
        "SELECT count(*) FROM (SELECT DISTINCT * FROM events UNION ALL BY NAME FROM kernels)",
    ],
)
def test_leaving_columns_out_changes_no_answer(sql, tmp_path):
    trace = kerneltrail.open(write_rank(tmp_path / "run.json"))
    whole = duckdb.connect()
    for name in ("events", "kernels", "steps"):
        whole.register(name, trace.table(name).to_arrow())
    answer = [tuple(row.values()) for row in trace.query(sql).rows()]
    assert sorted(map(str, answer)) == sorted(map(str, whole.sql(sql).fetchall()))


@pytest.mark.parametrize(
    "sql",
    [
        "FROM 'other.csv'",
        "FROM read_csv('other.csv')",
        "FROM read_text('other.csv')",
        "SELECT (SELECT count(*) FROM glob('*'))",
        "DESCRIBE 'other.csv'",
        "FROM query('FROM ''other.csv''')",
        "COPY kernels TO 'made.csv'",
        "SELECT 1; COPY kernels TO 'made.csv'",
        "EXPLAIN ANALYZE COPY kernels TO 'made.csv'",
        "ATTACH 'made.db'",
        "EXPORT DATABASE 'made'",
        "FROM enable_logging(storage = 'file', storage_path = 'made')",
        "SET enable_external_access = true",
        "CREATE TABLE t AS SELECT 1",
        "",
    ],
)
def test_a_query_reads_only_its_trace_and_writes_nothing(sql, tmp_path, monkeypatch):
    (tmp_path / "other.csv").write_text("secret\n1\n")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(kerneltrail.QueryError, match="a query (is|reads)"):
        kerneltrail.open(TOUR).query(sql)
    assert os.listdir(tmp_path) == ["other.csv"]


def test_a_query_does_not_see_the_caller_s_variables():
    secret = kerneltrail.open(TOUR).events()
    with pytest.raises(kerneltrail.QueryError, match="secret does not exist"):
        kerneltrail.open(TOUR).query("FROM secret")
    assert "name" in secret.columns


def test_mistakes_give_their_cause():
    assert '"duration_ns"' in run("query", TOUR, "SELECT duraton_ns FROM kernels", status=2).stderr
    assert '"stats_kernels"' in run("query", TOUR, "FROM stats_kernel", status=2).stderr
    assert "list its values" in run("query", TOUR, "PIVOT kernels ON stream USING count(*)", status=2).stderr
    assert '"kernels"' in run("query", TOUR, "FROM kernel", status=2).stderr
    assert "syntax error" in run("query", TOUR, "SELEC 1 FORM x", status=2).stderr
    assert "Conversion Error" in run("query", TOUR, "SELECT name::int FROM kernels", status=2).stderr
    assert "steps need two" in run("query", TOUR, "FROM steps", "--step", "none", status=2).stderr
    assert "UTF-8" in run("query", TOUR, os.fsdecode(b"SELECT '\xe9'"), status=2).stderr
    assert "then the query" in run("query", TOUR, status=2).stderr


def test_names_stay_text(tmp_path):
    name = "=1+1'); COPY kernels TO 'x'; --\x1b[2J"
    path = write_rank(tmp_path / "run.json", name=name)
    assert kerneltrail.open(path).query("SELECT count(*) AS n FROM kernels WHERE name = ?", [name]).rows() == [{"n": 6}]
    sql = "SELECT name FROM kernels ORDER BY start_ns LIMIT 1"
    assert run_json("query", path, sql) == [{"name": name}]
    assert "\x1b" not in run("query", path, sql).stdout
    assert not run("query", path, sql, "--format", "csv").stdout.splitlines()[1].lstrip('"').startswith("=")


def test_sums_reach_data_frames_as_integers():
    answer = kerneltrail.open(TOUR).query("SELECT sum(duration_ns) AS total_ns FROM kernels")
    assert str(answer.to_arrow().schema.field("total_ns").type) == "int64"
    assert answer.to_polars().item() == answer.to_pandas()["total_ns"][0] == 16_394_053


def test_nothing_is_imported_from_the_working_folder(tmp_path):
    (tmp_path / "duckdb.py").write_text("raise SystemExit('imported')")
    assert run("query", TOUR, "SELECT 1 AS n", "--format", "csv", cwd=tmp_path).stdout == "n\n1\n"


def test_without_its_engine_it_says_how_to_get_it(tmp_path):
    (tmp_path / "duckdb.py").write_text("raise ImportError('gone')")
    hidden = {**os.environ, "PYTHONPATH": str(tmp_path)}
    assert "-m pip install duckdb" in run("query", TOUR, "SELECT 1", status=2, env=hidden).stderr
    alone = shutil.copy(program(), tmp_path)
    libraries = os.path.join(os.path.dirname(program()), "../lib/kerneltrail")
    done = subprocess.run(
        [alone, "query", TOUR, "SELECT 1"], env={"LD_LIBRARY_PATH": libraries}, capture_output=True, check=False
    )
    assert done.returncode == 2
    assert b"wheel with pip" in done.stderr
