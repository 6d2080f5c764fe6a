"""Each kind of wait is as long as the program's own stopwatch says, and has the right cause."""

import pytest

import known
import support

# The functions of programs/waits.c: the kind of wait in each, and the call that waits.
SCENES = {
    "late_sender": ("mpi_latesender", "MPI_Recv"),
    "wildcards": ("mpi_latesender", "MPI_Recv"),
    "send_and_receive": ("mpi_latesender", "MPI_Sendrecv"),
    "nonblocking_wildcards": ("mpi_latesender", "MPI_Wait"),
    "wait_for_all": ("mpi_latesender", "MPI_Waitall"),
    "split_communicator": ("mpi_latesender", "MPI_Recv"),
    "duplicated_communicator": ("mpi_latesender", "MPI_Recv"),
    "synchronous_send": ("mpi_latereceiver", "MPI_Ssend"),
    "large_send": ("mpi_latereceiver", "MPI_Send"),
    "nonblocking_send": ("mpi_latereceiver", "MPI_Wait"),
    "barrier": ("mpi_barrier_wait", "MPI_Barrier"),
    "all_reduce": ("mpi_wait_nxn", "MPI_Allreduce"),
    "all_to_all": ("mpi_wait_nxn", "MPI_Alltoall"),
    "broadcast": ("mpi_latebroadcast", "MPI_Bcast"),
    "reduce": ("mpi_earlyreduce", "MPI_Reduce"),
}


@pytest.fixture(scope="module", params=support.MPIS)
def recording(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    return known.record_undisturbed(folder, request.param,
                                    known.build(request.param, "waits.c", folder))


@pytest.mark.parametrize("scene", SCENES)
def test_the_wait_is_within_a_tenth_of_the_stopwatch(recording, scene):
    known.require_quiet(recording.share_of_core)
    metric, call = SCENES[scene]
    rows = [row for row in recording.rows if scene in row.path]
    expected = pytest.approx(recording.facts[scene, 0], rel=0.1)
    assert support.total(rows, metric, call, rank=0) == expected
    assert support.total(rows, known.WAITS, rank=0) == expected


@pytest.mark.parametrize("scene", SCENES)
def test_the_late_rank_is_blamed_and_hardly_waits(recording, scene):
    known.require_quiet(recording.share_of_core)
    rows = [row for row in recording.rows if scene in row.path]
    waited = recording.facts[scene, 0]
    assert support.total(rows, known.BLAME, "dawdle", rank=1) >= 0.75 * waited
    assert support.total(rows, known.WAITS, rank=1) <= recording.facts[scene, 1] + 0.01 * waited


def test_every_message_is_matched(recording):
    assert recording.total("visits", "MPI_Recv") > 0
    assert recording.total("unmatched_messages") == 0
