"""Runs the parts of kerneltrail that are written in Python. The package lies beside this file."""

from kerneltrail._commands import main

main()
