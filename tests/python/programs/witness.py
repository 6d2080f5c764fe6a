"""Lets a program say what its own call paths are."""

import json
import os
import sys
import time


def probe(result=None):
    """Prints the stack as Python sees it, and makes a call that is recorded, both on one line."""
    return show(sys._getframe()), time.sleep(1e-6), result


def show(frame):
    path = []
    while frame:
        code = frame.f_code
        path.insert(0, [getattr(code, "co_qualname", code.co_name),
                        os.path.basename(code.co_filename), frame.f_lineno])
        frame = frame.f_back
    os.write(1, json.dumps(path).encode() + b"\n")
