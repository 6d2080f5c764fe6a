"""What counting costs, beside perf. PAPI's calls are in papi.py."""

import resource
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

    ours, peer = bench.in_turns(lambda: milliseconds(bench.nacre), lambda: milliseconds("perf"))
    return Figure("stat of an empty program", "ms", min(ours), "perf", min(peer), most_ratio=0.5)


def overflow(bench: Bench) -> Iterator[Figure]:
    """perf copies the stack and unwinds it in its report: its way without frame pointers."""
    program = [bench.compile("cc", "page_faults.c"), FAULTS]

    def trial(*commands: list[object]) -> tuple[float, float]:
        """The CPU time for each overflow: the program's, and that of all processes."""
        bench.fresh("run")
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        outputs = [bench.run(*command) for command in commands]
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = sum(after[:2]) - sum(before[:2])
        return least_ns(outputs[:1]) * PERIOD / 1e3, 1e6 * seconds * PERIOD / FAULTS

    plain, ours, peer = ([min(column) for column in zip(*trials)] for trials in bench.in_turns(
        lambda: trial(program),
        lambda: trial([bench.nacre, "record", "-o", "run", "-e", f"page-faults@{PERIOD}", *program],
                      [bench.nacre, "report", "run", "--metric", "page-faults"]),
        lambda: trial(["perf", "record", "-q", "-N", "-o", "perf.data", "--call-graph", "dwarf",
                       "-e", "page-faults:u", "-c", PERIOD, *program],
                      ["perf", "report", "-i", "perf.data", "--stdio"])))
    for i, what in enumerate(["An overflow, in the program", "An overflow, up to the report"]):
        yield Figure(what, "µs", ours[i] - plain[i], "perf", peer[i] - plain[i])


def costs(bench: Bench) -> Iterator[Figure]:
    yield totals(bench)
    yield from overflow(bench)
