"""The table of layouts agrees with the headers of each Python that is installed."""

import pathlib

import pytest

import support
from pythons import KNOWN, PROGRAMS, each, setting


@each(KNOWN)
def test_the_layout_is_that_of_the_headers(tmp_path, python):
    headers = pathlib.Path(setting(python, "INCLUDEPY"))
    if not (headers / "Python.h").exists():
        pytest.skip(f"{headers} has no Python.h")
    support.run("gcc", "-w", f"-I{support.ROOT}/src", f"-I{headers}", PROGRAMS / "check_layout.c",
                "-o", tmp_path / "check")
    assert support.run(tmp_path / "check").stdout == ""
