"""A skewed trace gives the waits of the true one, and no effect comes before its cause."""

import collections
import math
import random
import re

import pytest

from support import NACRE, TESTS, compile_program, mpirun, nacre, run, table, total
from tracing import TICK, RandomProgram, Trace

WAITS = ["mpi_latesender", "mpi_latereceiver", "mpi_barrier_wait", "mpi_wait_nxn",
         "mpi_latebroadcast", "mpi_earlyreduce", "mpi_earlyscan", "mpi_finalize_wait"]
NOTE = "Clocks were aligned"


def skew(trace, seed, drift=2e-4, wobble=0):
    """Gives each rank a host of its own, whose clock is off by up to 5 ms."""
    chance = random.Random(seed)

    def clock():
        offset, rate = chance.uniform(-5000, 5000), chance.uniform(-drift, drift)
        phase = chance.uniform(0, 2 * math.pi)
        return lambda time: (10000 + offset + time * (1 + rate)
                             + wobble * math.sin(phase + time / 5000))

    trace.clocks = [clock() for _ in trace]
    trace.hosts = [f"node{rank}" for rank, _ in enumerate(trace)]
    return trace


def chain(ranks, closed, steps=40):
    """Messages that go one way only, with no collective, MPI_Init or MPI_Finalize."""
    chance, trace = random.Random(ranks), Trace(ranks)
    for rank in trace:
        rank.enter("main")
    for _ in range(steps):
        trace[0].work("produce", 1000 * ranks * (not closed))
        for source in range(ranks if closed else ranks - 1):
            target = (source + 1) % ranks
            sent = trace[source].work("step", chance.randint(100, 900)).now
            trace[source].send(target, sent + 1)
            trace[target].receive(source, max(sent, trace[target].now) + chance.randint(3, 6))
    for rank in trace:
        rank.leave("main")
    return trace


def collectives(ranks, steps, name="MPI_Allreduce"):
    chance, trace = random.Random(ranks), Trace(ranks).start()
    for _ in range(steps):
        begins = [rank.work("step", chance.randint(100, 3000)).now for rank in trace]
        for number, rank in enumerate(trace):
            awaited = begins[:number + 1] if name == "MPI_Scan" else begins
            rank.collective(name, max(awaited) + chance.randint(3, 6))
    for rank in trace:
        rank.work("step", chance.randint(100, 30000))
    return trace.finish()


def dump(anchor):
    """(tick, rank, event, details), thread by thread."""
    lines = (line.split("\t") for line in nacre("dump", anchor).stdout.splitlines()[1:])
    return [(round(float(time) / TICK), int(rank), event, details)
            for time, rank, _, event, details in lines]


def count_violations(events):
    """Of a RandomProgram, whose receives complete in the order in which they were posted."""
    sends, arrivals = collections.defaultdict(list), collections.defaultdict(list)
    meetings, counts = collections.defaultdict(list), collections.Counter()
    for time, rank, event, details in events:
        field = dict(re.findall(r"(\w+)=(\d+)", details))
        if event in ("send", "send_request"):
            sends[rank, int(field["to"]), field["tag"]].append(time)
        elif event in ("receive", "receive_complete"):
            arrivals[int(field["from"]), rank, field["tag"]].append(time)
        elif event == "collective_begin":
            begin = time
        elif event == "collective_end" and "root" not in field:
            counts[rank, field["communicator"]] += 1
            meetings[field["communicator"], counts[rank, field["communicator"]]].append(
                (begin, time))
    assert sends and meetings
    return (sum(sent > came for key in sends for sent, came in zip(sends[key], arrivals[key]))
            + sum(max(begin for begin, _ in parts) > min(end for _, end in parts)
                  for parts in meetings.values()))


SHAPES = {
    **{f"random{seed}": lambda seed=seed: RandomProgram(seed, 2 + seed, 1 + seed % 2).run(100)
       for seed in range(6)},
    "slow_network": lambda: RandomProgram(1, 4, latency=80).run(150),
    "ring": lambda: chain(6, closed=True),
    "pipeline": lambda: chain(6, closed=False),
    "collectives": lambda: collectives(5, 40),
    "scans": lambda: collectives(5, 40, "MPI_Scan"),
    "init_and_finalize": lambda: collectives(5, 0),
    "many_hosts": lambda: collectives(64, 6),
    "long_ring": lambda: chain(48, closed=True, steps=6),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_waits_come_back_after_skewing(shape, tmp_path):
    trace = SHAPES[shape]()
    true = table(trace.write(tmp_path / "true"))
    anchor = skew(trace, seed=4).write(tmp_path / "skewed")
    found = table(anchor)
    assert NOTE in nacre("report", anchor).stdout
    everything = total(true, "|".join(WAITS))
    for wait in WAITS:
        assert total(found, wait) == pytest.approx(total(true, wait), rel=0.05,
                                                   abs=0.001 * everything), wait


@pytest.mark.parametrize("seed", range(4))
def test_clocks_that_are_no_straight_lines_leave_no_violation(seed, tmp_path):
    trace = RandomProgram(seed, 3 + seed, 1 + seed % 2).run(100)
    true = total(table(trace.write(tmp_path / "true")), "|".join(WAITS))
    anchor = skew(trace, seed, wobble=40).write(tmp_path / "skewed")
    assert count_violations(dump(anchor)) == 0
    assert total(table(anchor), "|".join(WAITS)) == pytest.approx(true, rel=0.05)
    reports = {nacre("report", anchor, "--json", "--threads", threads).stdout for threads in (1, 3)}
    assert len(reports) == 1 and "were delayed by up to" in reports.pop()


def test_a_consistent_trace_keeps_its_times(tmp_path):
    trace = RandomProgram(3, 4, latency=20).run(50)
    trace.hosts = list("abcd")
    trace.clocks[2] = lambda time: time + 5
    anchor = trace.write(tmp_path / "trace")
    enters = [(time, rank) for time, rank, event, _ in dump(anchor) if event == "enter"]
    assert enters == [(trace.clocks[rank](time), rank) for _, rank, location in trace.locations()
                      for time, kind, *_ in location.records if kind == "Enter"]
    assert NOTE not in nacre("report", anchor).stdout


def test_a_sparse_exchange_need_not_synchronise(tmp_path):
    trace = Trace(3).start()
    for rank, begin in zip(trace, (100, 100, 900)):
        rank.work("step", begin).collective("MPI_Alltoallv", begin + 20)
    assert NOTE not in nacre("report", trace.finish().write(tmp_path / "trace")).stdout


def test_a_call_that_was_cut_short_says_nothing(tmp_path):
    trace = Trace(2).start()
    trace[0].work("step", 100).enter("MPI_Finalize")
    trace[1].work("step", 5000).call("MPI_Finalize", 5020).leave("main")
    assert NOTE not in nacre("report", trace.write(tmp_path / "trace")).stdout


def test_the_note_says_by_how_much_even_on_one_host(tmp_path):
    trace = RandomProgram(1, 2).run(60)
    trace.clocks[1] = lambda time: time + 32000
    assert "differed by up to 32 ms" in nacre("report", trace.write(tmp_path / "trace")).stdout


def test_messages_that_wait_for_each_other_do_not_hang(tmp_path):
    trace = Trace(2).start()
    for number, rank in enumerate(trace):
        rank.receive(1 - number, 100).work("step", 50).send(1 - number, 160)
    assert total(table(trace.finish().write(tmp_path / "trace")), "comms_recv") == 2


def test_a_rank_whose_host_booted_earlier_lines_up(tmp_path):
    here = TESTS / "analysis"
    program = compile_program("mpicc.mpich", here / "late.c", tmp_path / "late")
    uptime = compile_program("cc", here / "uptime.c", tmp_path / "uptime.so", "-shared", "-fPIC")
    record = [NACRE, "record", "-o", tmp_path / "run", program]
    run(*mpirun("mpich", 1), *record, ":", "-n", 1, "env", f"LD_PRELOAD={uptime}", *record,
        env={"ASAN_OPTIONS": "verify_asan_link_order=0"})
    events = dump(tmp_path / "run")
    assert {rank for _, rank, _, _ in events} == {0, 1}
    assert max(time for time, *_ in events) * TICK < 1000
    assert not re.search(r"differed by up to [\d.]+ s", nacre("report", tmp_path / "run").stdout)
