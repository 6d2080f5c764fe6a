"""The same build records Open MPI 5 and Intel MPI. docs/mpi.md says how to install them."""

import functools
import os
import pathlib
import tempfile

import pytest

from support import NACRE, parse_table, run, table, total
from test_mpi import check_counts, check_ring
from test_mpi_waits import WAITS, check_wait_in_some_attempt, lateness

# Open MPI 5 takes the loopback interface only if there is no other.
ON_LOOPBACK = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && "$@"', "-"]


def prefix_of(variable):
    if variable not in os.environ:
        pytest.skip(f"set {variable} to the folder of that MPI's installation")
    return pathlib.Path(os.environ[variable])


def is_fortran(source):
    return source.endswith(".F90")


def open_mpi_5(build, source, *flags):
    prefix = prefix_of("NACRE_OPENMPI5")
    program = build(source, *flags, f"-I{prefix}/include", f"-L{prefix}/lib", "-lmpi_mpifh",
                    "-lmpi", f"-Wl,-rpath,{prefix}/lib",
                    compiler="gfortran" if is_fortran(source) else "cc")
    environment = dict(OMPI_MCA_pml="ob1", OMPI_MCA_btl="self,sm")
    return [prefix / "bin/mpirun", "-n", 2], program, environment


def intel_mpi(build, source, *flags):
    """It stands in for MPICH, under that one's file names."""
    prefix = prefix_of("NACRE_INTEL_MPI")
    pathlib.Path("libmpich.so.12").symlink_to(prefix / "lib/libmpi.so.12")
    pathlib.Path("libmpichfort.so.12").symlink_to(prefix / "lib/libmpifort.so.12")
    environment = dict(LD_LIBRARY_PATH=f"{os.getcwd()}:{prefix}/lib", I_MPI_ROOT=str(prefix),
                       I_MPI_FABRICS="shm", PATH=f"{prefix}/bin:{os.environ['PATH']}")
    launcher = [prefix / "bin/mpirun", "-n", 2]
    compiler = "mpif90.mpich" if is_fortran(source) else "mpicc.mpich"
    return launcher, build(source, *flags, compiler=compiler), environment


@pytest.fixture(params=["outside", "inside"])
def record(request, build, mpi, tmp_path):
    def record_program(*source):
        os.chdir(tempfile.mkdtemp(dir=tmp_path))
        launcher, program, environment = mpi(build, *source)
        recorder = [NACRE, "record", "-o", "run"]
        words = recorder + launcher if request.param == "outside" else launcher + recorder
        output = run(*ON_LOOPBACK, *words, program, env=environment).stdout
        rows = table("run")
        shared = run(*ON_LOOPBACK, *launcher, NACRE, "report", "--tsv", "run", env=environment)
        assert parse_table(shared.stdout) == rows
        assert {row.rank for row in rows} == {0, 1}
        assert total(rows, "unmatched_messages") == 0
        return output, rows
    return record_program


@pytest.fixture(params=[open_mpi_5, intel_mpi])
def mpi(request):
    return request.param


def test_every_call_and_byte_is_counted(record):
    check_counts(*record("mpi_coverage.c"))


def test_every_wait_is_found(record):
    @functools.cache
    def attempt(_):
        output, rows = record("mpi_waits.c", "-fno-optimize-sibling-calls")
        return rows, lateness(output)

    for case in WAITS:
        check_wait_in_some_attempt(attempt, case)


def test_a_fortran_call_counts_once(record):
    _, rows = record("ring.F90", "-fallow-argument-mismatch")
    check_ring(rows)
