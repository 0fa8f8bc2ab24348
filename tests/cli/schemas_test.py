"""Checks real outputs of every command and report against the schemas that the program prints."""

import functools
import json
import os
import tempfile
import unittest
from pathlib import Path

import jsonschema
from command_line import BUILD, SOURCE, commands, flags_of, kerneltrail

TOUR = SOURCE / "resources" / "tour.ktrace"
SEEDS = SOURCE / "tests" / "fuzz" / "seeds"
SCRIPTED = BUILD / "tests" / "programs" / "scripted"
STAND_IN = BUILD / "tests" / "stand-in"
TRACES = [TOUR, *(SEEDS / name for name in ("every-row.csv", "pytorch.json", "snapshot.pickle", "ncu.txt"))]


def closed(schema):
    """A published schema allows keys that it does not name. Today's outputs must have none."""
    if isinstance(schema, dict):
        schema = {key: closed(value) for key, value in schema.items()}
        if "required" in schema and "properties" in schema:
            schema["additionalProperties"] = False
    return schema


@functools.cache
def validator(name):
    schema = json.loads(kerneltrail("schema", name).stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(closed(schema))


def pytorch_job(folder, slowness):
    """Two ranks of eight steps, with lines, modules, shapes, collectives, a slow step and a lost kernel."""
    folder.mkdir()
    for rank in range(2):
        events, now = [], 1000

        def add(category, name, start, length, events=events, **arguments):
            row = {"pid": 0, "tid": 7} if category == "kernel" else {"pid": 9, "tid": 9}
            events.append(
                {"ph": "X", "cat": category, "name": name, "ts": start, "dur": length, "args": arguments} | row
            )

        for step in range(8):
            length = 1000 * slowness * (3 if step == 5 else 1)
            add("user_annotation", f"ProfilerStep#{step}", now, length)
            add("python_function", "train.py(7): step", now + 1, 200)
            add("python_function", "nn.Module: Linear_0", now + 2, 100)
            add("cpu_op", "aten::mm", now + 3, 50, **{"Input Dims": [[64, 64], [64, 64]], "Input type": ["float"] * 2})
            for index, name in enumerate(["gemm", "ncclDevKernel_AllReduce_Sum_f32_RING_LL"]):
                link = {"correlation": 2 * step + index + 1}
                add("cuda_runtime", "cudaLaunchKernel", now + 10 + 60 * index, 5, **link)
                add("kernel", name, now + 20 + 300 * slowness * index, 200 * slowness, device=0, stream=7, **link)
            now += length
        add("cuda_runtime", "cudaLaunchKernel", now, 5, correlation=99)
        (folder / f"rank{rank}.json").write_text(json.dumps({"distributedInfo": {"rank": rank}, "traceEvents": events}))
    return folder


class Schemas(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.job, cls.slower = pytorch_job(cls.folder / "job", 1), pytorch_job(cls.folder / "slower", 2)
        paging = cls.folder / "paging.csv"
        paging.write_text("name,start_ns,duration_ns,bytes\n[CUDA memcpy Unified Host-to-Device],10,20,4096\n")
        cls.traces = [cls.job, paging, *TRACES, *sorted((SOURCE / "tests" / "data").glob("*.ktrace"))]

    def valid(self, name, *arguments, status=0, **options):
        done = kerneltrail(arguments[0], "--format", "json", *arguments[1:], **options)
        self.assertEqual(done.returncode, status, done.stderr)
        output = json.loads(done.stdout)
        validator(name).validate(output)
        return output

    def test_each_command_with_formats_has_a_schema(self):
        names = kerneltrail("schema").stdout.split()
        for name in names:
            validator(name)
        with_formats = {command for command in commands() if "--format" in flags_of(command)}
        self.assertIn("info", with_formats)
        self.assertLessEqual(with_formats - {"stats"}, set(names))

    def test_a_wrong_output_is_refused(self):
        info = self.valid("info", "info", TOUR)
        for wrong in ({"kernel_count": "473"}, {"complete": None}, {"time_base": "guessed"}, {"surplus": 1}):
            self.assertFalse(validator("info").is_valid(info | wrong), wrong)
        self.assertFalse(validator("stats-kernels").is_valid([{"name": "gemm"}]))
        self.assertFalse(validator("status").is_valid({"event": "ended"}))

    def test_every_report(self):
        for report in kerneltrail("--complete", "stats", "--report", "").stdout.split()[1:]:
            with self.subTest(report):
                outputs = (self.valid(f"stats-{report}", "stats", it, "-r", report, "--limit=40") for it in self.traces)
                self.assertGreater(sum(map(len, outputs)), 0, "no trace gives this report a row")

    def test_info_and_analyze(self):
        for trace in self.traces:
            with self.subTest(trace):
                self.valid("info", "info", trace)
                self.valid("analyze", "analyze", trace)
        analysis = self.valid("analyze", "analyze", self.job, "--what-if", "gemm")
        self.assertTrue(analysis["what_if"] and analysis["steps"]["outliers"] and analysis["steps"]["work"])

    def test_diff(self):
        diff = self.valid("diff", "diff", self.job, self.slower, "--fail-above", 5, status=1)
        self.assertTrue(diff["gate"] and diff["changes"] and diff["steps"]["changes"])
        self.valid("diff", "diff", TOUR, SEEDS / "ncu.txt")

    def test_query(self):
        for sql in ("FROM kernels", "FROM steps WHERE false", "SHOW ALL TABLES", "SELECT true, 0.5, [1], hash(1)"):
            self.valid("query", "query", TOUR, sql)
        self.assertFalse(validator("query").is_valid([{"a": [1]}]))

    def test_export(self):
        for trace in TRACES:
            self.assertEqual(kerneltrail("export", trace, "--force", "-o", self.folder / "out.json").returncode, 0)
            validator("export").validate(json.loads((self.folder / "out.json").read_text()))

    def test_doctor_and_metrics(self):
        self.assertTrue(self.valid("doctor", "doctor")["checks"])
        self.assertTrue(self.valid("record", "record", "--list-metrics"))

    def test_check(self):
        sanitizer = self.folder / "compute-sanitizer"
        report = SOURCE / "tests" / "data" / "check" / "storm.memcheck.txt"
        sanitizer.write_text('#!/bin/sh\nwhile [ "$1" != --log-file ]; do shift; done\ncp "$REPORT" "$2"\n')
        sanitizer.chmod(0o700)
        environment = os.environ | {"PATH": f"{self.folder}:/usr/bin:/bin", "REPORT": str(report)}
        self.assertTrue(self.valid("check", "check", "--", "true", status=1, env=environment))

    @unittest.skipUnless(SCRIPTED.exists(), "built without the collector")
    def test_status_stream(self):
        with tempfile.TemporaryFile("w+") as stream:
            record = ["record", "--status-fd", stream.fileno(), "--cupti", STAND_IN, "-o", self.folder / "run.ktrace"]
            options = {"pass_fds": [stream.fileno()], "env": os.environ | {"LD_LIBRARY_PATH": str(STAND_IN)}}
            for _ in ("writes the trace", "refuses to replace it"):
                kerneltrail(*record, "--", SCRIPTED, "launch=3", "sync", **options)
            stream.seek(0)
            lines = [json.loads(line) for line in stream]
        for line in lines:
            validator("status").validate(line)
        self.assertLessEqual({"started", "output", "ended", "error"}, {line["event"] for line in lines})

    def test_errors(self):
        for kind, status, cause, arguments in [
            ("failure", 2, 'no "such" file', ["info", 'no "such" file']),
            ("failure", 2, "--to must be later", ["stats", TOUR, "--from", "2s", "--to", "1s"]),
            ("failure", 125, "speed", ["record", "--list-metrics", "--metrics", "speed"]),
            ("failure", 2, "syntax error", ["query", TOUR, "SELEC 1 FORM x"]),
            ("failure", 2, "Conversion Error", ["query", TOUR, "SELECT name::int FROM kernels"]),
            ("failure", 2, "then the query", ["query", TOUR]),
            ("usage", 2, "FILE is required", ["analyze"]),
            ("usage", 2, "bogus", ["stats", TOUR, "--report", "bogus"]),
            ("usage", 2, "--bogus", ["diff", TOUR, TOUR, "--bogus"]),
            ("usage", 2, "subcommand", ["bogus"]),
        ]:
            with self.subTest(arguments):
                error = self.valid("error", *arguments, status=status)["error"]
                self.assertEqual((error["kind"], error["exit_code"]), (kind, status))
                self.assertIn(cause, error["message"])
        self.assertIn("error", json.loads(kerneltrail("info", "absent", "--format=json").stdout))

    def test_errors_are_not_json_unless_asked(self):
        for arguments in (["info", "absent", "--format", "csv"], ["check", "--tool", "no", "true", "--format", "json"]):
            done = kerneltrail(*arguments)
            self.assertEqual((done.returncode, done.stdout), (2, ""))


if __name__ == "__main__":
    unittest.main()
