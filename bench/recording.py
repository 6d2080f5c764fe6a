"""What recording costs. Noise only ever adds time, so each time is the least of its repeats."""

import pathlib
import re
from collections.abc import Iterator

from harness import SOURCES, Bench, Figure, Unavailable, bytes_under

PATTERNS = ["blocking", "sendrecv", "nonblocking", "collective", "polling", "testing",
            "persistent", "started", "neighbours", "one-sided"]
POLLS = ["polling", "testing"]
UNSEEN_BY_EZTRACE = ["neighbours", "one-sided"]  # it has no locks
MELT = pathlib.Path("/usr/share/lammps/examples/melt/in.melt")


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


def logical_calls(bench: Bench) -> Iterator[Figure]:
    mpirun = ["mpirun.openmpi", "-n", 1]
    for depth in 3, 20:
        script = ["/usr/bin/python3", SOURCES / "logical_calls.py", depth]
        plain, ours = bench.in_turns(
            lambda: bench.run(*mpirun, *script),
            lambda: bench.run(*mpirun, bench.nacre, "record", "-o", bench.fresh("run"), *script))
        yield Figure(f"Added to an mpi4py call, {depth} Python frames", "ns",
                     least_ns(ours) - least_ns(plain), most=300)


def sample(bench: Bench) -> Iterator[Figure]:
    program = bench.compile("cc", "sample_cost.c")
    gperftools = dict(LD_PRELOAD="libprofiler.so.0", CPUPROFILE="peer.prof",
                      CPUPROFILE_FREQUENCY="1000")
    ours, peer = bench.in_turns(
        lambda: bench.run(bench.nacre, "record", "-o", bench.fresh("run"), program),
        lambda: bench.run(program, env=gperftools))
    yield Figure("A sample 50 frames deep", "ns", least_ns(ours), "gperftools", least_ns(peer),
                 most=1000, most_ratio=1 / 2)
