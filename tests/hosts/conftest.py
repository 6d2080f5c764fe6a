"""Fixtures for the tests of hosts, file systems, placement and hung jobs."""

import functools

import pytest

from support import ENVIRONMENT, MPIS, TESTS, compile_program


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """Compiles a file of programs/, once for each compiler and set of flags."""
    @functools.cache
    def compiled(name, compiler="cc", *flags):
        return compile_program(compiler, TESTS / "hosts" / "programs" / f"{name}.c",
                               tmp_path_factory.mktemp(name) / name, f"-I{TESTS}", *flags)
    return compiled


@pytest.fixture(params=MPIS)
def mpi(request):
    return request.param


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def preloading_allowed(monkeypatch):
    """A sanitized command would refuse to start behind these tests' libraries."""
    options = ENVIRONMENT.get("ASAN_OPTIONS", "")
    monkeypatch.setitem(ENVIRONMENT, "ASAN_OPTIONS", f"{options}:verify_asan_link_order=0")
