"""--from and --to analyse a part of a run, and the parts add up to the whole."""

import collections
import json
import random

import pytest

from support import TESTS, compile_program, nacre, table, total
from tracing import TICK, WORLD, RandomProgram, Trace

ADDITIVE = ("time|visits|samples|comms_.*|syncs_.*|bytes_.*|unmatched_messages|mpi_late[a-z]*"
            "|mpi_.*_(wait|completion)|mpi_wait_nxn|mpi_early.*|omp_.*")


def window(begin, end=None):
    return ["--from", begin * TICK] + (["--to", end * TICK] if end else [])


@pytest.fixture(scope="module", name="late")
def two_late_messages(tmp_path_factory):
    """Rank 1 waits from 110 to 1010, and from 1020 to 3020. The run ends at 3040."""
    trace = Trace(2).start()
    trace[0].work("first", 1000).send(1, 1020).work("second", 2000).send(1, 3025)
    trace[1].work("little", 100).receive(0, 1020).receive(0, 3030)
    return trace.finish().write(tmp_path_factory.mktemp("late") / "trace")


def test_calls_and_waits_are_clipped(late):
    rows = table(late, *window(500, 2000))
    assert total(rows, "time", "first") == pytest.approx(510 * TICK)
    assert total(rows, "time", "second") == pytest.approx(980 * TICK)
    assert total(rows, "time", "MPI_Recv") == pytest.approx(1500 * TICK)
    assert total(rows, "mpi_latesender") == pytest.approx((510 + 980) * TICK)
    assert total(rows, "delay_latesender", "second") == pytest.approx(980 * TICK)
    assert total(rows, "time|visits", "little") == 0


def test_a_message_across_an_edge_keeps_its_match(late):
    rows = table(late, *window(1015))
    assert (total(rows, "comms_send"), total(rows, "comms_recv")) == (1, 2)
    assert total(rows, "unmatched_messages") == 0
    assert total(rows, "mpi_latesender") == pytest.approx(2000 * TICK)


def test_only_a_send_that_was_held_waits_at_an_edge(tmp_path):
    trace = Trace(3).start()
    trace[0].send(2, 1010, name="MPI_Ssend")
    trace[1].send(2, 600)
    trace[2].work("busy", 990).receive(0, 1010).receive(1, 1020)
    rows = table(trace.finish().write(tmp_path / "trace"), "--to", 500 * TICK)
    assert total(rows, "mpi_latereceiver", rank=0) == pytest.approx(490 * TICK)
    assert total(rows, "mpi_latereceiver", rank=1) == 0


def test_a_wait_for_a_sender_outside_still_hides_one_for_a_receiver(tmp_path):
    trace = Trace(2).start()
    trace[0].irecv(1).isend(1, 2).call(
        "MPI_Waitall", 910, end=[("MpiIrecv", 1, WORLD, 0, 8, 1), ("MpiIsendComplete", 2)])
    trace[1].work("a", 90).send(0, 101).work("b", 799).receive(0, 910)
    rows = table(trace.finish().write(tmp_path / "trace"), *window(500))
    assert total(rows, "mpi_latesender|mpi_latereceiver") == 0


@pytest.mark.parametrize("seed", range(8))
def test_adjoining_windows_add_up(seed, tmp_path):
    trace = RandomProgram(seed, ranks=2 + seed % 5, threads=1 + seed % 3).run(steps=60)
    anchor, last = trace.write(tmp_path / "trace"), trace[0].now - 10
    chance = random.Random(seed)
    on_event = chance.choice(trace[0].records[10:-10])[0]
    edges = sorted({0, on_event, *chance.sample(range(100, last), 3)})
    sums = collections.Counter()
    for begin, end in zip(edges, edges[1:] + [None]):
        rows = table(anchor, *window(begin, end))
        sums.update({row[:4]: row.value for row in rows if total([row], ADDITIVE)})
        assert total(rows, "critical_path") == pytest.approx(((end or last) - begin) * TICK)
    whole = {row[:4]: row.value for row in table(anchor) if total([row], ADDITIVE)}
    assert dict(sums) == pytest.approx(whole)


def test_the_report_says_that_it_is_a_window(late):
    headline = nacre("report", late, *window(500, 2000)).stdout.splitlines()[0]
    assert "window from 0.0005 s to 0.002 s" in headline
    report = json.loads(nacre("report", late, "--json", "--from", 0.001, "--to", 9).stdout)
    assert report["window"] == pytest.approx({"from": 0.001, "to": 0.00304})
    assert "window" not in nacre("report", late).stdout.splitlines()[0].split(": ")[-1]


def test_ranks_are_called_ranks_in_a_window_where_no_call_starts(late):
    assert "Why ranks wait" in nacre("report", late, *window(1500, 2500)).stdout


@pytest.mark.parametrize("options, status, words", [
    (["--from", 2, "--to", 1], 2, "is empty"),
    (["--to", 0], 2, "is empty"),
    (["--from", -1], 2, "takes seconds"),
    (["--to", "5%"], 2, "takes seconds"),
    (["--from", "nan"], 2, "takes seconds"),
    (["--from", 1], 1, "lasts 0.00304 s"),
    (["--from", 0.001, "--to", 0.0010001], 1, "shorter than one tick"),
])
def test_a_window_without_any_of_the_run_is_refused(late, options, status, words):
    assert words in nacre("report", late, *options, status=status).stderr


def test_a_window_has_its_own_samples(tmp_path):
    program = compile_program("cc", TESTS / "analysis" / "phases.c", tmp_path / "phases")
    recorded = tmp_path / "run"
    nacre("record", "-o", recorded, program)
    edge = min(float(line.split()[0]) for line in nacre("dump", recorded).stdout.splitlines()
               if ";afterwards" in line)
    before, after = table(recorded, "--to", edge), table(recorded, "--from", edge)
    assert total(before, "time", "at_first") > 0 == total(before, "time|samples", "afterwards")
    assert total(after, "time", "afterwards") > 0 == total(after, "time|samples", "at_first")
    assert total(before, "time") == pytest.approx(edge, rel=1e-6)
    for metric in "time", "samples":
        assert total(before + after, metric) == pytest.approx(total(table(recorded), metric))
