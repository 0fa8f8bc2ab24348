"""The program kerneltrail-python, which `kerneltrail` and the GUI run for their parts that are written in Python."""

import sys

from ._errors import Error
from ._libraries import optional_module


def main() -> None:
    try:
        if sys.argv[1:2] == ["engine"] and len(sys.argv) == 3:
            from . import _engine

            _engine.run(int(sys.argv[2]))
        elif sys.argv[1:2] == ["mcp"]:
            optional_module("mcp.server.mcpserver", "'mcp>=2'")
            from . import _mcp

            _mcp.run(sys.argv[2:] or ["."])
        else:
            raise Error("kerneltrail starts this program itself; see kerneltrail query --help")
    except Error as error:
        print(f"kerneltrail: {error}", file=sys.stderr)
        sys.exit(2)
