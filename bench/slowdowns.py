"""How much longer other people's programs take when they are recorded."""

import os
import re
import statistics
from collections.abc import Iterator, Sequence

from applications import SILICON, write_hpcc_input
from harness import SOURCES, Bench, Figure, Unavailable, bytes_under, timed
from recording import MELT, numbers

MELT_STEPS = 4000
TWO_RANKS = ["mpirun.openmpi", "-n", "2"]
LOOP_TIME = r"^Loop time of (\S+)"
ELAPSED = r"^mpirun\S* \S+ \S+ (\S+)$"  # as `timed` prints it


def median_of_pairs(what: str, percents: list[float], most: float) -> Iterator[Figure]:
    """Runs differ from each other by more than the recorder costs, so neighbours are compared."""
    yield Figure(f"{what}: median of pairs", "%", statistics.median(percents), most=most)
    yield Figure("  its standard error", "%", statistics.pstdev(percents) / len(percents) ** 0.5)


def slower_by(bench: Bench, name: str, command: Sequence[object], stopwatch: str,
              most: float = 2) -> Iterator[Figure]:
    """`stopwatch` finds the seconds in the output."""
    plain, ours = (
        [numbers(stopwatch, output)[0] for output in outputs]
        for outputs in bench.in_turns(
            lambda: bench.run(*command),
            lambda: bench.run(bench.nacre, "record", "-o", bench.fresh("run"), *command)))
    slower = [100 * (measured / bare - 1) for bare, measured in zip(plain, ours)]
    yield from median_of_pairs(f"{name}, slower", slower, most)


def melt_options(bench: Bench) -> list[str]:
    if not MELT.exists():
        raise Unavailable(f"{MELT} is missing; try scripts/install-deps bench")
    script = re.sub(r"(?m)^run\s+\d+", f"run {MELT_STEPS}", MELT.read_text())
    (bench.folder / "in.melt").write_text(script)
    return ["-in", "in.melt", "-log", "none"]


def lammps(bench: Bench) -> Iterator[Figure]:
    yield from slower_by(bench, "LAMMPS", [*TWO_RANKS, "lmp", *melt_options(bench)], LOOP_TIME, 1)
    rows = (line.split("\t")
            for line in bench.run(bench.nacre, "report", "run", "--tsv").splitlines())
    calls = sum(float(row[4]) for row in rows if row[0] == "visits" and ";MPI_" in row[1])
    yield Figure("LAMMPS, trace for a call, with the samples", "B",
                 bytes_under(bench.folder / "run" / "logs") / calls, most=12)


def lammps_threads(bench: Bench) -> Iterator[Figure]:
    if "NACRE_LAMMPS_OMP" not in os.environ:
        raise Unavailable("NACRE_LAMMPS_OMP must name a LAMMPS with the OPENMP package")
    command = [os.environ["NACRE_LAMMPS_OMP"], *melt_options(bench), "-sf", "omp", "-pk", "omp", 2]
    yield from slower_by(bench, "LAMMPS with OpenMP", command, LOOP_TIME)


def espresso(bench: Bench) -> Iterator[Figure]:
    (bench.folder / "silicon.in").write_text(SILICON.replace("6 6 6", "10 10 10"))
    yield from slower_by(bench, "Quantum ESPRESSO",
                         timed(*TWO_RANKS, "pw.x", "-in", "silicon.in"), ELAPSED)


def hpcc(bench: Bench) -> Iterator[Figure]:
    write_hpcc_input(bench, 1000)
    yield from slower_by(bench, "hpcc", timed(*TWO_RANKS, "hpcc"), ELAPSED)


def large_hpcc(bench: Bench) -> Iterator[Figure]:
    """Its RandomAccess table no longer fits the cache, and it polls between any two misses."""
    write_hpcc_input(bench, 3000)
    yield from slower_by(bench, "hpcc, larger", timed(*TWO_RANKS, "hpcc"), ELAPSED)


def mpi4py(bench: Bench) -> Iterator[Figure]:
    yield from slower_by(bench, "mpi4py", [*TWO_RANKS, "/usr/bin/python3", SOURCES / "stencil.py"],
                         LOOP_TIME)
