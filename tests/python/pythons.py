"""Finds the Pythons on this machine, and reads what Nacre says of their programs."""

import collections
import functools
import os
import pathlib
import re

import pytest

import support

PROGRAMS = pathlib.Path(__file__).resolve().parent / "programs"
SYSTEM = pathlib.Path("/usr/bin/python3")

Python = collections.namedtuple("Python", "path minor is_known")
Frame = collections.namedtuple("Frame", "name file line")


def identify(path):
    name = path.resolve().name
    major, minor, flags = re.fullmatch(r"python(\d)\.(\d+)(\w*)", name).groups()
    is_free = "t" in flags or path.with_name(name + "t").exists()
    return Python(path, int(minor), major == "3" and 8 <= int(minor) <= 14 and not is_free)


def installed():
    """The system's, pyenv's, and those that NACRE_PYTHONS lists."""
    pyenv = pathlib.Path(os.environ.get("PYENV_ROOT", pathlib.Path.home() / ".pyenv"))
    listed = [pathlib.Path(path) for path in os.environ.get("NACRE_PYTHONS", "").split(":") if path]
    paths = [SYSTEM, *sorted(pyenv.glob("versions/[23].*/bin/python")), *listed]
    return [identify(path) for path in paths if path.exists()]


KNOWN = [python for python in installed() if python.is_known]
UNKNOWN = [python for python in installed() if not python.is_known]
# One of each way to link frames, to keep the slower cases few.
FAMILIES = KNOWN if support.LONG else list({
    min(max(python.minor, 10), 13): python for python in reversed(KNOWN)}.values())
SOME = KNOWN if support.LONG else KNOWN[:1] + KNOWN[1:][-1:]


def each(pythons):
    return pytest.mark.parametrize("python", pythons, ids=[str(python.path) for python in pythons])


@functools.lru_cache(maxsize=None)
def setting(python, name):
    code = f"import sysconfig; print(sysconfig.get_config_var('{name}'))"
    return support.run(python.path, "-c", code).stdout.strip()


def need_module(name):
    if support.run(SYSTEM, "-c", f"import importlib.util as u; exit(not u.find_spec('{name}'))",
                   status=None).returncode:
        pytest.skip(f"{SYSTEM} has no {name}")


def frame_of(text):
    match = re.fullmatch(r"(.*) \((.*):(\d+)\)", text, re.DOTALL)
    return Frame(match[1], match[2], int(match[3])) if match else Frame(text, "", 0)


def rows_of(run):
    return [row._replace(path=tuple(map(frame_of, row.path)))
            for row in support.table(run, "--lines")]


def record(folder, *command, options=(), **more):
    """Returns the program's output, and the rows of the table, whose paths are of Frames."""
    result = support.nacre("record", "-o", folder / "run", *options, *command, **more)
    return result.stdout, rows_of(folder / "run")


def line_of(program, text):
    """The number of the only line that holds the text."""
    (number,) = (number for number, line in enumerate(program.read_text().split("\n"), 1)
                 if text in line)
    return number


def names(row):
    return [frame.name for frame in row.path]
