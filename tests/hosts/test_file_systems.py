"""Runs on file systems that are remote, limited, full or closed."""

import contextlib
import os
import pathlib
import signal

import pytest

from cluster import background, eventually, needs_namespaces
from support import NACRE, mpirun, nacre, parse_table, run, table, total


@pytest.fixture
def logger(program):
    return program("logger", "mpicc.mpich", "-pthread")


@pytest.fixture
def files(program):
    """The environment in which the run lies on a file system of some kind."""
    shim = program("cluster_files", "cc", "-shared", "-fPIC")
    return lambda kind: {"LD_PRELOAD": str(shim), "FILES": kind} if kind != "local" else {}


def couriers():
    """The /proc folders of those that serve this test's run."""
    found = []
    for process in pathlib.Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            words = os.fsdecode((process / "cmdline").read_bytes()).split("\0")
            if words[0].endswith("nacre-courier") and words[1].startswith(os.getcwd()):
                found.append(process)
    return found


def barriers():
    return total(table("run"), "visits", under="MPI_Barrier")


@pytest.mark.parametrize("kind", ["nfs", "bare"])
def test_threads_children_and_sudden_death_all_reach_the_run(logger, files, kind):
    result = nacre("record", "-o", "run", logger, "family", env=files(kind))
    assert result.stdout == "1 child\n" and "nacre:" not in result.stderr
    result = nacre("report", "run", "--tsv", env=files(kind))
    rows = parse_table(result.stdout)
    assert [total(rows, "visits", under="usleep", rank=rank) for rank in (0, 1)] == [2400, 300]
    assert total(rows, "samples", under="work") > 0
    assert "run/" not in result.stderr and "not saved" not in result.stderr
    eventually(lambda: not couriers())


def test_ranks_reach_the_run(program, files, mpi):
    nacre("record", "-o", "run", *mpirun(mpi, 2), program("logger", f"mpicc.{mpi}", "-pthread"),
          "calls", 50000, env=files("nfs"))
    assert barriers() == 100000


def test_a_profiles_totals_reach_the_run_as_they_end(logger, files):
    nacre("record", "-o", "run", "--profile", logger, "family", env=files("nfs"))
    assert total(table("run"), "visits", under="usleep") == 2400 + 300


def test_a_long_log_needs_little_memory_and_is_readable_while_it_grows(logger, files):
    calls = 2_000_000
    with background(NACRE, "record", "-o", "run", logger, "lingering", calls,
                    env=files("nfs")) as (job, [pid]):
        eventually(lambda: barriers() == calls)
        [courier] = couriers()
        buffer = max((path.stat() for path in (courier / "fd").iterdir()), key=lambda s: s.st_size)
        assert buffer.st_size > 3 * calls and buffer.st_blocks * 512 < buffer.st_size / 2
        os.kill(pid, signal.SIGKILL)
        assert job.wait() == -signal.SIGKILL
    eventually(lambda: not couriers())


def test_the_program_outlives_its_courier(logger, files):
    with background(NACRE, "record", "-o", "run", logger, "lingering", 10000,
                    env=files("nfs")) as (job, [pid]):
        eventually(lambda: barriers() == 10000)
        os.kill(int(couriers()[0].name), signal.SIGKILL)
        eventually(lambda: not couriers())
        os.kill(pid, signal.SIGCONT)
        out, said = job.communicate()
    assert (job.returncode, out, said.count("the program runs on")) == (0, "done\n", 1)


@pytest.mark.parametrize("kind", ["local", "nfs"])
def test_a_full_disk_gets_a_message(logger, files, kind):
    needs_namespaces("--mount")
    os.mkdir("disk")
    script = ('mount -t tmpfs -o size=400k none disk && "$0" record -o disk/run "$1" calls 500000'
              ' && cp -r disk/run .')
    result = run("unshare", "--mount", "sh", "-c", script, NACRE, logger, env=files(kind))
    assert result.stdout == "done\n"
    assert result.stderr.count("the disk is full; the program runs on") == 1
    assert "No space left" in nacre("report", "run").stdout and barriers() < 500000


@pytest.mark.parametrize("kind, blocks", [("local", 0), ("local", 1), ("local", 40), ("nfs", 40)])
def test_a_limit_on_file_size_kills_nobody(logger, files, kind, blocks):
    result = run("sh", "-c", f'ulimit -f {blocks}; exec "$@"', "sh", NACRE, "record", "-o", "run",
                 logger, "family", env=files(kind))
    assert result.stdout == "1 child\n" and "the program runs on" in result.stderr


def test_symbols_that_pass_the_limit_are_not_called_changed():
    loop = "BEGIN { for (i = 0; i < 1e6; i++) text = sprintf(\"%g\", i / 7) }"
    said = run("sh", "-c", 'ulimit -f 80; exec "$@"', "sh", NACRE, "record", "-o", "run",
               "awk", loop).stderr
    assert "File too large" in said and "changed or gone" not in " ".join(said.split())


@pytest.mark.parametrize("output", [[], ["-o", "run"]])
def test_an_unwritable_directory_gets_a_message(output):
    needs_namespaces("--mount")
    script = 'mount -t tmpfs -o ro none "$PWD" && cd "$PWD" && exec "$@"'
    result = run("unshare", "--mount", "sh", "-c", script, "sh", NACRE, "record", *output,
                 "sh", "-c", "echo done; exit 7", status=7)
    assert result.stdout == "done\n"
    assert result.stderr.endswith("Read-only file system; the program runs on, unmeasured\n")
