"""Traces that other tools wrote, against what `otf2-print` says they hold."""

import collections
import re

import pytest

from support import REFERENCE, TESTS, compile_program, mpirun, nacre, run, table, total

TRACES = sorted(REFERENCE.glob("traces/*/traces.otf2"))


def count_records(anchor):
    return collections.Counter(re.findall(r"^[A-Z_]+", run("otf2-print", anchor).stdout, re.M))


@pytest.mark.skipif(not TRACES, reason=f"no traces in {REFERENCE}")
@pytest.mark.parametrize("anchor", TRACES, ids=[anchor.parent.name for anchor in TRACES])
def test_a_real_trace_opens_whole(anchor):
    records = count_records(anchor)
    rows = table(anchor.parent)
    made_up = records["PROGRAM_BEGIN"] + total(rows, "visits", "MEASUREMENT OFF")
    assert total(rows, "visits") == records["ENTER"] + made_up
    assert total(rows, "(comms|syncs)_send") == records["MPI_SEND"] + records["MPI_ISEND"]
    assert total(rows, "comms_c...|syncs_coll") == records["MPI_COLLECTIVE_END"]
    assert total(rows, "unmatched_messages") == 0
    assert nacre("dump", anchor).stdout.count("\tcounter\t") >= records["METRIC"]


@pytest.mark.skipif(not TRACES, reason=f"no traces in {REFERENCE}")
def test_a_counter_is_charged_all_that_it_gained():
    anchor = REFERENCE / "oracle" / "pipit_ping_pong_papi" / "traces.otf2"
    readings = re.findall(r'"PAPI_TOT_CYC" <\d+>; UINT64; (\d+)',
                          run("otf2-print", "-L", 0, anchor).stdout)
    gained = int(readings[-1]) - int(readings[0])
    assert total(table(anchor), "PAPI_TOT_CYC", rank=0) == gained > 0


def test_a_trace_of_eztrace_opens(tmp_path):
    program = compile_program("mpicc.openmpi", TESTS / "analysis" / "late.c", tmp_path / "late")
    run(*mpirun("openmpi", 2), "eztrace", "-t", "openmpi", program, cwd=tmp_path)
    rows = table(tmp_path / "late_trace")
    assert total(rows, "comms_recv", rank=0) == total(rows, "comms_send", rank=1) == 3
    assert total(rows, "unmatched_messages") == 0
    assert total(rows, "mpi_latesender", rank=0) > 0.5 * total(rows, "time", "MPI_Recv")
