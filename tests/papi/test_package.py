"""A user builds programs for PAPI against an installed tree that has since been moved."""

import json
import re

import pytest

from support import BUILD, TESTS, run

PROGRAMS = TESTS / "papi" / "programs"


@pytest.fixture(scope="module", name="prefix")
def moved_installation(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installation")
    for part in "papi", "sde":
        run("cmake", f"-DCMAKE_INSTALL_PREFIX={folder / 'first'}",
            "-P", BUILD / "src" / part / "cmake_install.cmake")
    return (folder / "first").rename(folder / "moved")


def flags(prefix, *options):
    return run("pkg-config", *options, "nacre-papi",
               env={"PKG_CONFIG_PATH": str(prefix / "lib" / "pkgconfig")}).stdout.split()


@pytest.mark.parametrize("language", [("cc", "-std=c89"), ("c++", "-x", "c++")])
def test_a_program_builds_and_runs(prefix, tmp_path, language):
    run(*language, "-Wall", "-Wextra", "-Werror", PROGRAMS / "user.c", "-o", tmp_path / "user",
        *flags(prefix, "--cflags", "--libs"))
    assert run(tmp_path / "user", env={"LD_LIBRARY_PATH": ""}).stdout == "42\n"
    assert str(prefix) in run("ldd", tmp_path / "user").stdout


def test_a_program_links_the_archives(prefix, tmp_path):
    folder = prefix / "lib" / "nacre" / "papi"
    run("cc", PROGRAMS / "user.c", "-o", tmp_path / "user", *flags(prefix, "--cflags"),
        folder / "libpapi.a", folder / "libsde.a", "-pthread", "-ldl")
    assert run(tmp_path / "user").stdout == "42\n"


def test_a_fortran_program_builds_and_runs(prefix, tmp_path):
    run("gfortran", PROGRAMS / "user.F", PROGRAMS / "headers.f90", "-o", tmp_path / "user",
        *flags(prefix, "--cflags", "--libs"))
    assert run(tmp_path / "user", cwd=tmp_path).stdout == "42\n"
    output, = (tmp_path / "papi_hl_output").iterdir()
    assert json.loads(output.read_text())["threads"]["0"]["regions"]["0"]["name"] == "in Fortran"


def test_nothing_shadows_another_papi(prefix):
    assert [path.name for path in (prefix / "include").iterdir()] == ["nacre"]
    assert sorted(path.name for path in (prefix / "lib").iterdir()) == ["nacre", "pkgconfig"]


def test_the_library_exports_what_the_header_declares_and_no_more(prefix):
    library = prefix / "lib" / "nacre" / "papi" / "libpapi.so"
    names = set(run("nm", "-D", "--defined-only", "-j", library).stdout.split())
    header = run("cc", "-E", prefix / "include" / "nacre" / "papi" / "papi.h").stdout
    declared = set(re.findall(r"\b(PAPI_\w+)\(", header))
    assert {name for name in names if not name.startswith(("papif_", "papi_sde_"))} == declared
