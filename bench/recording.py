"""What recording costs. Noise only ever adds time, so each time is the least of its repeats."""

import pathlib
import re
import statistics
from collections.abc import Iterator

from harness import Bench, Figure, Unavailable, bytes_under

PATTERNS = ["blocking", "sendrecv", "nonblocking", "collective", "polling", "testing",
            "persistent", "started", "neighbours", "one-sided"]
POLLS = ["polling", "testing"]
UNSEEN_BY_EZTRACE = ["neighbours", "one-sided"]  # it has no locks
MELT = pathlib.Path("/usr/share/lammps/examples/melt/in.melt")
MELT_STEPS = 4000


def numbers(pattern: str, output: str) -> list[float]:
    match = re.search(pattern, output, re.MULTILINE)
    if not match:
        raise Unavailable(f"no result in:\n{output}")
    return [float(group) for group in match.groups()]


def result(output: str) -> list[float]:
    """The count and the nanoseconds that one of our C programs prints."""
    return numbers(r"^result (\d+) (\S+)$", output)


def least_ns(outputs: list[str]) -> float:
    return min(result(output)[1] for output in outputs)


def calls_of(bench: Bench, mpi: str) -> Iterator[Figure]:
    """Nacre records each call's path of 12 frames; EZTrace records none."""
    mpirun, program = [f"mpirun.{mpi}", "-n", 1], bench.compile(f"mpicc.{mpi}", "mpi_calls.c")

    def recorded(*pattern: str) -> str:
        return bench.run(*mpirun, bench.nacre, "record", "-o", bench.fresh("run"),
                         program, *pattern)

    outputs = bench.in_turns(
        lambda: bench.run(*mpirun, program), recorded,
        lambda: bench.run(*mpirun, "eztrace", "-t", mpi, "-o", bench.fresh("peer"), program))
    for pattern in PATTERNS:
        line = rf"^{pattern} (\d+) (\S+)$"
        plain, ours, peer = (min(numbers(line, run)[1] for run in runs) for runs in outputs)
        added = Figure(f"Added to a call: {mpi}, {pattern}", "ns", ours - plain,
                       most=25 if pattern in POLLS else None)
        if pattern not in UNSEEN_BY_EZTRACE:
            added.peer_name, added.peer, added.most_ratio = "EZTrace", peer - plain, 1 / 3
        yield added
        calls = numbers(line, recorded(pattern))[0]
        yield Figure(f"Trace for a call: {mpi}, {pattern}", "B",
                     bytes_under(bench.folder / "run" / "logs") / calls, most=12)


def open_mpi_calls(bench: Bench) -> Iterator[Figure]:
    return calls_of(bench, "openmpi")


def mpich_calls(bench: Bench) -> Iterator[Figure]:
    return calls_of(bench, "mpich")


def sample(bench: Bench) -> Iterator[Figure]:
    program = bench.compile("cc", "sample_cost.c")
    gperftools = dict(LD_PRELOAD="libprofiler.so.0", CPUPROFILE="peer.prof",
                      CPUPROFILE_FREQUENCY="1000")
    ours, peer = bench.in_turns(
        lambda: bench.run(bench.nacre, "record", "-o", bench.fresh("run"), program),
        lambda: bench.run(program, env=gperftools))
    yield Figure("A sample 50 frames deep", "ns", least_ns(ours), "gperftools", least_ns(peer),
                 most=1000, most_ratio=1 / 2)


def count_calls(bench: Bench, run: pathlib.Path) -> float:
    rows = (line.split("\t") for line in bench.run(bench.nacre, "report", run, "--tsv").split("\n"))
    return sum(float(row[4]) for row in rows if row[0] == "visits" and ";MPI_" in row[1])


def lammps(bench: Bench) -> Iterator[Figure]:
    """The melt example on two ranks, for longer, by LAMMPS's own stopwatch."""
    if not MELT.exists():
        raise Unavailable(f"{MELT} is missing; try scripts/install-deps bench")
    script = re.sub(r"(?m)^run\s+\d+", f"run {MELT_STEPS}", MELT.read_text())
    (bench.folder / "in.melt").write_text(script)
    command = ["mpirun.openmpi", "-n", 2, "lmp", "-in", "in.melt", "-log", "none"]
    plain, ours = (
        [numbers(r"^Loop time of (\S+)", output)[0] for output in outputs]
        for outputs in bench.in_turns(
            lambda: bench.run(*command),
            lambda: bench.run(bench.nacre, "record", "-o", bench.fresh("run"), *command)))
    # Runs differ from each other by more than the recorder costs, so neighbours are compared.
    slower = [100 * (measured / bare - 1) for bare, measured in zip(plain, ours)]
    run = bench.folder / "run"
    yield Figure("LAMMPS, slower by: median of pairs", "%", statistics.median(slower), most=1)
    yield Figure("LAMMPS, standard error of the pairs", "%",
                 statistics.pstdev(slower) / len(slower) ** 0.5)
    yield Figure("LAMMPS, trace for a call, with the samples", "B",
                 bytes_under(run / "logs") / count_calls(bench, run), most=12)
