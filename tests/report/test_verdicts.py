"""A planted cause is the first finding, with the advice that fits it."""

import json

import pytest

from support import TESTS, mpirun, nacre, table, total


@pytest.fixture(name="held_up")
def held_up_rank(compile_once):
    """Records a case of held_up.c, and gives the report."""
    program = compile_once("mpicc.mpich", TESTS / "report" / "held_up.c",
                           "-fno-optimize-sibling-calls")

    def record(case):
        nacre("record", "-o", "run", *mpirun("mpich", 2), program, case)
        return json.loads(nacre("report", "run", "--json").stdout)
    return record


@pytest.mark.parametrize("case, rank, wait, advice", [
    ("large", 1, "mpi_stalled_transfer", "calling MPI_Test"),
    ("collective", 1, "mpi_stalled_transfer", "not having to sleep"),
    ("join", 1, "mpi_barrier_wait", "not having to sleep"),
    ("file", 1, "mpi_wait_nxn", "not having to sleep"),
    ("scan", 0, "mpi_earlyscan", "not having to sleep")])
def test_the_code_that_holds_up_a_peer_is_named(held_up, case, rank, wait, advice):
    finding, = [finding for finding in held_up(case)["findings"] if finding["function"] == "nap"]
    assert (finding["ranks"], finding["wait"]) == ([rank], wait)
    assert finding["seconds"] > 0.1 and finding["gain_text"].startswith(advice)
    assert total(table("run"), "critical_path", "nap") > 0.1


def test_a_message_that_goes_at_once_is_no_stall(held_up):
    held_up("small")
    assert total(table("run"), "mpi_stalled_transfer") == 0


def test_threads_that_follow_each_other_count_once_in_the_efficiency(compile_once):
    nacre("record", "-o", "run",
          compile_once("gcc", TESTS / "report" / "nested_teams.c", "-fopenmp"))
    report = json.loads(nacre("report", "run", "--json").stdout)
    assert len(report["threads"]) == 62 and report["efficiency"]["threads"] < 30
