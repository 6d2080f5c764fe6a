"""One-sided communication, on traces whose waits can be read off their timestamps."""

import collections
import random

import _otf2 as otf2
import pytest

from support import NACRE, mpirun, nacre, run, table
from tracing import NO_ROOT, TICK, Trace

ALL = 0xFFFFFFFF
WAITS = ("wait_at_create", "wait_at_fence", "wait_at_free", "sync_late_post", "comm_late_post",
         "early_wait", "sync_lock_competition", "comm_lock_competition", "sync_wait_for_progress",
         "comm_wait_for_progress")


class Window:
    """Calls on one window. Each runs from `enter` to `leave` on a rank of its communicator."""

    def __init__(self, trace, ranks=None):
        self.trace = trace
        self.ranks = ranks or trace.groups[0]
        self.id = trace.window(trace.communicator(self.ranks))
        self.operations = 0

    def call(self, rank, name, enter, leave, **records):
        location = self.trace[self.ranks[rank]]
        assert enter >= location.now
        location.now = enter
        location.call("MPI_" + name, leave, **records)

    def collective(self, name, enters, leave):
        end = ("RmaCollectiveEnd", otf2.COLLECTIVE_OP_BARRIER, otf2.RMA_SYNC_LEVEL_PROCESS, self.id,
               NO_ROOT, 0, 0)
        for rank, enter in enumerate(enters):
            self.call(rank, "Win_" + name, enter, leave, start=[("RmaCollectiveBegin",)], end=[end])

    def transfer(self, rank, name, target, enter, leave, size=8):
        self.operations += 1
        self.call(rank, name, enter, leave,
                  start=[("Rma" + name, self.id, target, size, self.operations)])
        return self.operations

    def sync(self, rank, name, peers, enter, leave):
        opens = name in ("post", "start")
        level = otf2.RMA_SYNC_LEVEL_NONE if opens else otf2.RMA_SYNC_LEVEL_PROCESS
        group = self.trace.group(self.ranks[peer] for peer in peers)
        self.call(rank, "Win_" + name, enter, leave, end=[("RmaGroupSync", level, self.id, group)])

    def lock(self, rank, target, enter, leave, kind=otf2.LOCK_EXCLUSIVE):
        self.call(rank, "Win_lock" + "_all" * (target == ALL), enter, leave,
                  end=[("RmaRequestLock", self.id, target, 0, kind)])

    def unlock(self, rank, target, enter, leave):
        self.call(rank, "Win_unlock" + "_all" * (target == ALL), enter, leave,
                  end=[("RmaReleaseLock", self.id, target, 0)])


def window_on(ranks):
    return Window(Trace(ranks).start())


def results(window, folder, *metrics, options=()):
    """{(metric, call, rank): ticks or count}, with names less their prefixes."""
    found = {}
    for row in table(window.trace.write(folder / "trace"), *options):
        metric = row.metric.removeprefix("mpi_rma_")
        if metric in metrics:
            scale = 1 if metric.endswith("count") or metric.startswith("bytes") else TICK
            found[metric, row.path[-1].removeprefix("MPI_"), row.rank] = round(row.value / scale)
    return found


def test_collectives_wait_for_the_last_rank(tmp_path):
    window = window_on(3)
    window.collective("create", [100, 150, 120], 160)
    window.collective("fence", [300, 200, 290], 310)
    window.collective("free", [400, 400, 470], 480)
    assert results(window, tmp_path, *WAITS) == {
        ("wait_at_create", "Win_create", 0): 50, ("wait_at_create", "Win_create", 2): 30,
        ("wait_at_fence", "Win_fence", 1): 100, ("wait_at_fence", "Win_fence", 2): 10,
        ("wait_at_free", "Win_free", 0): 70, ("wait_at_free", "Win_free", 1): 70}


def test_a_fence_that_one_rank_left_before_another_came_has_no_wait(tmp_path):
    window = window_on(2)
    window.collective("fence", [100], 110)
    window.ranks = [1]
    window.collective("fence", [200], 210)
    assert results(window, tmp_path, *WAITS) == {}


def test_early_fence_is_part_of_the_wait(tmp_path):
    window = window_on(3)
    window.transfer(2, "Put", 0, 120, 130)
    window.transfer(2, "Get", 1, 150, 170, size=32)
    window.collective("fence", [100, 160, 200], 210)
    assert results(window, tmp_path, "early_fence", "bytes_put", "bytes_get") == {
        ("early_fence", "Win_fence", 0): 30, ("early_fence", "Win_fence", 1): 10,
        ("bytes_put", "Put", 2): 8, ("bytes_get", "Get", 2): 32}


def test_a_window_of_time_has_its_part_of_the_waits_and_counts(tmp_path):
    window = window_on(2)
    window.transfer(1, "Put", 0, 20, 30, size=1)
    window.transfer(1, "Put", 0, 200, 210, size=2)
    window.transfer(1, "Put", 0, 400, 410, size=4)
    window.collective("fence", [100, 500], 510)
    found = results(window, tmp_path, "bytes_put", *WAITS,
                    options=["--from", "0.00015", "--to", "0.0003"])
    assert found == {("wait_at_fence", "Win_fence", 0): 150, ("bytes_put", "Put", 1): 2}


def test_early_fence_is_clipped_to_the_wait(tmp_path):
    window = window_on(2)
    window.transfer(1, "Put", 0, 120, 200)
    window.trace[0].now = 100
    with window.trace[0].inside("MPI_Win_fence") as fence:
        fence.now = 130
        fence.add("RmaCollectiveBegin")
        fence.now = 210
        fence.add("RmaCollectiveEnd", otf2.COLLECTIVE_OP_BARRIER, otf2.RMA_SYNC_LEVEL_PROCESS,
                  window.id, NO_ROOT, 0, 0)
    window.ranks = [1]
    window.collective("fence", [200], 210)
    assert results(window, tmp_path, "early_fence", *WAITS) == {
        ("wait_at_fence", "Win_fence", 0): 70, ("early_fence", "Win_fence", 0): 70}


def test_a_fence_needs_only_the_ranks_with_which_data_moved(tmp_path):
    window = Window(Trace(5).start(), [4, 2, 1, 0])
    window.transfer(0, "Put", 3, 20, 21)
    window.transfer(0, "Put", 3, 22, 23)
    window.transfer(3, "Get", 0, 20, 21)
    window.transfer(1, "Put", 3, 20, 21)
    window.collective("fence", [30] * 4, 40)
    window.collective("fence", [50] * 4, 60)
    found = results(window, tmp_path, "pairsync_count", "pairsync_unneeded_count")
    assert found == {(metric, "Win_fence", rank): count
                     for rank, needed in {4: 1, 2: 1, 1: 0, 0: 2}.items()
                     for metric, count in [("pairsync_count", 8),
                                           ("pairsync_unneeded_count", 8 - needed)]}


@pytest.mark.parametrize("posted, metric, call, ticks", [
    (50, None, None, 0), (170, "sync_late_post", "Win_start", 70),
    (260, "comm_late_post", "Put", 60), (340, "sync_late_post", "Win_complete", 40)])
def test_a_late_post_is_waited_for_in_the_call_that_it_falls_in(
        tmp_path, posted, metric, call, ticks):
    window = window_on(3)
    window.sync(0, "start", [1, 2], 100, 200)
    window.transfer(0, "Put", 1, 200, 300)
    window.sync(0, "complete", [1, 2], 300, 400)
    window.sync(1, "post", [0], 20, 21)
    window.sync(2, "post", [0], posted, posted + 1)
    assert results(window, tmp_path, *WAITS) == ({(metric, call, 0): ticks} if metric else {})


def test_a_target_waits_for_the_last_complete(tmp_path):
    window = window_on(3)
    window.sync(0, "post", [1], 20, 21)
    window.sync(1, "start", [0], 22, 23)
    window.sync(1, "complete", [0], 24, 25)
    window.sync(0, "test", [1], 23, 26)
    window.sync(0, "post", [1, 2], 30, 31)
    window.sync(0, "wait", [1, 2], 100, 410)
    for origin in (1, 2):
        window.sync(origin, "start", [0], 40, 41)
    window.transfer(1, "Put", 0, 200, 250)
    window.sync(1, "complete", [0], 300, 301)
    window.sync(2, "complete", [0], 400, 401)
    assert results(window, tmp_path, "late_complete", "pairsync_unneeded_count", *WAITS) == {
        ("early_wait", "Win_wait", 0): 300, ("late_complete", "Win_wait", 0): 150,
        ("pairsync_unneeded_count", "Win_test", 0): 1,
        ("pairsync_unneeded_count", "Win_wait", 0): 1,
        ("pairsync_unneeded_count", "Win_complete", 1): 1,
        ("pairsync_unneeded_count", "Win_complete", 2): 1}


def held_until_500(kind):
    """Rank 1 holds a lock on rank 0, which is inside MPI throughout."""
    window = window_on(3)
    window.call(0, "Barrier", 10, 1000)
    window.lock(1, 0, 20, 21, kind)
    window.unlock(1, 0, 490, 500)
    return window


@pytest.mark.parametrize("leaves, metric, call, ticks", [
    ((505, 510, 520), "sync_lock_competition", "Win_lock", 400),
    ((498, 510, 520), "sync_lock_competition", "Win_lock", 398),
    ((110, 510, 520), "comm_lock_competition", "Put", 390),
    ((110, 120, 520), "sync_lock_competition", "Win_unlock", 380)])
def test_a_lock_is_waited_for_in_whichever_call_takes_it(tmp_path, leaves, metric, call, ticks):
    window = held_until_500(otf2.LOCK_EXCLUSIVE)
    window.lock(2, 0, 100, leaves[0])
    window.transfer(2, "Put", 0, *leaves[:2])
    window.unlock(2, 0, *leaves[1:])
    assert results(window, tmp_path, *WAITS) == {(metric, call, 2): ticks}


@pytest.mark.parametrize("held, wanted, target, ticks", [
    ("SHARED", "SHARED", 0, 0), ("SHARED", "EXCLUSIVE", 0, 400), ("EXCLUSIVE", "SHARED", 0, 400),
    ("EXCLUSIVE", "SHARED", ALL, 400), ("EXCLUSIVE", "EXCLUSIVE", 2, 0)])
def test_only_locks_that_exclude_each_other_compete(tmp_path, held, wanted, target, ticks):
    window = held_until_500(getattr(otf2, "LOCK_" + held))
    window.lock(2, target, 100, 505, getattr(otf2, "LOCK_" + wanted))
    window.transfer(2, "Get", 0 if target == ALL else target, 505, 506)
    window.unlock(2, target, 510, 520)
    assert sum(results(window, tmp_path, *WAITS).values()) == ticks


def test_an_origin_waits_until_its_target_calls_mpi(tmp_path):
    window = window_on(2)
    for enter in (150, 330, 480):
        window.call(0, "Iprobe", enter, enter + 10)
    window.lock(1, 0, 20, 30)  # ends without the target
    window.transfer(1, "Get", 0, 100, 155)
    put = window.transfer(1, "Put", 0, 156, 158)  # finds the target inside MPI
    window.call(1, "Win_flush", 300, 335, end=[("RmaOpCompleteBlocking", window.id, put)])
    window.unlock(1, 0, 400, 485)
    assert results(window, tmp_path, *WAITS) == {
        ("comm_wait_for_progress", "Get", 1): 50, ("sync_wait_for_progress", "Win_flush", 1): 30,
        ("sync_wait_for_progress", "Win_unlock", 1): 80}


def test_the_wait_for_progress_starts_when_the_lock_is_free(tmp_path):
    window = window_on(3)
    window.call(0, "Iprobe", 600, 610)
    window.lock(1, 0, 20, 21)
    window.unlock(1, 0, 490, 500)
    window.lock(2, 0, 100, 605)
    window.unlock(2, 0, 606, 607)
    assert results(window, tmp_path, *WAITS) == {
        ("sync_lock_competition", "Win_lock", 2): 400,
        ("sync_wait_for_progress", "Win_lock", 2): 100}


def test_transfers_to_an_accelerator_count_their_bytes(tmp_path):
    window = window_on(1)
    device = window.trace.window(window.trace.team())
    window.trace[0].call("cuMemcpy", 50, start=[("RmaPut", device, 1, 4096, 1)])
    assert results(window, tmp_path, "bytes_put") == {("bytes_put", "cuMemcpy", 0): 4096}


def unruly_program(seed):
    """Calls in any order at any times, as no MPI would allow, and cut short on some ranks."""
    dice = random.Random(seed)
    trace = Trace(4).start()
    windows = [Window(trace), Window(trace, [3, 1, 0, 2])]
    for _ in range(500):
        window, rank, peer = dice.choice(windows), dice.randrange(4), dice.randrange(4)
        enter = trace[window.ranks[rank]].now + dice.randrange(40)
        times = enter, enter + dice.randrange(80)
        kind = dice.choice(["fence", "Put", "Get", "post", "start", "complete", "wait"]
                           + ["lock", "unlock"] * 2)
        if kind == "fence":
            enters = [trace[member].now + dice.randrange(40) for member in window.ranks]
            window.collective("fence", enters, max(enters) + 1)
        elif kind in ("Put", "Get"):
            window.transfer(rank, kind, peer, *times)
        elif kind in ("lock", "unlock"):
            getattr(window, kind)(rank, dice.choice([0, 0, peer, ALL]), *times)
        else:
            window.sync(rank, kind, dice.sample(range(4), dice.randint(0, 3)), *times)
    for rank in dice.sample(list(trace), 2):
        del rank.records[dice.randrange(len(rank.records) // 2, len(rank.records)):]
    return trace


@pytest.mark.parametrize("seed", range(12))
def test_waits_fit_their_calls_on_any_number_of_threads(tmp_path, seed):
    anchor = unruly_program(seed).write(tmp_path / "trace")
    calls = collections.defaultdict(collections.Counter)
    for row in table(anchor):
        calls[row[1:4]][row.metric.removeprefix("mpi_rma_")] += row.value
    assert sum(call[wait] for call in calls.values() for wait in WAITS) > 0
    for call in calls.values():
        assert sum(call[wait] for wait in WAITS) <= call["time"] + 1e-9
        assert call["early_fence"] <= call["wait_at_fence"] + 1e-9
        assert call["late_complete"] <= call["early_wait"] + 1e-9
        assert call["pairsync_unneeded_count"] <= call["pairsync_count"]
    assert len({nacre("report", anchor, "--tsv", "--threads", threads).stdout
                for threads in (1, 3)}) == 1


@pytest.mark.parametrize("workers", [2, 3])
def test_workers_in_several_processes_find_the_same(tmp_path, workers):
    command = ["report", unruly_program(workers).write(tmp_path / "trace"), "--tsv"]
    assert run(*mpirun("mpich", workers), NACRE, *command).stdout == nacre(*command).stdout
