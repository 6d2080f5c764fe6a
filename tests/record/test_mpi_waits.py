"""Polling, non-blocking collectives and one-sided communication wait as the program says."""

import collections
import contextlib
import functools

import pytest

from support import MPIS, mpirun, nacre, table, total

# The metric of the wait, and that of its cause.
WAITS = dict(
    test_loop=("mpi_latesender", "delay_latesender"),
    two_sites=("mpi_latesender", "delay_latesender"),
    sleepy_loop=("mpi_latesender", "delay_latesender"),
    status_loop=("mpi_latesender", "delay_latesender"),
    probe_loop=("mpi_latesender", "delay_latesender"),
    matched_probe_loop=("mpi_latesender", "delay_latesender"),
    send_loop=("mpi_latereceiver", "delay_latereceiver"),
    started_allreduce=("mpi_wait_nxn", "delay_n2n"),
    started_barrier=("mpi_barrier_wait", "delay_barrier"),
    started_bcast=("mpi_latebroadcast", "delay_12n"),
    persistent_reduce=("mpi_earlyreduce", "delay_n21"),
    partitions=("mpi_latesender", "delay_latesender"),
    partition_loop=("mpi_latesender", "delay_latesender"),
    grid_neighbours=("mpi_wait_nxn", "delay_n2n"),
    started_neighbours=("mpi_wait_nxn", "delay_n2n"),
    window_create=("mpi_rma_wait_at_create", "delay_barrier"),
    fence=("mpi_rma_wait_at_fence", "delay_barrier"),
    late_post=("mpi_rma_(sync|comm)_late_post", "delay_rma"),
    early_wait=("mpi_rma_early_wait", "delay_rma"),
    window_test_loop=("mpi_rma_early_wait", "delay_rma"),
    held_lock=("mpi_rma_(sync|comm)_lock_competition", "delay_rma"),
    window_free=("mpi_rma_wait_at_free", "delay_barrier"),
)

Attempt = collections.namedtuple("Attempt", "rows late folder")


def lateness(output):
    """How much later rank 1 came in each case."""
    late = collections.Counter()
    for case, rank, seconds in map(str.split, output.splitlines()):
        late[case] += float(seconds) if rank == "1" else -float(seconds)
    return late


def check_wait(rows, late, case):
    wait, delay = WAITS[case]
    # That call comes before the clock is read, and may wait too.
    rows = [row for row in rows if row.path[-2:] != ("partitions", "MPI_Recv")]
    assert total(rows, wait, under=case, rank=0) == pytest.approx(late[case], rel=0.1)
    rows = [row for row in rows if case in row.path]
    assert total(rows, delay, under="dawdle", rank=1) > 0.06
    assert total(rows, "critical_path", under="dawdle", rank=1) > 0.09


def check_wait_in_some_attempt(recording, case):
    """A rank may lose its core between reading the clock and making the call."""
    for attempt in (0, 1):
        with contextlib.suppress(AssertionError):
            return check_wait(*recording(attempt)[:2], case)
    check_wait(*recording(2)[:2], case)


@pytest.fixture(scope="module", params=MPIS)
def recording(request, build, tmp_path_factory):
    """Gives an attempt by its number, which is made when it is first asked for."""
    program = build("mpi_waits.c", "-fno-optimize-sibling-calls", compiler=f"mpicc.{request.param}")

    @functools.cache
    def attempt(_):
        folder = tmp_path_factory.mktemp("waits") / "run"
        output = nacre("record", "-o", folder, *mpirun(request.param, 2), program).stdout
        return Attempt(table(folder), lateness(output), folder)
    return attempt


@pytest.mark.parametrize("case", WAITS)
def test_a_wait_has_its_length_and_its_cause(recording, case):
    if case.startswith(("persistent", "partition")) and case not in recording(0).late:
        pytest.skip("this MPI is older than MPI 4")
    check_wait_in_some_attempt(recording, case)


@pytest.mark.parametrize("case, work", dict(
    busy_loop="step", mixed_loop="brief_step", crowded_loop="brief_step").items())
def test_computing_between_polls_is_not_waiting(recording, case, work):
    rows, late, _ = recording(0)
    assert total(rows, "mpi_latesender", under=case) < 0.1 * late[case]
    assert total(rows, "samples", under=work) > 0


def test_a_loop_that_goes_on_without_an_answer_is_not_waiting(recording):
    rows = [row for row in recording(0).rows if "working_loop" in row.path and row.rank == 0]
    on_cpu = total(rows, "time") - total(rows, "time", "[off CPU]")
    # A poll may lose its core before the samples have shown what the loop does.
    assert total(rows, "mpi_latesender", "MPI_Test") < 0.2 * on_cpu + 0.1
    assert total(rows, "time", "tiny_step") > 0.3 * on_cpu


def test_polls_in_a_tight_loop_are_counted_on_their_paths(recording):
    rows = recording(0).rows
    assert total(rows, "visits", under="ask_often", rank=0) == 3000 * 99
    assert total(rows, "visits", under="ask_once", rank=0) == 3000


def test_a_call_has_one_wait(recording):
    rows = recording(0).rows
    assert total(rows, "mpi_latesender", under="started_bcast") == 0
    assert total(rows, "unmatched_messages") == 0


def test_each_kind_of_event_comes_out(recording):
    lines = nacre("dump", recording(0).folder).stdout.splitlines()
    assert {line.split("\t")[3] for line in lines} >= {
        "tested", "put", "get", "transfer_end", "group_sync", "window_collective_begin",
        "window_collective_end", "window_lock", "window_unlock"}


def test_only_a_neighbour_is_blamed(build):
    """Rank 0 receives from rank 1 alone. Rank 2 is later still, and leaves rank 0 free."""
    program = build("mpi_neighbours.c", "-fno-optimize-sibling-calls", compiler="mpicc.openmpi")
    nacre("record", "-o", "run", *mpirun("openmpi", 3), program)
    rows = table("run")
    assert total(rows, "mpi_wait_nxn", under="MPI_Wait", rank=0) > 0.05
    assert total(rows, "mpi_wait_nxn", under="MPI_Wait", rank=1) == 0
    assert total(rows, "delay_n2n", under="nap", rank=1) > 0.05
    assert total(rows, "delay_n2n", under="nap", rank=2) == 0
