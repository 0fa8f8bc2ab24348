#!/usr/bin/env python3
"""Runs clang-tidy on the given sources, skipping those that passed before.

A source is skipped while its text, the project headers that it includes, its flags, .clang-tidy and clang-tidy's
version are unchanged. The record of passes is shared by all checkouts: remove ~/.cache/kerneltrail/tidy to check
everything again, as after upgrading a library.

Most of the time goes into parsing Qt and the standard library, so the sources of a folder are first tried as one unit.
If that has findings, or names clash in it, it is taken apart: only a source that fails by itself fails the run.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = "clang-tidy-22"
ROOT = Path(__file__).resolve().parent.parent
PASSES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kerneltrail" / "tidy"

# Flags that only GCC knows, and those that have no bearing on the findings.
DROPPED_FLAGS = re.compile(
    r" (-Winvalid-pch|-fpch-preprocess|-Wno-restrict|-Wno-maybe-uninitialized|-Wno-subobject-linkage|-Werror"
    r'|-fno-gnu-unique|-include ("[^"]*cmake_pch[^"]*"|\S*cmake_pch\S*)|-o \S+)(?= )'
)
INCLUDE = re.compile(rb'^\s*#\s*include\s*"([^"]+)"', re.MULTILINE)


def compile_commands() -> dict[Path, list[str]]:
    """A command for each source, without the build's batches and precompiled headers."""
    entries = json.loads((ROOT / "build" / "compile_commands.json").read_text())
    commands = {}
    for entry in entries:
        file = entry["file"]
        words = shlex.split(DROPPED_FLAGS.sub("", entry["command"]))
        is_batch = Path(file).parent.parent.name == "batches"
        for source in includes(Path(file)) if is_batch else [Path(file).resolve()]:
            commands[source] = [str(source) if word == file else word for word in words]
    return commands


@functools.cache
def includes(path: Path) -> list[Path]:
    names = [name.decode() for name in INCLUDE.findall(path.read_bytes())]
    candidates = [folder / name for name in names for folder in (path.parent, ROOT)]
    return [candidate.resolve() for candidate in candidates if candidate.is_file()]


def fingerprint(source: Path, command: list[str], tidy_version: str) -> str:
    files = {source, ROOT / ".clang-tidy"}
    files.update(folder / ".clang-tidy" for folder in source.parents if (folder / ".clang-tidy").is_file())
    pending = [source]
    while pending:
        found = set(includes(pending.pop())) - files
        files |= found
        pending += found
    contents = [f"{path} {hashlib.sha256(path.read_bytes()).hexdigest()}" for path in sorted(files)]
    text = "\n".join([tidy_version, *command, *contents]).replace(str(ROOT), "")
    return hashlib.sha256(text.encode()).hexdigest()


def tidy(sources: list[Path], command: list[str]) -> subprocess.CompletedProcess[str]:
    """Checks sources as one unit. `command` compiles the first."""
    with tempfile.TemporaryDirectory() as folder:
        unit = sources[0]
        # libstdc++ 12's stable_sort calls a function that it deprecates. GCC reports our own deprecated calls.
        options = ["--quiet", "--extra-arg=-Wno-deprecated-declarations", f"--config-file={ROOT / '.clang-tidy'}"]
        if len(sources) > 1:
            unit = Path(folder, "unit.cpp")
            unit.write_text("".join(f'#include "{source}"  // NOLINT\n' for source in sources))
            options.append(f"--header-filter={re.escape(str(ROOT))}/(model|collector|query|python|cli|gui|tests)/")
        arguments = [str(unit) if word == str(sources[0]) else word for word in command]
        entry = {"directory": str(ROOT / "build"), "file": str(unit), "arguments": arguments}
        Path(folder, "compile_commands.json").write_text(json.dumps([entry]))
        return subprocess.run([TIDY, "-p", folder, *options, unit], capture_output=True, text=True, check=False)


def check(sources: list[Path], commands: dict[Path, list[str]], records: dict[Path, Path]) -> int:
    """Gives the number of sources with findings."""
    result = tidy(sources, commands[sources[0]])
    if result.returncode == 0:
        for source in sources:
            records[source].touch()
        return 0
    if len(sources) == 1:
        print(result.stdout + result.stderr, end="", flush=True)
        return 1
    blamed = [source for source in sources if re.search(rf"{re.escape(str(source))}:\d+:\d+: error", result.stdout)]
    first = blamed if 0 < len(blamed) < len(sources) else sources[::2]
    return check(first, commands, records) + check([s for s in sources if s not in first], commands, records)


def units(sources: list[Path], commands: dict[Path, list[str]]) -> list[list[Path]]:
    """Groups the sources that share their folder and flags."""
    groups: dict[tuple[Path | str, ...], list[Path]] = {}
    for source in sources:
        flags = [word for word in commands[source] if word != str(source)]
        groups.setdefault((source.parent, *flags), []).append(source)
    return sorted(groups.values(), key=len, reverse=True)


def borrow_commands(sources: list[Path], commands: dict[Path, list[str]]) -> None:
    """A source that the build leaves out, such as a fuzzer, gets the flags of its nearest neighbour."""
    built = sorted(commands)
    for source in set(sources) - set(built):
        nearest = max(built, key=lambda other: len(os.path.commonpath([source, other])))
        commands[source] = [str(source) if word == str(nearest) else word for word in commands[nearest]]


def flags_for_system(source: Path) -> list[str]:
    """Puts the headers of Windows or macOS in the place of this machine's, for a source that needs them."""
    if source.is_relative_to(ROOT / "model/base/os/windows") or source.is_relative_to(ROOT / "tests/windows"):
        library = "/usr/lib/gcc/x86_64-w64-mingw32/12-posix/include/c++"
        folders = ["-isystem", library, "-isystem", f"{library}/x86_64-w64-mingw32", "-idirafter", "/usr/include"]
        return ["--target=x86_64-w64-mingw32", "-D_WIN32_WINNT=0x0A00", "-DNOMINMAX", "-nostdinc++", *folders]
    if source.name != "macos.cpp":
        return []
    zig = [str(ROOT / "build/python-tools/bin/python3"), "-m", "ziglang", "c++", "-target", "aarch64-macos"]
    shown = subprocess.run([*zig, "-v", "-E", "-x", "c++", os.devnull], capture_output=True, text=True, check=True)
    flags = dict.fromkeys(f"-D{name}" for name in re.findall(r"-D (_LIBCPP\S*)", shown.stderr))
    for folder in re.findall(r"-isystem (\S*/lib/libc\S*)", shown.stderr):
        # Clang's own headers belong between those of C++ and those of C.
        flags[("-isystem" if "libcxx" in folder else "-idirafter") + str(Path(folder).resolve())] = None
    return ["--target=arm64-apple-macos14", "-nostdlibinc", *flags, "-idirafter", "/usr/include"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("sources", nargs="+", type=Path)
    arguments = parser.parse_args()

    commands = compile_commands()
    version = subprocess.check_output([TIDY, "--version"], text=True).splitlines()[0]
    sources = [source.resolve() for source in arguments.sources]
    borrow_commands(sources, commands)
    for source in sources:
        commands[source] = commands[source] + flags_for_system(source)
    records = {source: PASSES / fingerprint(source, commands[source], version) for source in sources}
    changed = [source for source, record in records.items() if not record.exists()]

    PASSES.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        failed = sum(pool.map(lambda unit: check(unit, commands, records), units(changed, commands)))
    print(f"clang-tidy: {len(changed)} checked, {len(records) - len(changed)} unchanged, {failed} with findings")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
