"""A report on a job that has not ended says where its ranks stand, and who waits for whom."""

import contextlib
import os
import pathlib
import signal

import pytest

from cluster import background, eventually, needs_namespaces, report
from support import NACRE, TESTS, compile_program, mpirun, nacre, table, total

LONG_ENOUGH = 0.4


def stands_of(summary):
    return {(tuple(stand["ranks"]), stand["path"][-1]["function"]): stand
            for stand in summary["standings"] if stand["path"]}


def samples_by_rank():
    rows = table("run")
    return [total(rows, "samples", rank=rank) for rank in range(3)]


@pytest.fixture
def stuck(program):
    """Starts a job, and yields its report once it stands at the places given."""
    @contextlib.contextmanager
    def start(mpi, ranks, case, *places):
        def settled():
            summary = report()
            stands = stands_of(summary)
            return set(stands) == set(places) and all(
                stand["least_seconds"] > LONG_ENOUGH for stand in stands.values()) and summary

        with background(NACRE, "record", "-o", "run", *mpirun(mpi, ranks),
                        program("stuck", f"mpicc.{mpi}"), case, processes=ranks) as (job, pids):
            summary = eventually(settled)
            yield summary, [stands_of(summary)[place] for place in places], job, pids
    return start


def test_a_ring_of_receives_is_a_deadlock_running_and_killed(stuck, mpi):
    source = (TESTS / "hosts" / "programs" / "stuck.c").read_text().splitlines()
    line = next(number for number, text in enumerate(source, 1) if "/* ring */" in text)
    with stuck(mpi, 3, "ring", ((0, 1, 2), "MPI_Recv")) as (summary, [stand], job, pids):
        assert (summary["state"], summary["deadlock"], stand["tag"]) == ("running", [0, 1, 2], 7)
        assert summary["time"]["waiting"] > 3 * LONG_ENOUGH > 10 * summary["time"]["communicating"]
        text = nacre("report", "run").stdout
        assert "still running" in text and f"from ring  stuck.c:{line}\n" in text
        assert "Deadlock: rank 0 waits for rank 1, which waits for 2, which waits for 0." in text
        assert "ideal network" not in text
        # Once the ranks are dead only samples show how long they lived, and on busy cores a rank
        # that yields gets few.
        before = samples_by_rank()
        eventually(lambda: all(now > then for now, then in zip(samples_by_rank(), before)))
    eventually(lambda: report()["state"] == "killed")
    assert report()["deadlock"] == [0, 1, 2] and report("--threads", 1) == report("--threads", 3)
    assert "The job was killed" in nacre("report", "run").stdout


def test_large_sends_wait_for_their_receivers(stuck):
    with stuck("openmpi", 2, "head_on", ((0, 1), "MPI_Send")) as (summary, [stand], *_):
        assert (stand["receivers"], stand["senders"], summary["deadlock"]) == ([0, 1], [], [0, 1])


def test_a_wait_names_only_its_own_open_requests(stuck, mpi):
    with stuck(mpi, 3, "requests", ((0,), "MPI_Waitall"), ((1, 2), "sleep")) as (
            summary, [waiter, _], *_):
        assert (waiter["senders"], waiter["tag"], summary["deadlock"]) == ([2], 5, [])


@pytest.mark.parametrize("case, call", [("straggler", "MPI_Barrier"),
                                        ("started", "MPI_Waitall")])
def test_a_collective_names_who_is_missing(stuck, case, call):
    with stuck("mpich", 3, case, ((0, 2), call), ((1,), "spin")) as (summary, [waiters, _], *_):
        assert (waiters["missing"], summary["deadlock"]) == ([1], [])
        assert summary["standings"][0]["ranks"] == [1]


def test_a_deadlock_may_pass_through_finalize(stuck):
    with stuck("mpich", 2, "crossed", ((0,), "MPI_Finalize"), ((1,), "MPI_Probe")) as (summary, *_):
        assert summary["deadlock"] == [0, 1]


def test_polls_and_wildcards_wait_but_prove_no_deadlock(stuck):
    with stuck("mpich", 2, "polling", ((0,), "MPI_Test"), ((1,), "MPI_Recv")) as (
            summary, [poller, receiver], *_):
        assert (poller["senders"], receiver["any_sender"], summary["deadlock"]) == ([1], True, [])


def test_a_process_that_is_killed_while_blocked_has_waited_until_then():
    with background(NACRE, "record", "-o", "run", "sh", "-c", "echo $$; exec sleep 60") as (job, _):
        eventually(lambda: any(stand["stance"] == "in_call" and stand["most_seconds"] > LONG_ENOUGH
                               for stand in report()["standings"]))
        job.terminate()
        job.wait()
    [stand] = report()["standings"]
    assert stand["state"] == "killed" and stand["most_seconds"] > LONG_ENOUGH


def test_the_verdict_says_where_a_lone_rank_stood():
    source = pathlib.Path("alone.c")
    source.write_text("""#include <mpi.h>
        #include <unistd.h>
        int main(void) {
            MPI_Init(0, 0);
            alarm(1);
            return MPI_Probe(0, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }""")
    alone = compile_program("mpicc.mpich", source, "./alone")
    assert "rank 0: in MPI_Probe" in nacre("record", alone, status=-signal.SIGALRM).stderr


def test_a_program_that_timeout_ends_shows_where_it_stood():
    nacre("record", "-o", "run", "timeout", "0.5", "sleep", "60", status=124)
    assert "process 1 (sleep): in nanosleep" in nacre("report", "run").stdout


def test_a_job_that_has_ended_stands_nowhere():
    nacre("record", "-o", "run", "true")
    assert (report()["state"], report()["standings"]) == ("ended", [])


@pytest.mark.parametrize("files, states", [("local", ["unknown", "killed"]),
                                           ("nfs", ["running", "killed"])])
def test_from_another_host_only_a_courier_tells_that_a_job_runs(program, files, states):
    needs_namespaces("--uts")
    shim = program("cluster_files", "cc", "-shared", "-fPIC")
    env = dict(LD_PRELOAD=str(shim), FILES=files) if files == "nfs" else {}
    with background("unshare", "--uts", "sh", "-c", 'hostname elsewhere; exec "$@"', "sh", NACRE,
                    "record", "-o", "run", "sh", "-c", "echo $$; kill -STOP $$", env=env) as (
                        job, [pid]):
        assert report()["state"] == states[0]
        os.kill(pid, signal.SIGKILL)
        job.wait()
    assert report()["state"] == states[1]
