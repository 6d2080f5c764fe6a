"""Each way to build Nacre gives one that works. These build all of it, several times."""

import errno
import pathlib
import re
import shutil
import subprocess
import tempfile

import pytest

from installed import (AS_ORDINARY_USER, BUSY, check_main_job, check_mpi_job,
                       check_recorder_needs_glibc_alone)
from support import BUILD, LONG, MPIS, ROOT, TESTS, compile_program, mpirun, run

pytestmark = pytest.mark.skipif(not LONG, reason="takes minutes; set NACRE_LONG=1")

# Runs a command with the folder $0 as its root.
ENTER = """mount --rbind /proc "$0/proc" && mount --rbind /dev "$0/dev" &&
           exec /usr/sbin/chroot "$0" "$@" """


@pytest.fixture(name="folder")
def own_open_folder(open_folder):
    folder = pathlib.Path(tempfile.mkdtemp(dir=open_folder))
    folder.chmod(0o777)
    return folder


def build(*command):
    """Without the time limit of `run`. Returns all that was printed."""
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert result.returncode == 0, result.stdout
    return result.stdout


def make(target):
    return build("make", "-s", "-C", ROOT, f"BUILD={BUILD}/packages", target).splitlines()[-1]


def test_the_debian_package(folder):
    run("dpkg-deb", "-x", make("deb"), folder / "root")
    check_main_job(folder / "root/usr", folder)
    for mpi in MPIS:
        check_mpi_job(folder / "root/usr", folder, mpi)
    check_recorder_needs_glibc_alone(folder / "root/usr")


def test_the_tarball_on_glibc_2_28_and_nothing_else(folder):
    if not shutil.which("micromamba"):
        pytest.skip("micromamba is not installed")
    for name in "moved", "proc", "dev":
        (folder / name).mkdir()
    run("tar", "-xf", make("tarball"), "--strip-components=1", "-C", folder / "moved")
    check_main_job(folder / "moved", folder)
    check_recorder_needs_glibc_alone(folder / "moved")
    for mpi in MPIS:
        check_mpi_job(folder / "moved", folder, mpi)

    tools = BUILD / "packages/tarball/tools"
    compiler = tools / "bin/x86_64-conda-linux-gnu-gcc"
    shutil.copytree(tools / "x86_64-conda-linux-gnu/sysroot/lib64", folder / "lib64", symlinks=True,
                    ignore=shutil.ignore_patterns("*.a", "gconv", "locale"))
    assert (folder / "lib64/libc-2.28.so").exists()

    def old_nacre(*words):
        return run("unshare", "--map-root-user", "--mount", "sh", "-c", ENTER, folder,
                   "/moved/bin/nacre", *words, **AS_ORDINARY_USER).stdout

    compile_program(compiler, BUSY, folder / "old")
    old_nacre("record", "-o", "run", "/old")
    assert re.search(r"keep_busy +busy\.c:", old_nacre("report", "run"))

    # Repeating an interrupted call depends on the very instructions of libc.
    waits = TESTS / "record/programs/wait_hazards.c"
    compile_program(compiler, waits, folder / "waits", "-pthread")
    assert set(old_nacre("record", "--rate", 2000, "/waits", "late_samples").split()) == {"0"}

    # Its dlsym leads to the first versions of these functions, which behave otherwise.
    compile_program(compiler, waits.with_name("unknown_format.c"), folder / "spawns")
    assert old_nacre("record", "/spawns").split() == [str(errno.ENOEXEC)] * 2
    compile_program(compiler, waits.with_name("notifications.c"), folder / "timers",
                    "-pthread", "-lrt")
    assert old_nacre("record", "/timers", "timers").split() == list(map(str, range(-1, 40)))


@pytest.mark.parametrize("compiler, mpis, build_type", [
    ("clang", "", "RelWithDebInfo"), ("gcc", "mpich", "Release")])
def test_a_clone_says_what_is_left_out(folder, compiler, mpis, build_type):
    run("git", "clone", ROOT.as_uri(), folder / "clone")
    said = build("cmake", "-S", folder / "clone", "-B", folder / "clone/build", "-DNACRE_WERROR=ON",
                 f"-DCMAKE_C_COMPILER={compiler}", f"-DNACRE_MPIS={mpis}",
                 f"-DCMAKE_BUILD_TYPE={build_type}")
    assert "Left out: the MPI calls of openmpi" in said
    assert ("Left out: the MPI calls of mpich" in said) == (mpis == "")
    build("cmake", "--build", folder / "clone/build", "--parallel", "2")
    build("cmake", "--install", folder / "clone/build", "--prefix", folder / "first")
    shutil.rmtree(folder / "clone")
    prefix = (folder / "first").rename(folder / "moved")
    check_main_job(prefix, folder)

    program = compile_program("mpicc.openmpi", TESTS / "report/late_rank.c", folder / "ranks")
    run(prefix / "bin/nacre", "record", "-o", folder / "run", *mpirun("openmpi", 2), program,
        "world", 1)
    assert "libmpi.so" in run(prefix / "bin/nacre", "report", folder / "run").stdout
