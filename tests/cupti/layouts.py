"""Compares what the collector's sources take from CUPTI's headers with the headers of another release.

The sources are searched for the structures, fields and constants that they name, so nothing is listed twice. Sizes
and offsets come from the compiler.
"""

import os
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

HEADERS = ["version", "activity", "callbacks", "driver_cbid", "runtime_cbid", "pcsampling", "pmsampling",
           "profiler_host", "profiler_target", "range_profiler", "target"]  # fmt: skip
PARAMS_BYTES = "collector/counters/cupti/params_bytes.h"

# Fields that older releases lack, with the first CUPTI version that has each. The code must ask before it uses one.
LATER_FIELDS = {"hwBufferAppendMode": 26, "copyCount": 26, "isDeviceLaunched": 130_000}
# Structures that lie in arrays, or that declare their whole size.
EXACT_SIZES = ["CUpti_ActivityUnifiedMemoryCounterConfig", "CUpti_PCSamplingConfigurationInfo",
               "CUpti_PCSamplingStallReason", "CUpti_PCSamplingData"]  # fmt: skip


def without_comments(text: str) -> str:
    return re.sub(r"//[^\n]*|/\*.*?\*/", "", text, flags=re.DOTALL)


def structures(text: str) -> dict[str, list[str]]:
    """Each typedef's fields, with those of nested members as "outer.inner". Bit-fields are left out."""
    found = {}
    open_bodies: list[list[str]] = []
    for match in re.finditer(r"\{|\}\s*(\w*)|(\w+)\s*(?:\[[^\]]*\]\s*)*;", re.sub(r":\s*\d+\s*;", ":;", text)):
        if match[0] == "{":
            open_bodies.append([])
        elif match[0].startswith("}"):
            fields = open_bodies.pop()
            if match[1].startswith("CUpti_"):
                found[match[1]] = fields
            elif open_bodies:
                open_bodies[-1] += [f"{match[1]}.{field}" if match[1] else field for field in fields]
        elif open_bodies:
            open_bodies[-1].append(match[2])
    return found


def call_parameters(header: Path) -> dict[str, list[tuple[str, str]]]:
    """The type and name of each parameter of each call. All pointers count as one type."""
    return {
        call: [("*" if "*" in kind else kind.strip(), name) for kind, name in re.findall(r"([^;]*\W)(\w+);", body)]
        for call, body in re.findall(r"struct (\w+)_params(?:_st)? \{(.*?)\}", header.read_text(), flags=re.DOTALL)
    }


class Headers:
    def __init__(self, folder: Path, others: list[Path]):
        self.folder = folder
        self.flags = [f"-I{path}" for path in (folder, *others)]
        self.includes = "".join(f"#include <cupti_{h}.h>\n" for h in HEADERS if (folder / f"cupti_{h}.h").exists())
        text = self._compile("", "-E", "-P", "-dD")
        self.words = set(re.findall(r"\w+", text))
        self.structures = structures(re.sub(r"(?m)^#.*", "", text))

    def _compile(self, source: str, *mode: str) -> str:
        command = [os.environ.get("CXX", "c++"), "-std=c++20", "-w", "-xc++", *mode, *self.flags, "-o", "-", "-"]
        return subprocess.run(
            command, input=self.includes + source, stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    def evaluate(self, expressions: Iterable[str], prelude: str = "") -> dict[str, int]:
        ordered = sorted(set(expressions))
        lines = "".join(f'asm("# value %c0" :: "n"((int)({expression})));\n' for expression in ordered)
        assembly = self._compile(f"#include <stddef.h>\n{prelude}\nvoid probe() {{\n{lines}}}", "-S")
        return dict(zip(ordered, map(int, re.findall(r"# value (-?\d+)", assembly)), strict=True))

    def delivered_as(self, name: str) -> str | None:
        """What this release has in the place of a structure: for an activity record, its newest version."""
        family = re.fullmatch(r"(CUpti_Activity\D+)\d+", name)
        if not family:
            return name if name in self.structures else None
        versions = [other for other in self.structures if re.fullmatch(rf"{family[1]}\d+", other)]
        return max(versions, key=lambda other: (len(other), other), default=None)


def place(structure: str, field: str) -> tuple[str, str]:
    return f"offsetof({structure}, {field})", f"sizeof((({structure}*)0)->{field})"


class Reliance:
    """What our sources rely on, with the values that it has in the build's headers."""

    def __init__(self, root: Path, build: Path):
        cache = dict(re.findall(r"(?m)^(\w+):PATH=(.*)", (build / "CMakeCache.txt").read_text()))
        self.others = [Path(cache["CUDA_INCLUDE_DIR"]), root]
        self.headers = Headers(Path(cache["CUPTI_INCLUDE_DIR"]), self.others)
        sources = [without_comments(path.read_text()) for path in (root / "collector").rglob("*.[ch]*")]
        text = "".join(sources)

        # A field counts as used where a file names both it and its structure.
        self.fields: dict[str, set[str]] = {}
        for source in sources:
            named = set(re.findall(r"CUpti_\w+", source))
            for name in re.findall(r"KT_(?:COUNTER|PC)_CALL\([^,]+,\s*\w+,\s*(\w+)", source):
                named |= {f"CUpti_{name}_Params", f"CUpti_{name}Params"}
            members = set(re.findall(r"(?:\.|->)(\w+)", source))
            for name in named & self.headers.structures.keys():
                used = {field for field in self.headers.structures[name] if set(field.split(".")) <= members}
                self.fields.setdefault(name, set()).update(used)

        self.calls = re.findall(r"KT_READER\((cu\w+)\)", text)
        self.parameters = call_parameters(self.headers.folder / "generated_cuda_meta.h")
        self.newer_parameters = call_parameters(root / "collector/inject/newer_calls.h")
        constants = set(re.findall(r"\bCUPTI_[A-Z]\w+", text)) | {f"CUPTI_DRIVER_TRACE_CBID_{c}" for c in self.calls}
        self.constants = constants & self.headers.words - {"CUPTI_API_VERSION"}
        self.sized = re.findall(
            r"KT_PARAMS_END\((CUpti_\w+)|paramsBytes<(CUpti_\w+)>", (root / PARAMS_BYTES).read_text()
        )
        self.most_calls = int(re.findall(r"apisPerDomain = (\d+)", text)[0])
        places = [value for name, fields in self.fields.items() for field in fields for value in place(name, field)]
        self.values = self.headers.evaluate([*places, *self.constants, *(f"sizeof({name})" for name in EXACT_SIZES)])

    def compare(self, folder: Path) -> list[str]:
        """One line for each disagreement with the headers in a folder."""
        theirs = Headers(folder, self.others)
        version = int(re.findall(r"define CUPTI_API_VERSION (\d+)", (folder / "cupti_version.h").read_text())[0])
        problems = self._compare_calls(folder)
        wanted = {name: self.values[name] for name in self.constants & theirs.words}
        wanted |= {f"sizeof({name})": self.values[f"sizeof({name})"] for name in EXACT_SIZES}
        for name, fields in self.fields.items():
            if not (delivered := theirs.delivered_as(name)):
                continue  # Its functions are missing too, which the code finds out when it looks them up.
            for field in fields:
                if any(field.split(".")[0] == other.split(".")[0] for other in theirs.structures[delivered]):
                    wanted |= {
                        t: self.values[o] for t, o in zip(place(delivered, field), place(name, field), strict=True)
                    }
                elif version >= LATER_FIELDS.get(field, 0):
                    problems.append(f"{delivered} has no field {field}")

        declared = self._declared_sizes(theirs, version)
        counts = ["CUPTI_DRIVER_TRACE_CBID_SIZE", "CUPTI_RUNTIME_TRACE_CBID_SIZE"]
        found = theirs.evaluate([*wanted, *declared, *counts])
        problems += [f"{what} is {found[what]}, not {ours}" for what, ours in wanted.items() if found[what] != ours]
        problems += [f"{what} is beyond apisPerDomain" for what in counts if found[what] > self.most_calls]
        for what, ours in declared.items():
            # After 13.0 we declare 13.0's sizes, as a program that was built then does.
            earlier = version >= 130_100 and ours < found[what] and not what.startswith("sizeof")
            if ours != found[what] and not earlier:
                problems.append(f"{what} is {found[what]}, but {PARAMS_BYTES} gives {ours}")
        return problems

    def _declared_sizes(self, theirs: Headers, version: int) -> dict[str, int]:
        """The size that we declare to this version for each structure, by the expression that gives its own."""
        calls = {}
        for name in {"".join(groups) for groups in self.sized} & theirs.structures.keys():
            macros = {f"{name}_STRUCT_SIZE", f"{name}Size"} & theirs.words
            calls[macros.pop() if macros else f"sizeof({name})"] = f"kt::counters::paramsBytes<{name}>({version})"
        ours = self.headers.evaluate(calls.values(), f'#include "{PARAMS_BYTES}"')
        return {what: ours[call] for what, call in calls.items()}

    def _compare_calls(self, folder: Path) -> list[str]:
        theirs = call_parameters(folder / "generated_cuda_meta.h")
        ours = {call: self.parameters[call] for call in self.calls} | self.newer_parameters
        return [
            f"{call} has the parameters {theirs[call]}, not {parameters}"
            for call, parameters in ours.items()
            if call in theirs and theirs[call][: len(parameters)] != parameters
        ]
