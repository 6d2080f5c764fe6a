"""libsde from C++ and Fortran, under threads, and in place of PAPI's."""

import pytest

from support import BUILD, TESTS, run

HERE = TESTS / "sde"
LIBRARY = BUILD / "lib/nacre/papi/libsde.so.1"


@pytest.fixture(scope="module")
def flags():
    return run("pkg-config", "--cflags", "--libs", "nacre-papi",
               env={"PKG_CONFIG_PATH": str(BUILD / "lib/pkgconfig")}).stdout.split()


def test_threads_have_no_races():
    # Older ThreadSanitizers cannot cope with the address spaces of newer kernels.
    fixed = ["setarch", "-R"] if run("setarch", "-R", "true", status=None).returncode == 0 else []
    result = run(*fixed, BUILD / "tests/sde/sde_threads", status=None)
    if "unexpected memory mapping" in result.stderr:
        pytest.skip("ThreadSanitizer cannot start on this kernel")
    assert (result.returncode, result.stderr) == (0, "")


def test_the_classes_of_cxx(tmp_path, flags):
    run("c++", "-std=c++11", "-Wall", "-Wextra", "-Werror", HERE / "classes.cc", "-o",
        tmp_path / "classes", *flags)
    assert run(tmp_path / "classes").stdout == "6 -4 11 1 2\n"


def test_the_module_of_fortran(tmp_path, flags):
    run("gfortran", BUILD / "include/nacre/papi/sde_F.F90", HERE / "hooked.f90", "-o", "hooked",
        *flags, cwd=tmp_path)
    assert run(tmp_path / "hooked").stdout == "4 34 1 -1\n"


def test_a_program_built_for_papi_reads_the_same_over_either_library(system_reader, libsde):
    assert (str(LIBRARY) in run("ldd", system_reader, env=libsde).stdout) == bool(
        libsde["LD_LIBRARY_PATH"])
    # The sums of 1 to 10 pass a multiple of 10 at 15, 21, 36, 45 and 55.
    assert run(system_reader, env=libsde).stdout == "55 20 2 6 10 5\n"


def test_every_symbol_of_the_system_library_is_there(system_reader):
    def symbols(library):
        return set(run("nm", "-Dj", "--defined-only", library).stdout.split())

    theirs = symbols(run("cc", "-print-file-name=libsde.so.1").stdout.strip())
    assert "papi_sde_init" in theirs and theirs <= symbols(LIBRARY)
