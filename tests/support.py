"""What the command's tests share: building small programs, running them, reading reports."""

import collections
import json
import os
import pathlib
import re
import subprocess

TESTS = pathlib.Path(__file__).resolve().parent
ROOT = TESTS.parent
BUILD = pathlib.Path(os.environ.get("NACRE_BUILD", ROOT / "build" / "checked")).resolve()
NACRE = BUILD / "bin" / "nacre"
# Other people's traces, which the project cannot carry. Tests that need them skip without them.
REFERENCE = pathlib.Path(os.environ.get("NACRE_REFERENCE", ROOT.parent / "shared")).resolve()
MPIS = ["openmpi", "mpich"]
# Whether to add the tests that are too slow for CI, and how many damaged inputs a test tries.
LONG = os.environ.get("NACRE_LONG") == "1"
DAMAGE_TRIALS = int(os.environ.get("NACRE_DAMAGE_TRIALS", 15))

ONE_HOST = dict(re.findall(r"(?m)^(\w+)=(.*)", (ROOT / "scripts/one-host.env").read_text()))
# Open MPI would choose ob1 itself, but only after 0.2 s of looking for network cards.
ENVIRONMENT = dict(os.environ, **ONE_HOST, OMPI_MCA_rmaps_base_oversubscribe="1",
                   OMPI_MCA_pml="ob1", OMP_NUM_THREADS="1")

Row = collections.namedtuple("Row", "metric path rank thread value")


def run(*command, status=0, env=None, **options):
    """Runs a command to its end, and checks its exit status unless that is None."""
    result = subprocess.run(
        [str(word) for word in command], env={**ENVIRONMENT, **(env or {})},
        capture_output=True, text=True, timeout=120, **options)
    assert status in (None, result.returncode), f"{command}\n{result.stdout}\n{result.stderr}"
    return result


def nacre(*arguments, **options):
    return run(NACRE, *arguments, **options)


def compile_program(compiler, source, output, *flags):
    run(compiler, "-O2", "-g", "-D_GNU_SOURCE", source, "-o", output, *flags)
    return output


def mpirun(mpi, ranks):
    """The launcher's words, up to the program."""
    if mpi == "openmpi":
        crowded = ranks > len(os.sched_getaffinity(0))
        return ["mpirun.openmpi", "--mca", "mpi_yield_when_idle", int(crowded), "-n", ranks]
    return ["mpirun.mpich", "-bind-to", "core", "-n", ranks]


def split_path(text):
    """The frames of a call path in a table, with their escapes undone."""
    frames = re.findall(r"(?:\\.|[^;\\])+", text)
    return tuple(re.sub(r"\\(.)", lambda m: {"t": "\t", "n": "\n"}.get(m[1], m[1]), frame)
                 for frame in frames)


def parse_table(text):
    header, *lines = text.rstrip("\n").split("\n")
    assert header == "metric\tcallpath\trank\tthread\tvalue"
    return [Row(metric, split_path(path), int(rank), int(thread), float(value))
            for metric, path, rank, thread, value in (line.split("\t") for line in lines)]


def table(run_directory, *options):
    """The rows of `nacre report --tsv`."""
    return parse_table(nacre("report", run_directory, "--tsv", *options).stdout)


def was_crowded(run_directory):
    """Whether other work took the cores, which changes the findings."""
    report = json.loads(nacre("report", run_directory, "--json").stdout)
    return sum(thread["core_wait_seconds"] for thread in report["threads"]) > report["seconds"] / 10


def total(rows, metric, under=None, rank=None):
    """Sums the metrics that match a pattern, on the paths that hold the frame `under`."""
    return sum(row.value for row in rows
               if re.fullmatch(metric, row.metric) and (under is None or under in row.path)
               and rank in (None, row.rank))
