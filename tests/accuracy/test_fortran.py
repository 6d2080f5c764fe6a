"""A Fortran program gets the same answers as one in C, under the names in its source."""

import pytest

import known
import support

STEPS = 1000


@pytest.fixture(scope="module", params=support.MPIS)
def recording(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    program = known.build(request.param, "imbalance.f90", folder, "-fstack-arrays", "-fno-inline")
    return known.record_undisturbed(folder, request.param, program)


def test_each_call_counts_once_on_its_path(recording):
    visits = [(row.path[-3:], row.rank, row.value) for row in recording.rows
              if row.metric == "visits" and "trade" in row.path and "MPI_Wtime" not in row.path]
    assert sorted(visits) == [(("imbalance", "trade", "MPI_Sendrecv"), rank, STEPS)
                              for rank in (0, 1)]
    assert recording.total("unmatched_messages") == 0


def test_the_wait_is_within_a_tenth_of_the_stopwatch(recording):
    known.require_quiet(recording.share_of_core)
    assert recording.total("mpi_latesender", "trade", 0) == pytest.approx(
        recording.facts["waited", 0], rel=0.1)


def test_the_cause_is_blamed(recording):
    known.require_quiet(recording.share_of_core)
    assert recording.blame_share("adapt", rank=1) >= 0.75
    assert recording.findings[0]["function"] == "adapt"
    assert recording.findings[0]["file"].endswith("imbalance.f90")
