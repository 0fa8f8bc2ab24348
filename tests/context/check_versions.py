#!/usr/bin/env python3
"""Checks the collector against releases of CPython and PyTorch, and prints a table. It needs no GPU.

For each CPython, which micromamba fetches from conda-forge, it compiles the collector's table of layouts against that
release's headers and runs the tests of context. For each PyTorch it does the first with the headers of the wheel, and
for those named by --run also the second. The exit status is 1 if any check failed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
PYTHONS = [f"3.{minor}" for minor in range(9, 16)]
TORCHES = [f"2.{minor}" for minor in range(1, 17)]


def run(*command: str | Path, environment: dict[str, str] | None = None) -> None:
    subprocess.run(command, check=True, capture_output=True, text=True, env=os.environ | (environment or {}))


def interpreter(folder: Path, version: str, name: str = "") -> Path:
    prefix = folder / (name or f"python-{version}")
    if not prefix.exists():
        run("micromamba", "create", "--yes", "--prefix", prefix, "--channel", "conda-forge", f"python={version}", "pip")
    return prefix / "bin/python"


def compile_checks(source: str, *flags: str) -> None:
    run(
        os.environ.get("CXX", "c++"),
        "-std=c++20",
        "-fsyntax-only",
        "-w",
        "-fno-access-control",
        "-DNDEBUG",
        f"-I{ROOT}",
        *flags,
        HERE / source,
    )


def run_tests(build: Path, python: Path, pattern: str) -> None:
    tests = build / "tests/bin/collector_tests"
    run(tests, f"--gtest_filter={pattern}", environment={"KERNELTRAIL_TEST_PYTHON": str(python)})


def check_python(folder: Path, build: Path, version: str) -> None:
    python = interpreter(folder, version)
    compile_checks("python_layout.cc", f"-I{python.parent.parent}/include/python{version}")
    run_tests(build, python, "Context.Python*:Context.AnIdle*")


def check_torch_headers(folder: Path, version: str) -> None:
    headers = folder / f"torch-{version}"
    if not headers.exists():
        with tempfile.TemporaryDirectory(dir=folder) as stage:
            run(interpreter(folder, "3.11"), "-m", "pip", "download", "--no-deps", "-d", stage, f"torch=={version}.*")
            with zipfile.ZipFile(next(Path(stage).glob("*.whl"))) as wheel:
                wheel.extractall(stage, [name for name in wheel.namelist() if name.startswith("torch/include/")])
            Path(stage, "torch/include").rename(headers)
    minor = int(version.partition(".")[2])
    for new_strings in [0, 1] if minor <= 6 else [1]:
        abi = f"-D_GLIBCXX_USE_CXX11_ABI={new_strings}"
        compile_checks("torch_layout.cc", f"-I{headers}", f"-DTORCH_MINOR={minor}", abi)


def check_torch(folder: Path, build: Path, pair: str) -> None:
    version, python_version = pair.split("/")
    python = interpreter(folder, python_version, f"torch-{version}-python-{python_version}")
    run(python, "-m", "pip", "install", "--no-compile", f"torch=={version}.*")
    run_tests(build, python, "Context.PyTorch*")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--python", nargs="*", default=PYTHONS, metavar="VERSION")
    parser.add_argument("--torch", nargs="*", default=TORCHES, metavar="VERSION")
    parser.add_argument("--run", nargs="*", default=["2.1/3.9", "2.16/3.14"], metavar="TORCH/PYTHON")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--folder", type=Path, help="where the releases are kept (default: context in the build)")
    options = parser.parse_args()
    build = options.build.resolve()
    folder = (options.folder or build / "context").resolve()
    folder.mkdir(parents=True, exist_ok=True)

    checks: dict[str, Callable[[], None]] = {}
    checks |= {f"CPython {it}: layout and tests": partial(check_python, folder, build, it) for it in options.python}
    checks |= {f"PyTorch {it}: layout": partial(check_torch_headers, folder, it) for it in options.torch}
    checks |= {f"PyTorch/CPython {it}: tests": partial(check_torch, folder, build, it) for it in options.run}
    failed = False
    for name, check in checks.items():
        try:
            check()
            print(f"| {name} | ok |", flush=True)
        except subprocess.CalledProcessError as error:
            failed = True
            print(f"| {name} | FAILED |", flush=True)
            print(error, error.stdout, error.stderr, sep="\n", file=sys.stderr)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
