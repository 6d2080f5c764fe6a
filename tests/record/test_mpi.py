"""MPI calls are recorded, on both implementations. The programs count their own calls."""

import collections
import contextlib
import os
import pathlib
import re
import shutil
import signal
import subprocess
import time

import pytest

from support import ENVIRONMENT, MPIS, NACRE, mpirun, nacre, run, table, total


@pytest.fixture
def cases(build, mpi):
    return build("mpi_cases.c", "-pthread", compiler=f"mpicc.{mpi}")


def record(mpi, *command, options=()):
    """Records two ranks. Returns the result and the report's rows."""
    result = nacre("record", "-o", "run", *options, *mpirun(mpi, 2), *command)
    rows = table("run")
    assert total(rows, "unmatched_messages") == 0
    assert {row.rank for row in rows} == {0, 1}
    return result, rows


def log_bytes():
    return [log.stat().st_size for log in pathlib.Path("run/logs").iterdir()]


@pytest.fixture(scope="module", params=MPIS)
def coverage(request, build, tmp_path_factory):
    with contextlib.chdir(tmp_path_factory.mktemp("coverage")):
        return record(request.param, build("mpi_coverage.c", compiler=f"mpicc.{request.param}"))


def check_counts(output, rows):
    expected = {(int(rank), name): int(count)
                for rank, name, count in map(str.split, output.splitlines())}
    found = collections.Counter()
    for row in rows:
        if (re.fullmatch("visits|bytes_(sent|put|get)|io_bytes_.*", row.metric)
                and row.path[-1].startswith("MPI_")):
            found[row.rank, row.path[-1] if row.metric == "visits" else row.metric] += row.value
    assert found == expected


def test_every_call_and_byte_is_counted_and_every_message_matched(coverage):
    result, rows = coverage
    check_counts(result.stdout, rows)
    assert "none dropped" in result.stderr and " lack" not in result.stderr


def test_collectives_count_the_bytes_that_move(coverage):
    rows = [row for row in coverage[1] if "collectives" in row.path]
    # Ints out and in, on rank 0 and on rank 1.
    expected = dict(
        Bcast=(0, 1, 2, 1), Reduce=(1, 2, 1, 0), Gather=(1, 2, 1, 0), Gatherv=(1, 3, 2, 0),
        Scatter=(2, 0, 0, 1), Scatterv=(3, 1, 0, 2), Allreduce=(2, 2, 2, 2),
        Allgather=(2, 2, 2, 2), Allgatherv=(2, 3, 4, 3), Alltoall=(2, 2, 2, 2),
        Alltoallv=(3, 2, 3, 4), Alltoallw=(3, 2, 3, 4), Reduce_scatter=(3, 2, 3, 4),
        Reduce_scatter_block=(2, 2, 2, 2), Scan=(2, 1, 1, 2), Exscan=(1, 0, 0, 1),
        Neighbor_allgather=(1, 1, 1, 1), Neighbor_allgatherv=(1, 2, 2, 1),
        Neighbor_alltoall=(2, 2, 2, 2), Neighbor_alltoallv=(1, 2, 2, 1),
        Neighbor_alltoallw=(1, 2, 2, 1))

    def moved(name):
        return tuple(total(rows, metric, under=f"MPI_{name}", rank=rank) / 4
                     for rank in (0, 1) for metric in ("bytes_cout", "bytes_cin"))

    assert expected == {name: moved(name) for name in expected}
    assert expected == {name: moved("I" + name.lower()) for name in expected}
    if total(rows, "visits", under="MPI_Bcast_init"):
        assert moved("Start") == tuple(2 * sum(column) for column in zip(*expected.values()))


def test_inside_a_launcher_ranks_agree_on_a_new_run(mpi, cases):
    for number in (1, 2):
        result = run(*mpirun(mpi, 2), NACRE, "record", cases, "simple")
        assert result.stdout == "1\n1\n"
        assert result.stderr.count("\n") == 1
        assert result.stderr.endswith(f"nacre report nacre-mpi_cases-{number}\n")
        rows = table(f"nacre-mpi_cases-{number}")
        assert [total(rows, "visits", under="MPI_Waitall", rank=rank) for rank in (0, 1)] == [1, 1]
    again = run(*mpirun(mpi, 2), NACRE, "record", "-o", "nacre-mpi_cases-1", cases, status=None)
    assert again.returncode != 0 and len(os.listdir("nacre-mpi_cases-1/logs")) == 2


def test_callers_with_equal_frames_are_told_apart(mpi, cases):
    _, rows = record(mpi, cases, "two_callers")
    assert total(rows, "visits", under="from_left", rank=0) == 3 * 200
    assert total(rows, "visits", under="from_right", rank=0) == 3 * 100


def test_the_ranks_clocks_agree(mpi, cases):
    record(mpi, cases, "two_callers")
    times = collections.defaultdict(list)
    for line in nacre("dump", "run").stdout.splitlines()[1:]:
        seconds, rank, _, event, details = line.split("\t")
        times[int(rank), event, details.split(";")[-1]].append(float(seconds))
    for rank in (0, 1):
        sent, received = times[rank, "enter", "MPI_Isend"], times[1 - rank, "leave", "MPI_Waitall"]
        assert len(sent) == len(received) == 300
        assert all(before < after for before, after in zip(sent, received))


def test_threads_may_call_at_once(mpi, cases):
    # Unbound, or three spinning threads would take turns on one core for a long time.
    unbound = ["-bind-to", "none"] if mpi == "mpich" else ["--bind-to", "none"]
    nacre("record", "-o", "run", f"mpirun.{mpi}", *unbound, "-n", 2, cases, "threads")
    rows = table("run")
    assert total(rows, "visits", under="MPI_Waitall") == 2 * 3 * 30
    assert total(rows, "comms_recv") == 2 * 3 * 30
    assert total(rows, "unmatched_messages") == 0


def test_failed_polls_are_counted_in_little_space(mpi, cases):
    result, rows = record(mpi, cases, "polling")
    polls = int(result.stdout)
    assert total(rows, "visits", under="MPI_Test") == polls
    assert total(rows, "visits", under="MPI_Iprobe") == polls
    assert max(log_bytes()) < polls / 2


def test_samples_that_land_in_the_wrappers_lose_nothing(build):
    # MPICH, because it starts no thread that would have samples of its own.
    program = build("sample_storm.c", "-lrt", compiler="mpicc.mpich")
    result = nacre("record", "-o", "run", *mpirun("mpich", 1), program)
    signals, rounds = map(int, result.stdout.split())
    rows = table("run")
    assert abs(total(rows, "samples", under="storm") - signals) <= 5
    assert total(rows, "visits", under="storm") == 6 * rounds
    assert total(rows, "comms_recv") == rounds
    assert total(rows, "samples", under="[partial]") == 0


def test_at_the_size_limit_the_trace_stops_and_samples_go_on(mpi, cases):
    result, rows = record(mpi, cases, "many_calls", options=["--size-limit", "800K"])
    assert max(log_bytes()) <= 800_000
    assert total(rows, "visits", under="MPI_Barrier", rank=0) == 400_000
    assert total(rows, "samples", under="work", rank=0) >= 5
    assert "limit" in result.stderr


def test_a_call_that_fails_starts_nothing(mpi, cases):
    result, rows = record(mpi, cases, "failing")
    assert result.stdout == "7\n7\n"
    assert total(rows, "visits", under="MPI_Send") == 1
    assert total(rows, "(comms|syncs)_send") == total(rows, "(comms|syncs)_recv") == 2
    assert total(rows, "bytes_put") == 0
    assert total(rows, "mpi_latesender", under="MPI_Waitall", rank=0) > 0.05
    assert total(rows, "mpi_wait_nxn", under="MPI_Allreduce", rank=0) > 0.05


def check_ring(rows):
    assert total(rows, "visits", under="MPI_Sendrecv") == 20
    assert total(rows, "visits", under="MPI_Allreduce") == 20
    assert total(rows, "bytes_sent") == 80


@pytest.mark.parametrize("binding", ["-UBINDING", "-DBINDING=mpi", "-DBINDING=mpi_f08"])
def test_a_fortran_call_counts_once(build, mpi, binding):
    _, rows = record(mpi, build("ring.F90", binding, compiler=f"mpif90.{mpi}"))
    check_ring(rows)


def test_an_mpi_that_is_loaded_late_is_recorded(build, mpi):
    library = build("mpi_cases.c", "-shared", "-fPIC", compiler=f"mpicc.{mpi}")
    _, rows = record(mpi, build("load_late.c", "-ldl"), library, "simple")
    assert total(rows, "bytes_sent") == 8


def test_so_is_one_that_is_bound_deeply(build, mpi):
    library = build("mpi_cases.c", "-shared", "-fPIC", compiler=f"mpicc.{mpi}")
    host = build("load_late.c", "-ldl", "-DMODE=RTLD_LAZY|RTLD_DEEPBIND")
    _, rows = record(mpi, host, library, "simple")
    assert total(rows, "bytes_sent") == 8


def test_binding_deeply_leaves_constructors_in_order_and_errors_in_place(build):
    plug_in = build("mpi_cases.c", "-shared", "-fPIC", compiler="mpicc.openmpi")
    opener = build("early_opener.c", "-shared", "-fPIC", "-DOPENER", "-ldl")
    relier = build("early_opener.c", "-shared", "-fPIC", "-DRELIER", opener)
    host = build("early_opener.c", relier, "-ldl")
    said = nacre("record", "-o", "run", host, env={"PLUG_IN": str(plug_in)}).stdout
    assert said.startswith("1 ./absent.so")
    assert "was opened with" not in nacre("report", "run").stdout


def test_a_function_that_the_mpi_lacks_stays_missing(build):
    library = build("mpi_cases.c", "-shared", "-fPIC", compiler="mpicc.openmpi")
    for command in ([build("mpi_cases.c", "-pthread", compiler="mpicc.openmpi")],
                    [build("load_late.c", "-ldl"), library]):
        assert nacre("record", *mpirun("openmpi", 1), *command, "looking").stdout == "1\n"


def test_another_tool_still_sees_the_calls(build, mpi):
    tool = build("other_tool.c", "-shared", "-fPIC", compiler=f"mpicc.{mpi}")
    result, rows = record(mpi, build("mpi_cases.c", tool, compiler=f"mpicc.{mpi}"), "simple")
    assert result.stdout.count("the other tool saw a send") == 2
    assert total(rows, "visits", under="MPI_Isend") == 2


def test_an_unknown_mpi_runs_untouched_and_is_named(build):
    library = build("unknown_mpi.c", "-shared", "-fPIC", "-DLIBRARY")
    program = build("unknown_mpi.c", library)
    result = nacre("record", "-o", "run", program)
    assert result.stdout == run(program).stdout
    assert str(library) in nacre("report", "run").stdout
    assert total(table("run"), "samples", under="work") > 0


def test_an_aborted_job_ends_as_it_would(mpi, cases):
    nacre("record", "-o", "run", *mpirun(mpi, 2), cases, "aborting", status=5)
    assert total(table("run"), "visits", under="MPI_Abort") >= 1


@pytest.mark.parametrize("forwarding", [["-x", "A=1"], ["--mca", "mca_base_env_list", "A=1"]])
def test_open_mpi_takes_the_recorder_to_other_hosts(build, forwarding):
    nacre("record", "-o", "run", "mpirun.openmpi", *forwarding, "--mca", "plm_rsh_agent",
          build("remote_shell.c", "-static"), "--host", "127.0.0.2:2", "-n", 2,
          build("mpi_cases.c", "-pthread", compiler="mpicc.openmpi"), "simple")
    assert total(table("run"), "bytes_sent") == 8


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_job_killed_outright_is_reported_up_to_then(mpi, cases):
    def is_on_disk():
        return (total(table("run"), "visits", under="MPI_Recv") == 2
                and pathlib.Path("run/modules", build_id).exists())

    shutil.copy(cases, "program")
    build_id = run("readelf", "-n", "program").stdout.split("Build ID:")[1].split()[0]
    command = [NACRE, "record", "-o", "run", *mpirun(mpi, 2), "./program", "hang"]
    ranks = []
    with subprocess.Popen(list(map(str, command)), env=ENVIRONMENT, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, text=True, start_new_session=True) as job:
        try:
            for line in job.stdout:
                if line.startswith("pid"):
                    ranks.append(int(line.split()[1]))
                if len(ranks) == 2:
                    break
            wait_until(is_on_disk)
        finally:
            os.killpg(job.pid, signal.SIGKILL)
            for pid in ranks:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
    os.remove("program")
    rows = table("run")
    for rank in (0, 1):
        assert total(rows, "samples", under="work", rank=rank) >= 5
        assert total(rows, "visits", under="MPI_Recv", rank=rank) == 1
