"""Fixtures for all folders. Being here, it also lets every test import `support`."""

import functools
import pathlib

import pytest

pytest.register_assert_rewrite("support")

from support import MPIS, compile_program  # noqa: E402


@pytest.fixture(scope="session")
def compile_once(tmp_path_factory):
    """Compiles a file once for each compiler and set of flags. The program has the file's name."""
    @functools.cache
    def compiled(compiler, source, *flags):
        output = tmp_path_factory.mktemp("program") / pathlib.Path(source).stem
        return compile_program(compiler, source, output, *flags)
    return compiled


@pytest.fixture(params=MPIS)
def mpi(request):
    return request.param


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test starts in an empty folder."""
    monkeypatch.chdir(tmp_path)
