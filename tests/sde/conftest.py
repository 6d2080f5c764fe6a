"""The two libsde.so.1 that a program may find: Nacre's, and the system's."""

import pathlib

import pytest

from support import BUILD, TESTS, compile_program, run


def need_system_papi():
    if not pathlib.Path("/usr/include/sde_lib.h").exists():
        pytest.skip("libpapi-dev is not installed")


@pytest.fixture(params=["nacre", "system"])
def libsde(request):
    """The environment in which a program without a run path finds it."""
    if request.param == "system":
        need_system_papi()
    return {"LD_LIBRARY_PATH": str(BUILD / "lib/nacre/papi") if request.param == "nacre" else ""}


@pytest.fixture(scope="session")
def system_reader(tmp_path_factory):
    need_system_papi()
    program = tmp_path_factory.mktemp("sde") / "reader"
    compile_program("cc", TESTS / "sde/reader.c", program, "-lpapi", "-lsde")
    if "nacre" in run("ldd", program).stdout:
        pytest.skip("the system's PAPI is shadowed")
    return program
