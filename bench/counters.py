"""What counting costs, beside perf. PAPI's calls are in papi.py."""

import time
from collections.abc import Iterator

from harness import Bench, Figure
from recording import least_ns

FAULTS, PERIOD = 100_000, 10


def totals(bench: Bench) -> Figure:
    def milliseconds(*tool: object) -> float:
        start = time.perf_counter()
        bench.run(*tool, "stat", "-e", "task-clock,page-faults", "true")
        return 1e3 * (time.perf_counter() - start)

    ours, peer = map(min, bench.in_turns(lambda: milliseconds(bench.nacre),
                                         lambda: milliseconds("perf")))
    return Figure("stat of an empty program", "ms", ours, "perf", peer, most_ratio=0.5)


def overflow(bench: Bench) -> Figure:
    """perf copies the stack to unwind it later, which is its way for code with no frame pointer."""
    program = [bench.compile("cc", "page_faults.c"), FAULTS]
    plain, ours, peer = map(least_ns, bench.in_turns(
        lambda: bench.run(*program),
        lambda: bench.run(bench.nacre, "record", "-o", bench.fresh("run"),
                          "-e", f"page-faults@{PERIOD}", *program),
        lambda: bench.run("perf", "record", "-q", "-o", "perf.data",
                          "--call-graph", "dwarf", "-e", "page-faults:u",
                          "-c", PERIOD, *program)))
    return Figure("An overflow with its call path", "ns", (ours - plain) * PERIOD,
                  "perf", (peer - plain) * PERIOD)


def costs(bench: Bench) -> Iterator[Figure]:
    yield totals(bench)
    yield overflow(bench)
