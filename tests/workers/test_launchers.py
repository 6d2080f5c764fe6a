"""Under a launcher, commands print what they print alone, once."""

import math
import os
import shutil

import pytest

from support import MPIS, NACRE, ROOT, compile_program, mpirun, nacre, run
from tracing import RandomProgram, Trace

pytestmark = pytest.mark.parametrize("mpi", MPIS)


@pytest.fixture(scope="module", name="anchor")
def random_trace(tmp_path_factory):
    trace = RandomProgram(7, ranks=4, threads=2).run(steps=300)
    return trace.write(tmp_path_factory.mktemp("random") / "trace")


def messages(result):
    """The launchers add lines of their own when a job fails."""
    return [line for line in result.stderr.splitlines() if line.startswith("nacre: ")]


@pytest.mark.parametrize("workers, command", [
    (2, ["report"]), (3, ["report", "--json"]), (5, ["report", "--tsv"]), (3, ["dump"])])
def test_the_number_of_workers_changes_nothing(mpi, anchor, workers, command):
    shared = run(*mpirun(mpi, workers), NACRE, *command, anchor)
    assert shared.stdout == nacre(*command, anchor).stdout
    assert not messages(shared)


@pytest.fixture(scope="module", name="ring")
def token_ring(tmp_path_factory):
    """One chain of waits, longer than any window, and with a clock that no line can fit."""
    trace = Trace(3).start()
    for hop in range(12000):
        holder, after = trace[hop % 3], trace[(hop + 1) % 3]
        holder.work("abcde"[hop % 5], 20 + hop % 37).send((hop + 1) % 3, holder.now + 1)
        after.receive(hop % 3, holder.now + 2)
    trace.hosts[2] = "other"
    trace.clocks[2] = lambda time: time + 50 * math.sin(time / 20000)
    return trace.finish().write(tmp_path_factory.mktemp("ring") / "trace")


def test_a_long_chain_of_waits_crosses_between_workers(mpi, ring):
    command = ["report", "--json", ring]
    assert run(*mpirun(mpi, 3), NACRE, *command).stdout == nacre(*command).stdout


def test_our_own_run_reads_the_same(mpi, tmp_path):
    program = compile_program(f"mpicc.{mpi}", ROOT / "tests" / "analysis" / "late.c",
                              tmp_path / "late")
    nacre("record", "-o", tmp_path / "run", *mpirun(mpi, 2), program)
    command = ["report", "--json", "--lines", tmp_path / "run"]
    assert run(*mpirun(mpi, 3), NACRE, *command).stdout == nacre(*command).stdout


def test_help_and_usage_errors_print_once(mpi):
    assert run(*mpirun(mpi, 3), NACRE, "report", "--help").stdout.count("Usage:") == 1
    assert len(messages(run(*mpirun(mpi, 3), NACRE, "report", "--nonsense", status=2))) == 1


def test_the_error_of_one_worker_ends_all(mpi, anchor, tmp_path):
    result = run(*mpirun(mpi, 2), NACRE, "report", anchor,
                 ":", "-n", 1, NACRE, "report", tmp_path / "absent.otf2", status=1)
    assert messages(result) == [f"nacre: {tmp_path}/absent.otf2 is missing"]
    assert "rank" not in result.stdout


@pytest.mark.parametrize("condition", ["true", '[ "$PMIX_RANK$PMI_RANK" = 1 ]'],
                         ids=["all ranks", "one rank"])
def test_a_script_gets_one_report(mpi, anchor, condition):
    script = f'if {condition}; then "$0" report "$1"; fi; true'
    result = run(*mpirun(mpi, 2), "sh", "-c", script, NACRE, anchor)
    assert result.stdout == nacre("report", anchor).stdout


def test_a_launcher_that_cannot_be_joined_is_explained(mpi, anchor, tmp_path):
    os.mkdir(tmp_path / "bin")
    bare = shutil.copy(NACRE, tmp_path / "bin")
    assert run(bare, "report", anchor).stdout == nacre("report", anchor).stdout
    [message] = messages(run(*mpirun(mpi, 2), bare, "report", anchor, status=1))
    assert "cannot join" in message and f"team-{mpi}.so" in message


def report_under_installation(mpi, prefix, anchor, **options):
    """The nearest launcher is a shell in the part of a daemon, which is installed in `prefix`."""
    os.mkdir(prefix / "bin")
    daemon = shutil.copy("/bin/sh", prefix / "bin/orted")
    return run(*mpirun(mpi, 2), daemon, "-c", '"$@"; exit', "-", NACRE, "report", anchor, **options)


def library_in(folder, mpi):
    folder.mkdir()
    return folder / {"openmpi": "libmpi.so.40", "mpich": "libmpi.so.12"}[mpi]


def test_the_mpi_that_came_with_the_launcher_is_used(mpi, anchor, tmp_path):
    compile_program(f"mpicc.{mpi}", ROOT / "tests/workers/greeting_mpi.c",
                    library_in(tmp_path / "lib64", mpi), "-shared", "-fPIC")
    result = report_under_installation(mpi, tmp_path, anchor)
    assert result.stderr.count("the launcher's MPI") == 2
    assert result.stdout == nacre("report", anchor).stdout


def test_an_mpi_that_does_not_load_is_named(mpi, anchor, tmp_path):
    library = library_in(tmp_path / "lib", mpi)
    library.touch()
    [message] = messages(report_under_installation(mpi, tmp_path, anchor, status=1))
    assert str(library) in message
