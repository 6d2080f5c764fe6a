"""Jobs of every make-up are recorded: other languages, several programs, only some ranks."""

import re
import shutil

import pytest

from support import BUILD, NACRE, TESTS, mpirun, nacre, run, table, total

# What neither communicates, synchronises nor does I/O.
LOCAL = re.compile("""MPI_(
    (T|Type|Group|Info|Op|Errhandler|Error|Add_error|Status|Attr|Keyval|Grequest)_.* | .*_(c2f|f2c)
    | .*_(errhandler|keyval|attr) | (Comm|Win)_[gs]et_name | .*_get_(info|group) | Session_get_.*
    | Get_(address|count|elements|elements_x|library_version|processor_name|version) | Address
    | Comm_(rank|size|group|compare|get_parent|remote_.*|test_inter) | Win_shared_query
    | (Cart|Graph)(_coords|_get|_map|_rank|_shift|dims?_get) | Topo_test | Dims_create
    | (Dist_g|G)raph_neighbors(_count)? | (P|Unp)ack.* | (Alloc|Free)_mem | Buffer_attach
    | File_get_(amode|atomicity|byte_offset|position|type_extent|view) | Register_datarep
    | Initialized | Finalized | Is_thread_main | Query_thread | Pcontrol | Test_cancelled
    | Reduce_local | (Open|Close)_port | [A-Z_]+
    )(_c)?""", re.VERBOSE)


@pytest.fixture
def program(build, mpi):
    return build("mpi_jobs.cpp", "-DOMPI_SKIP_MPICXX", compiler=f"mpicxx.{mpi}")


def test_every_function_of_mpi_h_is_recorded_or_local(mpi):
    header = run(f"mpicc.{mpi}", "-E", "-x", "c", "-", input="#include <mpi.h>").stdout
    declared = set(re.findall(r"\bint\s+(MPI_\w+)\s*\(", header))
    symbols = run("nm", "-D", "--defined-only", BUILD / "lib/nacre/libnacre-record.so").stdout
    assert "MPI_Send" in declared
    assert {name for name in declared if not LOCAL.fullmatch(name)} <= set(
        re.findall(r"\bMPI_\w+", symbols))


def check_waits(rows):
    assert total(rows, "mpi_latesender", under="job::keep_waiting", rank=0) > 0.15
    assert total(rows, "mpi_wait_nxn", under="job::keep_waiting", rank=0) > 0.15
    assert total(rows, "delay_(latesender|n2n)", under="usleep", rank=1) > 0.3
    assert total(rows, "unmatched_messages") == 0


def test_several_programs_make_one_job(mpi, program):
    shutil.copy(program, "second")
    result = nacre("record", "-o", "run", *mpirun(mpi, 1), program, ":", "-n", 1, "./second")
    assert result.stdout == "2\n2\n"
    rows = table("run")
    check_waits(rows)
    assert [total(rows, "visits", under="MPI_Allreduce", rank=rank) for rank in (0, 1)] == [1, 1]


def test_the_recorded_ranks_have_their_waits_without_the_others(mpi, program):
    result = run(*mpirun(mpi, 2), NACRE, "record", "-o", "run", program, ":", "-n", 1, program)
    assert result.stdout == "4\n4\n4\n"
    assert "2 of 3" in nacre("report", "run").stdout.splitlines()[0]
    check_waits(table("run"))


def test_a_spawned_job_is_not_taken_for_its_parent(build):
    # Debian's MPICH cannot spawn.
    program = build("mpi_jobs.cpp", "-DOMPI_SKIP_MPICXX", compiler="mpicxx.openmpi")
    result = nacre("record", "-o", "run", *mpirun("openmpi", 1), program, "spawn",
                   env=dict(OMPI_MCA_btl="self,tcp", OMPI_MCA_btl_tcp_if_include="lo"))
    assert result.stdout == "7\n"
    rows = table("run")
    assert total(rows, "visits", under="MPI_Comm_spawn", rank=0) == 1
    assert total(rows, "visits", under="MPI_Recv", rank=1) == 1
    assert total(rows, "visits", under="MPI_Barrier") == 2
    assert total(rows, "bytes_sent") == 4
    assert total(rows, "unmatched_messages") == 0
    assert " ".join(nacre("report", "run").stdout.split()).count("joins two MPI jobs") == 1


def test_a_call_from_python_counts_once():
    # Debian builds mpi4py for Open MPI.
    result = nacre("record", "-o", "run", *mpirun("openmpi", 2), "/usr/bin/python3",
                   TESTS / "record/programs/ring.py")
    assert result.stdout.count("hello") == 2
    rows = table("run")
    assert total(rows, "visits", under="MPI_Sendrecv_replace") == 20
    assert total(rows, "visits", under="MPI_Allreduce") == 20
    assert total(rows, "comms_recv") == 22
    assert total(rows, "unmatched_messages") == 0
