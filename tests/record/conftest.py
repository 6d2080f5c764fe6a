"""Fixtures for the tests of `nacre record`."""

import pytest

from support import TESTS


@pytest.fixture(scope="session")
def build(compile_once):
    """Compiles a file of programs/."""
    return lambda source, *flags, compiler="cc": compile_once(
        compiler, TESTS / "record" / "programs" / source, *flags)
