"""POP's figures, on runs whose ideal time is known."""

import json

import _otf2 as otf2
import pytest

from support import nacre
from tracing import NO_ROOT, TICK, RandomProgram, Trace, parallel_region


def figures(trace, folder, *options):
    anchor = trace.write(folder / "trace")
    return json.loads(nacre("report", anchor, "--json", *options).stdout)["efficiency"]


def expected(useful, ideal, real):
    mean = sum(useful) / len(useful)
    return pytest.approx({
        "threads": len(useful), "parallel": mean / real, "load_balance": mean / max(useful),
        "serialisation": max(useful) / ideal, "transfer": ideal / real,
        "seconds": real * TICK, "ideal_seconds": ideal * TICK})


def relay():
    trace = Trace(2).start()
    trace[0].work("a", 600).send(1, 620)
    trace[1].work("a", 100).receive(0, 810).work("b", 200)
    return trace.finish()


def test_each_factor(tmp_path):
    assert figures(relay(), tmp_path) == expected([600, 300], ideal=800, real=1000)


def test_the_summary_leads_with_it(tmp_path):
    lines = nacre("report", relay().write(tmp_path / "trace")).stdout.splitlines()
    assert lines[2] == "Efficiency 45% = load balance 75% x serialisation 75% x transfer 80%"
    assert "uneven" in lines[3]


def test_a_window_has_its_own_figures(tmp_path):
    found = figures(relay(), tmp_path, "--from", 410 * TICK, "--to", 910 * TICK)
    assert found == expected([200, 100], ideal=300, real=500)


def test_a_message_that_was_in_time_is_late_on_an_ideal_network(tmp_path):
    trace = Trace(3).start()
    trace[0].send(1, 900)
    trace[1].receive(0, 1000).receive(2, 1010).work("b", 300)
    trace[2].work("a", 500).send(1, 520)
    assert figures(trace.finish(), tmp_path) == expected([0, 300, 500], ideal=800, real=1300)


def test_a_send_still_waits_for_its_receive(tmp_path):
    trace = Trace(2).start()
    trace[0].send(1, 610, name="MPI_Ssend").work("b", 400)
    trace[1].work("a", 500).receive(0, 610)
    assert figures(trace.finish(), tmp_path) == expected([400, 500], ideal=900, real=1000)


@pytest.mark.parametrize("name, root, ideal", [
    ("MPI_Allreduce", 0, 500 + 400), ("MPI_Bcast", 0, 500 + 10), ("MPI_Bcast", 1, 500 + 400),
    ("MPI_Reduce", 0, 500 + 400), ("MPI_Reduce", 1, 500 + 10), ("MPI_Scan", 0, 500 + 300)])
def test_a_collective_holds_up_only_those_that_need_it(name, root, ideal, tmp_path):
    trace = Trace(3).start()
    for rank, before, after in zip(trace, (100, 500, 200), (400, 10, 300)):
        rank.work("a", before).collective(name, 610, root=root).work("b", after)
    assert figures(trace.finish(), tmp_path) == expected([500, 510, 500], ideal, real=1000)


def test_a_fence_holds_up_all_its_ranks(tmp_path):
    trace = Trace(2).start()
    end = ("RmaCollectiveEnd", otf2.COLLECTIVE_OP_BARRIER, otf2.RMA_SYNC_LEVEL_PROCESS,
           trace.window(), NO_ROOT, 0, 0)
    for rank, before, after in zip(trace, (100, 500), (400, 10)):
        rank.work("a", before).call("MPI_Win_fence", 610, [("RmaCollectiveBegin",)], [end])
        rank.work("b", after)
    assert figures(trace.finish(), tmp_path) == expected([500, 510], ideal=900, real=1000)


def test_time_outside_init_and_finalize_does_not_count(tmp_path):
    trace = Trace(2)
    for rank, work in zip(trace, (400, 200)):
        with rank.inside("main"):
            rank.work("load", 900 - work).call("MPI_Init", 1000).work("a", work)
            rank.call("MPI_Finalize", 2000).work("save", 5000)
    assert figures(trace, tmp_path) == expected([400, 200], ideal=400, real=400)


def test_a_killed_run_counts_to_its_end(tmp_path):
    trace = Trace(2).start()
    trace[0].work("a", 300).collective("MPI_Allreduce", 410).work("b", 100)
    trace[1].work("a", 100).collective("MPI_Allreduce", 410).collective("MPI_Allreduce", 810)
    assert figures(trace, tmp_path) == expected([400, 100], ideal=400, real=800)


def test_threads_without_mpi(tmp_path):
    trace = Trace(1)
    with trace[0].inside("main"):
        trace[0].work("alone", 200)
        parallel_region([trace[0], trace.thread(0)], trace.team(),
                        lambda number, thread: thread.work("a", (100, 600)[number]))
    # The master's fork takes 1 and its join 3; the worker starts at 202, and the barrier takes 2.
    assert figures(trace, tmp_path) == expected([304, 600], ideal=807, real=807)


def test_a_team_gains_nothing_if_only_its_master_is_quicker(tmp_path):
    trace = Trace(2).start()
    trace[1].send(0, 11)
    parallel_region([trace[0], trace.thread(0)], trace.team(),
                    lambda number, thread: thread.work("a", 400) if number
                    else thread.receive(1, 512))
    found = figures(trace.finish(), tmp_path)
    assert found == expected([4, 400, 0], ideal=2 + 400 + 2 + 3, real=507)


def test_a_serial_run_has_none(tmp_path):
    trace = Trace(1).start()
    trace[0].work("a", 100)
    assert figures(trace.finish(), tmp_path) is None
    assert "Efficiency" not in nacre("report", tmp_path / "trace").stdout


class Rehearsed(RandomProgram):
    """Sends are eager, so a program does the same on any network. With no `latency` it is ideal."""

    def transfer(self):
        return self.latency

    def message(self):
        source, target = self.random.sample(range(len(self.ranks)), 2)
        sender, receiver = self.ranks[source], self.ranks[target]
        receiver.receive(source, max(sender.now, receiver.now) + self.latency)
        sender.send(target, sender.now)

    def ring(self):
        self.message()


@pytest.mark.parametrize("seed", range(10))
def test_the_ideal_time_is_that_of_the_same_program_without_latency(seed, tmp_path):
    real, ideal = (Rehearsed(seed, 2 + seed % 6, 1 + seed % 3, latency).run(120)
                   for latency in (700, 0))
    found = figures(real, tmp_path)
    assert found["ideal_seconds"] == pytest.approx((ideal[0].now - 20) * TICK)
    assert found["seconds"] == pytest.approx((real[0].now - 20) * TICK)
