"""Fixtures for the tests of faults and of hostile input."""

import pathlib
import shutil

import pytest

from readers import RELEASED
from tracing import RandomProgram


@pytest.fixture
def copy():
    return shutil.copytree(RELEASED, pathlib.Path("run"))


@pytest.fixture
def archive():
    return RandomProgram(3, ranks=3, threads=2).run(steps=20).write(pathlib.Path("trace"))
