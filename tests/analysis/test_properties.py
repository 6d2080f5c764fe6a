"""What must hold for any program, tried on seeded random ones."""

import collections

import pytest

from support import nacre, table, total
from tracing import TICK, RandomProgram

LINKED_WAITS = ("mpi_(latesender|latereceiver|barrier_wait|wait_nxn|latebroadcast|earlyreduce"
                "|finalize_wait)|omp_[ei]barrier_wait")


@pytest.fixture(scope="module", params=range(24), name="program")
def random_program(request, tmp_path_factory):
    seed = request.param
    trace = RandomProgram(seed, ranks=2 + seed % 7, threads=1 + seed % 3).run(steps=150)
    anchor = trace.write(tmp_path_factory.mktemp("random") / "trace")
    return trace, anchor, table(anchor)


def test_waits_never_exceed_their_call(program):
    _, _, rows = program
    spare = collections.Counter()
    for row in rows:
        if row.metric == "time":
            spare[row[1:4]] += row.value
        spare[row[1:4]] -= total([row], LINKED_WAITS + "|mpi_.*_completion")
    assert total(rows, LINKED_WAITS) > 0
    assert min(spare.values()) > -1e-9


def test_delay_costs_add_up_to_the_waits(program):
    _, _, rows = program
    assert total(rows, "delay_(?!ompidle).*") == pytest.approx(total(rows, LINKED_WAITS), rel=1e-6)


def test_the_critical_path_is_as_long_as_the_run(program):
    trace, _, rows = program
    last_entry_to_finalize = trace[0].now - 10
    assert total(rows, "critical_path") == pytest.approx(last_entry_to_finalize * TICK, rel=1e-6)


def test_every_message_is_matched(program):
    trace, _, rows = program
    sends = sum(record[1] in ("MpiSend", "MpiIsend") for rank in trace for record in rank.records)
    assert total(rows, "comms_send") == total(rows, "comms_recv") == sends
    assert total(rows, "unmatched_messages") == 0


def test_the_number_of_threads_changes_nothing(program):
    _, anchor, _ = program
    assert len({nacre("report", anchor, "--json", "--threads", threads).stdout
                for threads in (1, 2, 5)}) == 1
