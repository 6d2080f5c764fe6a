"""What regions and high sampling rates cost, beside the same program unrecorded."""

from collections.abc import Iterator

from harness import SOURCES, Bench, Figure
from recording import least_ns


def costs(bench: Bench) -> Iterator[Figure]:
    program = bench.compile("cc", "regions.c", f"-I{SOURCES.parent / 'include'}")

    def record(*words: object) -> str:
        return bench.run(bench.nacre, "record", "-o", bench.fresh("run"), *words)

    plain, traced, profiled = map(least_ns, bench.in_turns(
        lambda: bench.run(program), lambda: record(program), lambda: record("--profile", program)))
    yield Figure("A region's begin and end, traced", "ns", traced, "unrecorded", plain)
    yield Figure("A region's begin and end, profiled", "ns", profiled, "unrecorded", plain)

    plain, slow, fast = map(least_ns, bench.in_turns(
        lambda: bench.run(program, "compute"),
        lambda: record("--rate", 1000, program, "compute"),
        lambda: record("--rate", 10000, program, "compute")))
    yield Figure("Sampling at 1 kHz, slower by", "%", 100 * (slow / plain - 1))
    yield Figure("Sampling at 10 kHz, slower by", "%", 100 * (fast / plain - 1))
