"""Fixtures for the tests of faults and of hostile input."""

import pathlib
import shutil

import pytest

from readers import RELEASED
from tracing import RandomProgram


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def copy(own_folder):
    return shutil.copytree(RELEASED, pathlib.Path("run"))


@pytest.fixture
def archive(own_folder):
    return RandomProgram(3, ranks=3, threads=2).run(steps=20).write(pathlib.Path("trace"))
