import pytest

from recorded import PROGRAMS


@pytest.fixture(scope="session")
def built(compile_once):
    return lambda source, *flags, compiler="cc": compile_once(compiler, PROGRAMS / source, *flags)
