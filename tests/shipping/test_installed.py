"""An installation that has been moved to a path with a space in it."""

import collections
import re

import pytest

from installed import check_main_job, check_recorder_needs_glibc_alone, needed_by
from support import BUILD, NACRE, ROOT, TESTS, nacre, run

VERSION = re.search(r"nacre VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]


@pytest.fixture(scope="module", name="prefix")
def moved_installation(open_folder):
    run("cmake", "--install", BUILD, "--prefix", open_folder / "first", umask=0o022)
    return (open_folder / "first").rename(open_folder / "moved here")


def exports(library):
    lines = run("nm", "-D", "--defined-only", library).stdout.splitlines()
    return {name.split("@")[0] for _, kind, name in map(str.split, lines) if kind != "A"}


def test_an_ordinary_user_records_and_reports(prefix, open_folder):
    check_main_job(prefix, open_folder)


def test_the_manual_and_the_completions_are_installed(prefix):
    for name in ("man/man1/nacre.1", "man/man1/nacre-record.1", "zsh/site-functions/_nacre",
                 "bash-completion/completions/nacre", "doc/nacre/docs/installing.md"):
        assert (prefix / "share" / name).stat().st_size


def test_cmake_finds_every_library(prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.16)
        project(user C)
        find_package(Nacre {VERSION} REQUIRED)
        add_executable(reader "{ROOT}/examples/late_senders/late_senders.c")
        target_link_libraries(reader Nacre::nacre)
        add_executable(counter "{TESTS}/papi/programs/user.c")
        target_link_libraries(counter Nacre::papi)
        add_library(regions OBJECT "{ROOT}/examples/regions/phases.c")
        target_link_libraries(regions Nacre::headers)
        add_custom_target(version ALL Nacre::command --version)""")
    run("cmake", "-G", "Ninja", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    assert f"nacre {VERSION}\n" in run("ninja", "-C", tmp_path / "build").stdout
    assert run(tmp_path / "build/counter").stdout == "42\n"
    assert "absent" in run(tmp_path / "build/reader", "absent", status=1).stderr


def test_the_trace_library_exports_what_its_header_declares(prefix):
    header = run("cc", "-E", "-P", prefix / "include/nacre/trace.h").stdout
    declared = set(re.findall(r"\b(nacre_\w+)\(", re.sub(r"typedef [^;{]*;", "", header)))
    assert exports(prefix / "lib/libnacre.so") == declared


def test_every_library_has_its_version_in_its_name(prefix):
    for name in "libnacre.so.0", "nacre/papi/libpapi.so.7.2", "nacre/papi/libsde.so.1":
        soname = name.split("/")[-1]
        assert f"soname: [{soname}]" in run("readelf", "-d", prefix / "lib" / name).stdout


def test_the_recorder_exports_only_stand_ins_and_hooks(prefix):
    check_recorder_needs_glibc_alone(prefix)
    libraries = ["libc.so.6", "libpthread.so.0", "libdl.so.2", "librt.so.1", "libgomp.so.1"]
    known = set().union(*(exports(run("cc", f"-print-file-name={name}").stdout.strip())
                          for name in libraries), exports(prefix / "lib/nacre/papi/libsde.so"))
    others = {name for name in exports(prefix / "lib/nacre/libnacre-record.so") - known
              if not re.match("P?MPI_", name)}
    assert others == {"ompt_start_tool", "__asan_default_options", "__gmon_start__"}


def test_the_recorder_does_not_offer_what_an_old_glibc_lacks(prefix):
    """A program that looks such a function up would take the wrapper for the real thing."""
    def versions(library):
        found = collections.defaultdict(set)
        for word in run("nm", "-Dj", "--defined-only", library).stdout.split():
            name, _, version = word.partition("@")
            found[name].add(version)
        return found

    libc = versions(run("cc", "-print-file-name=libc.so.6").stdout.strip())
    own = versions(prefix / "lib/nacre/libnacre-record.so")
    newer = {name for name in own.keys() & libc.keys()
             if all(re.search(r"_2\.(29|[3-9]\d)$", version) for version in libc[name])}
    # These fail with ENOSYS, as the real ones do on an old kernel.
    for name in newer - {"close_range", "execveat"}:
        assert own[name] == {version.lstrip("@") for version in libc[name]}, name


def test_the_command_needs_no_mpi():
    assert not [name for name in needed_by(NACRE) if "mpi" in name]


def test_all_agree_on_the_version():
    assert nacre("--version").stdout == f"nacre {VERSION}\n"
    assert (ROOT / "debian/changelog").read_text().startswith(f"nacre ({VERSION})")


def test_the_debian_package_asks_for_every_library_of_the_build():
    group = re.search(r'\[build\]="([^"]*)"', (ROOT / "scripts/install-deps").read_text())[1]
    control = (ROOT / "debian/control").read_text()
    assert set(re.findall(r"\S+-dev", group)) <= set(re.findall(r"\S+-dev", control))
