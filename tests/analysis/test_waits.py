"""Each kind of wait, and its cause, on traces small enough to work out by hand."""

import _otf2 as otf2
import pytest

from support import nacre, table, total
from tracing import NO_ROOT, TICK, WORLD, Trace, parallel_region


@pytest.fixture(name="ticks")
def analysis(tmp_path):
    """ticks(trace) gives a function that sums a metric in ticks, like `total`."""
    def analyse(trace):
        rows = table(trace.write(tmp_path / "trace"))
        return lambda metric, *where, unit=TICK, **more: round(
            total(rows, metric, *where, **more) / unit, 3)
    return analyse


def test_a_late_sender_is_blamed_for_its_excess_work_alone(ticks):
    trace = Trace(2).start()
    trace[0].work("both", 500).receive(1, until=815)
    trace[1].work("both", 500).work("extra", 300).send(0, until=812)
    found = ticks(trace.finish())
    assert found("mpi_latesender", "MPI_Recv", rank=0) == 300
    assert found("delay_latesender", "extra", rank=1) == 300
    assert found("delay_latesender") == 300
    assert found("critical_path", "extra") == 300
    assert found("critical_path", "both", rank=0) == 0


@pytest.mark.parametrize("call, wait", [("MPI_Send", 200), ("MPI_Ssend", 200), ("MPI_Bsend", 0)])
def test_a_send_that_blocks_waits_for_a_late_receiver(ticks, call, wait):
    trace = Trace(2).start()
    trace[0].send(1, until=215, name=call)
    trace[1].work("busy", 200).receive(0, until=215)
    found = ticks(trace.finish())
    assert found("mpi_latereceiver", rank=0) == found("delay_latereceiver", "busy") == wait


def test_receives_match_in_the_order_they_were_posted(ticks):
    trace = Trace(2).start()
    trace[0].irecv(1).irecv(2)
    trace[0].call("MPI_Wait", 420, end=[("MpiIrecv", 1, WORLD, 0, 8, 2)])
    trace[0].call("MPI_Wait", 421, end=[("MpiIrecv", 1, WORLD, 0, 8, 1)])
    trace[1].work("first", 100).send(0, until=110).work("second", 300).send(0, until=411)
    assert ticks(trace.finish())("mpi_latesender") == 410 - 12


def test_waits_that_overlap_in_one_call_count_once(ticks):
    trace = Trace(3).start()
    trace[0].irecv(1).irecv(2).call("MPI_Waitall", 320, end=[("MpiIrecv", 1, WORLD, 0, 8, 1),
                                                             ("MpiIrecv", 2, WORLD, 0, 8, 2)])
    trace[1].work("short", 100).send(0, until=111)
    trace[2].work("long", 300).send(0, until=311)
    found = ticks(trace.finish())
    assert found("mpi_latesender") == 310 - 12
    assert found("delay_latesender", "short") == 0


def test_each_wrong_order_wait_is_charged_to_its_own_call(ticks):
    trace = Trace(3).start()
    trace[1].send(0, until=11, tag=9).work("a", 99).send(0, until=111)
    trace[2].work("b", 300).send(0, until=311, size=0)
    with trace[0].inside("one"):
        trace[0].receive(1, until=112)
    with trace[0].inside("two"):
        trace[0].receive(2, until=312, size=0)
    trace[0].receive(1, until=313, tag=9)
    found = ticks(trace.finish())
    assert found("mpi_lswo_same", "one") == found("mpi_latesender_wo", "one") == 100
    assert found("mpi_lswo_different", "two") == found("mpi_latesender_wo", "two") == 198
    assert found("mpi_clswo_count", "one", unit=1) == found("mpi_slswo_count", "two", unit=1) == 1


def test_a_blocking_probe_waits_for_a_late_sender(ticks):
    trace = Trace(2).start()
    trace[0].call("MPI_Probe", 262).receive(1, until=264)
    trace[1].work("busy", 250).send(0, until=261)
    found = ticks(trace.finish())
    assert found("mpi_latesender", "MPI_Probe") == found("delay_latesender", "busy") == 250
    assert found("unmatched_messages", unit=1) == 0


@pytest.mark.parametrize("call, metric, cost, waits", [
    ("MPI_Barrier", "mpi_barrier_wait", "delay_barrier", [400, 300, 0]),
    ("MPI_Allreduce", "mpi_wait_nxn", "delay_n2n", [400, 300, 0]),
    ("MPI_Alltoallv", "mpi_wait_nxn", "delay_n2n", [400, 300, 0]),
    ("MPI_Reduce", "mpi_earlyreduce", "delay_n21", [400, 0, 0]),
])
def test_members_of_a_collective_wait_for_the_last(ticks, call, metric, cost, waits):
    trace = Trace(3).start()
    for rank, time in zip(trace, [100, 200, 500]):
        rank.work("busy", time).collective(call, until=520, root=0)
    found = ticks(trace.finish())
    assert [found(metric, rank=rank) for rank in range(3)] == waits
    assert found(cost, "busy", rank=2) == found("delay_.*") == sum(waits)


@pytest.mark.parametrize("call, metric, waits", [
    ("MPI_Bcast", "mpi_latebroadcast", [200, 0, 0, 100]),
    ("MPI_Scan", "mpi_earlyscan", [0, 0, 0, 300]),
])
def test_members_wait_only_for_those_they_need(ticks, call, metric, waits):
    trace = Trace(4).start()
    for rank, time in zip(trace, [100, 300, 500, 200]):
        rank.work("busy", time).collective(call, until=520, root=1)
    found = ticks(trace.finish())
    assert [found(metric, rank=rank) for rank in range(4)] == waits


def test_waiting_in_finalize_has_a_cause(ticks):
    trace = Trace(3).start()
    trace[1].work("output", 700)
    found = ticks(trace.finish())
    assert found("mpi_finalize_wait") == found("delay_finalize", "output", rank=1) == 1400


def test_cost_follows_a_chain_of_waits_to_its_root(ticks):
    trace = Trace(3).start()
    trace[0].work("root_cause", 600).send(1, until=610)
    trace[1].receive(0, until=610).send(2, until=610)
    trace[2].receive(1, until=610)
    found = ticks(trace.finish())
    assert found("delay_latesender", "root_cause") == 600
    assert found("delay_latesender_longterm", "root_cause") == 600
    assert found("mpi_wait_propagating_ls", rank=1) == 600
    assert found("mpi_wait_indirect_latesender", rank=2) == 600


def test_one_wait_that_holds_up_many_ranks_passes_all_their_cost_on(ticks):
    trace = Trace(5).start()
    others = trace.communicator([1, 2, 3, 4])
    pair = trace.communicator([0, 1])
    trace[0].work("root_cause", 100).collective("MPI_Barrier", 110, communicator=pair)
    trace[1].collective("MPI_Barrier", 110, communicator=pair)
    for rank in range(1, 5):
        trace[rank].collective("MPI_Barrier", 110, communicator=others)
    assert ticks(trace.finish())("delay_barrier_longterm", "root_cause") == 300


def test_a_long_stretch_without_waits_is_compared_whole(ticks):
    """Many partners look back over the same thousands of events."""
    trace = Trace(9).start()
    for rank in trace:
        for step in range(600):
            rank.work("abc"[step % 3], 1 + (rank is trace[0] and step % 3 == 1))
    for peer in range(1, 9):
        trace[0].send(peer, until=810)
        trace[peer].receive(0, until=810)
    found = ticks(trace.finish())
    assert found("delay_latesender", "b") == found("delay_.*") == 8 * 200


def test_mpi_on_several_threads_is_matched_in_order_of_time(ticks):
    trace = Trace(2).start()
    second = trace.thread(1)
    second.now = 10
    second.work("early", 100).send(0, until=111)
    trace[1].work("late", 400).send(0, until=411)
    with trace[0].inside("one"):
        trace[0].receive(1, until=112)
    with trace[0].inside("two"):
        trace[0].receive(1, until=412)
    found = ticks(trace.finish())
    assert (found("mpi_latesender", "one"), found("mpi_latesender", "two")) == (100, 298)


def test_nested_and_unequal_teams_wait_within_themselves(ticks):
    trace = Trace(1)
    threads = [trace[0], trace.thread(0), trace.thread(0), trace.thread(0)]
    pair, inner, all_four = trace.team(), trace.team(), trace.team()

    def outer_body(number, thread):
        if number == 1:
            parallel_region(threads[1:], inner, lambda n, member: member.work("deep", 100 * n),
                            name="inner")

    with trace[0].inside("main"):
        parallel_region(threads[:2], pair, outer_body, name="outer")
        parallel_region(threads, all_four, lambda n, member: member.work("wide", 50 * (n == 3)),
                        name="later")
    found = ticks(trace)
    # The threads of a team start a tick apart.
    assert found("omp_ibarrier_wait", "inner") == 202 + 101
    assert found("omp_ibarrier_wait", "later") == 53 + 52 + 51
    assert found("time", "deep") == 300
    assert found("time", "outer") > found("time", "inner") > 300
    assert found("delay_ompbarrier", "wide") == 150
    assert found("critical_path") == trace[0].now


def test_the_critical_path_stays_with_a_worker_that_was_in_another_team_at_the_fork(ticks):
    trace = Trace(1)
    masters, helper = [trace[0], trace.thread(0)], trace.thread(0)

    def outer_body(number, master):
        parallel_region([master, helper], trace.team(),
                        lambda n, member: member.work(f"job {number}", 100 * n), name="inner")

    with trace[0].inside("main"):
        parallel_region(masters, trace.team(), outer_body, name="outer")
    found = ticks(trace)
    assert (found("critical_path", "job 0"), found("critical_path", "job 1")) == (100, 100)
    assert found("critical_path") == trace[0].now


def test_a_thread_waits_for_the_one_that_holds_a_lock(ticks):
    trace = Trace(1)
    holder, waiter = trace[0], trace.thread(0)
    for order, (thread, until) in enumerate([(holder, 1), (waiter, 95)], start=1):
        thread.call("pthread_mutex_lock", until,
                    end=[("ThreadAcquireLock", otf2.PARADIGM_PTHREAD, 7, order)])
        thread.work("locked", 90).add("ThreadReleaseLock", otf2.PARADIGM_PTHREAD, 7, order)
    assert ticks(trace)("pthread_lock_contention_mutex_lock") == 91


def test_a_suspended_task_is_timed_only_while_it_runs(ticks):
    trace = Trace(1)
    thread, team = trace[0], trace.team()

    def switch(generation):
        thread.add("ThreadTaskSwitch", team, 0, generation)

    with thread.inside("main"):
        switch(1)
        with thread.inside("parent"):
            thread.now += 10
            switch(2)
            thread.work("child", 200)
            switch(1)
            thread.now += 30
        switch(0)
    rows = ticks(trace)
    assert rows("time", "parent") == 2 * 40, "under TASKS, and on its stub"
    assert rows("visits", "parent", unit=1) == 2
    assert rows("time", "TASKS") == 240


def test_a_trace_that_stops_short_is_analysed_as_far_as_it_goes(tmp_path):
    trace = Trace(3).start()
    trace[0].receive(1, until=112).collective("MPI_Barrier", until=300).send(2, until=301)
    trace[1].work("busy", 100).send(0, until=111).collective("MPI_Barrier", until=300)
    trace[2].leave("never_entered")
    anchor = trace.write(tmp_path / "trace")
    rows = table(anchor)
    assert total(rows, "delay_latesender", "busy") == pytest.approx(100 * TICK)
    assert total(rows, "unmatched_messages") == 1
    for words in ("1 message has no other end", "1 collective lacks", "4 enters and leaves"):
        assert words in nacre("report", anchor).stdout
        assert words in nacre("report", anchor, "--tsv").stderr


def test_a_sparse_exchange_waits_only_for_those_who_came_before_it_ended(ticks):
    trace = Trace(4).start()
    trace[0].collective("MPI_Alltoallv", until=115)
    trace[1].work("a_little", 100).collective("MPI_Alltoallv", until=115)
    trace[2].collective("MPI_Alltoallv", until=915)
    trace[3].work("a_lot", 900).collective("MPI_Alltoallv", until=915)
    found = ticks(trace.finish())
    assert [found("mpi_wait_nxn", rank=rank) for rank in range(4)] == [100, 0, 900, 0]
    assert found("delay_n2n", "a_little", rank=1) == 100
    assert found("delay_n2n", "a_lot", rank=3) == 900


def test_making_a_communicator_waits_for_the_last_rank(ticks):
    trace = Trace(2).start()
    trace[1].work("busy", 300)
    for rank in trace:
        rank.call("MPI_Comm_split", 315, start=[("MpiCollectiveBegin",)], end=[
            ("MpiCollectiveEnd", otf2.COLLECTIVE_OP_CREATE_HANDLE, WORLD, NO_ROOT, 0, 0)])
    found = ticks(trace.finish())
    assert found("mpi_wait_nxn", "MPI_Comm_split") == found("critical_path", "busy") == 300


def test_a_probe_belongs_to_its_receive_and_not_to_one_posted_meanwhile(ticks):
    trace = Trace(3).start()
    trace[0].call("MPI_Probe", 262).irecv(1).receive(1, until=264)
    trace[0].call("MPI_Wait", 265, end=[("MpiIrecv", 2, WORLD, 0, 8, 1)])
    trace[1].work("busy", 250).send(0, until=261)
    trace[2].send(0, until=11)
    assert ticks(trace.finish())("mpi_latesender", "MPI_Probe") == 250
