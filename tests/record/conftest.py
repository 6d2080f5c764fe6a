"""Fixtures for the tests of `nacre record`."""

import functools
import pathlib

import pytest

from support import MPIS, compile_program

PROGRAMS = pathlib.Path(__file__).resolve().parent / "programs"


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """Compiles a file of programs/, once for each compiler and set of flags."""
    @functools.lru_cache(maxsize=None)
    def build_once(source, *flags, compiler="cc"):
        output = tmp_path_factory.mktemp("program") / pathlib.Path(source).stem
        return compile_program(compiler, PROGRAMS / source, output, *flags)
    return build_once


@pytest.fixture(params=MPIS)
def mpi(request):
    return request.param


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
