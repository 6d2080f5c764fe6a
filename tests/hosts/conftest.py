"""Fixtures for the tests of hosts, file systems, placement and hung jobs."""

import pytest

from support import ENVIRONMENT, TESTS


@pytest.fixture(scope="session")
def program(compile_once):
    """Compiles a file of programs/."""
    return lambda name, compiler="cc", *flags: compile_once(
        compiler, TESTS / "hosts" / "programs" / f"{name}.c", f"-I{TESTS}", *flags)


@pytest.fixture(autouse=True)
def preloading_allowed(monkeypatch):
    """A sanitized command would refuse to start behind these tests' libraries."""
    options = ENVIRONMENT.get("ASAN_OPTIONS", "")
    monkeypatch.setitem(ENVIRONMENT, "ASAN_OPTIONS", f"{options}:verify_asan_link_order=0")
