"""The time and memory of `nacre report`, beside a bare read of the same trace."""

import pathlib
from collections.abc import Iterator
from typing import Optional

from harness import Bench, Figure

USUAL_EVENTS = 20_000_000
EVENTS_A_HALO_STEP = 2 * 10  # on two ranks: three enters, three leaves and four message records


def measure(bench: Bench, *command: object) -> tuple[float, float]:
    """Seconds, and megabytes at the peak."""
    usage = bench.usage("prlimit", "--nofile=1024", *command)
    return usage.seconds, usage.megabytes


def build(bench: Bench, source: str) -> pathlib.Path:
    flags = bench.run("pkg-config", "--cflags", "--libs", "otf2").split()
    return bench.compile("cc", source, *flags)


def compare(bench: Bench, shape: str, ranks: int, events: int = USUAL_EVENTS,
            most_megabytes: Optional[float] = None) -> Iterator[Figure]:
    bench.run(build(bench, "make_trace.c"), bench.fresh("trace"), shape, ranks, events)
    bare_read = build(bench, "bare_read.c")
    ours, bare = bench.in_turns(lambda: measure(bench, bench.nacre, "report", "trace"),
                                lambda: measure(bench, bare_read, "trace/traces.otf2"))
    what = f"Report: {shape}, {ranks:,} ranks, {events // 10**6} M events"
    yield Figure(what, "s", min(ours)[0], "bare read", min(bare)[0],
                 most_ratio=3 if most_megabytes else None)
    yield Figure("  its memory", "MB", max(size for _, size in ours), most=most_megabytes)


def usual(bench: Bench) -> Iterator[Figure]:
    for ranks in (2, 64):
        yield from compare(bench, "halo", ranks, most_megabytes=300)


def shapes(bench: Bench) -> Iterator[Figure]:
    for shape in ("deep", "paths", "all-to-all", "chain", "collectives"):
        yield from compare(bench, shape, 64)


def scale(bench: Bench) -> Iterator[Figure]:
    yield from compare(bench, "halo", 4096)
    yield from compare(bench, "halo", 64, 10 * USUAL_EVENTS)


def own_format(bench: Bench) -> Iterator[Figure]:
    program = bench.compile("mpicc.openmpi", "halo.c")
    bench.run(bench.nacre, "record", "-o", bench.fresh("run"), "mpirun.openmpi", "-n", 2, program,
              USUAL_EVENTS // EVENTS_A_HALO_STEP)
    [ours] = bench.in_turns(lambda: measure(bench, bench.nacre, "report", "run"))
    yield Figure("Report: own run, 2 ranks, 20 M events", "s", min(ours)[0])
    yield Figure("  its memory", "MB", max(size for _, size in ours))
