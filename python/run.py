"""Runs the parts of kerneltrail that are written in Python. The package lies beside this file."""

import importlib
import os
import sys

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))  # Python leaves it out under PYTHONSAFEPATH.
importlib.import_module("kerneltrail._commands").main()
