"""Threads that share a core are reported as that, and their code is not blamed."""

import os

import pytest

from cluster import background, report
from support import nacre, table, total

CPUS = sorted(os.sched_getaffinity(0))


def record(program, cpus, *arguments):
    """One rank for each mask. MPICH's ranks spin, and so use up their turns."""
    ranks = [[":", "-n", 1, "taskset", "-c", mask, program("steps", "mpicc.mpich"), *arguments]
             for mask in cpus]
    nacre("record", "-o", "run", "mpirun.mpich", *sum(ranks, [])[1:])
    return report()


def kinds(items):
    return {item["kind"] for item in items}


def test_ranks_on_one_core_get_no_culprit(program):
    summary = record(program, [CPUS[0]] * 2, 80, 10)
    assert [(t["kind"], t["ranks"]) for t in summary["placement"]] == [("shared_core", [0, 1])]
    assert kinds(summary["findings"]) == {"shared_core"}
    assert all(finding["line"] is None for finding in summary["findings"])
    text = " ".join(nacre("report", "run").stdout.split())
    assert f"Ranks 0, 1 share a core, CPU {CPUS[0]} of {os.uname().nodename}" in text
    assert "ideal network" not in text

    rows = table("run")
    for thread in summary["threads"]:
        if thread["thread"] == 0:
            assert thread["cpus"] == str(CPUS[0]) and thread["core_wait_seconds"] > 0.2
            assert 20 < total(rows, "involuntary_switches", rank=thread["rank"])


def test_the_gain_from_more_cores_is_not_said_to_be_next_to_nothing(program):
    """With so little work between calls, nearly all the loss lies inside MPI."""
    for finding in record(program, [CPUS[0]] * 2, 80, 0)["findings"]:
        gain = finding["gain_seconds"]
        assert finding["kind"] != "shared_core" or gain is None or gain > 0.1 * finding["seconds"]


def test_a_real_culprit_is_named_even_on_a_shared_core(program):
    summary = record(program, [CPUS[0]] * 2, 8, 100, "culprit")
    assert kinds(summary["placement"]) == {"shared_core"}
    assert [(f["function"], f["ranks"]) for f in summary["findings"] if f["function"]] == [
        ("adapt", [1])]


@pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")
def test_another_program_on_a_ranks_core_is_told_from_the_runs_own(program):
    with background("taskset", "-c", CPUS[1], "sh", "-c", "echo $$; while :; do :; done"):
        summary = record(program, CPUS[:2], 80, 10)
    [trouble] = summary["placement"]
    assert trouble["kind"] == "busy_core" and 1 in trouble["ranks"]
    assert "busy_core" in kinds(summary["findings"])
    assert all(finding["line"] is None for finding in summary["findings"])


def test_threads_on_one_core_share_it(program):
    nacre("record", "-o", "run", "taskset", "-c", CPUS[0], program("pair", "cc", "-pthread"),
          "together")
    assert "2 threads of process 0 share a core" in nacre("report", "run").stdout


def test_threads_that_take_turns_do_not(program):
    nacre("record", "-o", "run", "taskset", "-c", CPUS[0], program("pair", "cc", "-pthread"))
    assert "shared_core" not in kinds(report()["placement"])
