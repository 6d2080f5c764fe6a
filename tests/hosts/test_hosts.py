"""Ranks on several hosts, and under Slurm."""

import json
import os
import subprocess

import pytest

from cluster import needs_namespaces, report
from support import BUILD, ENVIRONMENT, NACRE, TESTS, run, table, total

# MPICH's messages stay in shared memory: over UCX's TCP its MPI_Finalize hangs now and then.
OVER_TCP = dict(OMPI_MCA_btl="self,tcp", OMPI_MCA_oob_tcp_if_include="lan",
                OMPI_MCA_btl_tcp_if_include="lan", OMPI_MCA_plm_rsh_no_tree_spawn="1")


@pytest.fixture
def on_two_hosts(program):
    """Records a rank on each host. Returns the words of their lines, by rank."""
    needs_namespaces("--net", "--mount", "--uts", "--time")
    shell = program("enter_host", "cc", "-static")

    def record(mpi, form, *arguments, variables=(), options=(), tool=("record", "-o", "run")):
        if mpi == "openmpi":
            launcher = ["mpirun.openmpi", "--mca", "plm_rsh_agent", shell, "--bind-to", "none",
                        "--host", "a,b"]
            for name, value in variables:
                launcher += ["-x", f"{name}={value}"]
        else:
            launcher = ["mpirun.mpich", "-launcher", "ssh", "-launcher-exec", shell,
                        "-hosts", "a,b"]
            for name, value in variables:
                launcher += ["-genv", name, value]
        launcher += ["-n", 2]
        recorder = [NACRE, *tool, *options]
        result = run("unshare", "--net", "--mount", "--uts", TESTS / "hosts" / "two_hosts.sh",
                     *(recorder + launcher if form == "outside" else launcher + recorder),
                     program("steps", f"mpicc.{mpi}"), *arguments, env=OVER_TCP)
        return sorted(map(str.split, result.stdout.splitlines()))
    return record


@pytest.mark.parametrize("mpi, form", [("openmpi", "outside"), ("mpich", "inside")])
def test_stat_adds_ranks_across_hosts(on_two_hosts, tmp_path, mpi, form):
    lines = on_two_hosts(mpi, form, 1, 0, "late", tool=["stat", "--json", "totals", "-e", "wchar"])
    assert [line[1] for line in lines] == ["a", "b"]
    totals = json.loads((tmp_path / "totals").read_text())
    assert totals["ranks"] == 2
    assert totals["events"]["io:::wchar"] >= sum(len(" ".join(line)) for line in lines)


@pytest.mark.parametrize("form", ["outside", "inside"])
def test_waits_come_back_across_hosts_with_wrong_clocks(on_two_hosts, program, mpi, form):
    clock = program("wrong_clock", "cc", "-shared", "-fPIC", "-ldl")
    variables = dict(MARK="mine", LD_PRELOAD=clock, ASAN_OPTIONS=ENVIRONMENT["ASAN_OPTIONS"])
    lines = on_two_hosts(mpi, form, 5, 0, "late", variables=variables.items())
    assert [(host, mark) for _, host, _, mark in lines] == [("a", "mine"), ("b", "mine")]
    rows, summary = table("run"), report()
    assert {(thread["rank"], thread["host"]) for thread in summary["threads"]} == {
        (0, "a"), (1, "b")}
    assert total(rows, "unmatched_messages") == 0 and total(rows, "comms_recv") == 10
    assert total(rows, "mpi_latesender", rank=0) == pytest.approx(float(lines[0][2]), rel=0.1)
    assert any(note.startswith("Clocks were aligned") for note in summary["notes"])
    assert (summary["findings"][0]["function"], summary["findings"][0]["ranks"]) == ("main", [1])


def test_an_agent_reaches_every_host(on_two_hosts):
    agent = BUILD / "tests" / "agents" / "libred_agent.so"
    on_two_hosts("openmpi", "outside", 1, 0, options=["--agent", agent])
    assert {"An agent started on a", "An agent started on b"} <= set(report()["notes"])


def test_a_slow_host_is_named_and_no_code(on_two_hosts):
    on_two_hosts("openmpi", "outside", 12, 100, "slow")
    summary = report()
    [slow] = [trouble for trouble in summary["placement"] if trouble["kind"] == "slow_host"]
    assert (slow["host"], slow["ranks"]) == ("b", [1])
    assert slow["factor"] == pytest.approx(2, rel=0.25)
    assert summary["findings"][0]["kind"] == "slow_host"
    # A virtual machine may really take a rank off its CPU.
    assert not [finding for finding in summary["findings"]
                if finding["function"] is not None and finding["kind"] != "off_cpu"]


def test_one_slow_function_is_not_put_down_to_its_host(on_two_hosts):
    on_two_hosts("openmpi", "outside", 10, 100, "culprit")
    summary = report()
    assert "slow_host" not in [trouble["kind"] for trouble in summary["placement"]]
    assert "adapt" in [finding["function"] for finding in summary["findings"]]


def srun(step, ranks, *command):
    """Starts some ranks of a step of three, with the variables that Slurm gives them."""
    tasks = [subprocess.Popen(
        list(map(str, command)), stderr=subprocess.PIPE, text=True,
        env=dict(ENVIRONMENT, SLURM_JOB_ID="41", SLURM_STEP_ID=str(step), SLURM_PROCID=str(rank),
                 SLURM_NTASKS="8", SLURM_STEP_NUM_TASKS="3")) for rank in ranks]
    return [(task.communicate()[1], task.returncode) for task in tasks]


def test_a_slurm_step_joins_one_run_and_another_is_refused():
    ends = srun(0, range(3), NACRE, "record", "-o", "run", "true")
    assert ends == [("For the full report:  nacre report run\n", 0), ("", 0), ("", 0)]
    for said, status in srun(1, range(3), NACRE, "record", "-o", "run", "true"):
        assert status == 1 and "already holds a run" in said
    assert (report()["ranks"], report()["recorded_ranks"]) == (3, 3)
    assert len(os.listdir("run/logs")) == 3


def test_slurm_steps_get_a_default_run_each():
    srun(0, range(3), NACRE, "record", "true")
    srun(1, [0, 2], NACRE, "record", "true")
    assert sorted(os.listdir()) == ["nacre-true-1", "nacre-true-2"]
    assert "only 2 of 3 ranks" in run(NACRE, "report", "nacre-true-2").stdout.splitlines()[0]


def test_outside_srun_its_tasks_are_the_ranks(tmp_path):
    launcher = tmp_path / "srun"
    launcher.write_text('#!/bin/sh\nexport SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2\n'
                        'for rank in 1 0; do SLURM_PROCID=$rank "$@" 0.$rank; done\n')
    launcher.chmod(0o755)
    # A batch script has a rank of its own, and no step.
    run(NACRE, "record", "-o", "run", launcher, "sleep", "0.01",
        env=dict(SLURM_JOB_ID="41", SLURM_PROCID="0", SLURM_NTASKS="2"))
    rows = table("run")
    assert {row.rank for row in rows} == {0, 1}
    assert total(rows, "time", under="nanosleep", rank=1) >= 0.11
